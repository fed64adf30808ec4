-- The launches of templates/core/fft.cu: how the lines along an axis are shared out among blocks.
local array = require("voxkiln.values.array")
local dtype = require("voxkiln.base.dtype")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")

local lines = {}

local SIMD_LINES = 8 -- as in the template
local MOST_LINES, FEWEST_ACROSS = 64, 4 -- of a block; along y and z they are the width of its reads
local TILE_BYTES = 48 << 10 -- so that four blocks share a multiprocessor
local SCRATCH_BYTES = 32 << 20 -- for longer lines, so that they stay in the L2 cache

---@class Lines
---@field real string f32 or f64
---@field plan FftPlan
---@field count integer
---@field step integer between a line's samples

---@param job Lines
---@param bytes integer of a line
---@return integer
local function lines_per_block(job, bytes)
  local device = kernel.device()
  if device.kind == "cpu" then
    return SIMD_LINES
  end
  local per_block, fewest = MOST_LINES, job.step > 1 and FEWEST_ACROSS or 1
  while
    per_block > fewest and per_block * bytes > TILE_BYTES
    or per_block > 1 and (per_block * bytes > device.shared_memory or per_block >= 2 * job.count)
  do
    per_block = per_block // 2
  end
  return per_block
end

-- Launches `entry` with the arguments `before`, the Work, the plan, and then the others.
---@param entry string
---@param job Lines
---@param before any[]
---@param ... any
function lines.launch(entry, job, before, ...)
  local bytes = 2 * job.plan.room * dtype.info[job.real].size
  local device, per_block = kernel.device(), lines_per_block(job, bytes)
  -- A recording on the CPU opens a GPU's variant, which keeps its lines in scratch there.
  local fits = device.like_gpu and bytes <= device.shared_memory
  local is_shared = fits and device.kind ~= "cpu"
  local tiles, tile_bytes = launch.divide_up(job.count, per_block), per_block * bytes
  local most_blocks = is_shared and 1 << 30
    or math.min(launch.divide_up(SCRATCH_BYTES, tile_bytes), 4 * device.processors)
  local shape = { grid = math.min(tiles, most_blocks), shared = is_shared and tile_bytes or 0 }
  local scratch <close> = not is_shared and array.empty("u8", shape.grid * tile_bytes)
  local work = { count = job.count, step = job.step, per_block = per_block, scratch = scratch }
  local arguments = table.move({ work, job.plan.fields, ... }, 1, 2 + select("#", ...), #before + 1,
    before)
  local k = kernel.builtin("core/fft", { T = job.real, SHARED = fits })[entry]
  k:launch(shape, table.unpack(arguments))
end

return lines
