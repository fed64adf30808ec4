-- The weights of Crofton's estimate of a surface: four times the mean area of its shadow, taken
-- over the 13 directions that join neighbouring voxels. Each direction stands for the part of the
-- sphere that is nearer to it than to the others, which depends on the spacing.
local kit = require("voxkiln.kit")

local crofton = {}

local SAMPLES = 40 -- along each edge of a face of the octant
local HEAVIEST = 1 << 24 -- the largest weight, as an integer

-- The step along the axes whose bits are set.
---@param axes integer
---@param spacing Vector
---@return Vector
local function step_along(axes, spacing)
  return kit.vector.build(function(axis)
    return (axes >> axis - 1 & 1) * spacing[axis]
  end)
end

---@param directions Vector[] of length 1
---@param point number[]
---@return integer
local function nearest(directions, point)
  local best, highest = 0, -1
  for axes, direction in ipairs(directions) do
    local along = kit.vector.dot(direction, point)
    if along > highest then
      best, highest = axes, along
    end
  end
  return best
end

-- The share of an octant that is nearest to each of its 7 directions. It is seen from the centre
-- of a cube, through points on three faces.
---@param spacing Vector
---@return number[]
local function shares(spacing)
  local directions, angles, total = {}, {}, 0
  for axes = 1, 7 do
    directions[axes], angles[axes] = kit.vector.unit(step_along(axes, spacing), "a step"), 0
  end
  for sample = 0, SAMPLES * SAMPLES - 1 do
    local u, v = (sample % SAMPLES + 0.5) / SAMPLES, (sample // SAMPLES + 0.5) / SAMPLES
    local angle = (1 + u * u + v * v) ^ -1.5
    for _, point in ipairs({ { 1, u, v }, { v, 1, u }, { u, v, 1 } }) do
      local axes = nearest(directions, point)
      angles[axes], total = angles[axes] + angle, total + angle
    end
  end
  for axes, angle in ipairs(angles) do
    angles[axes] = angle / total
  end
  return angles
end

---@type {spacing: Vector, packed: string, unit: number}?
local last

-- The Crofton struct of templates/segmentation/shape.cu, and the area of a weight of 1.
---@param spacing Vector
---@return string
---@return number
function crofton.weights(spacing)
  if not last or last.spacing ~= spacing then
    local share, areas = shares(spacing), {}
    for n = 14, 26 do
      local x, y, z = math.abs(n % 3 - 1), math.abs(n // 3 % 3 - 1), math.abs(n // 9 - 1)
      local axes, mirror_images = x + 2 * y + 4 * z, 1 << x + y + z - 1
      local per_line = spacing.x * spacing.y * spacing.z /
        kit.vector.length(step_along(axes, spacing))
      areas[#areas + 1] = 4 * share[axes] / mirror_images * per_line
    end
    local unit, packed = math.max(table.unpack(areas)) / HEAVIEST, ""
    for _, area in ipairs(areas) do
      packed = packed .. string.pack("<I4", math.floor(area / unit + 0.5))
    end
    last = { spacing = spacing, packed = packed, unit = unit }
  end
  return last.packed, last.unit
end

return crofton
