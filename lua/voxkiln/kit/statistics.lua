-- Reductions over a whole volume.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local elements = require("voxkiln.kit.elements")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local passes = require("voxkiln.kit.passes")

local statistics = {}

local SUMMARY_WORDS = 6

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

-- Its sum is `low`, or for integers `high` * 2^32 + `low`.
---@param _ Slab
---@param v Volume
---@param mask? Volume
---@return table
local function summarize(_, v, mask)
  local info, shape = dtype.info[v.dtype], launch.reduction(array.length(v))
  local kernels = kernel.builtin("core/statistics", { T = v.dtype })
  local inside <close> = elements.as_mask(mask)
  local partial <close> = array.empty("i64", SUMMARY_WORDS * shape.grid)
  kernels.summarize:launch(shape, partial, v, inside, array.length(v))
  kernels.merge_summaries:launch({ grid = 1, block = launch.THREADS }, partial, shape.grid)

  local layout = info.is_float and "<i8i8dddi8" or "<i8i8i8i8i8i8"
  local valid, nonzero, min, max, low, high =
    layout:unpack(core.array_read(partial, 0, 8 * SUMMARY_WORDS))
  if v.dtype == "u64" then
    min, max = join_halves(min >> 32, min & 0xffffffff), join_halves(max >> 32, max & 0xffffffff)
  end
  return { valid = valid, nonzero = nonzero, min = min, max = max, low = low, high = high }
end

---@param v Volume|Array
---@param mask? Volume
---@return Summary
function statistics.summarize(v, mask)
  local is_float = dtype.info[v.dtype].is_float
  local all, low, high = { valid = 0, nonzero = 0 }, 0, 0
  local job = { label = "statistics", inputs = { v, mask }, memory = 1, run = summarize }
  for _, part in ipairs(passes.gather(job)) do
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

---@param _ Slab?
---@param a Volume|Array
---@param b? Volume|Array
---@return number
local function sum_products(_, a, b)
  local shape = launch.reduction(array.length(a))
  local partial <close> = array.empty("f64", shape.grid --[[@as integer]])
  local kernels = kernel.builtin("core/statistics", { T = a.dtype })
  kernels.sum_products:launch(shape, partial, a, b or a, array.length(a))
  return total(core.array_to_list(partial))
end

-- The sum of the products, in f64 and in a fixed order. A NaN makes it NaN.
---@param a Volume|Array
---@param b Volume|Array
---@return number
function statistics.dot(a, b)
  if class.of(a) ~= class.of(b) or a.dtype ~= b.dtype or array.length(a) ~= array.length(b) then
    errors.fail("dot takes two of one size and type, not %s and %s", a, b)
  elseif class.of(a) == "array" then
    return sum_products(nil, a, b)
  end
  grid.check_same(a.grid, b.grid, "the two sides of dot")
  local inputs = { a, not rawequal(a, b) and b }
  return total(passes.gather({ label = "dot", inputs = inputs, memory = 0, run = sum_products }))
end

---@param a Volume|Array
---@return number
function statistics.norm(a)
  return math.sqrt(statistics.dot(a, a))
end

-- Whether its values are names, which must not be blended: u32, or u8 of 0 and 1.
---@param v Volume
---@return boolean
function statistics.is_mask_or_labels(v)
  return v.dtype == "u32" or (v.dtype == "u8" and statistics.summarize(v).max <= 1)
end

return statistics
