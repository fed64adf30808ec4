-- docs/annotations/voxkiln.lua: the module `voxkiln` as the Lua language server should see it.
-- Arguments and results come from the declarations, and classes from our own annotations.
local errors = require("voxkiln.base.errors")
local help = require("voxkiln.front.help")
local registry = require("voxkiln.declare.registry")
local sources = require("sources")
local text = require("text")
local types = require("voxkiln.declare.types")

local OPENING = [[
---@meta voxkiln
-- For editors: add this folder to workspace.library. Made by ./dev docs; it is never run.
-- luacheck: ignore 2 631

---@class voxkiln
---@field version string
local vox = {}
]]

local TRIPLE = "number[]|Vector"

-- The types of parameters, in the language server's words. Any other is a class.
local LUA_TYPES = {
  aligned = "Volume",
  any = "any",
  axes = "(number[]|Vector)[]",
  axis = '"x"|"y"|"z"',
  boolean = "boolean",
  connectivity = "1|2|3|6|18|26",
  dtype = '"u8"|"i8"|"u16"|"i16"|"u32"|"i32"|"u64"|"i64"|"f32"|"f64"|string',
  finite = "number",
  ["function"] = "function",
  grid = "Grid|Volume",
  integer = "integer",
  integers = "integer|" .. TRIPLE,
  interval = "number[]",
  list = "table",
  number = "number",
  numbers = "number|" .. TRIPLE,
  path = "string",
  size = TRIPLE,
  string = "string",
  table = "table",
  unit = '"m"|"mm"|"um"|"nm"|"angstrom"|string',
  value = "number",
  vector = TRIPLE,
  voxel = TRIPLE,
}

for _, name in ipairs(types.names()) do
  assert(LUA_TYPES[name] or name == "choice", "LUA_TYPES lacks the type " .. name)
end

-- The classes and aliases that have been mentioned, in that order and as a set.
local mentioned = {}

-- Notes the types of an annotation, and returns it.
local function mention(annotation)
  for name in annotation:gmatch("%f[%w_.]%u%w+") do
    if not mentioned[name] and (sources.classes[name] or sources.aliases[name]) then
      mentioned[#mentioned + 1], mentioned[name] = name, true
    end
  end
  return annotation
end

-- "data table" is DataTable.
local function class_name(kind)
  return (kind:gsub("%w+", text.capitalized):gsub(" ", ""))
end

local function lua_type(parameter)
  local parts = {}
  for kind in parameter.type:gmatch("[^|]+") do
    for _, choice in ipairs(kind == "choice" and parameter.choices or {}) do
      parts[#parts + 1] = ("%q"):format(choice)
    end
    local class = sources.classes[class_name(kind)] and class_name(kind)
    parts[#parts + 1] = kind ~= "choice" and mention(LUA_TYPES[kind] or class or "any") or nil
  end
  return table.concat(parts, "|")
end

-- A result has one form, where an argument may have several.
local RESULT_TYPES = { grid = "Grid", vector = "Vector" }

local function result_type(result, class)
  local parts = {}
  for kind in result.type:gmatch("[^|]+") do
    local item = result.of and result_type({ type = result.of })
    parts[#parts + 1] = kind == "list" and (item or "any") .. "[]"
      or kind == "table" and (result.fields and class or item and ("table<any, %s>"):format(item))
      or mention(RESULT_TYPES[kind] or lua_type({ type = kind }))
  end
  return table.concat(parts, "|") .. (result.optional and "?" or "")
end

local function add_result_class(out, result, class)
  out:add("---@class %s", class)
  for _, name in ipairs(errors.sorted_keys(result.fields)) do
    out:add("---@field %s %s", name, result_type({ type = result.fields[name] }))
  end
  out:add()
end

local function is_required(parameter)
  return parameter.default == nil and not parameter.optional
end

local function add_options(out, declaration)
  local meanings = {}
  for _, row in ipairs(help.parameters(declaration)) do
    meanings[row[1]] = row[2]
  end
  out:add("---@class vox.options.%s", declaration.name)
  for _, name in ipairs(help.option_names(declaration)) do
    local option = declaration.options[name]
    out:wrap(meanings[name], "--- ")
    out:add("---@field %s%s %s", name, is_required(option) and "" or "?", lua_type(option))
  end
  out:add()
end

-- Returns the names of the parameters.
local function add_parameters(out, declaration)
  local names = {}
  for i, input in ipairs(declaration.inputs) do
    names[i] = help.input_name(input, i)
    out:add("---@param %s%s %s", names[i], is_required(input) and "" or "?", lua_type(input))
  end
  local first = declaration.options[help.option_names(declaration)[1]]
  if first then
    names[#names + 1] = "options"
    out:add(
      "---@param options%s vox.options.%s",
      is_required(first) and "" or "?",
      declaration.name
    )
  end
  return names
end

local function add_operation(out, declaration)
  if next(declaration.options) then
    add_options(out, declaration)
  end
  local results, class = declaration.results, "vox.results." .. declaration.name
  for _, result in ipairs(assert(results, declaration.name .. " must declare its results")) do
    if result.fields then
      add_result_class(out, result, class)
    end
  end
  for paragraph in text.paragraphs(declaration) do
    out:wrap(paragraph, "--- ")
    out:add("---")
  end
  out:wrap(("`%s`"):format(help.usage(declaration)), "--- ")
  local names = add_parameters(out, declaration)
  for _, result in ipairs(results) do
    out:add("---@return %s %s", result_type(result, class), result.name)
    if result.each then
      out:add("---@return %s ...", result_type(result, class))
    end
  end
  out:add("function vox.%s(%s) end\n", declaration.name, table.concat(names, ", "))
end

local function add_own_method(out, class, method)
  local comment = table.concat(method.comment, "\n")
  for _, line in ipairs(method.comment) do
    out[#out + 1] = not line:find("@param self") and mention(line) or nil
  end
  if not comment:find("@return") then
    out:add("---@return any")
  end
  out:add("function %s:%s(%s) end\n", class, method.name, method.parameters)
end

local function add_class(out, name, operations)
  out:add("---@class %s", name)
  for _, line in ipairs(sources.classes[name]) do
    out:add((mention(line)))
  end
  if operations or sources.methods[name] then
    out:add("local %s = {}", name)
  end
  for _, operation in ipairs(operations or {}) do
    out:add("%s.%s = vox.%s", name, operation, operation)
  end
  out:add()
  for _, method in ipairs(sources.methods[name] or {}) do
    add_own_method(out, name, method)
  end
end

return function()
  local out, operations_of = text.lines(), {}
  out:add(OPENING)
  for _, declaration in ipairs(registry.all()) do
    add_operation(out, declaration)
    for _, kind in ipairs(errors.sorted_keys(declaration.method_of)) do
      operations_of[class_name(kind)] = operations_of[class_name(kind)] or {}
      table.insert(operations_of[class_name(kind)], declaration.name)
    end
  end
  for _, name in ipairs(mentioned) do -- which grows as they mention others
    if sources.classes[name] then
      add_class(out, name, operations_of[name])
    else
      out:add("---@alias %s %s\n", name, mention(sources.aliases[name]))
    end
  end
  out:add("return vox")
  return out:join()
end
