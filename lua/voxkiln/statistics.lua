-- The reductions behind sum, min, max, mean, std, count, histogram and percentile.
local array = require("voxkiln.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.dtype")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local volume = require("voxkiln.volume")

local statistics = {}

local SUMMARY_WORDS = 6

---@type table<string, Parameter>
statistics.options = {
  mask = { type = "aligned", optional = true, help = "only voxels where this is not 0 count" },
}

---@class Summary
---@field valid integer voxels inside the mask that are not NaN
---@field nonzero integer
---@field min number NaN if none is valid
---@field max number
---@field sum number

-- Lua's integers stop at 2^63, so anything larger becomes a float.
---@param high integer
---@param low integer
---@return number
local function join_halves(high, low)
  if high >= -(1 << 31) and high < 1 << 31 then
    return (high << 32) + low
  end
  return high * 2.0 ^ 32 + low
end

---@param v Volume
---@param mask? Volume
---@return Summary
function statistics.summarize(v, mask)
  local info, shape = dtype.info[v.dtype], launch.reduction(v.voxels)
  local kernels = kernel.builtin("core/statistics", { T = v.dtype })
  local inside <close> = volume.as_mask(mask)
  local partial <close> = array.empty("i64", SUMMARY_WORDS * shape.grid)
  kernels.summarize:launch(shape, partial, v, inside, v.voxels)
  kernels.merge_summaries:launch({ grid = 1, block = launch.THREADS }, partial, shape.grid)

  local layout = info.is_float and "<i8i8dddi8" or "<i8i8i8i8i8i8"
  local valid, nonzero, min, max, low, high =
    layout:unpack(core.array_read(partial, 0, 8 * SUMMARY_WORDS))
  if valid == 0 then
    min, max = math.abs(0 / 0), math.abs(0 / 0)
  elseif v.dtype == "u64" then
    min, max = join_halves(min >> 32, min & 0xffffffff), join_halves(max >> 32, max & 0xffffffff)
  end
  local sum = info.is_float and low or join_halves(high, low)
  return { valid = valid, nonzero = nonzero, min = min, max = max, sum = sum }
end

---@param v Volume
---@param mask Volume?
---@param mean number
---@return number
function statistics.sum_squares(v, mask, mean)
  local shape = launch.reduction(v.voxels)
  local inside <close> = volume.as_mask(mask)
  local partial <close> = array.empty("f64", shape.grid --[[@as integer]])
  kernel
    .builtin("core/statistics", { T = v.dtype }).sum_squares
    :launch(shape, partial, v, inside, v.voxels, mean)
  local sum = 0.0
  for _, term in ipairs(core.array_to_list(partial)) do
    sum = sum + term
  end
  return sum
end

-- Runs one of the kernels of core/histogram, with its own arguments last.
---@param v Volume
---@param mask Volume?
---@param entry "by_value"|"by_digit"
---@param bins integer
---@param ... number
---@return integer[]
function statistics.count_bins(v, mask, entry, bins, ...)
  local count = kernel.builtin("core/histogram", { T = v.dtype })[entry]
  local inside <close> = volume.as_mask(mask)
  local counts <close> = array.zeros("u64", bins)
  count:launch(launch.reduction(v.voxels), counts, bins, v, inside, v.voxels, ...)
  return core.array_to_list(counts)
end

return statistics
