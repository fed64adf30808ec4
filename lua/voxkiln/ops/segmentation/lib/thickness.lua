-- Local thickness: see templates/segmentation/thickness.cu.
local distance = require("lib.distance")
local kit = require("voxkiln.kit")
local array, launch = kit.array, kit.launch

local CELL, SLANTS = 8, 7
-- A bin for each whole squared radius drops the most balls, and finer ones help uneven spacings.
local FEWEST_BINS, MOST_BINS = 1 << 12, 1 << 20

-- Replaces squared distances, of which `largest` is the largest, by the thickness.
---@param squares Volume
---@param largest number
local function paint(squares, largest)
  local kernels, size = kit.kernels("segmentation/thickness"), squares.size
  local unit, weights = distance.metric(squares)
  local wanted = math.max(FEWEST_BINS, math.min(largest, MOST_BINS))
  local scale = 2.0 ^ math.floor(math.log(wanted / largest, 2))
  local bins = math.ceil(largest * scale) + 1
  local octant = kit.vector.build(function(axis)
    return math.min(math.floor(math.sqrt((bins - 1) / scale / weights[axis])) + 1, size[axis])
  end)
  local needed <close> = array.zeros("u32", SLANTS * bins)
  local offsets = launch.elements(math.floor(octant.x * octant.y * octant.z))
  kernels.tabulate:launch(offsets, needed, bins, scale, octant, weights)
  kernels.accumulate:launch({ grid = SLANTS, block = launch.THREADS }, needed, bins)

  local cells <close> = array.zeros("u64", launch.count_tiles(size, { CELL, CELL, CELL }))
  local balls <close> = array.empty("u64", squares.voxels)
  local all = launch.elements(squares.voxels)
  kernels.file_balls:launch(all, cells, balls, squares, size, needed, bins, scale)
  local warps = { grid = #cells, block = 32 }
  kernels.paint_balls:launch(warps, squares, cells, balls, size, weights, largest, unit)
end

---@param m Volume
---@return Volume
return function(m)
  local result = distance.transform(m, 0)
  local largest = kit.summarize(result).max
  if largest > 0 and largest < math.huge then
    paint(result, largest)
  end
  return result
end
