-- A geometry read as a turn about one axis, which is what fbp and find_center need. Each view gets
-- an upright detector: through the real one's centre, facing the source, with its rows square to
-- the axis. In laminography it leans with the beam. A curved detector counts as the plane that
-- touches it.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local path = require("lib.path")
local plan = require("lib.plan")
local span = require("lib.span")
local vector = kit.vector

local orbit = {}

local add, cross, dot, length, scale =
  vector.add, vector.cross, vector.dot, vector.length, vector.scale

---@alias Warp {u: OfPixel, v: OfPixel, w: OfPixel} as in templates/tomography/upright.cuh

-- A pixel's place is measured from the axis, in the direction of rising angles, and from the plane
-- of the orbit. For a cone beam it is a tangent.
---@class Upright: ScanView
---@field across number[] the place of column 0, and the step to the next
---@field up number[] the same for the rows
---@field slack number by how much a tilt leaves the ends of some rows empty
---@field row_slack number the same for the ends of the columns
---@field radius number from the source to the axis; for a parallel beam, the cosine of the lean
---@field distance number from the source to the detector; 1 for a parallel beam
---@field warp Warp

---@class Orbit: Path
---@field detector integer[] the upright one's columns and rows
---@field views Upright[]
---@field is_warped boolean whether any real detector differs from its upright one
---@field is_turned boolean whether the real detector's rows run along the axis

orbit.refuse = path.refuse

---@param v Vector
---@return Vector
local function unit(v)
  return scale(v, 1 / length(v))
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

-- The directions of an upright detector's rows, of its columns, and from it toward the source.
---@param p Path
---@param angle number
---@return Vector onward
---@return Vector upward
---@return Vector facing
local function axes_at(p, angle)
  local out = add(scale(p.zero, math.cos(angle)), cross(p.axis, p.zero), math.sin(angle))
  local cosine, sine = math.cos(p.lean), math.sin(p.lean)
  return cross(p.axis, out), add(scale(p.axis, cosine), out, sine),
    add(scale(out, cosine), p.axis, -sine)
end

---@param g Geometry
---@param real ScanView
---@param result Orbit
---@param angle number
---@return Upright
local function upright_view(g, real, result, angle)
  local is_cone, onward, upward, facing = g.beam == "cone", axes_at(result, angle)
  local to_centre = is_cone and add(real.centre, real.source, -1) or real.centre
  local distance = is_cone and -dot(to_centre, facing) or 1
  if distance <= 0 then
    orbit.refuse("the detector is not across the axis from the source")
  end
  local u, v = real.u, real.v
  if result.is_turned then
    u, v = v, u
  end
  local view = {
    source = is_cone and real.source or facing,
    centre = real.centre,
    u = aligned(u, onward),
    v = aligned(v, upward),
    slack = math.abs(dot(v, onward)) * result.detector[2] / 2 / distance,
    row_slack = math.abs(dot(u, upward)) * result.detector[1] / 2 / distance,
    radius = is_cone and length(cross(add(real.source, result.centre, -1), result.axis))
      or result.radius,
    distance = distance,
  }
  local function places(step, along, count)
    local each = dot(step, along) / distance
    return { dot(to_centre, along) / distance - each * (count - 1) / 2, each }
  end
  view.across = places(view.u, onward, result.detector[1])
  view.up = places(view.v, upward, result.detector[2])
  view.warp = warp_of(g, real, view, result.detector)
  result.is_warped = result.is_warped
    or length(add(view.u, real.u, -1)) > 1e-6 * length(real.u)
    or length(add(view.v, real.v, -1)) > 1e-6 * length(real.v)
  return view
end

---@param g Geometry
---@return Orbit
local function find_orbit(g)
  local result, first = path.of(g) --[[@as Orbit]], geometry.scan(g).views[1]
  local _, upward = axes_at(result, result.angles[1])
  result.is_turned = math.abs(dot(unit(first.u), upward)) > math.abs(dot(unit(first.v), upward))
  result.detector = result.is_turned and { g.detector[2], g.detector[1] } or g.detector
  result.views, result.is_warped = {}, false
  for i, real in ipairs(geometry.scan(g).views) do
    result.views[i] = upright_view(g, real, result, result.angles[i])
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
