-- Which parts of a volume a transfer function shows: see templates/light/bricks.cu.
local kit = require("voxkiln.kit")
local transfer = require("lib.transfer")
local array, launch, vector = kit.array, kit.launch, kit.vector

local bricks = {}

local BRICK, ROW = 8, 31

---@class Bricks
---@field ranges Array the lowest and highest value of each
---@field shown Array
---@field kernels table<string, Kernel>
---@field size Vector

local Bricks = kit.memory.owner("ranges", "shown")

-- Close the result.
---@param v Volume
---@param tf Transfer
---@return Bricks
function bricks.survey(v, tf)
  local counts = vector.build(function(axis)
    return (v.size[axis] + BRICK - 1) // BRICK
  end)
  local count = math.floor(counts.x * counts.y * counts.z)
  local found = {
    kernels = kit.kernels("light/bricks", transfer.params(v, tf)),
    size = v.size,
    ranges = array.empty("f32", 2 * count),
    shown = array.empty("u8", count),
  }
  local pieces <close>, piece_count, visible_from = transfer.upload(tf, found.kernels.survey)
  local shape = { grid = (counts.x + ROW - 1) // ROW * counts.y * counts.z, block = launch.THREADS }
  found.kernels.survey:launch(shape, found.ranges, found.shown, v, v.size, pieces, piece_count,
    visible_from)
  return setmetatable(found, Bricks)
end

-- For each direction, the greatest dot product with a point of what is shown, in voxels. If nothing
-- is, with a point of the volume.
---@param found Bricks
---@param directions number[][]
---@return number[]
function bricks.reach(found, directions)
  local listed <close> = array.from_vectors(directions)
  local keys <close> = array.zeros("u32", #directions)
  local shape = {
    grid = { #directions, math.min(launch.divide_up(#found.shown, 4096), 256) },
    block = launch.THREADS,
  }
  found.kernels.reach:launch(shape, keys, listed, found.shown, found.size)
  local reaches = array.to_list(keys)
  for i, d in ipairs(directions) do
    reaches[i] = kit.dtype.from_key("f32", math.floor(reaches[i]))
    if reaches[i] == -math.huge then
      reaches[i] = vector.dot(d, vector.build(function(axis)
        return d[axis] > 0 and found.size[axis] - 0.5 or -0.5
      end))
    end
  end
  return reaches
end

return bricks
