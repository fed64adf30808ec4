local reference = require("support.tomography")
local t = require("support.testing")
local vox = require("voxkiln")

local MU, RADIUS, CENTRE = 0.02, 17, { 3, -2, 0 }
local BALL = { { CENTRE, RADIUS, MU } }
local PLANE = vox.grid({ size = { 44, 44, 1 } })

-- The greatest relative error in the central plane, two voxels or more inside the ball's edge.
local function worst_error(plane)
  local values, size, spacing, worst = plane:totable(), plane.size, plane.spacing, 0
  for i, value in ipairs(values) do
    local x = ((i - 1) % size.x - (size.x - 1) / 2) * spacing.x - CENTRE[1]
    local y = ((i - 1) // size.x - (size.y - 1) / 2) * spacing.y - CENTRE[2]
    if math.sqrt(x * x + y * y) <= RADIUS - 2 * spacing.x then
      worst = math.max(worst, value == value and math.abs(value / MU - 1) or math.huge)
    end
  end
  return worst
end

local function check_ball(g, what, on)
  local plane = reference.balls(g, BALL):fbp({ geometry = g, like = on or PLANE })
  t.near(worst_error(plane), 0, 0.01, what)
end

-- Its fan is 28.1 degrees wide.
local function fan(changes)
  changes.views = changes.views == nil and 120 or changes.views
  changes.detector, changes.pixel = changes.detector or { 135, 1 }, 0.5
  return reference.cone(changes)
end

local function parallel(fields)
  fields.detector, fields.pixel = fields.detector or { 130, 1 }, 0.37
  return vox.parallel(fields)
end

local function angles(count, angle)
  local list = {}
  for k = 0, count - 1 do
    list[k + 1] = angle(k)
  end
  return list
end

t.case("a ball has its attenuation in a full scan", function()
  check_ball(fan({ detector = { 135, 3 } }), "cone")
  check_ball(parallel({ views = 90 }), "parallel")
  check_ball(parallel({ views = 121, arc = 360 }), "parallel, 360 degrees")
end)

t.case("180 degrees and the fan, either way round, leave no shading", function()
  for _, arc in ipairs({ 209, -209, 300 }) do
    for _, offset in ipairs({ 0, 0.3 }) do
      check_ball(fan({ arc = arc, offset = offset }), arc .. " degrees, offset " .. offset)
    end
  end
  check_ball(parallel({ views = 100, arc = -250 }), "parallel")
end)

t.case("a detector shifted by a third of its width leaves no ring", function()
  for _, offset in ipairs({ 27, -27.3 }) do
    check_ball(fan({ views = 240, detector = { 81, 1 }, offset = offset }), "cone")
    check_ball(
      parallel({ views = 240, arc = 360, detector = { 81, 1 }, offset = offset }),
      "parallel"
    )
  end
end)

t.case("end views that repeat are not counted twice", function()
  for _, pair in ipairs({
    { parallel({ views = 31, step = 6 }), parallel({ views = 30 }) },
    { fan({ views = 31, step = 12 }), fan({ views = 30 }) },
    { fan({ views = 90, step = 12 }), fan({ views = 30 }) },
  }) do
    local planes = {}
    for i, g in ipairs(pair) do
      planes[i] = reference.balls(g, BALL):fbp({ geometry = g, like = PLANE })
    end
    reference.close(planes[1], planes[2], 1e-4)
  end
end)

t.case("uneven and unordered angles are weighed by their gaps", function()
  local balls = { BALL[1], { { -6, 4, 0 }, 5, 3 * MU } } -- one alone looks alike from all sides
  local function plane(g)
    return reference.balls(g, balls):fbp({ geometry = g, like = PLANE, filter = "hann" })
  end
  local crowded = angles(480, function(k)
    return 0.75 * k + 35 * math.sin(math.rad(0.75 * k))
  end)
  local golden = angles(233, function(k)
    return k * 137.50776
  end)
  reference.close(
    plane(fan({ views = false, angles = crowded })),
    plane(fan({ views = 480 })),
    0.01
  )
  reference.close(plane(parallel({ angles = golden })), plane(parallel({ views = 240 })), 0.01)
end)

t.case("a tilted detector, and one on its side", function()
  check_ball(fan({ detector = { 135, 13 }, tilt = { 3, 4, -5 }, offset = 4 }), "tilted")
  check_ball(fan({ detector = { 1, 135 }, tilt = 90, arc = 215 }), "on its side")
  check_ball(fan({ tilt = 180, arc = 215 }), "upside down")
end)

t.case("vectors about another axis", function()
  local rows = fan({ arc = 220 }).vectors
  for _, row in ipairs(rows) do
    for first = 1, 12, 3 do
      row[first + 1], row[first + 2] = row[first + 2], row[first + 1]
    end
  end
  local g = vox.geometry({ detector = { 135, 1 }, vectors = rows })
  local p = reference.balls(g, { { { CENTRE[1], 0, CENTRE[2] }, RADIUS, MU } })
  local plane = p:fbp({ geometry = g, like = vox.grid({ size = { 44, 1, 44 } }) })
  t.near(worst_error(plane:permute({ axes = "xzy" })), 0, 0.01)
end)

t.case("voxels of 0.15 x 0.15 x 0.2, and a detector 4,100 wide", function()
  check_ball(
    fan({}),
    "small voxels",
    vox.grid({ size = { 60, 60, 1 }, spacing = { 0.15, 0.15, 0.2 } })
  )
  local g = reference.cone({ views = 24, detector = { 4100, 1 }, pixel = 0.017 })
  check_ball(g, "a wide detector")
end)

t.case("the whole volume is that of a slow FDK, with each filter", function()
  local function ramp(n)
    return n == 0 and 0.25 or n % 2 * -1 / (math.pi * n) ^ 2
  end
  local function shepp_logan(n)
    return -2 / (math.pi ^ 2 * (4 * n * n - 1))
  end
  local function between(n) -- the ramp's kernel, half a column off
    return (-1) ^ n / (math.pi * (2 * n + 1)) - 2 / (math.pi * (2 * n + 1)) ^ 2
  end
  local g = reference.cone({ views = 12, detector = { 40, 13 }, pixel = { 1.5, 3 } })
  local p = reference.balls(g, { { { 3, -2, 2 }, 9, 1 }, { { -4, 5, -5 }, 4, 2 } })
  local on = vox.grid({ size = { 12, 11, 9 }, spacing = { 2, 2, 2.5 } })
  for filter, taps in pairs({
    ramp = ramp,
    ["shepp-logan"] = shepp_logan,
    cosine = function(n)
      return (between(n) + between(n - 1)) / 2
    end,
    hann = function(n)
      return ramp(n) / 2 + (ramp(math.abs(n - 1)) + ramp(n + 1)) / 4
    end,
  }) do
    local ours = p:fbp({ geometry = g, like = on, filter = filter })
    reference.close(ours, reference.fdk(p, g, on, taps), filter == "ramp" and 1e-4 or 1e-3, filter)
  end
end)

t.case("a cutoff removes what is finer, and keeps the level", function()
  local g = parallel({ views = 60 })
  local stripes = t.volume({ 130, 1, 60 }, "f32", function(x)
    return math.cos(0.75 * math.pi * x) * math.sin(math.pi * x / 129) ^ 2
  end)
  local whole = stripes:fbp({ geometry = g, like = PLANE }):max()
  assert(stripes:fbp({ geometry = g, like = PLANE, cutoff = 0.5 }):max() < 1e-3 * whole)
  local o = { geometry = g, like = PLANE, cutoff = 0.5, filter = "hann" }
  t.near(worst_error(reference.balls(g, BALL):fbp(o)), 0, 0.01)
end)

t.case("the default grid is the field of view", function()
  local g = reference.cone({
    views = 8,
    detector = { 30, 7 },
    pixel = { 1.5, 3 },
    unit = "mm",
    isocenter = { 5, 6, 7 },
  })
  local v = vox.volume({ size = { 30, 7, 8 } }):fbp({ geometry = g })
  t.near({ v.size, v.spacing, v.origin }, { { 30, 30, 7 }, { 1, 1, 2 }, { -9.5, -8.5, 1 } }, 1e-9)
  t.equal(v.unit, "mm")
  local shifted = reference.cone({ views = 8, detector = { 30, 1 }, offset = 10 })
  t.equal(vox.volume({ size = { 30, 1, 8 } }):fbp({ geometry = shifted }).size, { 50, 50, 1 })
end)

t.once("what it cannot do is refused, with a pointer to sirt and cgls", function()
  local function refused(g, cause)
    t.fails(function()
      vox.volume({ size = { g.detector[1], g.detector[2], g.views } }):fbp({ geometry = g })
    end, cause, "sirt and cgls")
  end
  local saddle = fan({}).vectors
  for k, view in ipairs(saddle) do
    view[3] = 9 * math.cos(math.rad(6 * k))
  end
  refused(vox.geometry({ detector = { 135, 1 }, vectors = saddle }), "leaves the circle")
  refused(fan({ arc = 190 }), "180 and the fan, 207.9")
  refused(parallel({ views = 60, arc = 120 }), "cover 120.0 degrees")
  refused(fan({ arc = 250, offset = 45 }), "this far to one side")
  refused(fan({ offset = 70 }), "does not fall inside the detector")
  refused(fan({ views = 1 }), "does not go round")
  refused(parallel({ views = 1 }), "do not go round")
  refused(reference.scattered("parallel", 9, { 8, 8 }, 1), "")
  local two_arcs = angles(200, function(k)
    return k + k // 100 * 80
  end)
  refused(fan({ views = false, angles = two_arcs }), "a gap of 81.0 degrees")
end)
