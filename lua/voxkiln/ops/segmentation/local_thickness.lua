local distance = require("lib.distance")
local thickness = require("lib.thickness")
local vox = require("voxkiln")

vox.operation({
  name = "local_thickness",
  summary = "The diameter of the largest ball inside a mask that holds each voxel.",
  description = [[
    Each set voxel has a ball, of the voxels that are nearer to it than its `distance`. The result
    is twice the largest such distance among the balls that hold a voxel, in world units, and 0
    outside the mask.
  ]],
  results = { { type = "volume", help = "a volume of f32" } },
  stream = function(m)
    local squares = require("streamed.distance")(m, { squared = true })
    return require("streamed.thickness")(squares, "local_thickness")
  end,
  cannot = { shear = "refuse" },
  example = [[
    local m = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 1, 1, 1, 0, 1, 0}}
    local thickness = m:local_thickness{}
    assert(thickness:get(1, 0, 0) == 4 and thickness:get(5, 0, 0) == 2)
  ]],
  run = function(m)
    return thickness.from_squares(distance.transform(m, 0))
  end,
})
