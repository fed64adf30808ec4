-- Plans the reconstruction of a helical scan: the parallel views that it is rebinned into, their
-- filter, and whether they measure the whole field of view.
local curve = require("lib.curve")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local sight = require("lib.fbp.sight")
local weights = require("lib.fbp.weights")

local helix = {}

local WIDEST_STEP = math.rad(20)
local OFFSET = 1.1 -- a detector with one side this much longer is meant to see that far
local RAMP = 1 / 6 -- of a lap

---@class HelixPlan
---@field orbit Orbit
---@field views table[] the Views of templates/tomography/parallelize.cu
---@field rebinning table its Rebinning
---@field fields table the Helix of templates/tomography/helix.cu
---@field turns number[] each phase's cosine and sine
---@field fan number[] the angles of the first and the last column
---@field filtering Filtering for up to a lap of parallel views
---@field scan table that of `filtering`
---@field side number the Upright place of the edge of the view
---@field measured number? the radius within which no voxel lacks views, if less than the view's

---@param o Orbit
local function check_angles(o)
  if o.lean ~= 0 then
    orbit.refuse("the scan is both a helix and laminography")
  end
  for i = 2, #o.angles do
    local gap = o.angles[i] - o.angles[i - 1]
    if gap <= 0 then
      orbit.refuse("the views of a helix must be in order, but view %d does not move on", i)
    elseif gap > WIDEST_STEP * 1.001 then
      orbit.refuse("the angles have a gap of %.1f degrees", math.deg(gap))
    end
  end
end

-- The most that the source may rise in a turn for every voxel `sine` radii from the axis to be seen
-- in every phase.
---@param o Orbit
---@param has_round_rows boolean
---@param sides integer
---@param sine number
---@return number
local function steepest(o, has_round_rows, sides, sine)
  local low, high = sight.rows(o)
  if sides == 1 then
    return (high - low) * o.radius * (1 - sine)
  end
  -- From one lap's highest row to the next one's lowest, whose source is past the opposite side.
  local cosine = math.sqrt(1 - sine ^ 2)
  local height = ((high - low) * cosine - math.abs(high + low) * sine) * o.radius
  return (has_round_rows and height or height * cosine) / (0.5 + math.asin(sine) / math.pi)
end

---@param tangent number
---@return number
local function sine_of(tangent)
  return tangent / math.sqrt(1 + tangent ^ 2)
end

-- The radius within which every voxel is seen, if that is less than `sine` radii.
---@param o Orbit
---@param has_round_rows boolean
---@param sides integer
---@param sine number
---@return number?
local function measured_radius(o, has_round_rows, sides, sine)
  local pitch = 2 * math.pi * math.abs(o.rise)
  for percent = 100, 0, -1 do
    if pitch < steepest(o, has_round_rows, sides, sine * percent / 100) then
      return percent < 100 and o.radius * sine * percent / 100 or nil
    end
  end
  orbit.refuse("the helix rises by %.4g in a turn, which leaves gaps between its views; this "
    .. "detector allows %.4g", pitch, steepest(o, has_round_rows, sides, sine))
end

-- Each view's warp, from a ray's tangents in place of the upright detector's pixel.
---@param o Orbit
---@return table[]
local function views_by_tangents(o)
  local views = {}
  for i, view in ipairs(o.views) do
    local warp, across, up = {}, view.across, view.up
    for name, f in pairs(view.warp) do
      local per_column, per_row = f.per_column / across[2], f.per_row / up[2]
      local constant = f.constant - per_column * across[1] - per_row * up[1]
      warp[name] = { per_column = per_column, per_row = per_row, constant = constant }
    end
    views[i] = { angle = o.angles[i], warp = warp }
  end
  return views
end

-- Columns at even sines from `behind` to `ahead`, which fall on the real ones at the axis.
---@param o Orbit
---@param behind number
---@param ahead number
---@return number[] sines the first, and the step
---@return integer count
local function parallel_columns(o, behind, ahead)
  local start, step = o.views[1].across[1], math.abs(o.views[1].across[2])
  local first = math.ceil((-sine_of(behind) - start) / step - 1e-6)
  local last = math.floor((sine_of(ahead) - start) / step + 1e-6)
  return { start + first * step, step }, math.max(last - first + 1, 1)
end

---@param g Geometry
---@return HelixPlan
local function plan_helix(g)
  local o = orbit.of(curve.to_filter(g))
  check_angles(o)
  local reach, has_round_rows = sight.reach(o), g.curved and not o.is_turned
  local pitch, turned = 2 * math.pi * math.abs(o.rise), o.angles[#o.angles]
  local is_offset = reach.wide > OFFSET * reach.narrow + 2 * reach.step
    and pitch < steepest(o, has_round_rows, 1, sine_of(reach.wide))
  local sides, far = is_offset and 1 or 2, is_offset and reach.wide or reach.narrow
  local sines, columns = parallel_columns(o, reach.sign < 0 and far or reach.narrow,
    reach.sign > 0 and far or reach.narrow)
  local fan = { math.asin(sines[1]), math.asin(sines[1] + (columns - 1) * sines[2]) }
  local lap = 2 * math.pi / sides
  local phases = math.ceil(lap / turned * (#o.angles - 1) - 1e-6)
  local step = lap / phases
  local views = math.floor((turned - fan[2] + fan[1]) / step + 1e-6) + 1
  if views < phases then
    orbit.refuse("the views cover %.1f degrees, but %.0f and the fan, %.1f, are needed",
      math.deg(turned), math.deg(lap), math.deg(lap + fan[2] - fan[1]))
  end

  local turns = {}
  for phase = 0, phases - 1 do
    table.insert(turns, math.cos(phase * step - fan[1]))
    table.insert(turns, math.sin(phase * step - fan[1]))
  end
  local low, high = sight.rows(o)
  local rebinning = {
    first_angle = -fan[1],
    step = step,
    sines = sines,
    ups = o.views[1].up,
    has_round_rows = has_round_rows,
    arc = curve.arc(g),
  }
  local parallel = { narrow = sine_of(reach.narrow), wide = sine_of(far), sign = reach.sign }
  parallel.step = sines[2]
  local filtering = weights.for_rebinned({ columns, o.detector[2] }, sines, parallel, phases,
    math.pi / phases / (sines[2] * o.radius))
  return {
    orbit = o,
    views = views_by_tangents(o),
    rebinning = rebinning,
    turns = turns,
    fan = fan,
    filtering = filtering,
    scan = filtering.scan,
    side = far + reach.step / 2,
    measured = measured_radius(o, has_round_rows, sides, sine_of(far)),
    fields = {
      radius = o.radius,
      rise = o.rise,
      first_angle = -fan[1],
      step = step,
      phases = phases,
      sides = sides,
      views = views,
      ramp = math.ceil(RAMP * phases),
      detector = { filtering.scan.width, o.detector[2] },
      sines = { sines[1] - filtering.scan.margin * sines[2], sines[2] },
      ups = rebinning.ups,
      middle_up = (low + high) / 2,
      half_height = (high - low) / 2,
      has_round_rows = has_round_rows,
    },
  }
end

-- Refuses a scan that cannot be reconstructed, and warns of one that can only in part.
---@param g Geometry
---@return HelixPlan
function helix.plan(g)
  local planned = geometry.remember(g, "helix", plan_helix)
  if planned.measured then
    kit.warn_once("the helix is so steep that some voxels over %.4g from the axis lack views, and "
      .. "are 0; sirt and cgls estimate them", planned.measured)
  end
  return planned
end

return helix
