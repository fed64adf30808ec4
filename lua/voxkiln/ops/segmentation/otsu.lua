local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local FLOAT_BINS, INTEGER_BINS = 256, 1 << 16
local EXACT = 1 << 51 -- a double holds the edges between integers up to here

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
    bins = { type = "integer", range = { 2, 1 << 20 }, optional = true, help = "how many" },
  },
  results = { "number" },
  stream = true,
  example = [[
    local v = vox.volume{size={6, 1, 1}, dtype="u8", data={10, 12, 11, 200, 190, 210}}
    assert(v:threshold{above=v:otsu()}:count() == 3)
  ]],
  ---@param o {mask: Volume?, bins: integer?}
  run = function(v, o)
    local summary = kit.summarize(v, o.mask)
    local low, high = summary.min, summary.max
    if summary.valid == 0 then
      kit.fail("there is nothing to part: the mask is empty, or every voxel in it is NaN")
    elseif low == high then
      return low
    elseif low == -math.huge or high == math.huge then
      kit.fail("the volume has infinite values; leave them out with mask=")
    elseif kit.dtype.info[v.dtype].is_float or low < -EXACT or high > EXACT then
      local counts, edges =
        v:histogram({ bins = o.bins or FLOAT_BINS, range = { low, high }, mask = o.mask })
      local bin = best_split(counts)
      return edges[bin] / 2 + edges[bin + 1] / 2
    end
    local values = high + 1.0 - low
    local width = math.ceil(values / (o.bins or INTEGER_BINS))
    local bins = math.ceil(values / width)
    local range = { low - 0.5, low - 0.5 + 1.0 * bins * width }
    return low + best_split(v:histogram({ bins = bins, range = range, mask = o.mask })) * width - 1
  end,
})
