-- The circle or helix that a scan's source follows, or the cone that its parallel rays sweep. It
-- works from the vectors, so it serves calibrated scans and any axis.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local vector = kit.vector
local add, cross, dot, length, scale =
  vector.add, vector.cross, vector.dot, vector.length, vector.scale

local path = {}

local WOBBLE = 0.02 -- how far sources may stray from a circle, as a share of its radius
local LEAST_LEAN = math.rad(5) -- less, in a cone beam's vectors, is a detector that is tilted
local NOWHERE = vector.new(0, 0, 0)

path.WOBBLE = WOBBLE

---@class Path
---@field axis Vector about which angles rise
---@field centre Vector on the axis, level with the source at the angle 0
---@field zero Vector from the axis toward the source at the angle 0, of length 1
---@field radius number for a parallel beam, the cosine of `lean`
---@field lean number radians by which the beam climbs along the axis
---@field rise number along the axis, for each radian; 0 but for a helix
---@field angles number[] radians; those of a helix go on from turn to turn

---@param format string
---@param ... any
function path.refuse(format, ...)
  kit.fail("%s; sirt and cgls take any geometry", format:format(...))
end

---@param v Vector
---@return Vector
local function unit(v)
  return scale(v, 1 / length(v))
end

---@generic T, U
---@param list T[]
---@param f fun(item: T): U
---@return U[]
local function mapped(list, f)
  local results = {}
  for i, item in ipairs(list) do
    results[i] = f(item)
  end
  return results
end

---@param points Vector[]
---@param score fun(point: Vector): number
---@return Vector point
---@return number score
local function best_of(points, score)
  local best, highest = points[1], -1
  for _, point in ipairs(points) do
    local own = score(point)
    if own > highest then
      best, highest = point, own
    end
  end
  return best, highest
end

-- The circle through three of the points that lie far apart, unless all are on a line.
---@param points Vector[]
---@return Vector? axis
---@return Vector centre
local function circle_through(points)
  local first = points[1]
  local farthest = best_of(points, function(point)
    return length(add(point, first, -1))
  end)
  local a = add(farthest, first, -1)
  local widest, area = best_of(points, function(point)
    return length(cross(a, add(point, first, -1)))
  end)
  if area <= 1e-6 * dot(a, a) then
    return nil, first
  end
  local b = add(widest, first, -1)
  local normal = cross(a, b)
  local to_centre = cross(add(scale(b, dot(a, a)), a, -dot(b, b)), normal)
  return unit(normal), add(first, to_centre, 0.5 / dot(normal, normal))
end

---@param points Vector[]
---@param axis Vector
---@param centre Vector
---@return Path
local function about(points, axis, centre)
  local spoke = add(points[1], centre, -1)
  spoke = add(spoke, axis, -dot(spoke, axis))
  local found = { axis = axis, centre = centre, zero = unit(spoke), radius = length(spoke) }
  local onward = cross(axis, found.zero)
  found.lean, found.rise = 0, 0
  found.angles = mapped(points, function(point)
    local out = add(point, centre, -1)
    return math.atan(dot(out, onward), dot(out, found.zero))
  end)
  return found
end

-- The first of the points that strays from the path by more than is allowed, outward or along it.
---@param found Path
---@param points Vector[]
---@param outward number
---@param along number
---@return integer?
local function first_stray(found, points, outward, along)
  for i, point in ipairs(points) do
    local spoke = add(point, found.centre, -1)
    local height = dot(spoke, found.axis)
    local is_near = math.abs(height - found.rise * found.angles[i]) <= along
      and math.abs(length(add(spoke, found.axis, -height)) - found.radius) <= outward
    if not is_near then
      return i
    end
  end
end

-- A parallel beam turns about the isocenter.
---@param views ScanView[]
---@return Path
local function path_of_rays(views)
  local rays = mapped(views, function(view)
    return unit(view.source)
  end)
  local other, sine = best_of(rays, function(ray)
    return length(cross(rays[1], ray))
  end)
  if sine <= 1e-6 then
    path.refuse("the rays do not go round an axis")
  end
  local level = about(rays, unit(cross(rays[1], other)), NOWHERE)
  if not first_stray(level, rays, WOBBLE, 1e-6) then
    return level
  end
  local stray, axis, centre = first_stray(level, rays, WOBBLE, WOBBLE), circle_through(rays)
  local leaning = axis and about(rays, axis, centre)
  local allowed = stray and WOBBLE or length(centre) / 10
  if leaning and not first_stray(leaning, rays, allowed, allowed) then
    leaning.centre, leaning.lean = NOWHERE, -math.asin(dot(centre, leaning.axis))
    return leaning
  elseif stray then
    path.refuse("the ray of view %d leaves the circle", stray)
  end
  return level
end

-- Each view of a helix has turned by less than half a turn from the one before.
---@param angles number[]
local function unwind(angles)
  for i = 2, #angles do
    angles[i] = angles[i - 1] + (angles[i] - angles[i - 1] + math.pi) % (2 * math.pi) - math.pi
  end
end

-- The detector turns with the source and does not rise against it, so it shows the axis.
---@param views ScanView[]
---@param sources Vector[]
---@return Path?
local function helix_through(views, sources)
  local headings = mapped(views, function(view)
    return geometry.heading("cone", view)
  end)
  local axis = circle_through(headings)
  if not axis then
    return nil
  end
  local is_round, centre = circle_through(mapped(sources, function(source)
    return add(source, axis, dot(add(sources[1], source, -1), axis))
  end))
  local found = about(sources, axis, centre)
  unwind(found.angles)
  if found.angles[#views] < 0 then
    found = about(sources, scale(axis, -1), centre)
    unwind(found.angles)
  end
  found.rise = dot(add(sources[#views], centre, -1), found.axis) / found.angles[#views]
  return is_round and found
end

---@param scan Scan
---@param found Path
---@return number
local function lean_of_cone(scan, found)
  if scan.lean then
    return found.axis.z < 0 and -scan.lean or scan.lean --[[@as number]]
  end
  local view = scan.views[1]
  local heading, normal = unit(geometry.heading("cone", view)), unit(cross(view.u, view.v))
  local facing = math.asin(dot(normal, found.axis) * (dot(normal, heading) < 0 and -1 or 1))
  local climb = math.asin(dot(heading, found.axis))
  local leans = facing * climb > 0 and math.min(math.abs(facing), math.abs(climb)) > LEAST_LEAN
  return leans and facing or 0
end

---@param scan Scan
---@return Path
local function path_of_sources(scan)
  local first = scan.views[1]
  local sources = mapped(scan.views, function(view)
    return view.source
  end)
  local axis, centre = circle_through(sources)
  if not axis then
    path.refuse("the source does not go round an axis")
  end
  local circle = about(sources, axis --[[@as Vector]], centre)
  local is_turned = math.abs(dot(unit(first.u), circle.axis))
    > math.abs(dot(unit(first.v), circle.axis))
  local row = length(is_turned and first.u or first.v) / length(geometry.heading("cone", first))
  -- The source must also stay level to a few rows, or to a small share of a tall detector.
  local level = math.min(WOBBLE, row * math.max(4, scan.detector[is_turned and 1 or 2] / 20))
  local stray = first_stray(circle, sources, WOBBLE * circle.radius, level * circle.radius)
  if not (stray or scan.is_helical) then
    circle.lean = lean_of_cone(scan, circle)
    return circle
  end
  local helix = helix_through(scan.views, sources)
  if helix and not first_stray(helix, sources, row * helix.radius / 2, row * helix.radius / 2) then
    helix.lean = scan.lean or 0
    return helix
  elseif scan.is_helical then
    path.refuse("the views of a helix must be in order, and less than half a turn apart")
  end
  path.refuse("the source of view %d leaves the circle, and follows no even helix", stray)
  return circle
end

---@param g Geometry
---@return Path
function path.of(g)
  local scan = geometry.scan(g)
  return g.beam == "cone" and path_of_sources(scan) or path_of_rays(scan.views)
end

-- Takes a voxel of `on` to its place along `zero`, along the tangent there, and along the axis.
---@param p Path
---@param g Geometry
---@param on Grid
---@return Affine
function path.frame(p, g, on)
  local size = on.size
  local middle = kit.grid.to_world(on, { (size.x - 1) / 2, (size.y - 1) / 2, (size.z - 1) / 2 })
  local centre, axes = add(g.isocenter or middle, p.centre),
    { p.zero, cross(p.axis, p.zero), p.axis }
  return kit.affine.compose(kit.affine.build(function(i, j)
    return j == 4 and -dot(axes[i], centre) or axes[i][j]
  end), kit.affine.to_world(on))
end

return path
