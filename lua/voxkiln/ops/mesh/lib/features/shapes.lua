-- Planes, spheres, cylinders and cones: a first guess from normals, which is linear, and then the
-- least squares of the true distances, by Levenberg and Marquardt.
local kit = require("voxkiln.kit")
local vector = kit.vector
local add, cross, dot, scale = vector.add, vector.cross, vector.dot, vector.scale

local shapes = {}

-- Of those in templates/mesh/features.cu.
local UNKNOWNS = {
  plane = { 3, 4, 5 },
  sphere = { 1, 2, 3, 6 },
  cylinder = { 1, 2, 4, 5, 6 },
  cone = { 1, 2, 4, 5, 6, 7 },
}
local ITERATIONS, SETTLED = 30, 1e-6
local FLAT = 1e-8 -- the variance of normals

---@class Primitive
---@field kind string
---@field centre Vector
---@field axis Vector
---@field radius number
---@field angle number radians
---@field side integer

---@param axis Vector
---@return Vector
---@return Vector
local function across(axis)
  local u = vector.unit(cross(axis, math.abs(axis[1]) < 0.5 and { 1, 0, 0 } or { 0, 1, 0 }), "u")
  return u, cross(axis, u)
end

-- The Shape of the template.
---@param s Primitive
---@return table
function shapes.fields(s)
  local u, v = across(s.axis)
  return {
    centre = s.centre,
    u = u,
    v = v,
    axis = s.axis,
    radius = s.radius,
    cosine = s.kind == "plane" and 0 or math.cos(s.angle),
    sine = math.sin(s.angle),
    is_sphere = s.kind == "sphere",
    side = s.side,
  }
end

---@param point Vector
---@param normal Vector
---@return Primitive
function shapes.plane(point, normal)
  local angle = -math.pi / 2
  return { kind = "plane", centre = point, axis = normal, radius = 0, angle = angle, side = 1 }
end

-- The mean by area of a list of numbers that each sample gives.
---@param samples FaceSample[]
---@param f fun(sample: FaceSample): number[]
---@return number[]
local function mean(samples, f)
  local sums, area = {}, 0
  for _, sample in ipairs(samples) do
    for i, value in ipairs(f(sample)) do
      sums[i] = (sums[i] or 0) + sample.area * value
    end
    area = area + sample.area
  end
  for i, sum in ipairs(sums) do
    sums[i] = sum / area
  end
  return sums
end

-- The direction along which the normals differ least from `about`, by inverse iteration.
---@param samples FaceSample[]
---@param about number[]
---@return Vector
local function quietest(samples, about)
  local xx, yy, zz, xy, xz, yz = table.unpack(mean(samples, function(sample)
    local x, y, z = table.unpack(add(sample.normal, about, -1))
    return { x * x, y * y, z * z, x * y, x * z, y * z }
  end))
  local ridge, direction = 1e-9 * (xx + yy + zz), vector.new(0.48, 0.6, 0.64)
  local matrix = { { xx + ridge, xy, xz }, { xy, yy + ridge, yz }, { xz, yz, zz + ridge } }
  for _ = 1, 30 do
    direction = vector.unit(kit.linear.solve(matrix, direction) or direction, "the axis")
  end
  return direction
end

-- Fits at = centre + (radius + slope * height) * outward, where `outward` is the normal without its
-- part along `axis`. The radius comes out below 0 for a hole.
---@param samples FaceSample[]
---@param middle Vector
---@param axis number[] zeros for a sphere
---@param slope number
---@return Vector? centre
---@return number radius
local function fit_round(samples, middle, axis, slope)
  local found = mean(samples, function(sample)
    local p, n = add(sample.at, middle, -1), add(sample.normal, axis, -dot(sample.normal, axis))
    n = scale(n, 1 / math.max(vector.length(n), 1e-9))
    p = add(add(p, axis, -dot(p, axis)), n, -slope * dot(p, axis))
    return { p[1], p[2], p[3], n[1], n[2], n[3], dot(p, n), dot(n, n) }
  end)
  local p, n = { table.unpack(found, 1, 3) }, { table.unpack(found, 4, 6) }
  local variance = found[8] - dot(n, n)
  local radius = (found[7] - dot(p, n)) / variance
  return variance > FLAT and add(add(middle, p), n, -radius) or nil, radius
end

-- Nil where the samples are too flat for that kind.
---@param kind string
---@param samples FaceSample[]
---@return Primitive?
function shapes.guess(kind, samples)
  local found = mean(samples, function(sample)
    return table.move(sample.normal, 1, 3, 4, { table.unpack(sample.at) })
  end)
  local middle, normal = vector.new(table.unpack(found, 1, 3)), vector.new(table.unpack(found, 4))
  if kind == "plane" then
    local has_normal = vector.length(normal) > 0.1
    return has_normal and shapes.plane(middle, vector.unit(normal, "normal")) or nil
  elseif 1 - dot(normal, normal) < FLAT then
    return nil
  end
  local axis = kind == "sphere" and { 0, 0, 0 }
    or quietest(samples, kind == "cone" and normal or { 0, 0, 0 })
  local lean = kind == "cone" and -math.asin(dot(normal, axis)) or 0
  local centre, radius = fit_round(samples, middle, axis, math.tan(lean))
  local side = radius < 0 and -1 or 1
  return centre and {
    kind = kind,
    centre = centre,
    axis = kind == "sphere" and vector.new(0, 0, 1) or axis,
    radius = side * radius,
    angle = side * lean,
    side = side,
  }
end

---@param s Primitive
---@param sums FeatureSums
---@param damping number
---@return Primitive
local function stepped(s, sums, damping)
  local unknowns, matrix, rhs = UNKNOWNS[s.kind], {}, {}
  for i, a in ipairs(unknowns) do
    matrix[i], rhs[i] = {}, -sums.products[a][8]
    for j, b in ipairs(unknowns) do
      matrix[i][j] = sums.products[a][b] * (i == j and 1 + damping or 1)
    end
  end
  local step, u, v = { 0, 0, 0, 0, 0, 0, 0 }, across(s.axis)
  for i, value in ipairs(kit.linear.solve(matrix, rhs) or {}) do
    step[unknowns[i]] = value
  end
  return {
    kind = s.kind,
    centre = add(add(add(s.centre, u, step[1]), v, step[2]), s.axis, step[3]),
    axis = vector.unit(add(add(s.axis, u, step[4]), v, step[5]), "the axis"),
    radius = s.radius + step[6],
    angle = s.angle + step[7],
    side = s.side,
  }
end

---@param s Primitive
---@param region FeatureRegion
---@return Primitive
---@return FeatureSums
function shapes.refine(s, region)
  local sums, damping = region:sums(shapes.fields(s)), 1e-9
  for _ = 1, ITERATIONS do
    local tried = stepped(s, sums, damping)
    local found = region:sums(shapes.fields(tried))
    local gain = sums.rms - found.rms
    if gain >= 0 then
      s, sums = tried, found
    end
    damping = damping * (gain >= 0 and 0.1 or 100)
    if math.abs(gain) <= SETTLED * sums.rms or damping > 1e3 then
      break
    end
  end
  return s, sums
end

-- What `fit` returns. The centre of a plane, a cylinder or a cone is in the middle of its faces.
---@param s Primitive
---@param sums FeatureSums
---@return table
function shapes.describe(s, sums)
  local f = { shape = s.kind, center = s.centre, area = sums.area, rms = sums.rms }
  f.form = sums.distances[2] - sums.distances[1]
  if s.kind == "plane" then
    local u, v = across(s.axis)
    f.center, f.axis = add(add(s.centre, u, sums.centroid.x), v, sums.centroid.y), s.axis
    return f
  end
  f.diameter, f.hole = 2 * s.radius, s.side < 0
  if s.kind ~= "sphere" then
    local height, x, y, z = (sums.heights[1] + sums.heights[2]) / 2, table.unpack(s.axis)
    local sign = s.kind == "cone" and s.angle or math.max(x, y, z) + math.min(x, y, z)
    f.center, f.axis = add(s.centre, s.axis, height), scale(s.axis, sign < 0 and -1 or 1)
    f.diameter = 2 * (s.radius + height * math.tan(s.angle))
    f.length = sums.heights[2] - sums.heights[1]
  end
  if s.kind == "cone" then
    f.angle = math.deg(2 * math.abs(s.angle))
    f.apex = f.angle > 0.01 and add(s.centre, s.axis, -s.radius / math.tan(s.angle)) or nil
  end
  return f
end

return shapes
