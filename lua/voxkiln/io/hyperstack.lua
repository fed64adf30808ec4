-- The channels and time points that go into one file: volumes of one type on one grid.
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")

local hyperstack = {}

---@class Hyperstack
---@field volumes Volume[] the channels of the first time point, then of the second, and so on
---@field channels integer
---@field times integer
---@field grid Grid in the unit that was asked for
---@field dtype string
---@field channel_names? string[]
---@field time_step? number seconds

-- For the formats that hold several volumes.
---@type table<string, Parameter>
hyperstack.options = {
  along = {
    choices = { "channel", "time" },
    optional = true,
    help = "what a list of volumes is; by default channels",
  },
  channel_names = {
    type = "list", of = "string", is_names = true, optional = true, help = "one for each channel",
  },
  time_step = {
    type = "finite", optional = true, above = 0, help = "seconds from one time point to the next",
  },
}

local LIST = { type = "list" }
local SECONDS = {
  ns = 1e-9,
  ["\u{b5}s"] = 1e-6,
  ms = 1e-3,
  msec = 1e-3,
  s = 1,
  sec = 1,
  min = 60,
  h = 3600,
  hr = 3600,
  d = 86400,
  nanosecond = 1e-9,
  microsecond = 1e-6,
  millisecond = 1e-3,
  second = 1,
  minute = 60,
  hour = 3600,
  day = 86400,
}

-- A file's step in time, if it is one and its unit is known.
---@param step number?
---@param unit string?
---@return number?
function hyperstack.seconds(step, unit)
  return step and step > 0 and step < math.huge and SECONDS[unit] and step * SECONDS[unit] or nil
end

---@param value any
---@return boolean
local function is_list(value)
  return kit.class.of(value) == "table" and #value > 0
end

-- The volumes of one time point.
---@param value any a volume, a list of them, or a table of them by name
---@return any[]
---@return string[]? names
local function channels_in(value)
  if kit.class.of(value) ~= "table" then
    return { value }
  elseif #value > 0 or next(value) == nil then
    return kit.check(value, LIST, "the channels")
  end
  local names, list = {}, {}
  for name in pairs(value) do
    table.insert(names, kit.check(name, { type = "string" }, "a channel's name"))
  end
  table.sort(names)
  for i, name in ipairs(names) do
    list[i] = value[name]
  end
  return list, names
end

---@param stack Hyperstack
---@param item any
---@param label string
local function add(stack, item, label)
  local v = kit.check(item, { type = "volume" }, label)
  stack.grid = grid.common(stack.grid or v.grid, v.grid, "the first volume and " .. label)
  stack.dtype = stack.dtype or v.dtype
  if v.dtype ~= stack.dtype then
    kit.fail("%s is %s, but the first volume is %s; a file has one type, so use astype", label,
      v.dtype, stack.dtype)
  end
  table.insert(stack.volumes, v)
end

-- A number is a name too, such as a wavelength from the shell.
---@param given any[]
---@param count integer
---@return string[]
local function check_names(given, count)
  if #given ~= count then
    kit.fail("channel_names has %d names for %d channels", #given, count)
  end
  local names = {}
  for i = 1, count do
    names[i] = tostring(kit.check(given[i], { type = "string|integer" }, "a channel's name"))
    local is_text = utf8.len(names[i]) and not names[i]:find("%c")
    if not is_text or names[i]:find("\xef\xbf[\xbe\xbf]") then -- XML cannot hold those two
      kit.fail("the name of channel %d must be text in UTF-8, on one line", i - 1)
    end
  end
  return names
end

-- The channels of each time point, which must be the same ones.
---@param value any
---@param o table
---@return any[][]
---@return string[]? names
local function points_in(value, o)
  local is_in_time = is_list(value) and (o.along == "time" or kit.class.of(value[1]) == "table")
  local points, names = {}, {}
  if is_in_time and o.along == "channel" then
    kit.fail("a list of lists is time points, so along= cannot be channel")
  end
  for t, point in ipairs(is_in_time and kit.check(value, LIST, "the time points") or { value }) do
    points[t], names[t] = channels_in(point)
    local own, first = table.concat(names[t] or {}, "\0"), table.concat(names[1] or {}, "\0")
    if #points[t] ~= #points[1] or own ~= first then
      kit.fail("time point %d does not have the channels that the first has", t - 1)
    end
  end
  if names[1] and (o.channel_names or o.along == "time" and not is_in_time) then
    kit.fail("channel_names= and along= are for a list of volumes, not for a table of them by name")
  end
  return points, o.channel_names or names[1]
end

-- `value` is the channels of one time point, or a list of such. `o` has the options of write.
---@param value any
---@param o table
---@return Hyperstack
function hyperstack.of(value, o)
  local points, names = points_in(value, o)
  local stack = { volumes = {}, channels = #points[1], times = #points }
  local label = #points > 1 and "channel %d of time point %d" or "channel %d"
  for t, list in ipairs(points) do
    for c = 1, math.max(#list, 1) do
      add(stack, list[c], label:format(c - 1, t - 1))
    end
  end
  if o.time_step and #points == 1 then
    kit.warn("time_step= is not used, since there is one time point")
  end
  stack.time_step = #points > 1 and o.time_step or nil
  stack.channel_names = names and check_names(names, stack.channels)
  stack.grid = o.unit and grid.convert(stack.grid, o.unit) or stack.grid
  return stack
end

return hyperstack
