-- The weights of Crofton's estimates. A surface is four times the mean area of its shadow, and a
-- perimeter pi times its mean length, over the directions that join neighbouring voxels. Each
-- direction stands for those that are nearer to it than to the others, which depends on the grid.
local kit = require("voxkiln.kit")
local vector = kit.vector

local crofton = {}

local SAMPLES = 40 -- along each edge of a face of the octant
local HEAVIEST = 1 << 24 -- the largest weight, as an integer
local HALF_SPHERE = { { 1, 1 }, { -1, 1 }, { 1, -1 }, { -1, -1 } } -- each octant's signs of x and y

-- The steps to half of a voxel's neighbours, as templates/segmentation/shape.cu orders them. The
-- first four lie in the slice.
local OFFSETS, IN_PLANE = {}, 4
for n = 14, 26 do
  table.insert(OFFSETS, { n % 3 - 1, n // 3 % 3 - 1, n // 9 - 1 })
end

---@param offset integer[]
---@param edges Vector[] of a voxel
---@return Vector
local function step_along(offset, edges)
  return vector.build(function(k)
    return offset[1] * edges[1][k] + offset[2] * edges[2][k] + offset[3] * edges[3][k]
  end)
end

---@param directions Vector[] of length 1
---@param point number[]
---@return integer
local function nearest(directions, point)
  local best, highest = 0, -1
  for i, direction in ipairs(directions) do
    local along = math.abs(vector.dot(direction, point))
    if along > highest then
      best, highest = i, along
    end
  end
  return best
end

-- The share of some octants that is nearest to each step. They are seen from the centre of a cube,
-- through points on its faces.
---@param offsets integer[][]
---@param edges Vector[]
---@param octants integer[][]
---@return number[]
local function shares(offsets, edges, octants)
  local directions, angles, total = {}, {}, 0
  for i, offset in ipairs(offsets) do
    directions[i], angles[i] = vector.unit(step_along(offset, edges), "a step"), 0
  end
  for sample = 0, SAMPLES * SAMPLES - 1 do
    local u, v = (sample % SAMPLES + 0.5) / SAMPLES, (sample // SAMPLES + 0.5) / SAMPLES
    local angle = (1 + u * u + v * v) ^ -1.5
    for _, signs in ipairs(octants) do
      local x, y = signs[1], signs[2]
      for _, point in ipairs({ { x, y * u, v }, { x * v, y, u }, { x * u, y * v, 1 } }) do
        local i = nearest(directions, point)
        angles[i], total = angles[i] + angle, total + angle
      end
    end
  end
  for i, angle in ipairs(angles) do
    angles[i] = angle / total
  end
  return angles
end

-- With axes at right angles, one octant and its 7 directions tell all.
---@param edges Vector[]
---@return number[]
local function mirrored_shares(edges)
  local in_octant, all = {}, {}
  for axes = 1, 7 do
    in_octant[axes] = { axes & 1, axes >> 1 & 1, axes >> 2 }
  end
  local share = shares(in_octant, edges, { HALF_SPHERE[1] })
  for i, offset in ipairs(OFFSETS) do
    local x, y, z = math.abs(offset[1]), math.abs(offset[2]), math.abs(offset[3])
    all[i] = share[x + 2 * y + 4 * z] / (1 << x + y + z - 1)
  end
  return all
end

---@param edges Vector[]
---@return number[]
local function surface_weights(edges)
  local is_square = edges[2].x == 0 and edges[3].x == 0 and edges[3].y == 0
  local share = is_square and mirrored_shares(edges) or shares(OFFSETS, edges, HALF_SPHERE)
  local voxel, areas = edges[1].x * edges[2].y * edges[3].z, {}
  for i, offset in ipairs(OFFSETS) do
    areas[i] = 4 * share[i] * (voxel / vector.length(step_along(offset, edges)))
  end
  return areas
end

-- A direction stands for half of the angle between the two on either side of it.
---@param edges Vector[]
---@return number[]
local function perimeter_weights(edges)
  local around, angles, lengths = { 1, 4, 3, 2 }, {}, {} -- the offsets, by their angle from x
  for place, i in ipairs(around) do
    local step = step_along(OFFSETS[i], edges)
    angles[place] = math.atan(step.y, step.x)
  end
  angles[0], angles[IN_PLANE + 1] = angles[IN_PLANE] - math.pi, angles[1] + math.pi
  for place, i in ipairs(around) do
    local between_lines = edges[1].x * edges[2].y / vector.length(step_along(OFFSETS[i], edges))
    lengths[i] = (angles[place + 1] - angles[place - 1]) / 2 * between_lines
  end
  return lengths
end

---@class Weights
---@field integers integer[] for each direction
---@field unit number the area, or the length, of a weight of 1

---@param weights number[] those left out are 0
---@return Weights
local function as_integers(weights)
  local unit, integers = math.max(table.unpack(weights)) / HEAVIEST, {}
  for i = 1, #OFFSETS do
    integers[i] = math.floor((weights[i] or 0) / unit + 0.5)
  end
  return { integers = integers, unit = unit }
end

---@type {edges: Vector[], weights: Weights}?
local last

-- Both take a voxel's edges, turned so that the first lies along x and the second in the xy plane.
---@param edges Vector[]
---@return Weights
function crofton.surface(edges)
  local known = last and last.edges
  if not (known and known[1] == edges[1] and known[2] == edges[2] and known[3] == edges[3]) then
    last = { edges = edges, weights = as_integers(surface_weights(edges)) }
  end
  return assert(last).weights
end

---@param edges Vector[]
---@return Weights
function crofton.perimeter(edges)
  return as_integers(perimeter_weights(edges))
end

return crofton
