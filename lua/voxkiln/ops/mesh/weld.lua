local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "weld",
  summary = "Merges vertices that have exactly the same position.",
  description = "The first of them stays, with its normal, value and colour.",
  inputs = { "mesh" },
  results = { "mesh" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 0, 0}}, faces={{0, 3, 2}}}
    assert(m:weld().vertex_count == 3)
  ]],
  ---@param m Mesh
  run = kit.mesh.whole(32, function(m)
    return edges.weld(kit.mesh.parts(m))
  end),
})
