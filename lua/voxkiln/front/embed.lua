-- The Lua half of voxkiln.h: it runs the host's code, and checks what crosses in each direction.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local kit = require("voxkiln.kit")
local paths = require("voxkiln.base.paths")
local registry = require("voxkiln.declare.registry")
local settings = require("voxkiln.base.settings")
local trouble = require("voxkiln.front.trouble")
local types = require("voxkiln.declare.types")

local embed = { cause = errors.cause, raise = errors.raise }

local SETTINGS = {
  "device=", "memory=", "scratch=", "specialize", "no-compile", "quiet", "any-thread", "in-order",
}

local check_setting = types.checker({ type = "choice", choices = SETTINGS }, "a setting")
local check_dtype = types.checker({ type = "dtype" }, "dtype")
local check_count = types.checker({ type = "integer", range = { 0, 2 ^ 40 } }, "count")

-- What os.exit raises here, where the process is the host's.
local Exit = {
  __tostring = function(self)
    return ("the script exited with the status %s"):format(self.status)
  end,
}

---@param status? boolean|integer
local function exit(status)
  local code = (status == nil or status == true) and 0 or status or 1
  error(setmetatable({ status = code }, Exit))
end

---@param problem any
---@return any
local function explain(problem)
  local is_success = getmetatable(problem) == Exit and problem.status == 0
  return is_success and problem or trouble.explain(problem)
end

---@param words string
---@return boolean? is_for_any_thread
function embed.start(words)
  local chosen = {}
  for word in words:gmatch("%S+") do
    local name, value = word:match("^([^=]*=?)(.*)$")
    chosen[check_setting(name):gsub("=", ""):gsub("-", "_")] = name:find("=") and value or true
  end
  settings.apply(chosen)
  _G.vox, _G.arg = require("voxkiln"), {}
  rawset(os, "exit", exit)
  return chosen.any_thread
end

---@param chunk function?
---@param problem string?
---@return function
local function compiled(chunk, problem)
  return chunk or error(trouble.explain_syntax(tostring(problem)), 0)
end

-- Returns its first result.
---@param chunk function
---@param ... string
---@return any
local function run(chunk, ...)
  local ok, outcome = xpcall(chunk, explain, ...)
  if not ok and getmetatable(outcome) ~= Exit then
    error(outcome, 0)
  end
  core.sync()
  if ok then
    return outcome
  end
end

---@param code string
function embed.run(code)
  run(compiled(load(code, code, "t")))
end

---@param path string
---@param arguments string[]
function embed.run_file(path, arguments)
  local chunk = compiled(loadfile(path, "t"))
  local beside = (";%s/?.lua"):format(paths.folder(path))
  package.path = package.path .. (package.path:find(beside, 1, true) and "" or beside)
  _G.arg = table.move(arguments, 1, #arguments, 1, { [0] = path })
  run(chunk, table.unpack(arguments))
end

---@param name string
---@param first any
---@return function
local function find(name, first)
  local meta, declaration = getmetatable(first), registry.find(name)
  local own = type(meta) == "table" and meta.methods and meta.methods[name]
  return own
    or declaration and declaration.call
    or type(_G[name]) == "function" and _G[name]
    or kit.fail("there is no operation %s; %s", name, errors.hint(name, registry.names()))
end

---@param ok boolean
---@param ... any
---@return any ...
local function results(ok, ...)
  if not ok and getmetatable((...)) ~= Exit then
    error((...), 0)
  elseif ok then
    return ...
  end
end

-- Each call of the host's counts as a line of its own, which gets its own warnings.
---@param called function|string
---@param ... any
---@return any ...
function embed.call(called, ...)
  errors.forget_warnings()
  if type(called) == "string" then
    called = find(called, (...))
  end
  return results(xpcall(called, explain, ...))
end

-- Into Lua ---------------------------------------------------------------------------------------

---@param name string
---@param value any
function embed.set(name, value)
  if not (name:find("^[%a_][%w_]*$") and load("local " .. name)) then
    kit.fail("'%s' cannot be the name of a Lua variable", name)
  end
  _G[name] = value
end

---@param dtype string?
---@param options table those of vox.grid
---@return Volume
function embed.empty_volume(dtype, options)
  return kit.volume.empty(require("voxkiln").grid(options), check_dtype(dtype))
end

---@param dtype string?
---@param count integer
---@return Array
function embed.empty_array(dtype, count)
  return kit.array.empty(check_dtype(dtype), check_count(count))
end

---@param dtype string?
---@param shape any a length, or the options of vox.grid
---@return Grid?
---@return string dtype
---@return integer length
function embed.check_shape(dtype, shape)
  local grid = type(shape) == "table" and require("voxkiln").grid(shape) or nil
  return grid, check_dtype(dtype), grid and grid.voxels or check_count(shape)
end

---@param elements Array
---@param grid Grid?
---@return Volume|Array
function embed.place(elements, grid)
  return grid and kit.volume.wrap(elements, grid) or elements
end

-- Out of Lua -------------------------------------------------------------------------------------

-- The host points at these strings, so they must not be collected.
local kept = { names = {} }

---@param expression string
---@return any
local function evaluate(expression)
  return (run(compiled(load("return " .. expression, expression, "t"))))
end
embed.evaluate = evaluate

---@param expression string
---@param value any
---@param wanted string
local function refuse(expression, value, wanted)
  kit.fail("%s is %s, not %s", expression, kit.class.describe(value), wanted)
end

---@param expression string
---@return number
function embed.get_number(expression)
  local value = evaluate(expression)
  if type(value) == "boolean" then
    return value and 1 or 0
  end
  return type(value) == "number" and value or refuse(expression, value, "a number")
end

---@param expression string
---@return integer
function embed.get_integer(expression)
  local value = embed.get_number(expression)
  return assert(math.tointeger(value) or refuse(expression, value, "a whole number of 64 bits"))
end

---@param expression string
---@return string
function embed.get_string(expression)
  local value = evaluate(expression)
  if value == nil then
    kit.fail("%s is nil", expression)
  end
  kept.text = tostring(value)
  return kept.text
end

---@param expression string
---@return table fields those of voxkiln_layout
function embed.get_layout(expression)
  local v = evaluate(expression)
  if kit.class.of(v) ~= "volume" then
    refuse(expression, v, "a volume")
  end
  local direction = {}
  for axis, vector in ipairs(v.direction) do
    table.move(vector, 1, 3, 3 * axis - 2, direction)
  end
  kept.names[v.dtype], kept.names[v.unit or ""] = true, true
  return {
    dtype = v.dtype,
    size = v.size,
    spacing = v.spacing,
    origin = v.origin,
    direction = direction,
    unit = v.unit,
  }
end

---@param expression string
---@param dtype string?
---@param count integer
---@return Volume|Array|number[]
function embed.get_data(expression, dtype, count)
  dtype = check_dtype(dtype)
  local value = evaluate(expression)
  local kind = kit.class.of(value)
  if kind == "volume" or kind == "array" then
    if value.dtype ~= dtype then
      local remedy = kind == "volume" and ('astype{dtype="%s"}'):format(dtype) or "totable()"
      kit.fail("%s holds %s, not %s; convert it with %s", expression, value.dtype, dtype, remedy)
    end
  elseif kind ~= "table" and kind ~= "vector" then
    refuse(expression, value, "a volume, an array or a list")
  end
  local length = kind == "volume" and value.voxels or #value
  if length ~= count then
    kit.fail("%s has %d elements, but count is %d", expression, length, count)
  end
  return value
end

return embed
