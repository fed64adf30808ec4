local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "min",
  summary = "The lowest value.",
  description = "NaN is left out. With no voxel left, the result is NaN.",
  options = { mask = kit.options.mask },
  results = { "number" },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:min() == 0)",
  ---@param o {mask: Volume?}
  run = function(v, o)
    return kit.summarize(v, o.mask).min
  end,
})
