-- A geometry read as a turn about one axis, which is what fbp and find_center need. It works from
-- the vectors alone, so it serves calibrated scans and any axis. Each view gets an upright
-- detector: through the real one's centre, facing the source, with its columns along the axis.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local plan = require("lib.plan")
local span = require("lib.span")
local vector = kit.vector

local orbit = {}

local WOBBLE = 0.02 -- how far sources may stray from the circle, as a share of its radius
local add, cross, dot, length, scale =
  vector.add, vector.cross, vector.dot, vector.length, vector.scale

---@alias Warp {u: OfPixel, v: OfPixel, w: OfPixel} as in templates/tomography/upright.cuh

-- A pixel's place is measured from the axis, in the direction of rising angles, and from the plane
-- of the orbit. For a cone beam it is a tangent.
---@class Upright: ScanView
---@field across number[] the place of column 0, and the step to the next
---@field up number[] the same for the rows
---@field slack number by how much a tilt leaves the ends of some rows empty
---@field radius number from the source to the axis; 1 for a parallel beam
---@field distance number from the source to the detector; 1 for a parallel beam
---@field warp Warp

---@class Orbit
---@field detector integer[] the upright one's columns and rows
---@field views Upright[]
---@field angles number[] radians
---@field is_warped boolean whether any real detector differs from its upright one
---@field is_turned boolean whether the real detector's rows run along the axis

---@param format string
---@param ... any
function orbit.refuse(format, ...)
  kit.fail("%s; sirt and cgls take any geometry", format:format(...))
end

---@param v Vector
---@return Vector
local function unit(v)
  return scale(v, 1 / length(v))
end

-- The view with the highest score.
---@param g Geometry
---@param score fun(source: Vector): number
---@return Vector source
---@return number score
local function best_source(g, score)
  local best, highest = geometry.scan(g).views[1].source, -1
  for _, view in ipairs(geometry.scan(g).views) do
    local own = score(view.source)
    if own > highest then
      best, highest = view.source, own
    end
  end
  return best, highest
end

-- The circle through three sources that lie far apart.
---@param g Geometry
---@return Vector axis
---@return Vector centre
local function cone_axis(g)
  local first = geometry.scan(g).views[1].source
  local farthest = best_source(g, function(source)
    return length(add(source, first, -1))
  end)
  local a = add(farthest, first, -1)
  local widest, area = best_source(g, function(source)
    return length(cross(a, add(source, first, -1)))
  end)
  if area <= 1e-6 * dot(a, a) then
    orbit.refuse("the source does not go round an axis")
  end
  local b = add(widest, first, -1)
  local normal = cross(a, b)
  local to_centre = cross(add(scale(b, dot(a, a)), a, -dot(b, b)), normal)
  return unit(normal), add(first, to_centre, 0.5 / dot(normal, normal))
end

-- A parallel beam turns about the isocenter.
---@param g Geometry
---@return Vector axis
---@return Vector centre
local function parallel_axis(g)
  local first = unit(geometry.scan(g).views[1].source)
  local other, sine = best_source(g, function(ray)
    return length(cross(first, unit(ray)))
  end)
  if sine <= 1e-6 then
    orbit.refuse("the rays do not go round an axis")
  end
  return unit(cross(first, other)), vector.new(0, 0, 0)
end

---@param g Geometry
---@param real ScanView
---@param upright ScanView
---@param detector integer[]
---@return Warp
local function warp_of(g, real, upright, detector)
  local corner = add(upright.centre, upright.u, (1 - detector[1]) / 2)
  corner = add(corner, upright.v, (1 - detector[2]) / 2)
  local rows = {}
  for i, row in ipairs(plan.camera(g, real)) do
    rows[i] = {
      per_column = dot(row, upright.u),
      per_row = dot(row, upright.v),
      constant = dot(row, corner) + row[4],
    }
  end
  return { u = rows[1], v = rows[2], w = rows[3] }
end

---@param step Vector
---@param along Vector
---@return Vector
local function aligned(step, along)
  return scale(along, dot(step, along) < 0 and -length(step) or length(step))
end

-- `out` is the unit vector from the axis toward the source.
---@param g Geometry
---@param real ScanView
---@param result Orbit
---@param axis Vector
---@param out Vector
---@param radius number
---@return Upright
local function upright_view(g, real, result, axis, out, radius)
  local onward, is_cone = cross(axis, out), g.beam == "cone"
  local to_centre = is_cone and add(real.centre, real.source, -1) or real.centre
  local distance = is_cone and -dot(to_centre, out) or 1
  if distance <= 0 then
    orbit.refuse("the detector is not across the axis from the source")
  end
  local u, v = real.u, real.v
  if result.is_turned then
    u, v = v, u
  end
  local view = {
    source = is_cone and real.source or out,
    centre = real.centre,
    u = aligned(u, onward),
    v = aligned(v, axis),
    slack = math.abs(dot(v, onward)) * result.detector[2] / 2 / distance,
    radius = radius,
    distance = distance,
  }
  local function places(step, along, count)
    local each = dot(step, along) / distance
    return { dot(to_centre, along) / distance - each * (count - 1) / 2, each }
  end
  view.across = places(view.u, onward, result.detector[1])
  view.up = places(view.v, axis, result.detector[2])
  view.warp = warp_of(g, real, view, result.detector)
  result.is_warped = result.is_warped
    or length(add(view.u, real.u, -1)) > 1e-6 * length(real.u)
    or length(add(view.v, real.v, -1)) > 1e-6 * length(real.v)
  return view
end

---@param g Geometry
---@return Orbit
local function find_orbit(g)
  if geometry.scan(g).is_helical then
    orbit.refuse("the scan is a helix, not a circle")
  end
  local is_cone, first = g.beam == "cone", geometry.scan(g).views[1]
  local axis, centre = (is_cone and cone_axis or parallel_axis)(g)
  local is_turned = math.abs(dot(unit(first.u), axis)) > math.abs(dot(unit(first.v), axis))
  local detector = is_turned and { g.detector[2], g.detector[1] } or g.detector
  local result = {
    detector = detector, views = {}, angles = {}, is_warped = false, is_turned = is_turned,
  }
  local zero = is_cone and add(first.source, centre, -1) or unit(first.source)
  for i, real in ipairs(geometry.scan(g).views) do
    local spoke = is_cone and add(real.source, centre, -1) or unit(real.source)
    local height = dot(spoke, axis)
    local out = unit(add(spoke, axis, -height))
    local view = upright_view(g, real, result, axis, out, is_cone and dot(spoke, out) or 1)
    -- The source must also stay level to a few rows, or to a small share of a tall detector.
    local rows = is_cone and math.abs(view.up[2]) * math.max(4, detector[2] / 20) or WOBBLE
    local is_level = math.abs(height) <= math.min(WOBBLE, rows) * view.radius
    if not (is_level and math.abs(length(spoke) / length(zero) - 1) <= WOBBLE) then
      orbit.refuse("the %s of view %d leaves the circle", is_cone and "source" or "ray", i)
    end
    result.views[i] = view
    result.angles[i] = math.atan(dot(cross(zero, out), axis), dot(zero, out))
  end
  return result
end

---@param g Geometry
---@return Orbit
function orbit.of(g)
  return geometry.remember(g, "orbit", find_orbit)
end

-- Where an Upright's places are 0: the axis's column, or the row of the orbit's plane.
---@param places number[]
---@return number
function orbit.zero_of(places)
  return -places[1] / places[2]
end

-- The rows of the real detector, which has `height`, that `rows` of the upright one are taken from.
---@param o Orbit
---@param view Upright
---@param rows Span
---@param height integer
---@param shift? number columns by which those are moved
---@return Span
function orbit.real_rows(o, view, rows, height, shift)
  local low, high = math.huge, -math.huge
  for corner = 0, 3 do
    local column = (corner & 1) * (o.detector[1] - 1) + (shift or 0)
    local row = rows.first + (corner >> 1) * (rows.count - 1)
    local v, w = plan.at(view.warp.v, column, row), plan.at(view.warp.w, column, row)
    if w <= 0 then
      return span.all(height)
    end
    low, high = math.min(low, v / w), math.max(high, v / w)
  end
  return span.sampled(low, high, height)
end

return orbit
