-- Launch shapes for the loops in templates/include/loops.cuh.
local launch = {}

launch.THREADS = 256
local CHUNK = 4096 -- elements that a block takes at a time

---@class Shape
---@field grid? integer|integer[]
---@field block? integer|integer[]
---@field over? integer|integer[]
---@field shared? integer

---@param count integer
---@param step integer
---@return integer
function launch.divide_up(count, step)
  return (count + step - 1) // step
end

-- A block for each chunk.
---@param count integer
---@return Shape
function launch.elements(count)
  return { grid = launch.divide_up(count, CHUNK), block = launch.THREADS }
end

-- A thread for each of `count`, in full blocks.
---@param count integer
---@return Shape
function launch.threads(count)
  return { grid = launch.divide_up(count, launch.THREADS), block = launch.THREADS }
end

-- How many tiles cover `size`.
---@param size integer[]
---@param tile integer[]
---@return integer
function launch.count_tiles(size, tile)
  local count = 1
  for axis = 1, 3 do
    count = count * launch.divide_up(size[axis], tile[axis])
  end
  return count
end

-- A block for each tile, numbered with x fastest.
---@param size integer[]
---@param tile integer[]
---@return Shape
function launch.tiles(size, tile)
  return { grid = launch.count_tiles(size, tile), block = launch.THREADS }
end

-- Fewer blocks that each go round several chunks, for kernels that end with work for each block.
-- The number depends on `count` alone, so a float sum's order is the same on every GPU.
---@param count integer
---@return Shape
function launch.reduction(count)
  return { grid = math.min(launch.divide_up(count, 8 * CHUNK), 2048), block = launch.THREADS }
end

return launch
