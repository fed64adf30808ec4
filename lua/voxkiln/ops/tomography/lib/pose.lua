-- A detector's offset and tilt, which place it from where a scan's description has it.
local kit = require("voxkiln.kit")
local options = require("lib.options")
local vector = kit.vector
local add, cross, dot, length, scale =
  vector.add, vector.cross, vector.dot, vector.length, vector.scale

local pose = {}

local WIDEST_ARC = 60 -- degrees, where the flat detector of lib/curve.lua is 1.7 times as wide

---@class Pose
---@field offset number[] columns and rows
---@field tilt number[] degrees in the detector's plane, about u and about v

-- The pose that options ask for, with that of `old` for what they leave out.
---@param o table
---@param old? Scan
---@return Pose
function pose.read(o, old)
  return {
    offset = o.offset and options.numbers(o, "offset", { o.offset, 0 })
      or old and old.offset or { 0, 0 },
    tilt = o.tilt and options.numbers(o, "tilt", { o.tilt, 0, 0 })
      or old and old.tilt or { 0, 0, 0 },
  }
end

-- Turns `a` toward `b`, which is at right angles to it, and `b` along with it.
---@param a Vector
---@param b Vector
---@param degrees number
---@return Vector a
---@return Vector b
function pose.turn(a, b, degrees)
  if degrees == 0 then
    return a, b
  end
  local cosine, sine = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  if degrees / 90 % 1 == 0 then -- exactly, so that rays along an axis stay on the voxels
    cosine, sine = math.floor(cosine + 0.5), math.floor(sine + 0.5)
  end
  return add(scale(a, cosine), b, sine), add(scale(b, cosine), a, -sine)
end

-- The steps u and v, which need not be at right angles, turned as one body.
---@param view ScanView
---@param away Vector from the source
---@param tilt number[]
---@return Vector u
---@return Vector v
local function tilted(view, away, tilt)
  local u, normal = vector.unit(view.u, "u"), vector.unit(cross(view.v, view.u), "v")
  local v = cross(u, normal)
  local skew, height = dot(view.v, u), dot(view.v, v)
  u, normal = pose.turn(u, dot(normal, away) < 0 and scale(normal, -1) or normal, tilt[3])
  v = pose.turn(v, normal, tilt[2])
  u, v = pose.turn(u, v, tilt[1])
  return scale(u, length(view.u)), add(scale(v, height), u, skew)
end

-- A curved detector slides along its own arc.
---@param view ScanView
---@param columns number
---@return Vector centre
---@return Vector u
local function along_arc(view, columns)
  local heading, step = add(view.centre, view.source, -1), length(view.u)
  local level = add(heading, view.v, -dot(heading, view.v) / dot(view.v, view.v))
  local radius = length(level)
  local ahead, u =
    pose.turn(level, scale(view.u, radius / step), math.deg(columns * step / radius))
  return add(view.centre, add(ahead, level, -1)), scale(u, step / radius)
end

---@param scan Scan
---@param view ScanView
---@param to Pose
---@return ScanView
local function place(scan, view, to)
  local placed = { source = view.source, centre = view.centre, u = view.u, v = view.v }
  if to.tilt[1] ~= 0 or to.tilt[2] ~= 0 or to.tilt[3] ~= 0 then
    local away = add(scan.beam == "cone" and view.centre or { 0, 0, 0 }, view.source, -1)
    placed.u, placed.v = tilted(view, away, to.tilt)
  end
  if scan.is_curved then
    placed.centre, placed.u = along_arc(placed, to.offset[1])
  else
    placed.centre = add(placed.centre, placed.u, to.offset[1])
  end
  placed.centre = add(placed.centre, placed.v, to.offset[2])
  return placed
end

---@param scan Scan
---@param to Pose
local function check_curved(scan, to)
  local view = (scan.nominal or scan.views)[1]
  local step = length(view.u) / length(add(view.centre, view.source, -1))
  local reach = math.deg(step * (scan.detector[1] / 2 + math.abs(to.offset[1])))
  if to.tilt[2] ~= 0 or to.tilt[3] ~= 0 then
    kit.fail("a curved detector faces the source, so its tilt must be one number")
  elseif reach > WIDEST_ARC then
    kit.fail("a curved detector may reach %d degrees to either side of the axis, not %.1f; pixel "
      .. "is a length along the arc", WIDEST_ARC, reach)
  end
end

-- The scan with its detector in that pose, whichever it had before.
---@param scan Scan
---@param to Pose
---@return Scan
function pose.apply(scan, to)
  if scan.is_curved then
    check_curved(scan, to)
  end
  local posed = { views = {}, nominal = scan.nominal or scan.views }
  posed.offset, posed.tilt = to.offset, to.tilt
  for i, view in ipairs(posed.nominal) do
    posed.views[i] = place(scan, view, to)
  end
  for key, value in pairs(scan) do
    posed[key] = posed[key] or value
  end
  return posed
end

return pose
