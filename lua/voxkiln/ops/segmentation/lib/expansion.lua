-- The nearest label within a distance: see templates/segmentation/expand.cu.
local distance = require("lib.distance")
local kit = require("voxkiln.kit")
local packed = require("lib.packed")
local launch = kit.launch

local expansion = {}

local MOST_SQUARE = (1 << 31) - (1 << 16) -- so that the sum of two fits a u32
local SLACK = 1 + 1e-7 -- 0.3 reaches three voxels of 0.1, even if a file kept that as f32
local UNITS_TRIED, WORST_ROUNDING = 1024, 1e-4
local MOST_SEARCHED = 64 -- the reach beyond which an envelope is faster
local TILE, LINES = { 32, 64, 1 }, 64 -- of a block that searches, and of one that envelops

-- Squared distances as whole numbers, so that ties are exact.
---@class Ruler
---@field weights integer[] the square of a step along each axis
---@field reach integer[] the most steps along each
---@field limit integer the largest square that counts

-- The square of the shortest side, as the number near `most` that makes the others nearest whole.
---@param weights number[]
---@param most integer
---@return integer unit
---@return number rounding the relative error of a square
local function best_unit(weights, most)
  local best, least = most, math.huge
  for unit = most, math.max(most - UNITS_TRIED, 1), -1 do
    local rounding = 0.0
    for _, weight in ipairs(weights) do
      rounding = math.max(rounding, math.abs((unit * weight + 0.5) // 1 / (unit * weight) - 1))
    end
    if rounding < least then
      best, least = unit, rounding
    end
    if least < 1e-14 then
      break
    end
  end
  return best, least
end

---@param v Volume
---@param length number in world units
---@return Ruler
function expansion.ruler(v, length)
  local side, weights = distance.metric(v)
  local diagonal, reach, used = 0.0, {}, {}
  for axis = 1, 3 do
    diagonal = diagonal + weights[axis] * (v.size[axis] - 1) ^ 2
    reach[axis] = math.floor(math.min(length * SLACK / v.spacing[axis], v.size[axis] - 1))
    used[axis] = reach[axis] > 0 and weights[axis] or 1
  end
  local square = math.min((length * SLACK / side) ^ 2, diagonal * 1.01)
  if square > MOST_SQUARE then
    kit.fail("can reach %g here, which is 46,340 times the smallest spacing; give a shorter "
      .. "distance", side * math.sqrt(MOST_SQUARE))
  end
  local unit, rounding = best_unit(used, math.floor(MOST_SQUARE / math.max(square, 1)))
  if rounding > WORST_ROUNDING then
    kit.warn_once("with this spacing, so long a distance is measured only to %.2g%%; a shorter one "
      .. "is more exact", 50 * rounding)
  end
  local ruler = { weights = {}, reach = reach, limit = math.floor(square * unit) }
  for axis = 1, 3 do
    ruler.weights[axis] = math.floor(used[axis] * unit + 0.5)
    ruler.limit = math.max(ruler.limit, ruler.weights[axis] * reach[axis] * reach[axis])
  end
  ruler.limit = math.min(ruler.limit, (1 << 31) - 2) -- below every cost that is out of reach
  return ruler
end

-- The template's Lines.
---@param size Vector
---@param ruler Ruler
---@param axis integer
---@return table
local function lines_along(size, ruler, axis)
  return {
    inner = ({ 1, size.x, size.x * size.y })[axis],
    count = size.x * size.y * size.z // size[axis],
    length = size[axis],
    reach = ruler.reach[axis],
    weight = ruler.weights[axis],
    limit = ruler.limit,
  }
end

---@class Nearest
---@field labels Volume
---@field squares Volume

---@param like Volume
---@return Nearest
local function room_for(like)
  local labels = kit.volume.empty(like.grid, "u32")
  return { labels = labels, squares = kit.volume.empty(like.grid, "u32") }
end

---@param v Volume
---@param ruler Ruler
---@return Nearest
local function along_x(v, ruler)
  local labels <close> = v:astype({ dtype = "u32" })
  local sites <close> = packed.bits(labels, false)
  local k, to = kit.kernels("segmentation/expand").along_x, room_for(v)
  k:launch(launch.elements(v.voxels), to, labels, sites, v.size, lines_along(v.size, ruler, 1))
  return to
end

-- Along y or z. It frees `from`.
---@param from Nearest
---@param ruler Ruler
---@param axis integer
---@param is_last boolean
---@return Nearest
local function spread(from, ruler, axis, is_last)
  local _ <close> = kit.memory.holding({ from.labels, from.squares })
  local kernels, to = kit.kernels("segmentation/expand"), room_for(from.labels)
  local lines = lines_along(from.labels.size, ruler, axis)
  if lines.reach > MOST_SEARCHED then
    kernels.envelope:launch({ over = lines.count, block = LINES }, to, from, lines, is_last)
  else
    local runs = { lines.inner, lines.length, lines.count // lines.inner }
    kernels.search:launch(launch.tiles(runs, TILE), to, from, lines, is_last)
  end
  return to
end

---@param v Volume in memory
---@param ruler Ruler
---@return Nearest
function expansion.within_planes(v, ruler)
  return spread(along_x(v, ruler), ruler, 2, ruler.reach[3] == 0)
end

-- Finishes those, and frees them.
---@param nearest Nearest
---@param ruler Ruler
---@return Volume
function expansion.across_planes(nearest, ruler)
  local last = ruler.reach[3] > 0 and spread(nearest, ruler, 3, true) or nearest
  last.squares:free()
  return last.labels
end

-- Slabs overlap by the reach.
---@param v Volume
---@param ruler Ruler
---@return Volume
function expansion.of(v, ruler)
  local job = { label = "expand_labels", inputs = { v }, halo = ruler.reach[3] }
  function job.run(_, part)
    return expansion.across_planes(expansion.within_planes(part, ruler), ruler)
  end

  return (kit.map_slabs(job))
end

return expansion
