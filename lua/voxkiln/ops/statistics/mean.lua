local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "mean",
  summary = "The mean value.",
  description = "NaN is left out. With no voxel left, the result is NaN.",
  options = { mask = kit.options.mask },
  results = { "number" },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:mean() == 3)",
  ---@param o {mask: Volume?}
  run = function(v, o)
    local summary = kit.summarize(v, o.mask)
    return summary.sum / summary.valid
  end,
})
