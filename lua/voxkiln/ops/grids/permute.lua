local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "permute",
  summary = "Reorders the axes.",
  description = [[
    Size, spacing and origin are reordered with them. `direction` stays, so the object is turned or
    mirrored in the world.
  ]],
  options = {
    axes = {
      choices = { "xyz", "xzy", "yxz", "yzx", "zxy", "zyx" },
      default = "zyx",
      help = "the old axes that become x, y and z",
    },
  },
  results = { "volume" },
  stream = true,
  cannot = { shear = "warn" },
  example = 'assert(vox.volume{size={2, 3, 4}}:permute{axes="zxy"}.size.x == 4)',
  ---@param o {axes: string}
  run = function(v, o)
    local order = {}
    for i = 1, 3 do
      order[i] = kit.vector.axes[o.axes:sub(i, i)]
    end
    local g = kit.grid.new({
      size = kit.vector.reorder(v.size, order),
      spacing = kit.vector.reorder(v.spacing, order),
      origin = kit.vector.reorder(v.origin, order),
    }, v.grid)
    return kit.volume.permute(v, g, order)
  end,
})
