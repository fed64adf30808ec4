local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "sum",
  summary = "The sum of the voxels.",
  description = "NaN is left out. Integer sums are exact up to 2^63; floats are summed in f64.",
  options = { mask = kit.options.mask },
  results = { "number" },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:sum() == 12)",
  ---@param o {mask: Volume?}
  run = function(v, o)
    return kit.summarize(v, o.mask).sum
  end,
})
