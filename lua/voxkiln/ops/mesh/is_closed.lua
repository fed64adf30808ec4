local measures_of = require("lib.measure")
local vox = require("voxkiln")

vox.operation({
  name = "is_closed",
  summary = "Whether the mesh has no holes and no flipped faces.",
  description = [[
    Each edge must be run along as often in one direction as in the other. Vertices at the same
    position count as one. `topology` says what is wrong with a mesh that is not closed.
  ]],
  inputs = { "mesh" },
  results = { "boolean" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(m:is_closed())
  ]],
  ---@param m Mesh
  run = function(m)
    return measures_of(m).is_closed
  end,
})
