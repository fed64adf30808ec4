local measures_of = require("lib.measure")
local vox = require("voxkiln")

vox.operation({
  name = "area",
  summary = "The sum of the faces' areas, in world units.",
  inputs = { "mesh" },
  results = { "number" },
  example = [[
    assert(vox.mesh{vertices={{0, 0, 0}, {3, 0, 0}, {0, 4, 0}}, faces={{0, 1, 2}}}:area() == 6)
  ]],
  ---@param m Mesh
  run = function(m)
    return measures_of(m).area
  end,
})
