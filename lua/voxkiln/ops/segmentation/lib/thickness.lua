-- Local thickness: see templates/segmentation/thickness.cu.
local distance = require("lib.distance")
local kit = require("voxkiln.kit")
local array, launch = kit.array, kit.launch

local thickness = {}

local CELL, SLANTS = { 8, 8, 8 }, 7
local NODES = { CELL, { 32, 32, 16 }, { 128, 64, 64 }, { 256, 256, 256 } } -- of each level
-- A bin for each whole squared radius drops the most balls, and finer ones help uneven spacings.
local FEWEST_BINS, MOST_BINS = 1 << 12, 1 << 20

-- What all parts of a volume are painted with.
---@class Painter
---@field kernels table<string, Kernel>
---@field unit number
---@field weights Vector
---@field reach Vector the most steps of a ball
---@field table Array
---@field scale number of its bins
local Painter = kit.memory.owner("table")

---@param whole Volume
---@param largest number of its squared distances
---@return Painter
function thickness.painter(whole, largest)
  local kernels, unit, weights = kit.kernels("segmentation/thickness"), distance.metric(whole)
  local wanted = math.max(FEWEST_BINS, math.min(largest, MOST_BINS))
  local scale = 2.0 ^ math.floor(math.log(wanted / largest, 2))
  local bins = math.ceil(largest * scale) + 1
  local reach = kit.vector.build(function(axis)
    return math.min(math.floor(math.sqrt((bins - 1) / scale / weights[axis])) + 1, whole.size[axis])
  end)
  local painter = { kernels = kernels, unit = unit, weights = weights, reach = reach }
  painter.table, painter.scale = array.zeros("u32", (SLANTS + 1) * bins), scale
  local offsets = launch.elements(math.floor(reach.x * reach.y * reach.z))
  kernels.tabulate:launch(offsets, painter.table, bins, scale, reach, weights)
  kernels.accumulate:launch({ grid = SLANTS, block = launch.THREADS }, painter.table, bins)
  return setmetatable(painter, Painter)
end

-- Some planes of squared distances, whose balls are to be painted.
---@class Source
---@field squares Volume has them and, where there is one, a plane more on each side
---@field skip integer the planes before them
---@field depth integer
---@field z integer where they begin, counted from the first plane of what is painted

-- Raises each square of `canvas` to that of the largest ball that holds it. After the last source
-- they become diameters. The canvas may be the source's own volume.
---@param painter Painter
---@param canvas Volume
---@param source Source
---@param is_last boolean
function thickness.paint(painter, canvas, source, is_last)
  local size, nodes = kit.vector.new(canvas.size.x, canvas.size.y, source.depth), 0
  for _, sides in ipairs(NODES) do
    nodes = nodes + launch.count_tiles(size, sides)
  end
  local squares <close> = array.empty("f32", size.x * size.y * size.z)
  local largest <close> = array.zeros("u32", nodes)
  local centres <close> = array.empty("u16", launch.count_tiles(size, CELL))
  local balls = { squares = squares, largest = largest, centres = centres, extent = size }
  local kernels, planes = painter.kernels, source.squares.size.z
  local warps = { grid = #centres, block = 32 }
  kernels.file_balls:launch(warps, balls, source.squares, source.skip, planes, painter.table,
    painter.scale)
  warps.grid = launch.count_tiles(canvas.size, CELL)
  local unit = is_last and painter.unit or 0
  kernels.paint_balls:launch(warps, canvas, canvas.size, balls, -source.z, painter.reach,
    painter.weights, unit)
end

-- Turns the squared radius of each voxel's ball into the diameter of the largest that holds it, in
-- place. No ball may reach a voxel whose square is 0.
---@param squares Volume
---@return Volume squares
function thickness.from_squares(squares)
  local largest = kit.summarize(squares).max
  if largest > 0 and largest < math.huge then
    local painter <close> = thickness.painter(squares, largest)
    local source = { squares = squares, skip = 0, depth = squares.size.z, z = 0 }
    thickness.paint(painter, squares, source, true)
  end
  return squares
end

---@param x number
---@return number
local function as_f32(x)
  return (string.unpack("f", string.pack("f", x)))
end

-- What a ball is painted with, to the last bit.
---@param whole Volume
---@param square number
---@return number
function thickness.diameter(whole, square)
  return as_f32(2 * as_f32((distance.metric(whole))) * as_f32(math.sqrt(square)))
end

return thickness
