-- The nearest label within a distance: see templates/segmentation/expand.cu.
local distance = require("lib.distance")
local kit = require("voxkiln.kit")
local packed = require("lib.packed")
local regions = require("lib.regions")
local array, launch = kit.array, kit.launch

local MOST_SQUARE = (1 << 31) - (1 << 16) -- so that the sum of two fits a u32
local SLACK = 1 + 1e-7 -- 0.3 reaches three voxels of 0.1, even if a file kept that as f32
local UNITS_TRIED, WORST_ROUNDING = 1024, 1e-4
local RUN, MOST_SEARCHED = 8, 64 -- voxels of a thread; the reach beyond which an envelope is faster
local LINES = 64 -- in a block of envelopes
local BYTES = 20 -- a voxel: the labels as u32, and two sets of labels and squares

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
local function ruler_for(v, length)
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
---@field squares Array

-- Along y or z. The last pass need not keep its squares.
---@param to Nearest
---@param from Nearest
---@param lines table
---@param is_last boolean
local function spread(to, from, lines, is_last)
  local kernels = kit.kernels("segmentation/expand")
  if lines.reach > MOST_SEARCHED then
    kernels.envelope:launch({ over = lines.count, block = LINES }, to, from, lines)
  else
    local runs = { lines.inner, lines.length, lines.count // lines.inner }
    kernels.search:launch(launch.tiles(runs, { 32, RUN * 8, 1 }), to, from, lines, is_last)
  end
end

---@param like Volume
---@param held any[] gets what is to be freed
---@return Nearest
local function room_for(like, held)
  local labels = kit.volume.empty(like.grid, "u32")
  table.insert(held, labels)
  table.insert(held, array.empty("u32", like.voxels))
  return { labels = labels, squares = held[#held] }
end

---@param to Nearest
---@param v Volume
---@param ruler Ruler
local function along_x(to, v, ruler)
  local labels <close> = v:astype({ dtype = "u32" })
  local sites <close> = packed.bits(labels, false)
  local k, lines = kit.kernels("segmentation/expand").along_x, lines_along(v.size, ruler, 1)
  k:launch(launch.elements(v.voxels), to, labels, sites, v.size, lines)
end

---@param v Volume in memory
---@param ruler Ruler
---@return Volume
local function expand(v, ruler)
  local held <close> = kit.memory.holding({})
  local first = room_for(v, held)
  along_x(first, v, ruler)
  local second = room_for(v, held)
  local is_planar = ruler.reach[3] == 0
  spread(second, first, lines_along(v.size, ruler, 2), is_planar)
  if not is_planar then
    spread(first, second, lines_along(v.size, ruler, 3), true)
  end
  return kit.volume.share((is_planar and second or first).labels)
end

---@param v Volume
---@param o {distance: number}
---@return Volume
return function(v, o)
  regions.check_labels(v, "labels")
  local ruler = ruler_for(v, o.distance)
  local job = { label = "expand_labels", inputs = { v }, halo = ruler.reach[3], memory = BYTES }
  function job.run(_, part)
    return expand(part, ruler)
  end

  return (kit.map_slabs(job))
end
