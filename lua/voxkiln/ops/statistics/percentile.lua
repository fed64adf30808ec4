local count_bins = require("lib.bins")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local DIGIT_BITS = 11

-- A radix selection: each pass counts one more digit of the keys, among those that begin as the
-- wanted one does. Returns how many voxels there are, and a function from rank to value.
---@param v Volume
---@param mask Volume?
---@return integer
---@return fun(rank: integer): number
local function ranking(v, mask)
  local info, passes = kit.dtype.info[v.dtype], {}
  local function counts_of(prefix, known)
    local shift = math.max(8 * info.size - known - DIGIT_BITS, 0)
    local name = known .. " " .. prefix -- ranks that lie close together share their passes
    passes[name] = passes[name]
      or count_bins(v, mask, "by_digit", 1 << 8 * info.size - known - shift, prefix, shift)
    return passes[name], shift
  end
  local total = 0
  for _, count in ipairs((counts_of(0, 0))) do
    total = total + count
  end
  return total,
    function(rank)
      local key = 0
      for known = 0, 8 * info.size - 1, DIGIT_BITS do
        local counts, shift = counts_of(key, known)
        local digit = 0
        while rank >= counts[digit + 1] do
          rank, digit = rank - counts[digit + 1], digit + 1
        end
        key = key | digit << shift
      end
      return kit.dtype.from_key(v.dtype, key)
    end
end

vox.operation({
  name = "percentile",
  summary = "The value that q percent of the voxels lie below; 50 is the median.",
  description = "It is exact, and as in NumPy it interpolates between ranks. NaN is left out.",
  inputs = { "volume|array" },
  options = {
    q = { type = "number|list", range = { 0, 100 }, help = "one percentage or several" },
    mask = kit.options.mask,
  },
  results = { { type = "number|list", of = "number", help = "a number, or a list for a list" } },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={1, 2, 4, 8}}:percentile{q=50} == 3)",
  ---@param o {q: number|number[], mask: Volume?}
  run = function(v, o)
    local count, value_at = ranking(v, o.mask)
    local function percentile(q)
      if type(q) ~= "number" or q < 0 or q > 100 or q ~= q then
        kit.fail("each q must be a number from 0 to 100, not %s", kit.class.describe(q))
      elseif count == 0 then
        return math.abs(0 / 0)
      end
      local rank = q * (count - 1) / 100
      local below, weight = value_at(math.floor(rank)), rank % 1
      local above = weight > 0 and value_at(math.floor(rank) + 1) or below
      return below == above and below or (1 - weight) * below + weight * above
    end
    if type(o.q) == "number" then
      return percentile(o.q)
    end
    local values = {}
    for i, q in ipairs(o.q --[=[@as number[]]=]) do
      values[i] = percentile(q)
    end
    return values
  end,
})
