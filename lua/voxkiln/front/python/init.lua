-- What the Python package asks of Lua, beside the operations themselves.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local declarations = require("voxkiln.front.python.declarations")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")
local registry = require("voxkiln.declare.registry")
local settings = require("voxkiln.base.settings")
local trouble = require("voxkiln.front.trouble")
local vox = require("voxkiln")

local python = { text = tostring, launch = core.kernel_launch, is_same_memory = core.array_is_same }

for name, module in pairs({
  gather = "strided", scatter = "strided", html = "notebook", png = "notebook", stub = "stub",
  operate = "operators",
}) do
  python[name] = function(...)
    return require("voxkiln.front.python." .. module)[name](...)
  end
end

-- The session ------------------------------------------------------------------------------------

-- A notebook, or a redirection in Python, would not see what goes to C's standard output.
---@param write fun(text: string)
function python.print_to(write)
  rawset(_G, "print", function(...)
    local words = table.pack(...)
    for i = 1, words.n do
      words[i] = tostring(words[i])
    end
    write(table.concat(words, "\t") .. "\n")
  end)

  local to_file = io.write
  rawset(io, "write", function(...)
    if io.output() ~= io.stdout then
      return to_file(...)
    end
    write(table.concat({ ... }))
    return io.stdout
  end)
end

local chosen = { in_order = true }

---@param changes table<string, any>
function python.configure(changes)
  for _, name in ipairs({ "device", "memory", "check" }) do
    if core.has_device() and changes[name] ~= nil and changes[name] ~= chosen[name] then
      kit.fail("configure: %s must be set before the device is first used", name)
    end
  end
  for name, value in pairs(chosen) do
    if changes[name] == nil then
      changes[name] = value
    end
  end
  local ok, problem = pcall(settings.apply, changes)
  if not ok then
    settings.apply(chosen)
    error(problem, 0)
  end
  chosen = changes
end

---@param source string
---@param ... any
---@return any ...
function python.run(source, ...)
  local chunk, problem = load(source, "=lua", "t")
  return (chunk or error(trouble.explain_syntax(tostring(problem)), 0))(...)
end

-- Operations -------------------------------------------------------------------------------------

python.declarations = declarations.all

function python.method_classes()
  local names = {}
  for kind, name in pairs(declarations.CLASSES) do
    names[kind] = name .. "Methods"
  end
  return names
end

---@param name string
---@return table? declaration
---@return string? problem
function python.find(name)
  local declaration = registry.find(name)
  if declaration then
    return declarations.describe(declaration), nil
  end
  local nearest = errors.nearest(name, registry.names())
  local hint = nearest and ("did you mean %s?"):format(nearest) or "vox.help() lists them"
  return nil, ("there is no operation %s; %s"):format(name, hint)
end

-- The type of each parameter of the template that these options of vox.kernel name.
---@param o table
---@return table<string, string>
function python.parameter_types(o)
  local types = {}
  for _, parameter in ipairs((core.template_info(kernel.template(kernel.origin(o))))) do
    types[parameter.name] = parameter.type
  end
  return types
end

-- Values -----------------------------------------------------------------------------------------

function python.identity(value)
  return value
end

function python.item(value, key)
  return value[key]
end

function python.length(value)
  return #value
end

function python.equal(a, b)
  return a == b
end

function python.close(value)
  local _ <close> = getmetatable(value).__close and value or nil
end

---@param value any
---@return string[]
function python.members(value)
  if not (getmetatable(value) or {}).fields then
    return {}
  end
  local fields, methods = kit.class.members(value)
  return table.move(methods, 1, #methods, #fields + 1, fields)
end

---@param value any
---@param name string
---@return any member
---@return string? problem if it has no such thing; a field that fails raises its error
function python.member(value, name)
  if ((getmetatable(value) or {}).fields or {})[name] then
    return value[name], nil
  end
  local exists, member = pcall(python.item, value, name)
  if exists then
    return member, nil
  end
  return nil, member
end

---@param value Volume|Array|Picture
---@return [integer[], string] # NumPy's shape, and the type
function python.layout(value)
  local kind = kit.class.of(value)
  if kind == "picture" then
    return { { value.size[2], value.size[1], 3 }, "u8" }
  end
  local size = kind == "volume" and value.size
  return { size and { size[3], size[2], size[1] } or { #value }, value.dtype }
end

function python.is_streamed(value)
  return kit.class.of(value) == "volume" and value.streamed
end

---@param a Array
---@param b Array
---@return boolean
function python.has_same_elements(a, b)
  local line = vox.grid({ size = { #a, 1, 1 } })
  return kit.volume.wrap(a, line):equals(kit.volume.wrap(b, line))
end

function python.copy(value)
  local class = getmetatable(value)
  return class.class == "picture" and class.decode(class.encode(value)) or value:copy()
end

---@param names string[]
---@param cells Cell[][] of each column
---@param length integer
---@return DataTable
function python.table(names, cells, length)
  local rows = {}
  for i = 1, length do
    rows[i] = {}
    for k, name in ipairs(names) do
      rows[i][name] = cells[k][i]
    end
  end
  return datatable.from_rows(rows, names)
end

return python
