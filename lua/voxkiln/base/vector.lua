-- Three numbers, as v[1], v[2], v[3] and as v.x, v.y, v.z.
local core = require("voxkiln.core")

local vector = {}

---@class Vector
---@field x number
---@field y number
---@field z number
---@field [integer] number

---@type table<string, integer>
vector.axes = { x = 1, y = 2, z = 3 }

local Vector = { class = "vector" }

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
