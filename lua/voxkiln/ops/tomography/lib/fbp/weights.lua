-- The weights that a scan about an axis calls for, as templates/tomography/filter.cu applies them.
local coverage_of = require("lib.coverage")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local path = require("lib.path")
local sight = require("lib.fbp.sight")
local vector = kit.vector

local weights = {}

local CENTRED, LEAST_BLEND = 2, 16 -- columns

---@class ScanWeights
---@field covered Coverage
---@field repeats integer how often the scan measures each line, unless Parker weights see to that
---@field short_arc number
---@field blend number

---@param covered Coverage
---@param needed number
---@param words string
local function check_arc(covered, needed, words)
  if not covered.is_full and covered.arc < needed - math.max(covered.step, math.rad(1)) then
    orbit.refuse("the views cover %.1f degrees, but %s are needed", math.deg(covered.arc), words)
  elseif covered.hole then
    orbit.refuse("the angles have a gap of %.1f degrees", math.deg(covered.hole))
  end
end

-- The width over which an offset detector's shorter side hands over to the opposite views.
---@param reach Reach
---@return number
local function blend_of(reach)
  local excess = reach.wide - reach.narrow
  local blend = math.min(reach.narrow, math.max(excess, LEAST_BLEND * reach.step))
  return excess > CENTRED * reach.step and blend or 0
end

-- In laminography no view sees another's rays, so none can stand in for another.
---@param covered Coverage
---@param reach Reach
---@return ScanWeights
local function weights_for_lean(covered, reach)
  check_arc(covered, 2 * math.pi, "in laminography 360")
  if reach.wide > 2 * reach.narrow then
    orbit.refuse("in laminography, the detector cannot be this far to one side")
  end
  return { covered = covered, repeats = 2, short_arc = 0, blend = 0 }
end

---@param g Geometry
---@param o Orbit
---@param reach Reach
---@return ScanWeights
local function choose(g, o, reach)
  local covered = coverage_of(o.angles, 2 * math.pi)
  if math.abs(o.lean) > path.WOBBLE then
    return weights_for_lean(covered, reach)
  elseif covered.is_full and not covered.hole then
    return { covered = covered, repeats = 2, short_arc = 0, blend = blend_of(reach) }
  elseif reach.wide > 2 * reach.narrow then
    check_arc(covered, 2 * math.pi, "with the detector this far to one side, 360")
  end
  if g.beam == "parallel" then
    covered = coverage_of(o.angles, math.pi)
    check_arc(covered, math.pi, "180")
    return { covered = covered, repeats = 1, short_arc = 0, blend = 0 }
  end
  local needed = math.pi + 2 * math.atan(reach.narrow)
  check_arc(covered, needed, ("180 and the fan, %.1f,"):format(math.deg(needed)))
  return { covered = covered, repeats = 1, short_arc = covered.arc, blend = 0 }
end

---@class Filtering
---@field geometry Geometry of the filtered projections; rebinned views have none, nor an orbit
---@field orbit Orbit
---@field detector integer[] the real one
---@field views table[] the Views of templates/tomography/filter.cu
---@field scan table its Scan
---@field side number the Upright place of the edge of the view
---@field tail integer the most columns that `extend` adds to a side

-- The ramp spreads each row beyond the detector's shorter side, and the backprojection needs that
-- part too. So the filtered rows reach equally far on both sides of the axis.
---@param detector integer[] the upright one
---@param across number[]
---@param reach Reach
---@param blend number
---@return Filtering with no views yet
local function widened(detector, across, reach, blend)
  local extra = math.ceil((reach.wide - reach.narrow) / reach.step - 0.01)
  return {
    detector = detector,
    views = {},
    side = (blend > 0 and reach.wide or reach.narrow) + reach.step / 2,
    tail = math.ceil(reach.wide / reach.step) + 1,
    scan = {
      is_cone = false,
      is_warped = false,
      short_arc = 0,
      overlap = reach.sign * reach.narrow,
      blend = blend,
      columns = detector[1],
      margin = reach.sign * across[2] > 0 and extra or 0,
      width = detector[1] + extra,
    },
  }
end

---@param view {warp: Warp, across: number[], up: number[]}
---@param angle number
---@param gain number
---@return table
local function view_struct(view, angle, gain)
  return {
    warp = view.warp,
    across = { per_column = view.across[2], per_row = 0, constant = view.across[1] },
    up = { per_column = 0, per_row = view.up[2], constant = view.up[1] },
    angle = angle,
    gain = gain,
  }
end

-- A parallel beam casts the same shadow on a detector that stands along the axis, and that is the
-- quicker one to backproject.
---@param g Geometry
---@param o Orbit
---@param v Vector
---@return Vector
local function row_step(g, o, v)
  if g.beam == "cone" or o.lean == 0 then
    return v
  end
  return vector.scale(o.axis, vector.dot(v, v) / vector.dot(v, o.axis))
end

-- Refuses a scan that cannot be reconstructed this way.
---@param g Geometry
---@return Filtering
function weights.for_circle(g)
  local o = orbit.of(g)
  if o.rise ~= 0 then
    orbit.refuse("the scan is a helix, not a circle")
  end
  local reach = sight.reach(o)
  local chosen = choose(g, o, reach)
  local filtering = widened(o.detector, o.views[1].across, reach, chosen.blend)
  local scan, views = filtering.scan, {}
  scan.is_cone, scan.is_warped, scan.short_arc = g.beam == "cone", o.is_warped, chosen.short_arc
  for i, view in ipairs(o.views) do
    local centre = vector.add(view.centre, view.u, (scan.width - scan.columns) / 2 - scan.margin)
    views[i] = { source = view.source, centre = centre, u = view.u, v = row_step(g, o, view.v) }
    -- FDK's weight over the backprojector's, but for the voxel's volume.
    local gain = chosen.covered.shares[i] / chosen.repeats * view.radius / view.distance
    filtering.views[i] = view_struct(view, chosen.covered.angles[i], gain * vector.length(view.v))
  end
  filtering.orbit, filtering.detector = o, g.detector
  filtering.geometry = geometry.new({
    beam = g.beam,
    detector = { scan.width, o.detector[2] },
    views = views,
    unit = g.unit,
    isocenter = g.isocenter,
  })
  return filtering
end

-- For `count` parallel views that are all alike.
---@param detector integer[]
---@param across number[]
---@param reach Reach
---@param count integer
---@param gain number
---@return Filtering
function weights.for_rebinned(detector, across, reach, count, gain)
  local blend = reach.wide > reach.narrow and math.max(blend_of(reach), reach.step) or 0
  local filtering = widened(detector, across, reach, blend)
  local same = { u = { 1, 0, 0 }, v = { 0, 1, 0 }, w = { 0, 0, 1 } }
  local view = view_struct({ warp = same, across = across, up = { 0, 0 } }, 0, gain)
  for i = 1, count do
    filtering.views[i] = view
  end
  return filtering
end

return weights
