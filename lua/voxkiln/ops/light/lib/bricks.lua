-- Which parts of a volume a transfer function shows: see templates/light/bricks.cu.
local kit = require("voxkiln.kit")
local transfer = require("lib.transfer")
local array, launch, vector = kit.array, kit.launch, kit.vector

local bricks = {}

local BRICK, ROW = 8, 31
bricks.SIDE = BRICK
bricks.BYTES = 9 -- for each

---@class Bricks
---@field ranges Array the lowest and highest value of each
---@field shown Array
---@field kernels table<string, Kernel>
---@field first_layer integer
---@field layers integer

local Bricks = kit.memory.owner("ranges", "shown")

-- Close the result.
---@param v Volume
---@param tf Transfer
---@param slab? Slab what `v` holds, with a plane more. It begins at a multiple of the side.
---@return Bricks
function bricks.survey(v, tf, slab)
  local size = v.size
  size[3] = slab and slab.depth or size[3]
  local counts = vector.build(function(axis)
    return (size[axis] + BRICK - 1) // BRICK
  end)
  local count = math.floor(counts.x * counts.y * counts.z)
  local found = {
    kernels = kit.kernels("light/bricks", transfer.params(v, tf)),
    first_layer = slab and slab.z // BRICK or 0,
    layers = counts.z,
    ranges = array.empty("f32", 2 * count),
    shown = array.empty("u8", count),
  }
  local pieces <close>, piece_count, visible_from = transfer.upload(tf, found.kernels.survey)
  local shape = { grid = (counts.x + ROW - 1) // ROW * counts.y * counts.z, block = launch.THREADS }
  found.kernels.survey:launch(shape, found.ranges, found.shown, v, v.size, slab and slab.skip or 0,
    pieces, piece_count, visible_from)
  return setmetatable(found, Bricks)
end

-- For each direction, the greatest dot product with a point of what is shown, in voxels. It is
-- minus infinity if nothing is.
---@param found Bricks
---@param size Vector of the whole volume
---@param directions number[][]
---@return number[]
function bricks.reach(found, size, directions)
  local listed <close> = array.from_vectors(directions)
  local keys <close> = array.zeros("u32", #directions)
  local shape = {
    grid = { #directions, math.min(launch.divide_up(#found.shown, 4096), 256) },
    block = launch.THREADS,
  }
  found.kernels.reach:launch(shape, keys, listed, found.shown, size, found.first_layer,
    found.layers)
  local reaches = array.to_list(keys)
  for i = 1, #directions do
    reaches[i] = kit.dtype.from_key("f32", math.floor(reaches[i]))
  end
  return reaches
end

-- The reaches of all the slabs together. If nothing is shown, those of the volume.
---@param parts number[][]
---@param size Vector
---@param directions number[][]
---@return number[]
function bricks.farthest(parts, size, directions)
  local reaches = {}
  for i, d in ipairs(directions) do
    reaches[i] = -math.huge
    for _, part in ipairs(parts) do
      reaches[i] = math.max(reaches[i], part[i])
    end
    if reaches[i] == -math.huge then
      reaches[i] = vector.dot(d, vector.build(function(axis)
        return d[axis] > 0 and size[axis] - 0.5 or -0.5
      end))
    end
  end
  return reaches
end

return bricks
