local distance = require("lib.distance")
local vox = require("voxkiln")

vox.operation({
  name = "distance",
  summary = "Exact Euclidean distance transform: to the nearest zero voxel, in world units.",
  description = [[
    It runs from centre to centre, and nothing lies beyond the volume: without a zero voxel it is
    infinity. With cubic voxels the squared distance is exact up to 4,096 voxels, and otherwise good
    to a relative 1e-6. All devices give the same bits.
  ]],
  options = {
    signed = {
      type = "boolean",
      default = false,
      help = "zero voxels get minus their distance to the nearest set one",
    },
  },
  results = { { type = "volume", help = "a volume of f32" } },
  stream = function(v, o)
    return require("streamed.distance")(v, o)
  end,
  cannot = { shear = "refuse" },
  example = [[
    local m = vox.volume{size={4, 1, 1}, dtype="u8", spacing=2, data={0, 0, 1, 1}}
    assert(m:distance{}:max() == 4 and m:distance{signed=true}:min() == -4)
  ]],
  run = distance.of,
})
