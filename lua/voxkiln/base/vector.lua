-- Three numbers, as v[1], v[2], v[3] and as v.x, v.y, v.z.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

local vector = {}

---@class Vector
---@field x number
---@field y number
---@field z number
---@field [integer] number

---@type table<string, integer>
vector.axes = { x = 1, y = 2, z = 3 }

local Vector = { class = "vector", is_lasting = true }

function Vector.encode(self)
  return { self[1], self[2], self[3] }
end

function Vector.__index(self, key)
  return vector.axes[key] and rawget(self, vector.axes[key])
end

function Vector.__newindex(self, key, value)
  rawset(self, vector.axes[key] or key, value)
end

function Vector.__eq(a, b)
  return rawget(a, 1) == rawget(b, 1)
    and rawget(a, 2) == rawget(b, 2)
    and rawget(a, 3) == rawget(b, 3)
end

function Vector.__tostring(self)
  return "{" .. vector.join(self, ", ") .. "}"
end

---@param x number
---@param y number
---@param z number
---@return Vector
function vector.new(x, y, z)
  return setmetatable({ x, y, z }, Vector)
end

---@param v number[]
---@return Vector
function vector.copy(v)
  return vector.new(v[1], v[2], v[3])
end

class.decoders.vector = vector.copy

-- The vector whose component i is component order[i] of `v`.
---@param v any[]
---@param order integer[]
---@return Vector
function vector.reorder(v, order)
  return vector.new(v[order[1]], v[order[2]], v[order[3]])
end

-- The vector of f(1), f(2), f(3).
---@param f fun(axis: integer): number
---@return Vector
function vector.build(f)
  return vector.new(f(1), f(2), f(3))
end

---@param v number[]
---@param factor number
---@return Vector
function vector.scale(v, factor)
  return vector.new(v[1] * factor, v[2] * factor, v[3] * factor)
end

-- a + factor * b
---@param a number[]
---@param b number[]
---@param factor? number
---@return Vector
function vector.add(a, b, factor)
  factor = factor or 1
  return vector.new(a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3])
end

---@param a number[]
---@param b number[]
---@return number
function vector.dot(a, b)
  return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

---@param a number[]
---@param b number[]
---@return Vector
function vector.cross(a, b)
  return vector.new(a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1])
end

---@param v number[]
---@return number
function vector.length(v)
  return math.sqrt(vector.dot(v, v))
end

---@param v number[]
---@param name string for the message if it is zero
---@return Vector
function vector.unit(v, name)
  local largest = math.max(math.abs(v[1]), math.abs(v[2]), math.abs(v[3]))
  if largest == 0 then
    errors.fail("%s is zero, so it points nowhere", name)
  end
  local scaled = vector.new(v[1] / largest, v[2] / largest, v[3] / largest)
  local length = vector.length(scaled)
  return vector.new(scaled[1] / length, scaled[2] / length, scaled[3] / length)
end

-- A camera's unit vectors in the world. At azimuth 0 the eye is at -y, which in LPS is in front of
-- a patient, and it goes round counter-clockwise as seen from above.
---@param eye {azimuth: number, elevation: number, up: Vector}
---@return Vector right
---@return Vector up
---@return Vector forward
function vector.view_axes(eye)
  local zenith = vector.unit(eye.up, "up")
  local front = math.abs(zenith.y) < 0.9 and { 0, -1, 0 } or { 0, 0, zenith.y }
  front = vector.unit(vector.add(front, zenith, -vector.dot(front, zenith)), "up")
  local side, azimuth, elevation =
    vector.cross(zenith, front), math.rad(eye.azimuth), math.rad(eye.elevation)
  local level = vector.add(vector.scale(front, math.cos(azimuth)), side, math.sin(azimuth))
  local right = vector.cross(zenith, level)
  local ahead = vector.add(vector.scale(level, -math.cos(elevation)), zenith, -math.sin(elevation))
  return right, vector.cross(right, ahead), ahead
end

-- For people: seven digits, and whole numbers in full.
---@param v number[]
---@param separator string
---@return string
function vector.join(v, separator)
  local parts = {}
  for i, value in ipairs(v) do
    parts[i] = value % 1 == 0 and core.format_number(value) or ("%.7g"):format(value)
  end
  return table.concat(parts, separator)
end

return vector
