-- The reductions behind sum, min, max, mean, std, count, histogram and percentile.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local volume = require("voxkiln.values.volume")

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

-- The list of reduce(v, other) for each slab, or for the whole if neither is streamed.
---@generic T
---@param label string
---@param v Volume
---@param other Volume?
---@param reduce fun(v: Volume, other: any): T
---@return T[]
function statistics.by_slab(label, v, other, reduce)
  if not (v.streamed or (other and other.streamed)) then
    return { reduce(v, other) }
  end
  return require("voxkiln.stream.slabs").gather({
    label = label,
    inputs = { v, other },
    memory = 1, -- for a mask
    run = function(_, ...)
      return reduce(...)
    end,
  })
end

-- Its sum is `low`, or for integers `high` * 2^32 + `low`.
---@param v Volume
---@param mask? Volume
---@return table
local function summarize(v, mask)
  local info, shape = dtype.info[v.dtype], launch.reduction(v.voxels)
  local kernels = kernel.builtin("core/statistics", { T = v.dtype })
  local inside <close> = volume.as_mask(mask)
  local partial <close> = array.empty("i64", SUMMARY_WORDS * shape.grid)
  kernels.summarize:launch(shape, partial, v, inside, v.voxels)
  kernels.merge_summaries:launch({ grid = 1, block = launch.THREADS }, partial, shape.grid)

  local layout = info.is_float and "<i8i8dddi8" or "<i8i8i8i8i8i8"
  local valid, nonzero, min, max, low, high =
    layout:unpack(core.array_read(partial, 0, 8 * SUMMARY_WORDS))
  if v.dtype == "u64" then
    min, max = join_halves(min >> 32, min & 0xffffffff), join_halves(max >> 32, max & 0xffffffff)
  end
  return { valid = valid, nonzero = nonzero, min = min, max = max, low = low, high = high }
end

---@param v Volume
---@param mask? Volume
---@return Summary
function statistics.summarize(v, mask)
  local is_float = dtype.info[v.dtype].is_float
  local all, low, high = { valid = 0, nonzero = 0 }, 0, 0
  for _, part in ipairs(statistics.by_slab("statistics", v, mask, summarize)) do
    if part.valid > 0 then
      all.min = math.min(part.min, all.min or part.min)
      all.max = math.max(part.max, all.max or part.max)
    end
    all.valid, all.nonzero = all.valid + part.valid, all.nonzero + part.nonzero
    low, high = low + part.low, high + part.high
    if not is_float then
      low, high = low % (1 << 32), high + low // (1 << 32)
    end
  end
  all.min, all.max = all.min or math.abs(0 / 0), all.max or math.abs(0 / 0)
  all.sum = is_float and low or join_halves(high, low)
  return all
end

---@param terms number[]
---@return number
local function total(terms)
  local sum = 0.0
  for _, term in ipairs(terms) do
    sum = sum + term
  end
  return sum
end

---@param whole Volume
---@param whole_mask Volume?
---@param mean number
---@return number
function statistics.sum_squares(whole, whole_mask, mean)
  return total(statistics.by_slab("statistics", whole, whole_mask, function(v, mask)
    local shape = launch.reduction(v.voxels)
    local inside <close> = volume.as_mask(mask)
    local partial <close> = array.empty("f64", shape.grid --[[@as integer]])
    local kernels = kernel.builtin("core/statistics", { T = v.dtype })
    kernels.sum_squares:launch(shape, partial, v, inside, v.voxels, mean)
    return total(core.array_to_list(partial))
  end))
end

-- Runs one of the kernels of core/histogram, with its own arguments last.
---@param whole Volume
---@param whole_mask Volume?
---@param entry "by_value"|"by_digit"
---@param bins integer
---@param ... number
---@return integer[]
function statistics.count_bins(whole, whole_mask, entry, bins, ...)
  local count, own = kernel.builtin("core/histogram", { T = whole.dtype })[entry], { ... }
  local counts <close> = array.zeros("u64", bins)
  statistics.by_slab("histogram", whole, whole_mask, function(v, mask)
    local inside <close> = volume.as_mask(mask)
    count:launch(launch.reduction(v.voxels), counts, bins, v, inside, v.voxels, table.unpack(own))
    return true
  end)
  local sums = core.array_to_list(counts)
  if whole.streamed or (whole_mask and whole_mask.streamed) then
    local parts = require("voxkiln.stream.ranks").gather("histogram", function()
      return sums
    end)
    sums = parts[1]
    for rank = 2, #parts do
      for bin = 1, bins do
        sums[bin] = sums[bin] + parts[rank][bin]
      end
    end
  end
  return sums
end

return statistics
