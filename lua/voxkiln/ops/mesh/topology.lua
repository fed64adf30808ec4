local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "topology",
  summary = "Counts a mesh's vertices, edges and faces, and its defective edges.",
  description = [[
    `boundary_edges` have one face, `flipped_edges` have two that disagree on what is outside, and
    `nonmanifold_edges` have more. A printable mesh has none of these. `euler` is `vertices` less
    `edges` plus `faces`. Vertices at one position count as one, and a face with two corners at one
    position does not count.
  ]],
  inputs = { "mesh" },
  results = {
    {
      type = "table",
      fields = {
        vertices = "integer",
        edges = "integer",
        faces = "integer",
        boundary_edges = "integer",
        flipped_edges = "integer",
        nonmanifold_edges = "integer",
        euler = "integer",
      },
    },
  },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, faces={{0, 1, 2}}}
    assert(m:topology().boundary_edges == 3)
  ]],
  ---@param m Mesh
  run = kit.mesh.whole(68, function(m)
    return (edges.survey(m, -1))
  end),
})
