local options = require("lib.options")
local projector = require("lib.projector")
local vox = require("voxkiln")

vox.operation({
  name = "project",
  summary = "Simulates a scan: the integral of the volume along each ray, in world units.",
  description = [[
    This is Joseph's method: one bilinear sample in each slice, with zero outside the volume. Where
    the views lie far apart, a GPU interpolates with 8-bit weights, unless `matched` is set or it
    streams. Devices then agree to 6e-3 (relative L2) on white noise, and otherwise to 3e-5.
  ]],
  options = {
    geometry = options.geometry,
    supersample = options.supersample,
    stream = options.stream,
    matched = {
      type = "boolean",
      default = false,
      help = "be the exact transpose of backproject{matched=true}",
    },
  },
  results = {
    {
      type = "volume",
      help = "an f32 volume, with x the detector's column, y its row and z the view",
    },
  },
  stream = function(v, o)
    return require("streamed.projector").project(v, o)
  end,
  example = [[
    local cube = vox.volume{size={8, 8, 8}, spacing=0.5, fill=2}
    local p = cube:project{geometry=vox.parallel{views=4, detector={16, 8}, pixel=0.5}}
    assert(math.abs(p:get(8, 4, 0) - 8) < 1e-5)
  ]],
  run = projector.project,
})
