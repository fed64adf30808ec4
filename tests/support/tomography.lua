-- Slow, obvious versions in f64 that the tomography tests compare with. They read only a
-- geometry's vectors.
local t = require("support.testing")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")

local reference = {}

local add, cross, dot, length = vector.add, vector.cross, vector.dot, vector.length

-- The relative L2 difference must be within `tolerance`.
function reference.close(actual, expected, tolerance, what)
  local a = getmetatable(actual) and actual:totable() or actual
  local b = getmetatable(expected) and expected:totable() or expected
  t.equal(#a, #b, what)
  local difference, whole = 0, 0
  for i = 1, #b do
    difference, whole = difference + (a[i] - b[i]) ^ 2, whole + b[i] ^ 2
  end
  t.near(math.sqrt(difference / whole), 0, tolerance, what)
  assert(whole > 0, "the expected result is empty")
end

function reference.inner(a, b)
  local sum, first, second = 0, a:totable(), b:totable()
  for i = 1, #first do
    sum = sum + first[i] * second[i]
  end
  return sum
end

-- Signed noise.
function reference.random(size, fields)
  local v = t.volume(size, "f32", function()
    return 2 * math.random() - 1
  end)
  return fields and v:with(fields) or v
end

local function views_of(g)
  local views = {}
  for i, row in ipairs(g.vectors) do
    views[i] = {}
    for part = 1, 4 do
      views[i][part] = vector.new(table.unpack(row, 3 * part - 2, 3 * part))
    end
  end
  return views
end

-- Projections of integral(point, direction, central direction), averaged over rays x rays a pixel.
function reference.scan(g, integral, rays)
  rays = rays or 1
  local views, columns, rows, is_cone = views_of(g), g.detector[1], g.detector[2], g.beam == "cone"
  return (
    t.volume({ columns, rows, #views }, "f32", function(column, row, view)
      local source, centre, u, v = table.unpack(views[view + 1])
      local sum, central = 0, is_cone and add(centre, source, -1) or source
      for ray = 0, rays * rays - 1 do
        local pixel = add(centre, u, column + (ray % rays + 0.5) / rays - columns / 2)
        pixel = add(pixel, v, row + (ray // rays + 0.5) / rays - rows / 2)
        sum = sum + integral(pixel, is_cone and add(pixel, source, -1) or source, central)
      end
      return sum / rays ^ 2
    end)
  )
end

-- The exact projections of balls, each {centre, radius, attenuation}.
function reference.balls(g, balls)
  return reference.scan(g, function(point, direction)
    local sum = 0
    for _, ball in ipairs(balls) do
      local miss = length(cross(add(point, ball[1], -1), direction)) / length(direction)
      sum = sum + 2 * ball[3] * math.sqrt(math.max(ball[2] ^ 2 - miss ^ 2, 0))
    end
    return sum
  end)
end

-- at(i, j) is nil outside.
local function bilinear(at, u, v)
  local i, j = math.floor(u), math.floor(v)
  local a, b = u - i, v - j
  return (1 - b) * ((1 - a) * (at(i, j) or 0) + a * (at(i + 1, j) or 0))
    + b * ((1 - a) * (at(i, j + 1) or 0) + a * (at(i + 1, j + 1) or 0))
end

local function reader(v)
  local values, nx, ny, nz = v:totable(), table.unpack(v.size)
  return function(x, y, z)
    local is_inside = x >= 0 and x < nx and y >= 0 and y < ny and z >= 0 and z < nz
    return is_inside and values[(z * ny + y) * nx + x + 1] or nil
  end
end

local function longest_axis(d)
  local best = 1
  for axis = 2, 3 do
    best = math.abs(d[axis]) > math.abs(d[best]) * (1 + 1e-9) and axis or best
  end
  return best
end

-- Joseph's method, for a volume that is centred on the isocenter and not turned.
function reference.project(v, g, rays)
  local at, size, spacing = reader(v), v.size, v.spacing
  local function in_voxels(w)
    return { w[1] / spacing[1], w[2] / spacing[2], w[3] / spacing[3] }
  end
  return reference.scan(g, function(point, direction, central)
    local p, d, a = in_voxels(point), in_voxels(direction), longest_axis(in_voxels(central))
    a = 2 * math.abs(d[a]) < math.abs(d[longest_axis(d)]) and longest_axis(d) or a
    local b, c, sum, voxel = a % 3 + 1, (a + 1) % 3 + 1, 0, {}
    local function in_slice(i, j)
      voxel[b], voxel[c] = i, j
      return at(voxel[1], voxel[2], voxel[3])
    end
    for slice = 0, size[a] - 1 do
      local steps = (slice - (size[a] - 1) / 2 - p[a]) / d[a]
      local u, w = p[b] + steps * d[b] + (size[b] - 1) / 2, p[c] + steps * d[c] + (size[c] - 1) / 2
      voxel[a] = slice
      sum = sum + (math.abs(u) + math.abs(w) < 1e6 and bilinear(in_slice, u, w) or 0)
    end
    return sum * length(direction) / math.abs(d[a])
  end, rays)
end

-- The sum over views of weight(magnification, view) times the sample under each voxel.
local function smear(projections, g, on, weight)
  local at, views, size, spacing = reader(projections), views_of(g), on.size, on.spacing
  local columns, rows, is_cone = g.detector[1], g.detector[2], g.beam == "cone"
  return (
    t.volume(size, "f32", function(...)
      local index, sum = { ... }, 0
      local point = vector.build(function(axis)
        return (index[axis] - (size[axis] - 1) / 2) * spacing[axis]
      end)
      for k, view in ipairs(views) do
        local source, centre, u, v = table.unpack(view)
        local normal, direction = cross(u, v), is_cone and add(point, source, -1) or source
        local steps = dot(add(centre, point, -1), normal) / dot(direction, normal)
        local hit = add(add(point, direction, steps), centre, -1)
        local column = dot(cross(hit, v), normal) / dot(normal, normal) + (columns - 1) / 2
        local row = dot(cross(u, hit), normal) / dot(normal, normal) + (rows - 1) / 2
        local magnification = is_cone and 1 + steps or 1
        if magnification > 0 and magnification < 1e6 then
          sum = sum
            + weight(magnification, view)
            * bilinear(function(i, j)
              return at(i, j, k - 1)
            end, column, row)
        end
      end
      return sum
    end)
  )
end

function reference.backproject(projections, g, on)
  local volume = on.spacing.x * on.spacing.y * on.spacing.z
  return smear(projections, g, on, function(magnification, view)
    local normal = cross(view[3], view[4])
    local area = g.beam == "cone" and length(normal)
      or math.abs(dot(normal, view[1])) / length(view[1])
    return magnification ^ 2 * volume / area
  end)
end

-- Feldkamp, Davis and Kress, for an even, full and centred scan. taps(n) is the filter's kernel.
function reference.fdk(projections, g, on, taps)
  local at, first, du, dv = reader(projections), views_of(g)[1], table.unpack(g.pixel)
  local radius, distance = length(first[1]), length(add(first[2], first[1], -1))
  local columns, rows = table.unpack(g.detector)
  local filtered = t.volume(projections.size, "f32", function(column, row, view)
    local sum, v = 0, (row - (rows - 1) / 2) * dv
    for i = 0, columns - 1 do
      local u = (i - (columns - 1) / 2) * du
      local cosine = distance / math.sqrt(distance ^ 2 + u ^ 2 + v ^ 2)
      sum = sum + taps(math.abs(column - i)) * cosine * at(i, row, view)
    end
    return sum / (du * radius / distance)
  end)
  return smear(filtered, g, on, function(magnification)
    return math.pi / g.views * (magnification * radius / distance) ^ 2
  end)
end

local function merged(base, changes)
  for key, value in pairs(changes or {}) do
    base[key] = value or nil
  end
  return base
end

-- A small cone-beam scan, with changes; false takes an option out.
function reference.cone(changes)
  return vox.cone(merged({
    views = 9,
    detector = { 37, 35 },
    pixel = 1.5,
    source_to_axis = 90,
    axis_to_detector = 45,
  }, changes))
end

-- Views from anywhere about the origin, with detectors at any angle.
function reference.scattered(beam, count, detector, distance)
  local function direction()
    local d = vector.build(function()
      return math.random() - 0.5
    end)
    return vector.scale(d, 1 / length(d))
  end
  local rows = {}
  for i = 1, count do
    local out = direction()
    local u = cross(out, direction())
    u = add(vector.scale(u, 1.3 / length(u)), direction(), 0.2)
    local v, source = add(cross(out, u), direction(), 0.2), vector.scale(out, distance)
    local centre = add(direction(), out, -distance / 3)
    rows[i] = {}
    for _, part in ipairs({ source, centre, u, v }) do
      table.move(part, 1, 3, #rows[i] + 1, rows[i])
    end
  end
  return vox.geometry({ beam = beam, detector = detector, vectors = rows })
end

return reference
