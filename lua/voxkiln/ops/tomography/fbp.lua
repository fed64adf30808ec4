local curve = require("lib.curve")
local filter = require("lib.fbp.filter")
local geometry = require("lib.geometry")
local helix = require("lib.fbp.helix")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local orbit = require("lib.orbit")
local plan = require("lib.plan")
local projector = require("lib.projector")
local region = require("lib.region")
local sight = require("lib.fbp.sight")
local truncation = require("lib.fbp.truncation")
local vox = require("voxkiln")

---@param g Geometry
---@return {orbit: Orbit, scan: table, side: number}
local function plan_for(g)
  local flat = curve.to_filter(g)
  return orbit.of(flat).rise ~= 0 and helix.plan(g) or filter.plan(flat)
end

---@param projections Volume
---@param g Geometry
---@param on Grid
---@param o FilterOptions
---@param finish fun(out: Volume, first: integer)
---@return Volume
local function reconstruct_circle(projections, g, on, o, finish)
  local lines <close>, flat = curve.flatten(projections, g, "filter")
  local filtering = filter.plan(flat)
  if o.method == "fourier" then
    return require("lib.fbp.fourier").fbp(lines, filtering, on, o, finish)
  elseif o.stream then
    return require("streamed.projector").fbp(lines, filtering, on, o, finish)
  end
  local values <close> = lines:astype({ dtype = "f32" })
  local filtered <close> = filter.apply(values, filtering, o, 1 / plan.voxel_volume(on))
  values:free()
  lines:free()
  local out <close> = projector.backproject(filtered, filtering.geometry, on)
  finish(out, 0)
  return kit.volume.share(out)
end

vox.operation({
  name = "fbp",
  summary = "Reconstructs a circular or helical scan by filtered backprojection (FBP or FDK).",
  description = [[
    It takes line integrals, as normalize gives them. The weights for uneven or repeated angles, a
    short scan, an offset detector, laminography and a helix come from the geometry. Any other path
    or too short an arc is refused; sirt and cgls take those. Devices agree to 1e-4 (relative L2).
  ]],
  options = {
    geometry = options.geometry,
    like = options.like,
    stream = options.stream,
    filter = { choices = filter.NAMES, default = "ramp", help = "from sharpest to smoothest" },
    method = {
      choices = { "direct", "fourier" },
      default = "direct",
      help = "fourier, for a parallel beam, is several times as fast on large slices",
    },
    cutoff = {
      type = "finite",
      default = 1,
      above = 0,
      range = { -math.huge, 1 },
      help = "where the filter ends, as a share of the detector's Nyquist frequency",
    },
    extend = {
      type = "boolean",
      optional = true,
      help = "continues the rows of an object that is wider than the detector; false only silences "
        .. "the warning of one",
    },
    mask = { type = "boolean", default = false, help = "sets what not all views see to 0" },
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
  ---@param o table
  run = function(projections, o)
    geometry.check_fit(o.geometry, projections)
    plan_for(o.geometry) -- its refusals say more than those of the field of view
    local on, g = region.target(projections, o)
    local planned = plan_for(g)
    if o.method == "fourier" and g.beam ~= "parallel" then
      kit.fail('method="fourier" is for a parallel beam on a circle, not a %s; leave it out',
        planned.orbit.rise ~= 0 and "helix" or "cone beam")
    elseif o.extend == nil then
      truncation.check(projections, planned.orbit, planned.scan)
    end
    local finish = o.mask and sight.masker(planned.orbit, g, on, planned.side) or function() end
    local is_helix = planned.orbit.rise ~= 0
    local reconstruct = is_helix and require("lib.fbp.laps").fbp or reconstruct_circle
    return reconstruct(projections, g, on, o, finish)
  end,
})
