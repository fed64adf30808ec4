-- Prefix sums over a whole array on the device: from counts to offsets.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")

local scan = {}

local ROUND = 1024 -- elements that a block scans between barriers
local MOST_BLOCKS = 1024

-- Replaces each element of a u32 or u64 array by the sum of those before it. Returns the sum of
-- all, which is exact even where the elements wrapped around. With `in_background` it returns 0,
-- and does not wait for the device.
---@param counts Array
---@param in_background? boolean
---@return integer
function scan.exclusive(counts, in_background)
  local count = #counts
  if count == 0 then
    return 0
  end
  local stretch = ROUND * launch.divide_up(count, ROUND * MOST_BLOCKS)
  local blocks = launch.divide_up(count, stretch)
  local shape = { grid = blocks, block = launch.THREADS }
  local kernels = kernel.builtin("core/scan", { T = counts.dtype })
  local sums <close> = array.empty("u64", blocks + 1)
  if blocks > 1 then
    kernels.sum_stretches:launch(shape, sums, counts, count, stretch)
  end
  kernels.scan_stretches:launch(shape, counts, sums, count, stretch)
  return in_background and 0 or core.array_get(sums, blocks) --[[@as integer]]
end

return scan
