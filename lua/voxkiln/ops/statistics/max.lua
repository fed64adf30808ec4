local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "max",
  summary = "The highest value.",
  description = "NaN is left out. With no voxel left, the result is NaN.",
  options = { mask = kit.options.mask },
  results = { "number" },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:max() == 6)",
  ---@param o {mask: Volume?}
  run = function(v, o)
    return kit.summarize(v, o.mask).max
  end,
})
