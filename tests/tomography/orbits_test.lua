-- Helices, laminography, curved detectors and wide objects, against chords in closed form.
local reference = require("support.tomography")
local t = require("support.testing")
local vox = require("voxkiln")

local MU = 0.02

-- Each pixel's ray for vox.cone or vox.parallel with these options, as statements for vox.map: it
-- passes (px, py, pz) along the unit vector (dx, dy, dz). The geometry's vectors play no part.
local RAYS = [[
  a = z * turn; i = (x - column) * du; j = (y - row) * dv;
  across = i * cos(roll) - j * sin(roll); up = i * sin(roll) + j * cos(roll);
  fan = curved ? i / far : 0; across = curved ? far * sin(fan) : across;
  ahead = far * cos(fan); reach = cone ? hypot(hypot(across, up), ahead) : ahead;
  dt = cone * across / reach; dv2 = cone * up / reach; dn = ahead / reach;
  pt = cone ? 0 : across; pv = cone ? 0 : up;
  dl = dn * cos(lean) - dv2 * sin(lean); pl = -near * cos(lean) - pv * sin(lean);
  dx = dt * cos(a) - dl * sin(a); dy = dt * sin(a) + dl * cos(a);
  dz = dn * sin(lean) + dv2 * cos(lean);
  px = pt * cos(a) - pl * sin(a); py = pt * sin(a) + pl * cos(a);
  pz = -near * sin(lean) + pv * cos(lean) + climb * (z - halfway);
]]

-- A ball; a `stretch` of 0 makes it an endless cylinder along z. If it is `soft`, its attenuation
-- falls as 1 - (r / radius)^2.
local CHORD = [[
  ex = px - cx; ey = py - cy; ez = (pz - cz) * stretch; fz = dz * stretch;
  qa = dx * dx + dy * dy + fz * fz; qb = ex * dx + ey * dy + ez * fz;
  half = sqrt(max(qb * qb - qa * (ex * ex + ey * ey + ez * ez - radius * radius), 0)) / qa;
  mu * (soft ? 4 * half * half * half / (3 * radius * radius) : 2 * half)
]]

-- The geometry and its projections. Each body is {x, y, z, radius, stretch, soft=}.
local function scan(beam, given, bodies)
  local o = { views = 120, arc = 360, detector = { 64, 16 }, pixel = { 1.5, 1.5 } }
  o.offset = { 0, 0 }
  if beam == "cone" then
    o.source_to_axis, o.axis_to_detector = 90, 45
  end
  for name, value in pairs(given) do
    o[name] = value
  end
  local on, sum = vox.grid({ size = { o.detector[1], o.detector[2], o.views } }), nil
  for _, body in ipairs(bodies) do
    local part = vox.map(RAYS .. CHORD, {
      turn = math.rad(o.arc / o.views),
      column = (o.detector[1] - 1) / 2 - o.offset[1],
      row = (o.detector[2] - 1) / 2 - o.offset[2],
      du = o.pixel[1],
      dv = o.pixel[2],
      roll = math.rad(o.tilt or 0),
      lean = math.rad(o.laminography or 0),
      curved = o.curved and 1 or 0,
      cone = beam == "cone" and 1 or 0,
      near = o.source_to_axis or 0,
      far = beam == "cone" and o.source_to_axis + o.axis_to_detector or 1,
      climb = (o.pitch or 0) * o.arc / 360 / o.views,
      halfway = (o.views - 1) / 2,
      cx = body[1],
      cy = body[2],
      cz = body[3],
      radius = body[4],
      stretch = body[5],
      soft = body.soft and 1 or 0,
      mu = MU,
    }, { like = on })
    sum = sum and sum + part or part
  end
  return vox[beam](o), sum
end

-- f(value, x, y, z) for each voxel, from the middle of the grid.
local function each_voxel(v, f)
  local size, spacing = v.size, v.spacing
  for i, value in ipairs(v:totable()) do
    local x, y, z = (i - 1) % size.x, (i - 1) // size.x % size.y, (i - 1) // (size.x * size.y)
    f(value, (x - (size.x - 1) / 2) * spacing.x, (y - (size.y - 1) / 2) * spacing.y,
      (z - (size.z - 1) / 2) * spacing.z)
  end
end

-- The greatest relative error of the voxels within `radius` of a body's centre.
local function worst(v, body, radius)
  local most = nil
  each_voxel(v, function(value, x, y, z)
    if (x - body[1]) ^ 2 + (y - body[2]) ^ 2 + ((z - body[3]) * body[5]) ^ 2 <= radius ^ 2 then
      most = math.max(most or 0, value == value and math.abs(value / MU - 1) or math.huge)
    end
  end)
  return assert(most, "no voxel is inside")
end

local function grid(x, z, spacing)
  return vox.grid({ size = { x, x, z }, spacing = spacing })
end

local CYLINDER, BALL = { 4, -3, 0, 22, 0 }, { 9, -6, 3, 12, 1 }

t.case("extend leaves a cylinder half as wide again as the view no bright rim", function()
  for _, case in ipairs({
    { "parallel", { arc = 180, detector = { 211, 1 }, pixel = { 0.3, 1 } }, 31.5 },
    { "cone", {}, 29.7 },
    { "cone", { arc = -225, tilt = 2 }, 29.4 },
    { "cone", { offset = { 16.3, 0 }, views = 180 }, 42.2 },
    { "cone", { curved = true }, 30.5 },
    { "cone", { pitch = 12, arc = 720, views = 240 }, 29 },
  }) do
    local body = { 1, -1, 0, 1.5 * case[3], 0 }
    local g, p = scan(case[1], case[2], { body })
    local o = { geometry = g, like = grid(42, 1, 2), extend = true }
    t.near(worst(p:fbp(o), { 0, 0, 0, 0, 0 }, case[3]), 0, 0.02, tostring(g))
    o.extend = false
    assert(worst(p:fbp(o), { 0, 0, 0, 0, 0 }, case[3]) > 1)
  end
end)

t.case("only a scan that is cut off warns, and extend changes no other", function()
  local function warnings(o, body, extend)
    local g, p = scan("cone", o, { body })
    return t.warnings(function()
      p:fbp({ geometry = g, like = grid(4, 1, 1), extend = extend })
    end)
  end
  t.equal(warnings({}, CYLINDER), {})
  t.equal(warnings({ offset = { -20, 0 } }, CYLINDER), {})
  t.equal(warnings({}, { 0, 0, 0, 45, 0 }, false), {})
  t.contains(warnings({}, { 0, 0, 0, 45, 0 })[1], "wider than the detector", "extend=true")
  local g, p = scan("cone", {}, { CYLINDER })
  local on = grid(20, 2, 3)
  reference.close(p:fbp({ geometry = g, like = on, extend = true }),
    p:fbp({ geometry = g, like = on }), 1e-4)
end)

-- How far inside the detector's edges, in pixels, a point stays through all views.
local function margin(g, vectors, x, y, z)
  local vector, least = require("voxkiln.kit").vector, math.huge
  for _, view in ipairs(vectors) do
    local source, centre, u, v = { table.unpack(view, 1, 3) }, { table.unpack(view, 4, 6) },
      { table.unpack(view, 7, 9) }, { table.unpack(view, 10, 12) }
    local ray = g.beam == "cone" and vector.add({ x, y, z }, source, -1) or source
    local from, normal = vector.add({ x, y, z }, centre, -1), vector.cross(u, v)
    local hit = vector.add(from, ray, -vector.dot(from, normal) / vector.dot(ray, normal))
    least = math.min(least, g.detector[1] / 2 - math.abs(vector.dot(hit, u)) / vector.dot(u, u),
      g.detector[2] / 2 - math.abs(vector.dot(hit, v)) / vector.dot(v, v))
  end
  return least
end

t.case("mask keeps just the voxels that every view sees", function()
  for _, case in ipairs({
    { "cone", { offset = { 0.7, 2 } } },
    { "cone", { laminography = 25, detector = { 40, 56 } } },
    { "parallel", { laminography = -40, detector = { 40, 30 } } },
  }) do
    case[2].views = 40
    local g, p = scan(case[1], case[2], { { 0, 0, 0, 60, 1 } })
    local o = { geometry = g, like = grid(8, 9, { 8.3, 8.3, 3.1 }), extend = false }
    local plain, vectors, index, kept = p:fbp(o):totable(), g.vectors, 0, 0
    o.mask = true
    each_voxel(p:fbp(o), function(value, ...)
      local inside = margin(g, vectors, ...)
      index, kept = index + 1, kept + (value ~= 0 and 1 or 0)
      if inside < 0 or inside > 0.2 then
        t.equal(value, inside < 0 and 0 or plain[index])
      end
    end)
    assert(kept > 50 and kept < index - 50)
  end
end)

local function helix(changes)
  local o = { views = 360, arc = 1440, pitch = 16 }
  for name, value in pairs(changes) do
    o[name] = value
  end
  return o
end

t.case("a helix gives a cylinder's value all along z", function()
  for _, changes in ipairs({
    {},
    { pitch = -21, offset = { 0.25, 0 } },
    { pitch = 12, arc = -1800, tilt = 2, offset = { 1, -1.5 } },
    { curved = true, offset = { -0.25, 0 } },
    { pitch = 7, arc = 2880, views = 800, offset = { 18, 0 } },
    { pitch = 7, arc = 2880, views = 800, offset = { -18, 0 }, curved = true },
  }) do
    local g, p = scan("cone", helix(changes), { CYLINDER })
    local v = p:fbp({ geometry = g, like = grid(16, 19, { 3, 3, 1.9 }) })
    t.near(worst(v, CYLINDER, 19), 0, 0.01)
  end
end)

t.slow("a helix puts a ball where it is, also from vectors and on a turned grid", function()
  local g, p = scan("cone", helix({}), { BALL })
  local on = grid(16, 15, 3)
  local v = p:fbp({ geometry = g, like = on })
  t.near(worst(v, BALL, 10), 0, 0.03)
  each_voxel(v, function(value, x, y, z)
    assert((x - 9) ^ 2 + (y + 6) ^ 2 + (z - 3) ^ 2 < 14 ^ 2 or math.abs(value) < 0.1 * MU)
  end)
  local rows = g.vectors
  for _, row in ipairs(rows) do
    for first = 1, 12, 3 do
      row[first], row[first + 2] = row[first + 2], row[first]
    end
  end
  local lying = vox.geometry({ detector = g.detector, vectors = rows })
  local across = vox.grid({ size = { 15, 16, 16 }, spacing = 3 })
  local turned = p:fbp({ geometry = lying, like = across })
  reference.close(turned:permute({ axes = "zyx" }), v, 1e-4)
end)

t.case("what a helix has not measured is 0, and too steep a helix says so", function()
  local g, p = scan("cone", helix({}), { CYLINDER })
  local line = p:fbp({ geometry = g, like = grid(1, 45, 2) }):totable()
  for i, value in ipairs(line) do -- the last half turn and fan end at 32 - 4.9, and see 8 higher
    t.near(value, math.abs(2 * (i - 23)) < 31 and MU or 0, 0.01 * MU, "plane " .. i)
  end
  local function reconstruct(changes)
    g, p = scan("cone", helix(changes), { CYLINDER })
    p:fbp({ geometry = g, like = grid(2, 1, 1) })
  end
  t.contains(t.warnings(function()
    reconstruct({ pitch = 28 })
  end)[1], "lack views")
  for changes, cause in pairs({
    [{ pitch = 33 }] = "leaves gaps",
    [{ arc = 200 }] = "180 and the fan",
    [{ views = 60 }] = "a gap of 24.0 degrees",
    [{ laminography = 10 }] = "both a helix and laminography",
  }) do
    t.fails(function()
      reconstruct(changes)
    end, cause, "sirt and cgls")
  end
end)

t.case("laminography gives all of a cylinder, and all but the missing cone of a ball", function()
  for _, beam in ipairs({ "parallel", "cone" }) do
    for _, lean in ipairs({ 30, -50 }) do
      local o = { laminography = lean, detector = { 96, 80 }, pixel = { 1, 1 } }
      o.views, o.tilt = 60, 1
      local cylinder = { 2, -1, 0, 14, 0 }
      local g, p = scan(beam, o, { cylinder })
      local v = p:fbp({ geometry = g, like = grid(12, 3, 2), extend = false })
      t.near(worst(v, cylinder, 11), 0, 0.015, beam)
      -- At a ball's centre all directions count alike, and the cone has 1 - cos(lean) of them.
      g, p = scan(beam, o, { { 0, 0, 0, 12, 1 } })
      g = vox.geometry({ beam = beam, detector = g.detector, vectors = g.vectors })
      t.near(p:fbp({ geometry = g, like = grid(1, 1, 1) }):get(0, 0, 0) / MU,
        math.cos(math.rad(lean)),
        0.005, beam)
    end
  end
  local g, p = scan("parallel", { laminography = 30, arc = 180 }, { BALL })
  t.fails(function()
    p:fbp({ geometry = g })
  end, "in laminography 360")
end)

local CURVED = { curved = true, detector = { 72, 44 }, offset = { 3.25, -2 }, views = 12 }

t.slow("project gives a curved detector a ball's chords", function()
  local g, p = scan("cone", CURVED, { { 16, -12, 3, 12, 1, soft = true } })
  local ball = vox.map("m * max(1 - pow(hypot(hypot(x - 45.5, y - 17.5), z - 18.5) / 12, 2), 0)",
    { m = MU }, { like = grid(60, 32, 1) })
  reference.close(ball:project({ geometry = g }), p, 0.015)
  assert(g.curved and g:with({ offset = 1 }).curved and tostring(g):find("on an arc"))
end)

t.slow("a curved detector's backprojections are the transpose, exactly or nearly", function()
  local g, smooth = scan("cone", CURVED, { { 0, 0, 0, 60, 1 } })
  local x, y = reference.random({ 14, 14, 8 }, { spacing = 4 }), reference.random({ 72, 44, 12 })
  local ax = x:project({ geometry = g, matched = true })
  local back = y:backproject({ geometry = g, like = x, matched = true })
  t.near(reference.inner(ax, y), reference.inner(x, back),
    1e-5 * math.sqrt(reference.inner(ax, ax) * reference.inner(y, y)))
  local o = { geometry = g, like = grid(10, 4, 4) }
  local near = smooth:backproject(o)
  o.matched = true
  reference.close(near, smooth:backproject(o), 0.015)
end)

t.case("fbp of a curved detector", function()
  for _, o in ipairs({
    {},
    { arc = 230, offset = { 0.25, 1 } },
    { offset = { -18, 0 }, views = 180 },
  }) do
    o.curved = true
    local g, p = scan("cone", o, { CYLINDER })
    t.near(worst(p:fbp({ geometry = g, like = grid(16, 3, 3) }), CYLINDER, 19), 0, 0.01)
  end
end)

t.once("a curved detector that cannot be is refused", function()
  for changes, cause in pairs({
    [{ curved = true, tilt = { 0, 1, 0 } }] = "its tilt must be one number",
    [{ curved = true, pixel = 8 }] = "may reach 60 degrees",
  }) do
    t.fails(function()
      reference.cone(changes)
    end, cause)
  end
end)
