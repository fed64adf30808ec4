local curve = require("lib.curve")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local projector = require("lib.projector")
local region = require("lib.region")
local vox = require("voxkiln")

vox.operation({
  name = "backproject",
  summary = "Unfiltered backprojection.",
  description = [[
    Each voxel sums a bilinear sample of every view, times its own volume over the area that a pixel
    covers there. That is ASTRA's scale, and close to the transpose of project. With `matched` it is
    the exact transpose, which is slower. Devices agree to 3e-5 (relative L2).
  ]],
  options = {
    geometry = options.geometry,
    like = options.like,
    matched = { type = "boolean", default = false, help = "be the exact transpose of project" },
    supersample = options.supersample,
    stream = options.stream,
  },
  results = { { type = "volume", help = "an f32 volume" } },
  stream = true,
  example = [[
    local g = vox.parallel{views=10, detector={16, 4}}
    local sum = vox.volume{size={16, 4, 10}, fill=1}:backproject{geometry=g}
    assert(math.abs(sum:get(8, 8, 2) - 10) < 1e-4)
  ]],
  ---@param o {geometry: Geometry, like: Grid?, matched: boolean, supersample: integer, stream: any}
  run = function(projections, o)
    if o.supersample > 1 and not o.matched then
      kit.fail("supersample needs matched=true, since only that follows the rays")
    end
    local on, g = region.target(projections, o)
    local way = o.stream and require("streamed.projector") or projector
    local sum = o.matched and way.transpose or way.backproject
    local values <close>, flat =
      curve.flatten(projections, g, o.matched and "transpose" or "backproject")
    return sum(values, flat, on, o.supersample)
  end,
})
