-- Reads the arguments of a request. They are only ever numbers, so none can be a path or code.
local kit = require("voxkiln.kit")

local query = {}

---@alias Query table<string, string>

---@class Refusal
---@field status integer
---@field message string
local Refusal = {}

local LONGEST_SIDE, MOST_PIXELS = 4096, 1 << 23 -- a 4K screen
local FAR = 1e15
query.MOST_SHOWN = 16 -- layers at once, which is what a URL has room for

-- Ends the request with that answer.
---@param status integer
---@param format string
---@param ... any
---@return any # it never does
function query.refuse(status, format, ...)
  error(setmetatable({ status = status, message = format:format(...) }, Refusal))
end

---@param problem any
---@return boolean
function query.is_refusal(problem)
  return getmetatable(problem) == Refusal
end

-- Finite decimal numbers, with commas between them.
---@param q Query
---@param name string
---@param count? integer if it must be so many
---@return number[]
function query.numbers(q, name, count)
  local list = {}
  for word in ((q[name] or query.refuse(400, "%s is missing", name)) .. ","):gmatch("([^,]*),") do
    local number = word:find("^%-?%d[%d.e+-]*$") and tonumber(word)
    if not number or math.abs(number + 0.0) == math.huge then
      query.refuse(400, "%s must be finite numbers", name)
    end
    list[#list + 1] = number + 0.0
  end
  if count and #list ~= count then
    query.refuse(400, "%s must have %d number%s", name, count, count == 1 and "" or "s")
  end
  return list
end

---@param value number
---@param name string
---@param low number
---@param high number
---@return number
function query.within(value, name, low, high)
  if value < low or value > high then
    query.refuse(400, "%s must be from %g to %g", name, low, high)
  end
  return value
end

---@param value number
---@param name string
---@param low integer
---@param high integer
---@return integer
function query.whole(value, name, low, high)
  return math.tointeger(query.within(value, name, low, high))
    or query.refuse(400, "%s must be a whole number", name)
end

---@param q Query
---@param name string
---@param low number
---@param high number
---@return number
function query.number(q, name, low, high)
  return query.within(query.numbers(q, name, 1)[1], name, low, high)
end

-- It is `low` if it is left out.
---@param q Query
---@param name string
---@param low integer
---@param high integer
---@return integer
function query.integer(q, name, low, high)
  return q[name] and query.whole(query.numbers(q, name, 1)[1], name, low, high) or low
end

---@param q Query
---@param name string
---@return boolean
function query.flag(q, name)
  return query.integer(q, name, 0, 1) == 1
end

---@param q Query
---@param name string
---@return Vector
function query.vector(q, name)
  local list = query.numbers(q, name, 3)
  return kit.vector.build(function(axis)
    return query.within(list[axis], name, -FAR, FAR)
  end)
end

---@param q Query
---@param name string
---@return Vector # of length 1
function query.direction(q, name)
  local given = query.vector(q, name)
  query.within(kit.vector.length(given), "the length of " .. name, 1e-9, FAR)
  return kit.vector.unit(given, name)
end

---@param q Query
---@return integer width
---@return integer height
function query.size(q)
  local size = query.numbers(q, "size", 2)
  local width = query.whole(size[1], "a side", 1, LONGEST_SIDE)
  local height = query.whole(size[2], "a side", 1, LONGEST_SIDE)
  query.within(width * height, "the number of pixels", 1, MOST_PIXELS)
  return width, height
end

---@param q Query
---@param scene ViewScene
---@return ViewLayer
function query.layer(q, scene)
  return scene.layers[1 + query.integer(q, "layer", 0, #scene.layers - 1)]
end

return query
