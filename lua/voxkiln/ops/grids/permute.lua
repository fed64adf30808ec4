local grid = require("voxkiln.values.grid")
local rearrange = require("voxkiln.kit.rearrange")
local vector = require("voxkiln.base.vector")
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
  returns = "a volume",
  stream = true,
  example = 'assert(vox.volume{size={2, 3, 4}}:permute{axes="zxy"}.size.x == 4)',
  ---@param v Volume
  ---@param o {axes: string}
  ---@return Volume
  run = function(v, o)
    local order = {}
    for i = 1, 3 do
      order[i] = vector.axes[o.axes:sub(i, i)]
    end
    local g = grid.new({
      size = rearrange.reorder(v.size, order),
      spacing = rearrange.reorder(v.spacing, order),
      origin = rearrange.reorder(v.origin, order),
    }, v.grid)
    return rearrange.permute(v, g, order)
  end,
})
