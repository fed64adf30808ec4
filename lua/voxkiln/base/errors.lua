-- Errors that say where they happened, by the script's line and the operation, and why.
local core = require("voxkiln.core")

local errors = {}

-- How the `source` of each of Voxkiln's own Lua files begins.
local OWN_SOURCE = debug.getinfo(1, "S").source:match("^(.*/)base/")

local KEPT_CAUSES = 1024

-- The function through which every operation runs. Its first argument is the declaration.
---@type function?
errors.invoker = nil

---@param frame debuginfo
---@return boolean
function errors.is_users(frame)
  return frame.what ~= "C" and frame.source:sub(1, #OWN_SOURCE) ~= OWN_SOURCE
end

-- The innermost frame of the user's code, and the operation that it is calling. With `skips_run`,
-- the code of an operation under way does not count, whoever wrote it.
---@param skips_run? boolean
---@return debuginfo? frame
---@return string? operation
function errors.caller(skips_run)
  local name, innermost
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Slf")
    if not frame or errors.is_users(frame) and (name or not skips_run) then
      return frame or not name and innermost or nil, name
    elseif frame.func == errors.invoker then
      name = select(2, debug.getlocal(level, 1)).name
    end
    innermost = innermost or errors.is_users(frame) and frame
  end
end

---@alias Cause "failed"|"out_of_memory"|"interrupted"|"not_compiled"|"missing_file"|"missing_input"
---| "callback_failed"

-- Scripts catch errors as strings, which have no fields, so the latest ones' causes are kept here.
---@type table<string, {cause: Cause, subject: string?}>, table<string, table>
local recent, older = {}, {}
local marked = 0

---@param message string
---@param cause Cause
---@param subject? string the file or the input that it is about
---@return string message
function errors.mark(message, cause, subject)
  marked = marked + 1
  if marked % KEPT_CAUSES == 0 then
    recent, older = {}, recent
  end
  recent[message] = { cause = cause, subject = subject }
  return message
end

---@param problem any what pcall caught
---@return Cause
---@return string? subject
function errors.cause(problem)
  local known = recent[problem] or older[problem] or { cause = "failed" }
  return known.cause, known.subject
end

---@param message string
---@param skips_run? boolean
---@return string
function errors.locate(message, skips_run)
  local frame, name = errors.caller(skips_run)
  local file = frame and (frame.source:match("^@(.*)") or frame.short_src)
  local place = frame and ("%s:%d: "):format(file, frame.currentline) or ""
  return place .. (name and name .. ": " or "") .. message
end

-- The engine's errors are raised here too.
---@param message string
---@param cause Cause
---@param subject? string
---@return any # it never does, but may follow `or`
function errors.raise(message, cause, subject)
  error(errors.mark(errors.locate(message), cause, subject), 0)
end

-- Raises an error that was caught, in other words but with its cause.
---@param problem any
---@param message string
function errors.reword(problem, message)
  error(errors.mark(message, errors.cause(problem)), 0)
end

-- A message that was caught, without the place that errors.locate put before it.
---@param message string
---@return string
function errors.bare(message)
  local place = errors.locate("")
  return message:sub(1, #place) == place and message:sub(#place + 1) or message
end

---@param format string
---@param ... any
---@return any # it never does, but may follow `or`
function errors.fail(format, ...)
  error(errors.locate(format:format(...)), 0)
end

---@type table<string, true>
local warned = {}

-- Each line of a script gets a warning once, whatever its numbers and however often it runs.
---@param format string
---@param ... any
function errors.warn_once(format, ...)
  local key = errors.locate(format, true)
  if not warned[key] then
    warned[key] = true
    core.warn(errors.locate(format:format(...), true))
  end
end

function errors.forget_warnings()
  warned = next(warned) and {} or warned
end

---@generic K
---@param names table<K, any>
---@return K[]
function errors.sorted_keys(names)
  local keys = {}
  for name in pairs(names) do
    keys[#keys + 1] = name
  end
  table.sort(keys)
  return keys
end

-- The name that `typed` is most likely a slip for, if any.
---@param typed any
---@param names string[]
---@return string?
function errors.nearest(typed, names)
  local best, least = nil, math.huge
  typed = tostring(typed)
  for _, name in ipairs(names) do
    local is_start = #typed >= 3 and name:sub(1, #typed) == typed
    local distance = core.slip_distance(typed, name) or (is_start and #name)
    if distance and distance < least then
      best, least = name, distance
    end
  end
  return best
end

-- "did you mean x?", or else the list of what there is.
---@param typed any
---@param names string[]
---@return string
function errors.hint(typed, names)
  local nearest = errors.nearest(typed, names)
  if nearest then
    return ("did you mean %s?"):format(nearest)
  end
  return #names == 0 and "there are none" or "use one of " .. table.concat(names, ", ")
end

return errors
