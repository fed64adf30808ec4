local kit = require("voxkiln.kit")
local levels = require("lib.levels")
local vox = require("voxkiln")

-- The last bin of the lower class, for the split with the most variance between the classes.
---@param counts integer[]
---@return integer
local function best_split(counts)
  local total, moment = 0, 0.0
  for bin, count in ipairs(counts) do
    total, moment = total + count, moment + bin * count
  end
  local best, most, below, below_moment = 1, -1.0, 0, 0.0
  for bin, count in ipairs(counts) do
    below, below_moment = below + count, below_moment + bin * count
    if count > 0 and below < total then
      local gap = (moment - below_moment) / (total - below) - below_moment / below
      local variance = gap * gap * below * (total - below)
      if variance > most then
        best, most = bin, variance
      end
    end
  end
  return best
end

vox.operation({
  name = "otsu",
  summary = "Otsu's threshold, which best separates dark from bright voxels.",
  description = [[
    The bright class is threshold{above=level}. As in scikit-image, integers have a bin for each
    value (up to 65,536 bins), and floats give the centre of one of 256. NaN is left out, and a
    flat volume gives its value.
  ]],
  options = {
    mask = kit.options.mask,
    bins = levels.bins,
  },
  results = { "number" },
  stream = true,
  example = [[
    local v = vox.volume{size={6, 1, 1}, dtype="u8", data={10, 12, 11, 200, 190, 210}}
    assert(v:threshold{above=v:otsu()}:count() == 3)
  ]],
  ---@param o {mask: Volume?, bins: integer?}
  run = function(v, o)
    local low, high = levels.range(v, o.mask)
    if low == high then
      return low
    end
    local counts, level_of = levels.histogram(v, low, high, o)
    return level_of(best_split(counts))
  end,
})
