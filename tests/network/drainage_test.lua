-- Drainage, and the clusters that percolate, against floods and loops in Lua.
local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

local function places_of(size)
  local places = {}
  for i = 0, size.x * size.y * size.z - 1 do
    places[i + 1] = { i % size.x, i // size.x % size.y, i // (size.x * size.y) }
  end
  return places
end

-- The voxels that is_open(i) joins by their faces to one that is_start(place).
local function flood(size, places, is_open, is_start)
  local reached, stack, steps = {}, {}, { 1, size.x, size.x * size.y }
  local function enter(i)
    if not reached[i] and is_open(i) then
      reached[i], stack[#stack + 1] = true, i
    end
  end
  for i, place in ipairs(places) do
    if is_start(place) then
      enter(i)
    end
  end
  while stack[1] do
    local i = table.remove(stack)
    for axis, step in ipairs(steps) do
      enter(places[i][axis] > 0 and i - step or i)
      enter(places[i][axis] < size[axis] - 1 and i + step or i)
    end
  end
  return reached
end

local function on_plane(axis, index)
  return function(place) return place[axis] == index end
end

-- Balls at random, so that there are pores, necks and closed cavities.
local function foam(size, spacing, count)
  local balls = {}
  for i = 1, count do
    balls[i] = {
      math.random() * size[1],
      math.random() * size[2],
      math.random() * (size[3] - 1),
      r = 1 + 3 * math.random(),
    }
  end
  return t.volume(size, "u8", function(x, y, z)
    for _, ball in ipairs(balls) do
      if kit.vector.length(kit.vector.add(ball, { x, y, z }, -1)) < ball.r then
        return 1
      end
    end
    return 0
  end):with({ spacing = spacing })
end

-- For each radius in turn: the centres that are joined to the inlet, and then their balls.
local function loop_over_radii(m, is_inlet, is_outlet)
  local places, data, spacing = places_of(m.size), m:totable(), m.spacing
  local function square(i, j)
    local p, q = places[i], places[j]
    return (spacing.x * (p[1] - q[1])) ^ 2 + (spacing.y * (p[2] - q[2])) ^ 2
      + (spacing.z * (p[3] - q[3])) ^ 2
  end
  local room, radii, diameters, breakthrough = {}, {}, {}, 0
  for i, own in ipairs(data) do
    room[i], diameters[i] = own * 1e9, 0
    for j = 1, own * #data do
      room[i] = data[j] == 0 and math.min(room[i], square(i, j)) or room[i]
    end
    radii[room[i]] = own > 0 or nil
  end
  for _, radius in ipairs(kit.sorted_keys(radii)) do
    for i in pairs(flood(m.size, places, function(i) return room[i] >= radius end, is_inlet)) do
      breakthrough = is_outlet(places[i]) and 2 * math.sqrt(radius) or breakthrough
      for j = 1, #data do
        diameters[j] = square(i, j) < radius and 2 * math.sqrt(radius) or diameters[j]
      end
    end
  end
  return diameters, breakthrough
end

local function check_drainage(m, name, inlet)
  local axis = kit.vector.axes[name]
  local from, to = on_plane(axis, 0), on_plane(axis, m.size[axis] - 1)
  if inlet == "high" then
    from, to = to, from
  elseif inlet == "all" then
    from = function(p) return p[1] % (m.size.x - 1) * (p[2] % (m.size.y - 1)) == 0 end
  end
  local expected, critical = loop_over_radii(m, from, to)
  local diameters, curve, breakthrough = m:drainage({ axis = name, inlet = inlet })
  t.near(diameters, expected, 1e-5)
  t.near(breakthrough or -1, inlet == "all" and -1 or critical, 1e-5)
  assert(#curve > 1, "the input is too plain")
  for i, row in ipairs(curve) do
    local filled = 0
    for _, diameter in ipairs(expected) do
      filled = filled + (diameter > row.diameter - 1e-5 and 1 or 0)
    end
    t.equal(row.saturation, filled / m:count())
    assert(i == 1 or row.diameter < curve[i - 1].diameter)
  end
  t.equal(curve[#curve].saturation, diameters:count() / m:count())
end

t.case("drainage equals a loop over radii", function()
  check_drainage(foam({ 13, 10, 11 }, 1, 12), "z", "low")
end)

t.slow("from any face, on uneven voxels and in 2D", function()
  check_drainage(foam({ 17, 11, 9 }, { 0.5, 1, 0.75 }, 14), "x", "low")
  check_drainage(foam({ 11, 18, 9 }, { 2, 2, 4 }, 20), "y", "high")
  check_drainage(foam({ 40, 30, 1 }, { 1, 1.5, 0.1 }, 55), "x", "low")
  check_drainage(foam({ 40, 30, 1 }, 1, 45), "z", "all")
end)

-- A mouth of radius 7, a neck of 3, a bottle of 8 and a closed cavity, in micrometres.
local function ink_bottle(spacing)
  local size = { 20 // spacing[1] + 1, 20 // spacing[2] + 1, 48 // spacing[3] }
  return t.volume(size, "u8", function(i, j, k)
    local away, z = math.sqrt((i * spacing[1] - 10) ^ 2 + (j * spacing[2] - 10) ^ 2), k * spacing[3]
    local is_set = away < (z < 8 and 7 or z < 24 and 3 or 0) or away ^ 2 + (z - 30) ^ 2 < 64
    return (is_set or z > 42 and away < 2) and 1 or 0
  end):with({ spacing = spacing, unit = "um" })
end

-- Whole squares travel as u8 or u16 where they fit. These radii lie to each side of both limits.
t.slow("a wide mouth keeps its diameter", function()
  for _, radius in ipairs({ 15, 16, 255, 256 }) do
    local slit = t.volume({ 2, radius + 1, 1 }, "u8", function(_, y) return math.min(y, 1) end)
    local diameters, _, breakthrough = slit:drainage({ axis = "x" })
    t.equal({ diameters:get(1, 1, 0), breakthrough }, { 2 * radius, 2 * radius })
  end
end)

t.once("an ink bottle fills at its neck's diameter and pressure, whatever the voxels", function()
  for _, spacing in ipairs({ { 1, 1, 1 }, { 0.5, 1, 2 } }) do
    local m = ink_bottle(spacing)
    local fluid = { surface_tension = 0.5, contact_angle = 120 }
    local diameters, curve, breakthrough = m:drainage(fluid)
    local function at(v, z)
      return v:get(10 // spacing[1], 10, z // spacing[3])
    end
    t.equal({ at(diameters, 0), at(diameters, 30), at(diameters, 46) }, { 14, 6, 0 })
    t.equal({ at(m:local_thickness(), 30), breakthrough }, { 16, 0 })
    local neck = curve:where(function(row) return row.diameter == 6 end)[1]
    t.near(neck.pressure, 2 * 0.5 * 0.5 / 3e-6, 1e-6)
    assert(neck.voxels > m:count() / 2)
  end
end)

t.once("a slit in 2D has one curvature, and plain masks have plain curves", function()
  local slit = t.volume({ 9, 7, 1 }, "u8", function(_, y) return y % 6 > 0 and 1 or 0 end)
  local o = { axis = "x", surface_tension = 0.072, contact_angle = 0 }
  t.near(select(2, slit:with({ unit = "mm" }):drainage(o))[1].pressure, 0.072 / 3e-3, 1e-9)
  local none, no_rows = vox.volume({ size = { 3, 3, 3 }, dtype = "u8" }):drainage()
  t.equal({ none:count(), #no_rows }, { 0, 0 })
  local _, curve, open = vox.volume({ size = { 3, 3, 3 }, dtype = "u8", fill = 1 }):drainage()
  t.equal({ #curve, curve[1].diameter, curve[1].saturation, open }, { 1, math.huge, 1, math.huge })
  t.fails(function() slit:drainage(o) end, "needs the size of the voxels")
  t.fails(function() slit:drainage({ axis = "x", contact_angle = 9 }) end, "needs both")
  t.fails(function() slit:drainage() end, "no faces across z")
  t.fails(function() slit:percolating() end, "no faces across z")
end)

t.scan("a curve of more than a thousand diameters is complete", function()
  local wedge = t.volume({ 1100, 400, 1 }, "u8", function(x, y) return 3 * y > x and 1 or 0 end)
  local diameters, curve = wedge:with({ spacing = { 1, 1.013, 1 } }):drainage({ axis = "x" })
  local values, counts = diameters:unique()
  assert(#curve > 1024, #curve)
  t.equal(#curve, #values - 1)
  for i, row in ipairs(curve) do
    t.equal({ row.diameter, row.voxels }, { values:get(#values - i), counts:get(#values - i) })
  end
end)

t.case("percolating keeps what floods from both faces reach", function()
  local m, data = t.volume({ 21, 9, 8 }, "u8",
    function() return math.random(100) <= 50 and 9 or 0 end)
  local places = places_of(m.size)
  for name, axis in pairs(kit.vector.axes) do
    local function reached(index)
      return flood(m.size, places, function(i) return data[i] > 0 end, on_plane(axis, index))
    end
    local low, high, expected = reached(0), reached(m.size[axis] - 1), {}
    for i = 1, #data do
      expected[i] = low[i] and high[i] and 1 or 0
    end
    local kept = m:percolating({ axis = name })
    t.equal(kept, expected)
    assert(kept:count() > 0 and kept:count() < m:count())
  end
end)

t.once("a diagonal percolates only by its corners, and no path is no warning", function()
  local m = t.volume({ 4, 4, 4 }, "u8", function(x, y, z) return x == y and y == z and 1 or 0 end)
  t.equal(t.warnings(function() t.equal(m:percolating():count(), 0) end), {})
  t.equal(m:percolating({ connectivity = 3 }), m)
end)
