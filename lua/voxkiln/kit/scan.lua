-- Prefix sums over a whole array, and what is built on them: compaction and sorting.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")

local scan = {}

local ROUND = 1024 -- elements that a block scans between barriers
local MOST_BLOCKS = 1024
local STRETCH, DIGIT_BITS = 1024, 8 -- a warp's share, in compact.cu and in sort.cu

-- Replaces each element of a u32 or u64 array by the sum of those before it. Returns the sum of
-- all, which is exact even where the elements wrapped around. With `in_background` it returns 0,
-- and does not wait for the device.
---@param counts Array
---@param in_background? boolean
---@return integer
function scan.exclusive(counts, in_background)
  local count = #counts
  if counts.dtype ~= "u32" and counts.dtype ~= "u64" then
    errors.fail("a prefix sum takes an array of u32 or u64, not of %s", counts.dtype)
  elseif count == 0 then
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

-- The bytes that `a` has for each of `count` items.
---@param a Array|Volume
---@param count integer
---@return integer
local function item_bytes(a, count)
  local length = array.length(a)
  if length % math.max(count, 1) > 0 or (length == 0) ~= (count == 0) then
    errors.fail("%s does not have as many elements for each of %d items", a, count)
  end
  return length // math.max(count, 1) * dtype.info[a.dtype].size
end

-- The items of `a` at `places`, which are u64. There are `count` items, of equal size.
---@param a Array|Volume
---@param count integer
---@param places Array
---@return Array
local function take(a, count, places)
  local bytes = item_bytes(a, count)
  local taken = array.empty(a.dtype, #places * bytes // dtype.info[a.dtype].size)
  local word = math.min(bytes & -bytes, 8)
  if #taken > 0 then
    local k, words = kernel.builtin("core/take", { BYTES = word }).take, bytes // word
    k:launch(launch.elements(#places * words), taken, a, places, #places, words)
  end
  return taken
end

-- The places, as u64, of the flags that are set, and then each of the others' items at those.
---@param flags Array|Volume
---@param ... Array|Volume
---@return Array ...
function scan.compact(flags, ...)
  local count, k = array.length(flags), kernel.builtin("core/compact", { T = flags.dtype }).compact
  local starts <close> = array.empty("u64", launch.divide_up(count, STRETCH))
  local shape = launch.threads(32 * #starts)
  k:launch(shape, false, starts, flags, count)
  local results = { array.empty("u64", scan.exclusive(starts)) }
  k:launch(shape, #results[1] > 0 and results[1], starts, flags, count)
  for i, other in ipairs({ ... }) do
    results[i + 1] = take(other, count, results[1])
  end
  return table.unpack(results)
end

-- Sorts in place, stably and with NaN last. `o.values` has an item for each key, and follows them.
-- `o.bits` are the lowest and highest that count, of keys that are unsigned.
---@param keys Array
---@param o? {values: Array?, bits: integer[]?}
function scan.sort(keys, o)
  o = o or {}
  local count, size = #keys, dtype.info[keys.dtype].size
  local low, high = table.unpack(o.bits or { 0, 8 * size - 1 })
  if o.bits and (dtype.info[keys.dtype].is_signed or low < 0 or high < low or high >= 8 * size) then
    errors.fail("bits %d to %d are not those of an unsigned key, in %s", low, high, keys)
  end
  local pass, runs =
    kernel.builtin("core/sort", { T = keys.dtype }).pass, launch.divide_up(count, STRETCH)
  local spare <close> = array.empty(keys.dtype, count)
  local order <close> = o.values and array.empty("u64", count) or false
  local spare_order <close> = order and array.empty("u64", count)
  local places <close> = array.empty("u64", runs << DIGIT_BITS)
  local from, to, shape = { keys, order }, { spare, spare_order }, launch.threads(32 * runs)
  for shift = low, high, DIGIT_BITS do
    local mask = (1 << math.min(high + 1 - shift, DIGIT_BITS)) - 1
    pass:launch(shape, false, false, from[1], false, places, count, shift, mask)
    scan.exclusive(places, true)
    pass:launch(shape, to[1], to[2], from[1], shift > low and from[2], places, count, shift, mask)
    from, to = to, from
  end
  if order then
    local moved <close> = take(o.values, count, from[2])
    core.array_copy(o.values, 0, moved, 0, #moved * dtype.info[moved.dtype].size)
  end
  if from[1] ~= keys then
    core.array_copy(keys, 0, spare, 0, count * size)
  end
end

return scan
