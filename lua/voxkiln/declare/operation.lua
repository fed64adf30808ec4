-- An operation is declared once. Its function, its method, the checking of its arguments, its help
-- and its completion all come from that declaration.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local limits = require("voxkiln.declare.limits")
local parameters = require("voxkiln.declare.parameters")
local registry = require("voxkiln.declare.registry")
local results = require("voxkiln.declare.results")
local settings = require("voxkiln.base.settings")
local types = require("voxkiln.declare.types")
local volume = require("voxkiln.values.volume")

local operation = {}

-- Told of each call once its arguments are checked. What they return is closed when the call ends.
---@type (fun(declaration: Declaration): any)[] the progress line and the profile, at most
operation.watchers = {}

-- Runs a call that may have to do with streamed values. Streaming puts itself here.
---@type fun(declaration: Declaration, arguments: table, like: any): ...
operation.dispatch = nil

---@class OperationFields
---@field name string
---@field summary? string one sentence
---@field description? string
---@field inputs? (string|Parameter)[] one volume, unless said
---@field options? table<string, Parameter>
---@field results? (string|Parameter)[]
---@field returns? string the results in words
---@field script_only? boolean it is about the script that calls it, so the shell does not have it
---@field halo? integer|integer[]|fun(options: table): any, boolean? voxels read around each, and
--- whether that wraps round the volume
---@field stream? true|function `run` takes streamed volumes too; or what takes them in its place
---@field memory? number|function bytes a voxel for its results and scratch, or what finds that
--- from the arguments of `run`
---@field cannot? Limits the grids that it does not honour
---@field example? string runnable, with `vox` in scope
---@field run fun(v: Volume, ...: any): ... takes the inputs, then the options

---@class Declaration: OperationFields
---@field inputs Checked[]
---@field options table<string, Checked>
---@field results? Parameter[] nil if it does not say
---@field family string
---@field method_of table<string, boolean> the classes of its first input
---@field aligned (integer|string)[] the inputs and options that must be on the first one's grid
---@field call function

local NOTHING = {}

local FIELDS = {
  "name",
  "summary",
  "description",
  "inputs",
  "options",
  "results",
  "returns",
  "script_only",
  "halo",
  "stream",
  "memory",
  "cannot",
  "example",
  "run",
}

---@param parameter Checked
---@param value any
---@param label string
---@return any
local function check(parameter, value, label)
  if value == nil then
    value = parameter.default
  end
  if value == nil and not parameter.optional then
    local help = parameter.help and (" (%s)"):format(parameter.help) or ""
    local problem = ("needs %s: %s%s"):format(label, types.wants(parameter), help)
    errors.raise(problem, "missing_input", label)
  elseif value == nil then
    return nil
  end
  return (parameter.check(value))
end

---@param declaration Declaration
---@param given any
---@return table
local function check_options(declaration, given)
  local declared = declaration.options
  if class.of(given) ~= "table" or given[1] ~= nil then
    local names = errors.sorted_keys(declared)
    if #names == 0 then
      errors.fail("takes no options, but got %s", class.describe(given))
    end
    errors.fail("takes its options by name, as in {%s=}, not as %s",
      table.concat(names, "=, "), class.describe(given))
  end
  for name in pairs(given) do
    if not declared[name] then
      errors.fail("unknown option %s; %s", tostring(name),
        errors.hint(name, errors.sorted_keys(declared)))
    end
  end
  local options = {}
  for name, parameter in pairs(declared) do
    options[name] = check(parameter, given[name], name)
  end
  return options
end

-- Holds the aligned arguments to the first input's grid. Returns their unit, if it has none.
---@param declaration Declaration
---@param arguments table
---@return string?
local function align(declaration, arguments)
  local first, count = arguments[1], #declaration.inputs
  if not declaration.aligned[1] or class.of(first) ~= "volume" then
    return nil
  end
  local common = first.grid
  for _, key in ipairs(declaration.aligned) do
    local input = declaration.inputs[key]
    local other = (input and arguments or arguments[count + 1])[key]
    if other then
      common = grid.common(common, other.grid, "the volume and " .. (input and input.name or key))
    end
  end
  return not first.unit and common.unit or nil
end

-- Gives `unit` to the results that are new volumes on the first input's grid.
---@param unit string?
---@param first any
---@param ... any
---@return any ...
local function with_unit(unit, first, ...)
  for _, result in pairs(unit and { ... } or NOTHING) do
    local is_new = class.of(result) == "volume" and not rawequal(result, first)
    if unit and is_new and not result.unit and result.grid == first.grid then
      volume.set_unit(result, unit)
    end
  end
  return ...
end

-- Whether a method seems to be called with a dot. Its first input may be a plain table too.
---@param declaration Declaration
---@param first any
---@param given integer how many arguments
---@return boolean
local function lacks_self(declaration, first, given)
  if not next(declaration.method_of) then
    return false
  end
  return given == 0
    or class.of(first) == "table" and given <= #declaration.inputs
    and not (given == #declaration.inputs and declaration.inputs[1].type:find("|table$"))
end

-- errors.lua finds this frame, and `declaration` in it, to name the operation in a message.
---@param declaration Declaration
---@param ... any
---@return any ...
local function invoke(declaration, ...)
  local arguments, inputs = { ... }, declaration.inputs
  local count = #inputs
  if rawequal(arguments[1], package.loaded.voxkiln) then
    errors.fail("is called with a dot, as in vox.%s(...)", declaration.name)
  elseif lacks_self(declaration, arguments[1], select("#", ...)) then
    errors.fail("needs %s first; a method is called with a colon, as in v:%s{...}",
      types.wants(inputs[1]), declaration.name)
  end
  for i = 1, count do
    arguments[i] = check(inputs[i], arguments[i], inputs[i].name)
  end
  for i = count + 2, select("#", ...) do
    if arguments[i] ~= nil then
      errors.fail("takes at most %d arguments, but got %d", count + 1, i)
    end
  end
  local given = arguments[count + 1]
  arguments[count + 1] = check_options(declaration, given == nil and {} or given)
  local unit = align(declaration, arguments)
  if declaration.cannot then
    limits.check_call(declaration, arguments)
  end
  local outer, inner = table.unpack(operation.watchers)
  local _ <close> = outer and outer(declaration)
  local _ <close> = inner and inner(declaration)
  -- A tail call would drop this frame.
  local is_asked = declaration.options.stream and arguments[count + 1].stream
  if volume.has_streamed or settings.checks or is_asked then
    rawset(arguments, "n", count + 1)
    local like = given and given.like
    return with_unit(unit, arguments[1], operation.dispatch(declaration, arguments, like))
  end
  return with_unit(unit, arguments[1], declaration.run(table.unpack(arguments, 1, count + 1)))
end
errors.invoker = invoke

-- Types that are no class, or that only plain Lua values have.
local PLAIN = { table = true, string = true, ["function"] = true }
for _, name in ipairs(types.names()) do
  PLAIN[name] = name ~= "grid"
end

---@param declaration OperationFields
local function check_streaming(declaration)
  local name, stream = declaration.name, declaration.stream
  if declaration.halo ~= nil and type(declaration.halo) ~= "function" then
    types.checker({ type = "integers", range = { 0 } }, "the halo of " .. name)(declaration.halo)
  end
  if declaration.memory ~= nil and type(declaration.memory) ~= "function" then
    types.checker({ type = "finite", range = { 0 } }, "the memory of " .. name)(declaration.memory)
  end
  if stream and stream ~= true and type(stream) ~= "function" then
    errors.fail("stream of %s must be true or a function, not %s", name, class.describe(stream))
  end
end

---@param declaration Declaration
---@return (integer|string)[]
local function aligned_keys(declaration)
  local keys = {}
  for i, input in ipairs(declaration.inputs) do
    if input.type == "aligned" then
      table.insert(keys, i)
    end
  end
  for _, name in ipairs(errors.sorted_keys(declaration.options)) do
    if declaration.options[name].type == "aligned" then
      table.insert(keys, name)
    end
  end
  return keys
end

-- This is vox.operation. It returns the operation's function.
---@param fields OperationFields
---@return function
function operation.declare(fields)
  local declaration = parameters.copy_fields(fields, FIELDS, "an operation")
  local name = declaration.name
  if
    type(name) ~= "string"
    or not name:find("^%a[%w_]*$")
    or type(declaration.run) ~= "function"
  then
    errors.fail("an operation needs a name of letters, digits and underscores, and a run function")
  end
  check_streaming(declaration)
  declaration.cannot = fields.cannot and limits.declare(fields.cannot, name)
  declaration.results, declaration.returns = results.declare(declaration)
  declaration.family, declaration.inputs, declaration.options, declaration.method_of =
    "yours", {}, {}, {}
  for i, input in ipairs(fields.inputs or { "volume" }) do
    local label = type(input) == "table" and input.name or (i == 1 and "its input" or "input " .. i)
    declaration.inputs[i] = parameters.declare(input, label, name)
    declaration.inputs[i].name = label
  end
  for key, option in pairs(fields.options or {}) do
    declaration.options[key] = parameters.declare(option, key, name)
  end
  declaration.aligned = aligned_keys(declaration)
  for kind in (declaration.inputs[1] or { type = "" }).type:gmatch("[^|]+") do
    declaration.method_of[kind] = not PLAIN[kind] or nil
  end

  declaration.call = core.anchor(function(...)
    -- A class may have its own method of this name, as tables have `with`.
    local meta = not declaration.method_of[class.of((...))] and getmetatable((...))
    local own = type(meta) == "table" and meta.methods and meta.methods[name]
    if own then
      return own(...)
    end
    return invoke(declaration, ...)
  end)

  registry.add(declaration)
  return declaration.call
end

return operation
