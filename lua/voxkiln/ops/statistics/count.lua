local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "count",
  summary = "How many voxels are not 0.",
  description = "NaN is left out.",
  inputs = { "volume|array" },
  options = { mask = kit.options.mask },
  results = { "integer" },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:count() == 2)",
  ---@param o {mask: Volume?}
  run = function(v, o)
    return kit.summarize(v, o.mask).nonzero
  end,
})
