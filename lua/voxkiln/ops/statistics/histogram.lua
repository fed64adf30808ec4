local count_bins = require("lib.bins")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "histogram",
  summary = "Counts the voxels in bins of equal width.",
  description = [[
    As in NumPy, a bin includes its lower edge, and the last its upper edge too. NaN and values
    outside the range are left out.
  ]],
  inputs = { "volume|array" },
  options = {
    bins = { type = "integer", default = 256, range = { 1, 1 << 24 }, help = "how many" },
    range = {
      type = "interval",
      optional = true,
      help = "by default from the minimum to the maximum",
    },
    mask = kit.options.mask,
  },
  results = {
    { name = "counts", type = "list", of = "integer", help = "a list of counts" },
    {
      name = "edges",
      type = "list",
      of = "number",
      help = "a list of the edges, which is one longer",
    },
  },
  stream = true,
  example = [[
    local counts, edges = vox.volume{size={4, 1, 1}, data={0, 1, 1, 4}}:histogram{bins=2}
    assert(counts[1] == 3 and counts[2] == 1 and edges[2] == 2)
  ]],
  ---@param o {bins: integer, range: number[]?, mask: Volume?}
  run = function(v, o)
    local summary = not o.range and kit.summarize(v, o.mask)
    local range = o.range
      or summary and summary.valid > 0 and { summary.min, summary.max }
      or { 0, 1 }
    local low, high = range[1] + 0.0, range[2] + 0.0
    if low == high then
      low, high = low - 0.5, high + 0.5
    end
    local width = (high - low) / o.bins
    local is_usable = width < math.huge and low + width > low and high - width < high
    if not is_usable then
      kit.fail("cannot divide %g to %g into %d bins; give a finite range= or fewer bins",
        low, high, o.bins)
    end
    local edges = { [o.bins + 1] = high }
    for i = 1, o.bins do
      edges[i] = (i - 1) * width + low
    end
    return count_bins(v, o.mask, "by_value", o.bins, low, high), edges
  end,
})
