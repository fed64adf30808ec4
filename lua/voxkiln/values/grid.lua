-- Where a volume's voxels lie in the world. Grids never change, so volumes share them freely.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")
local vector = require("voxkiln.base.vector")

local grid = {}

---@class GridFields
---@field size? number[]
---@field spacing? number[]
---@field origin? number[] the centre of voxel 0,0,0
---@field direction? number[][] the unit vectors of the x, y and z axes
---@field unit? string
---@field frame? string names the space that the origin is in; grids made from this one inherit it

---@class Grid
---@field size Vector
---@field spacing Vector
---@field origin Vector
---@field direction Vector[]
---@field unit string?
---@field voxels integer
---@field _size integer[]
---@field _spacing number[]
---@field _origin number[]
---@field _direction number[][]
---@field _unit string?
---@field _frame string?
---@field _voxels integer

grid.LONGEST_SIDE = 1 << 30
grid.MOST_VOXELS = 1 << 40
local TOLERANCE = 1e-3 -- voxels
local IDENTITY = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

---@type table<string, number>
grid.metres = { m = 1, mm = 1e-3, um = 1e-6, nm = 1e-9, angstrom = 1e-10 }

-- Each unit, by every name that it is known by.
grid.UNITS = { ["\u{b5}m"] = "um", ["\u{3bc}m"] = "um", micron = "um" }
for name in pairs(grid.metres) do
  grid.UNITS[name] = name
end

local Grid = class.define({
  class = "grid",
  shown = { "unit", "voxels" },
  advice = "make another with vox.grid{like=, ...}",
  is_lasting = true,
  encode = function(g)
    return { g.size, g.spacing, g.origin, g.direction, g.unit, g._frame }
  end,
  decode = function(p)
    return grid.new({
      size = p[1], spacing = p[2], origin = p[3], direction = p[4], unit = p[5], frame = p[6],
    })
  end,
})

-- Each reading gives a copy, which the script may change.
for _, name in ipairs({ "size", "spacing", "origin" }) do
  local key = "_" .. name
  Grid.fields[name] = function(self)
    return vector.copy(self[key])
  end
end

---@param self Grid
function Grid.fields.direction(self)
  local axes = self._direction
  return { vector.copy(axes[1]), vector.copy(axes[2]), vector.copy(axes[3]) }
end

grid.fields = Grid.fields

---@param size number[]
local function check_size(size)
  local longest, shortest = math.max(size[1], size[2], size[3]), math.min(size[1], size[2], size[3])
  if shortest < 1 then
    errors.fail("a size of %s has no voxels", vector.join(size, " x "))
  elseif longest > grid.LONGEST_SIDE or 1.0 * size[1] * size[2] * size[3] > grid.MOST_VOXELS then
    errors.fail("a size of %s is beyond the limit of 2^30 a side and 2^40 voxels",
      vector.join(size, " x "))
  end
end

---@param axes number[][]
---@return number[][]
local function unit_axes(axes)
  local units = {}
  for i = 1, 3 do
    local length = vector.length(axes[i])
    length = math.abs(length - 1) < 1e-12 and 1 or length -- so that a copy stays exact
    units[i] = length == 1 and vector.copy(axes[i])
      or vector.build(function(k)
        return axes[i][k] / length
      end)
  end
  local spans_space = math.abs(vector.dot(units[1], vector.cross(units[2], units[3]))) > 1e-6
  if not spans_space then
    errors.fail("the three axes of direction must not be zero or lie in one plane")
  end
  return units
end

-- What `fields` leaves out comes from `base`, or else is the default.
---@param fields GridFields
---@param base? Grid
---@return Grid
function grid.new(fields, base)
  local size = fields.size or base and base._size
  if not size then
    errors.fail("needs size= or like=")
  end
  ---@cast size number[]
  check_size(size)
  size = vector.new(math.floor(size[1]), math.floor(size[2]), math.floor(size[3]))
  local spacing = vector.copy(fields.spacing or base and base._spacing or { 1, 1, 1 })
  local origin = vector.copy(fields.origin or base and base._origin or { 0, 0, 0 })
  for axis = 1, 3 do
    if
      not (spacing[axis] > 0 and spacing[axis] < math.huge and math.abs(origin[axis]) < math.huge)
    then
      errors.fail("spacing must be above 0 and origin finite, not %s and %s", spacing, origin)
    end
  end
  return setmetatable({
    _size = size,
    _spacing = spacing,
    _origin = origin,
    _direction = fields.direction and unit_axes(fields.direction)
      or base and base._direction
      or IDENTITY,
    _unit = fields.unit or base and base._unit,
    _frame = fields.frame or base and base._frame,
    _voxels = size[1] * size[2] * size[3],
  }, Grid)
end

-- A grid that is only a size.
---@param x integer
---@param y integer
---@param z integer
---@return Grid
function grid.bare(x, y, z)
  return grid.new({ size = { x, y, z } })
end

---@param g Grid
---@return string?
function grid.frame(g)
  return g._frame
end

-- The edges of a voxel in the world.
---@param g Grid
---@return Vector[]
function grid.edges(g)
  local edges = {}
  for axis = 1, 3 do
    edges[axis] = vector.scale(g._direction[axis], g._spacing[axis])
  end
  return edges
end

-- An axis of one voxel does not count, unless all are such.
---@param g Grid
---@return number finest
---@return number coarsest
function grid.spacings(g)
  local finest, coarsest = math.huge, 0
  for axis = 1, 3 do
    if g.size[axis] > 1 or g.voxels == 1 then
      finest, coarsest = math.min(finest, g.spacing[axis]), math.max(coarsest, g.spacing[axis])
    end
  end
  return finest, coarsest
end

-- The most degrees by which two axes miss a right angle. Nothing runs along an axis of one voxel,
-- so a slice of a tilted series is not sheared.
---@param g Grid
---@return number
function grid.shear(g)
  local sine = 0
  for a = 1, 3 do
    local b = a % 3 + 1
    if g._size[a] > 1 and g._size[b] > 1 then
      sine = math.max(sine, math.abs(vector.dot(g._direction[a], g._direction[b])))
    end
  end
  return math.deg(math.asin(sine))
end

-- The world point at voxel coordinates, which may be fractional.
---@param g Grid
---@param at number[]
---@return Vector
function grid.to_world(g, at)
  return vector.build(function(k)
    local sum = g._origin[k]
    for axis = 1, 3 do
      sum = sum + at[axis] * g._spacing[axis] * g._direction[axis][k]
    end
    return sum
  end)
end

-- The grid of a box of voxels, which keep their places in the world.
---@param g Grid
---@param from number[]
---@param size number[]
---@return Grid
function grid.box(g, from, size)
  return grid.new({ size = size, origin = grid.to_world(g, from) }, g)
end

---@param g Grid
---@param z integer
---@param depth integer
---@return Grid
function grid.planes(g, z, depth)
  return grid.box(g, { 0, 0, z }, { g._size[1], g._size[2], depth })
end

-- An image's own axes, and last the one that was cut.
local SLICE_ORDERS = { x = { 2, 3, 1 }, y = { 1, 3, 2 }, z = { 1, 2, 3 } }

-- The grid of one plane as a 2D image, which keeps its place in the world.
---@param g Grid
---@param axis string
---@param index integer
---@return Grid
function grid.slice(g, axis, index)
  local from, size, axes, order = vector.new(0, 0, 0), g.size, g._direction, SLICE_ORDERS[axis]
  from[order[3]], size[order[3]] = index, 1
  return grid.new({
    size = vector.reorder(size, order),
    spacing = vector.reorder(g._spacing, order),
    origin = grid.to_world(g, from),
    direction = { axes[order[1]], axes[order[2]], axes[order[3]] },
  }, g)
end

-- The voxel coordinates of a world point. The axes need not be at right angles.
---@param g Grid
---@param point number[]
---@return Vector
function grid.to_voxel(g, point)
  local axes, origin = g._direction, g._origin
  local offset = { point[1] - origin[1], point[2] - origin[2], point[3] - origin[3] }
  return vector.build(function(axis)
    local normal = vector.cross(axes[axis % 3 + 1], axes[(axis + 1) % 3 + 1])
    return vector.dot(offset, normal) / vector.dot(axes[axis], normal) / g._spacing[axis]
  end)
end

-- The same grid measured in another unit. A grid without one just takes it.
---@param g Grid
---@param unit string
---@return Grid
function grid.convert(g, unit)
  -- Whole powers of ten, so that 500 um is exactly 0.5 mm.
  local power = g._unit and math.floor(math.log(grid.metres[g._unit] / grid.metres[unit], 10) + 0.5)
    or 0
  local function scaled(v)
    return vector.build(function(axis)
      return power >= 0 and v[axis] * 10 ^ power or v[axis] / 10 ^ -power
    end)
  end
  return grid.new({ spacing = scaled(g._spacing), origin = scaled(g._origin), unit = unit }, g)
end

grid.MIXED_UNITS = "cannot mix the units %s and %s; %s"
grid.unit_advice = "read both with the same unit=" -- the shell has its own

---@param a string?
---@param b string?
function grid.check_units(a, b)
  if a and b and a ~= b then
    errors.fail(grid.MIXED_UNITS, a, b, grid.unit_advice)
  end
end

-- Whether `b` has each corner of the voxels' box where `a` has it.
---@param a Grid
---@param b Grid
---@return boolean
local function coincide(a, b)
  for corner = 0, 7 do
    local at = vector.build(function(axis)
      return (corner >> axis - 1 & 1) * a._size[axis] - 0.5
    end)
    local seen = grid.to_voxel(a, grid.to_world(b, at))
    for axis = 1, 3 do
      if math.abs(seen[axis] - at[axis]) > TOLERANCE then
        return false
      end
    end
  end
  return true
end

---@param a Grid
---@param b Grid
---@return boolean
function grid.same(a, b)
  if rawequal(a, b) then
    return true
  elseif a._size ~= b._size or (a._unit and b._unit and a._unit ~= b._unit) then
    return false
  end
  local is_copy = a._spacing == b._spacing
    and a._origin == b._origin
    and a._direction == b._direction
  return is_copy or coincide(a, b)
end

-- Volumes that are combined voxel by voxel must pass this. `names` says which they are.
---@param a Grid
---@param b Grid
---@param names string
function grid.check_same(a, b, names)
  if grid.same(a, b) then
    return
  end
  grid.check_units(a._unit, b._unit)
  if a._size ~= b._size then
    errors.fail("%s differ in size: %s and %s; crop, pad or resample{like=} one of them",
      names, vector.join(a._size, " x "), vector.join(b._size, " x "))
  end
  errors.fail(
    "%s lie on different grids: %s, and %s; use with{like=} if their voxels do correspond, "
    .. "or else resample{like=}", names, grid.describe(a), grid.describe(b))
end

-- The grid of what is combined voxel by voxel from `a` and `b`: the first, with the unit of either.
-- For more than two, pass on the result, so that one with no unit cannot join two that differ.
---@param a Grid
---@param b Grid
---@param names string
---@return Grid
function grid.common(a, b, names)
  grid.check_same(a, b, names)
  return b._unit and not a._unit and grid.new({ unit = b._unit }, a) or a
end

---@param g Grid
---@return string
function grid.describe(g)
  local text = "spacing " .. vector.join(g._spacing, " x ") .. (g._unit and " " .. g._unit or "")
  if g._origin ~= vector.new(0, 0, 0) then
    text = ("%s, origin %s"):format(text, g._origin)
  end
  local axes = g.direction
  if axes[1].x ~= 1 or axes[2].y ~= 1 or axes[3].z ~= 1 then
    text = ("%s, direction {%s, %s, %s}"):format(text, axes[1], axes[2], axes[3])
  end
  return text
end

function Grid.__eq(a, b)
  return class.of(a) == class.of(b) and grid.same(a, b)
end

function Grid.__tostring(self)
  return ("grid %s, %s"):format(vector.join(self._size, " x "), grid.describe(self))
end

return grid
