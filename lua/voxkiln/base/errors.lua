-- Messages that say where: the line of the user's script, and the operation that it called.
local core = require("voxkiln.core")

local errors = {}

-- How the `source` of each of Voxkiln's own Lua files begins.
local OWN_SOURCE = debug.getinfo(1, "S").source:match("^(.*/)base/")

-- The function through which every operation runs. Its first argument is the declaration.
---@type function?
errors.invoker = nil

---@param frame debuginfo
---@return boolean
function errors.is_users(frame)
  return frame.what ~= "C" and frame.source:sub(1, #OWN_SOURCE) ~= OWN_SOURCE
end

-- The innermost frame of the user's code, and the operation that it is calling.
---@return debuginfo? frame
---@return string? operation
function errors.caller()
  local name
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Slf")
    if not frame or errors.is_users(frame) then
      return frame, name
    elseif frame.func == errors.invoker then
      name = select(2, debug.getlocal(level, 1)).name
    end
  end
end

-- The engine's errors pass through here too.
---@param message string
---@return string
function errors.locate(message)
  local frame, name = errors.caller()
  local file = frame and (frame.source:match("^@(.*)") or frame.short_src)
  local place = frame and ("%s:%d: "):format(file, frame.currentline) or ""
  return place .. (name and name .. ": " or "") .. message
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
function errors.fail(format, ...)
  error(errors.locate(format:format(...)), 0)
end

---@param names table<string, any>
---@return string[]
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
