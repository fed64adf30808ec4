local filter = require("lib.filter")
local geometry = require("lib.geometry")
local options = require("lib.options")
local plan = require("lib.plan")
local projector = require("lib.projector")
local region = require("lib.region")
local vox = require("voxkiln")

vox.operation({
  name = "fbp",
  summary = "Reconstructs a circular scan by filtered backprojection: FDK, for a cone beam.",
  description = [[
    It takes line integrals, as normalize gives them. The weights for uneven or repeated angles, a
    short scan and an offset detector come from the geometry. A helix, any other path or too short
    an arc is refused; sirt and cgls take those. Devices agree to 1e-4 (relative L2).
  ]],
  options = {
    geometry = options.geometry,
    like = options.like,
    stream = options.stream,
    filter = { choices = filter.NAMES, default = "ramp", help = "from sharpest to smoothest" },
    cutoff = {
      type = "finite",
      default = 1,
      above = 0,
      range = { -math.huge, 1 },
      help = "where the filter ends, as a share of the detector's Nyquist frequency",
    },
  },
  results = { { type = "volume", help = "an f32 volume of attenuation per unit length" } },
  stream = true,
  example = [[
    local plane = vox.grid{size={32, 32}}
    local disc = vox.map("0.02 * (hypot(x - 15.5, y - 15.5) < 12)", {}, {like=plane})
    local g = vox.parallel{views=60, detector={32, 1}}
    local slice = disc:project{geometry=g}:fbp{geometry=g, filter="hann"}
    assert(math.abs(slice:get(16, 16) - 0.02) < 0.001)
  ]],
  ---@param o {geometry: Geometry, like: Grid?, filter: string, cutoff: number, stream: boolean?}
  run = function(projections, o)
    geometry.check_fit(o.geometry, projections)
    filter.plan(o.geometry) -- its refusals say more than those of the field of view
    local on, g = region.target(projections, o)
    local filtering = filter.plan(g)
    if o.stream then
      return require("streamed.projector").fbp(projections, filtering, on, o)
    end
    local values <close> = projections:astype({ dtype = "f32" })
    local filtered <close> = filter.apply(values, filtering, o, 1 / plan.voxel_volume(on))
    values:free()
    return projector.backproject(filtered, filtering.geometry, on)
  end,
})
