-- The three ways to a median. Each fills `out`, or returns false if the window is beyond it.
local kit = require("voxkiln.kit")
local launch = kit.launch

local medians = {}

local TILE_X, TILE_Y = 32, 8 -- as in templates/filters/median.cu
local REGISTERS = 150 -- for the sorted planes
-- Of candidates, in registers. A lane takes more only when a whole warp shares a window already.
local LANE_WORDS, MOST_LANE_WORDS = 48, 96
local SHARED_BYTES = 48 * 1024
local READS_A_LAUNCH = 1 << 34 -- about a fifth of a second on a GPU, so that Ctrl-C is heard

-- Sorting networks, for small windows.
---@param out Volume
---@param v Volume
---@param radius Vector
---@param o Border
---@return boolean
function medians.by_networks(out, v, radius, o)
  local area, words = (2 * radius.x + 1) * (2 * radius.y + 1), kit.dtype.info[v.dtype].size // 8 + 1
  local fits = area <= 49 and radius.z <= 4 and area * (2 * radius.z + 2) * words <= REGISTERS
  if not fits or v.size.x * v.size.y >= 1 << 31 then
    return false
  end
  local params = { T = v.dtype, RX = radius.x, RY = radius.y, RZ = radius.z }
  local tile = { TILE_X, TILE_Y, kit.tuned("median").depth }
  local k = kit.kernels("filters/median", params).median
  k:launch(launch.tiles(v.size, tile), out, v, v.size, tile[3], kit.border.arguments(o, v.dtype))
  return true
end

-- The longest span, and then the widest digit, that registers and shared memory have room for.
---@param dtype string
---@param radius Vector
---@return table? params of templates/filters/radix_median.cu
local function radix_layout(dtype, radius)
  local width = 2 * radius.x + 1
  local chunks = launch.divide_up((2 * radius.y + 1) * (2 * radius.z + 1), 32)
  for _, lanes in ipairs({ 1, 2, 4, 8, 16, 32 }) do
    local span, words = launch.THREADS // lanes, launch.divide_up(width * chunks, lanes)
    local pitch = launch.divide_up((span - 1) * chunks + words * lanes, 4) * 4
    local fits_registers = words <= (lanes == 32 and MOST_LANE_WORDS or LANE_WORDS)
    for _, digit in ipairs(lanes == 32 and { 16, 8, 4, 2 } or { 16, 8 }) do
      local fits_shared = 4 * digit * pitch + 8 * 32 * chunks <= SHARED_BYTES
      if fits_registers and fits_shared and digit <= 8 * kit.dtype.info[dtype].size then
        return { T = dtype, WIDTH = width, CHUNKS = chunks, SPAN = span, DIGIT = digit }
      end
    end
  end
end

-- Selection bit by bit, for windows of up to about 90,000 voxels.
---@param out Volume
---@param v Volume
---@param radius Vector
---@param o Border
---@return boolean
function medians.by_radix(out, v, radius, o)
  -- A line along x leaves its words nearly empty, and then a CPU is faster at bisection.
  local pays = radius.y + radius.z > 1 or kit.device().like_gpu
  local params = pays and radix_layout(v.dtype, radius)
  -- A list of variants from release 0.1 has only the bisection, and must still cover its run.
  local k = params and kit.if_possible(function()
    return kit.kernels("filters/radix_median", params).radix_median
  end)
  if not (params and k) then
    return false
  end
  local mode, constant = kit.border.arguments(o, v.dtype)
  local spans = launch.count_tiles(v.size, { params.SPAN, 1, 1 })
  local step = READS_A_LAUNCH // (params.SPAN * params.WIDTH * params.CHUNKS)
  kit.in_batches("median", spans, step, function(first, count)
    k:launch({ grid = count }, out, v, v.size, mode, constant, radius, first)
  end)
  return true
end

-- Bisection, for any window.
---@param out Volume
---@param v Volume
---@param radius Vector
---@param o Border
function medians.by_bisection(out, v, radius, o)
  local voxels = (2 * radius.x + 1) * (2 * radius.y + 1) * (2 * radius.z + 1)
  local mode, constant = kit.border.arguments(o, v.dtype)
  local k = kit.kernels("filters/wide_median", { T = v.dtype }).wide_median
  local step = launch.THREADS * (READS_A_LAUNCH // voxels // launch.THREADS)
  kit.in_batches("median", v.voxels, step, function(first, count)
    k:launch({ over = count }, out, v, v.size, mode, constant, radius, first)
  end)
end

return medians
