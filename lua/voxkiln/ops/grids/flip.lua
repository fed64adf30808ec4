local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "flip",
  summary = "Reverses the voxels along one axis.",
  description = "The grid stays as it is, so the object is mirrored.",
  options = { axis = { type = "axis", help = "the one to reverse" } },
  results = { "volume" },
  stream = true,
  cannot = { shear = "warn" },
  example = 'assert(vox.volume{size={3, 1, 1}, data={1, 2, 3}}:flip{axis="x"}:get(0, 0, 0) == 3)',
  ---@param o {axis: string}
  run = function(v, o)
    local start, step = kit.vector.new(0, 0, 0), kit.vector.new(1, 1, 1)
    local axis = kit.vector.axes[o.axis]
    start[axis], step[axis] = v.size[axis] - 1, -1
    return kit.volume.window(v, v.grid, start, step, 0)
  end,
})
