local kit = require("voxkiln.kit")
local measures_of = require("lib.measure")
local vox = require("voxkiln")

vox.operation({
  name = "bounds",
  summary = "The lowest and the highest corner of the box around the faces.",
  inputs = { "mesh" },
  results = {
    { name = "low", type = "vector", help = "the lowest corner" },
    { name = "high", type = "vector", help = "the highest" },
  },
  example = [[
    local m = vox.mesh{vertices={{1, 0, 0}, {3, 0, 0}, {1, 4, 5}}, faces={{0, 1, 2}}}
    local low, high = m:bounds()
    assert(low.x == 1 and high.z == 5)
  ]],
  ---@param m Mesh
  run = function(m)
    if m.face_count == 0 then
      kit.fail("the mesh has no faces, and so no bounds")
    end
    local measures = measures_of(m)
    return measures.low, measures.high
  end,
})
