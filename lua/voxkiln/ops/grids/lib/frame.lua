-- The coordinates in which a fit's parameters act: right-angled axes about the centre of the fixed
-- volume, with its half diagonal for a unit. An image's own axes come first, so a fit in 2D is one
-- with fewer parameters.
local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local affine, vector = kit.affine, kit.vector

local frame = {}

---@alias MotionModel "translation"|"rigid"|"affine"

---@class FitFrame
---@field order integer[] the grid's axis for each of its own
---@field dimensions integer
---@field center Vector
---@field radius number
---@field half number[] half the extent along each axis, in the world
---@field to_world Affine
---@field from_world Affine

---@param g Grid
---@return Vector
function frame.center(g)
  return kit.grid.to_world(g, vector.scale(vector.add(g.size, { 1, 1, 1 }, -1), 0.5))
end

-- The axes with more than one voxel, then the others; and how many the first are.
---@param g Grid
---@return integer[] order
---@return integer dimensions
function frame.axes(g)
  local order, count = {}, 0
  for axis, length in ipairs(g.size) do
    count = count + (length > 1 and 1 or 0)
    table.insert(order, length > 1 and count or #order + 1, axis)
  end
  return order, count
end

---@param g Grid
---@return FitFrame
function frame.new(g)
  local order, dimensions = frame.axes(g)
  local half = vector.build(function(i)
    return (g.size[order[i]] - 1) / 2 * g.spacing[order[i]]
  end)
  local first, center, radius = g.direction[order[1]], frame.center(g), vector.length(half)
  local third = vector.unit(vector.cross(first, g.direction[order[2]]), "an axis")
  local axes = { first, vector.cross(third, first), third }
  local to_world = affine.build(function(i, j)
    return j == 4 and center[i] or radius * axes[j][i]
  end)
  return {
    order = order,
    dimensions = dimensions,
    center = center,
    radius = radius,
    half = half,
    to_world = to_world,
    from_world = matrix.inverse(to_world),
  }
end

-- A parameter that the fit may change: its column in templates/core/register.cu, and the most
-- voxels by which a unit of it moves a point.
---@class Freedom
---@field column integer
---@field lever number

---@param f FitFrame
---@param model MotionModel
---@param spacing number[]
---@return Freedom[]
function frame.freedoms(f, model, spacing)
  local list, step = {}, vector.reorder(spacing, f.order)
  for a = 1, f.dimensions do
    table.insert(list, { column = a, lever = f.radius / step[a] })
    for b = 1, f.dimensions do
      local lever = f.half[b] / step[a]
      if model == "affine" then
        table.insert(list, { column = 3 * a + b, lever = lever })
      elseif model == "rigid" and a < b then -- the turn about the third axis, 6 - a - b
        table.insert(list, { column = 9 - a - b, lever = math.max(lever, f.half[a] / step[b]) })
      end
    end
  end
  return list
end

-- Rodrigues's formula, for a turn about `w` by its length.
---@param w number[]
---@param shift number[]
---@return Affine
local function turn(w, shift)
  local angle = vector.length(w)
  local axis = angle > 0 and vector.scale(w, 1 / angle) or w
  local cos, s = math.cos(angle), vector.scale(axis, math.sin(angle))
  local skew = { { cos, -s[3], s[2] }, { s[3], cos, -s[1] }, { -s[2], s[1], cos } }
  return affine.build(function(i, j)
    return j == 4 and shift[i] or skew[i][j] + (1 - cos) * axis[i] * axis[j]
  end)
end

-- The map of the fixed world onto itself that some parameters stand for.
---@param f FitFrame
---@param model MotionModel
---@param p table<integer, number> by column; those left out are 0
---@return Affine
function frame.motion(f, model, p)
  local shift = { p[1] or 0, p[2] or 0, p[3] or 0 }
  if model == "translation" then -- and so exactly no turn
    return affine.scaling({ 1, 1, 1 }, affine.turn(f.to_world, shift))
  end
  local own = model == "rigid" and turn({ p[4] or 0, p[5] or 0, p[6] or 0 }, shift)
    or affine.build(function(i, j)
      return j == 4 and shift[i] or (p[3 * i + j] or 0) + (i == j and 1 or 0)
    end)
  return affine.compose(f.to_world, affine.compose(own, f.from_world))
end

return frame
