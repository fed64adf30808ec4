local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "grid",
  summary = "Describes where voxels lie, without making any, for `like=`.",
  inputs = {},
  options = kit.options.grid({ size = kit.options.size }),
  results = { "grid" },
  example = [[
    local g = vox.grid{size={64, 64, 32}, spacing={1, 1, 2}}
    assert(vox.volume{like=g}.spacing.z == 2)
  ]],
  ---@param o table
  run = function(o)
    return kit.grid.new(o, o.like)
  end,
})
