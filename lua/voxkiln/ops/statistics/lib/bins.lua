-- Counting voxels into bins, for histogram and percentile.
local kit = require("voxkiln.kit")

-- Runs one of the kernels of core/histogram, with its own arguments last.
---@param whole Volume
---@param whole_mask Volume?
---@param entry "by_value"|"by_digit"
---@param bins integer
---@param ... number
---@return integer[]
return function(whole, whole_mask, entry, bins, ...)
  local count, own = kit.kernels("core/histogram", { T = whole.dtype })[entry], { ... }
  local counts <close> = kit.array.zeros("u64", bins)
  local function run(_, v, mask)
    local inside <close> = kit.volume.as_mask(mask)
    local length = kit.array.length(v)
    count:launch(kit.launch.reduction(length), counts, bins, v, inside, length, table.unpack(own))
  end
  kit.gather_slabs({ label = "histogram", inputs = { whole, whole_mask }, memory = 1, run = run })
  local sums = kit.array.to_list(counts)
  local is_streamed = kit.class.of(whole) == "volume" and whole.streamed
  if not (is_streamed or whole_mask and whole_mask.streamed) then
    return sums
  end
  local parts = kit.ranks.gather("histogram", sums)
  for rank = 2, #parts do
    for bin = 1, bins do
      parts[1][bin] = parts[1][bin] + parts[rank][bin]
    end
  end
  return parts[1]
end
