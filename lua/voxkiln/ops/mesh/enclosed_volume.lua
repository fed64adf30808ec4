local kit = require("voxkiln.kit")
local measures_of = require("lib.measure")
local vox = require("voxkiln")

vox.operation({
  name = "enclosed_volume",
  summary = "The volume inside a closed mesh, in world units.",
  description = [[
    It is negative for a mesh that is inside out, and counts overlapping parts twice. For a mesh
    with holes or flipped faces the same signed sum is no volume, and comes with a warning.
  ]],
  inputs = { "mesh" },
  results = { "number" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(math.abs(m:enclosed_volume() - 1) < 1e-12)
  ]],
  ---@param m Mesh
  run = function(m)
    local measures = measures_of(m)
    if not measures.is_closed then
      kit.warn(
        "the mesh has holes or flipped faces, so this sum is not its volume; "
        .. 'use isosurface{closed=true}, or count the voxels of voxelize{rule="vote"}')
    end
    return measures.volume
  end,
})
