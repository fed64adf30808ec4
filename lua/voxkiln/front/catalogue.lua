-- The declarations as JSON, for programs. docs/kit.md has the format.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local help = require("voxkiln.front.help")
local json = require("voxkiln.io.formats.json")
local registry = require("voxkiln.declare.registry")

-- JSON has no infinity, but its readers round this to it.
local INFINITY = "1e999"

---@param declared table<any, Parameter>
---@return table
local function describe_all(declared)
  local described = {}
  for key, parameter in pairs(declared) do
    described[key] = {}
    for name, value in pairs(parameter) do
      described[key][name] = value
    end
    described[key].check = nil
    if parameter.type == "table" and next(parameter.default or { 1 }) == nil then
      described[key].default = setmetatable({}, json.OBJECT)
    end
  end
  return described
end

---@param declaration Declaration
---@return table
local function describe(declaration)
  local inputs = describe_all(declaration.inputs)
  for i, input in ipairs(inputs) do
    input.name = help.input_name(input, i)
  end
  return {
    name = declaration.name,
    family = declaration.family,
    summary = declaration.summary,
    description = declaration.description and help.dedent(declaration.description),
    example = declaration.example and help.dedent(declaration.example),
    inputs = inputs,
    options = setmetatable(describe_all(declaration.options), json.OBJECT),
    results = describe_all(declaration.results or { { name = declaration.name, type = "any" } }),
    method_of = errors.sorted_keys(declaration.method_of),
    cannot = setmetatable(declaration.cannot or {}, json.OBJECT),
    streams = (declaration.halo or declaration.stream) and true or false,
  }
end

---@param names string[] all operations, if there are none
---@return string
return function(names)
  local declarations, lines = names[1] and {} or registry.all(), {}
  for i, name in ipairs(names) do
    declarations[i] = registry.find(name)
      or errors.fail("there is no operation %s; %s", name, errors.hint(name, registry.names()))
  end
  for i, declaration in ipairs(declarations) do
    lines[i] = json.encode(describe(declaration), INFINITY)
  end
  return ('{"version": "%s", "operations": [\n%s\n]}'):format(core.version,
    table.concat(lines, ",\n"))
end
