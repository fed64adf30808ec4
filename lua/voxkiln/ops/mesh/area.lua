local mesh = require("voxkiln.values.mesh")
local vox = require("voxkiln")

vox.operation({
  name = "area",
  summary = "The sum of the faces' areas, in world units.",
  inputs = { "mesh" },
  returns = "a number",
  example = [[
    assert(vox.mesh{vertices={{0, 0, 0}, {3, 0, 0}, {0, 4, 0}}, faces={{0, 1, 2}}}:area() == 6)
  ]],
  ---@param m Mesh
  ---@return number
  run = function(m)
    return mesh.measure(m).area
  end,
})
