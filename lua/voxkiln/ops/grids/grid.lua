local grid = require("voxkiln.values.grid")
local options = require("voxkiln.declare.options")
local vox = require("voxkiln")

vox.operation({
  name = "grid",
  summary = "Describes where voxels lie, without making any, for `like=`.",
  inputs = {},
  options = options.grid({ size = options.size }),
  returns = "a grid",
  example = [[
    local g = vox.grid{size={64, 64, 32}, spacing={1, 1, 2}}
    assert(vox.volume{like=g}.spacing.z == 2)
  ]],
  ---@param o table
  ---@return Grid
  run = function(o)
    return grid.new(o, o.like)
  end,
})
