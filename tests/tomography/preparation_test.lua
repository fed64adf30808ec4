local reference = require("support.tomography")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("normalize averages its flats and darks", function()
  local counts = vox.volume({ size = { 2, 1, 2 }, dtype = "u16", data = { 110, 420, 1010, 2020 } })
  local flat = vox.volume({ size = { 2, 1, 2 }, dtype = "u16", data = { 1000, 800, 1020, 840 } })
  local dark = vox.volume({ size = { 2, 1, 1 }, data = { 10, 20 } })
  local expected = { math.log(10), math.log(2), 0, -math.log(2.5) }
  t.near(counts:normalize({ flat = flat, dark = dark }), expected, 1e-6)
  t.fails(function()
    counts:normalize({ flat = dark, dark = flat })
  end, "the right way round")
  t.fails(function()
    counts:normalize({ flat = t.row({ 1, 2, 3 }) })
  end, "flat is 3 x 1 x 1", "2 columns and 1 rows")
end)

t.case("a dead pixel, or a flat equal to the dark, gives a finite value", function()
  local counts = t.row({ 0, 10, 50, 50, 0 / 0, math.huge, 50 })
  local flat = t.row({ 90, 90, 10, 5, 90, 90, 0 / 0 })
  local least = math.log(1000)
  local p = counts:normalize({ flat = flat, dark = 10, min_transmission = 1e-3 })
  t.near(p, { least, least, 0, 0, 0, 0, 0 }, 1e-5)
  t.equal(t.row({ 5, 7 }):normalize({ flat = 7, dark = 7 }), { 0, 0 })
end)

local BALLS = { { { 4, -3, 0 }, 11, 0.05 }, { { -9, 8, 0 }, 4, 0.1 }, { { 2, 14, 0 }, 2, 0.2 } }

local function rms(a, b)
  local difference = a - b
  return math.sqrt(reference.inner(difference, difference) / a.voxels)
end

t.case("remove_rings evens out stripes, and fills in stuck pixels and NaN", function()
  local g = vox.parallel({ views = 60, detector = { 120, 2 }, pixel = 0.35 })
  local clean = reference.balls(g, BALLS)
  local stripes = { [20] = 0.2, [45] = -0.15, [46] = -0.1, [80] = 0.3, [119] = 0.1 }
  local values = clean:totable()
  local spoilt = t.volume(clean.size, "f32", function(x, y, z)
    local value = values[(2 * z + y) * 120 + x + 1] + (y == 1 and stripes[x] or 0)
    return x == 60 and 13.8 or (x == 70 and z == 9) and 0 / 0 or value
  end):with({ like = clean })
  local repaired = spoilt:remove_rings()
  for column, stripe in pairs(stripes) do
    t.near(
      repaired:slice({ x = column }),
      clean:slice({ x = column }),
      math.abs(stripe) / 4,
      "column " .. column
    )
  end
  t.near(rms(repaired, clean), 0, 0.008)
  t.near(rms(clean:remove_rings(), clean), 0, 0.003, "a clean scan is left as it is")
end)

t.case("remove_rings makes no ring where a thin wall lingers in a column", function()
  local g = vox.parallel({ views = 96, arc = 360, detector = { 100, 1 }, pixel = 0.5 })
  local shell = reference.balls(g, { { { 5, 0, 0 }, 16, 0.3 }, { { 5, 0, 0 }, 15, -0.3 } })
  t.near(shell:remove_rings(), shell, 0.02)
end)

t.case("remove_rings keeps the edge of a centred object", function()
  local step = t.volume({ 40, 1, 3 }, "f32", function(x)
    return x > 17 and 1 or 0
  end)
  t.equal(step:remove_rings(), step)
end)

-- The projections of a tube whose centre is `away` pixels from the axis.
local function tube(views, outer, inner, away)
  local g = vox.parallel({ views = views, detector = { 100, 1 } })
  local centre = { away, 0, 0 }
  return reference.balls(g, { { centre, outer, 0.05 }, { centre, inner, -0.05 } })
end

local function with_noise(p)
  return p:add_noise({ photons = 40000, seed = 3 })
end

-- `p` with spoil(value, view) in some columns.
local function spoil(p, columns, change)
  local values, is_bad = p:totable(), {}
  for _, column in ipairs(columns) do
    is_bad[column] = true
  end
  return t.volume(p.size, "f32", function(x, _, view)
    local value = values[view * p.size.x + x + 1]
    return is_bad[x] and change(value, view) or value
  end):with({ like = p })
end

t.case("remove_rings leaves the wall of a round part alone, but not a stripe inside it", function()
  for _, wall in ipairs({ { 40, 36, 0 }, { 40.3, 39.3, 0 }, { 12, 10, 0 }, { 40, 38, 1 } }) do
    local clean = tube(60, table.unpack(wall))
    t.near(clean:remove_rings(), clean, 0.01, table.concat(wall, " "))
    local striped = spoil(with_noise(clean), { 24 }, function(value)
      return value + 0.2
    end)
    local repaired, found = striped:remove_rings({ report = true })
    t.near(repaired, clean, 0.06, table.concat(wall, " "))
    t.equal(found.interpolated, 0)
  end
end)

-- The rim is only some ten times the errors of gain. Over many rows those average out, and what
-- is left would move the rod's surface.
t.case("remove_rings does not take the faint rim of a centred rod for stripes", function()
  local size, offsets = { 140, 32, 8 }, {}
  local clean = t.volume(size, "f32", function(x)
    return 0.006 * math.sqrt(math.max(50.3 ^ 2 - (x - 69.5) ^ 2, 0))
  end)
  local values = clean:totable()
  local striped = t.volume(size, "f32", function(x, y)
    local pixel = y * size[1] + x
    offsets[pixel] = offsets[pixel] or 0.02 * (math.random() - 0.5)
    return x == 16 and y % 2 == 0 and 13.8 or values[x + 1] + offsets[pixel]
  end)
  local left = striped:remove_rings() - clean
  for _, x in ipairs({ 17, 18, 19, 20, 21, 118, 119, 120, 121, 122 }) do
    t.near(left:slice({ x = x }):mean(), 0, 0.01, "column " .. x)
  end
  assert(left:std() < 0.0045, "the errors of gain, of 0.0058, are still removed")
end)

---@format disable-next
local FAULTS = {
  ["dead for three views"] = function(value, view) return view // 3 == 7 and 13.8 or value end,
  ["dead for most views"] = function(value, view) return view > 20 and 13.8 or value end,
  ["dead now and then"] = function(value, view) return view % 17 == 0 and 5 or value end,
  ["open for half of the scan"] = function(value, view) return view > 48 and 0 or value end,
  ["flickering"] = function(value, view) return value + 0.1 * (view % 2) end,
  ["jumping once"] = function(value, view) return view > 60 and value + 0.3 or value end,
}

t.case("remove_rings interpolates over pixels that flicker or fail in part of the scan", function()
  local g = vox.parallel({ views = 96, detector = { 100, 1 } })
  local clean = reference.balls(g, { { { 4, -3, 0 }, 40, 0.01 }, { { -9, 8, 0 }, 14, 0.01 } })
  for name, fault in pairs(FAULTS) do
    local spoilt = spoil(with_noise(clean), { 25, 50, 51, 80 }, fault)
    local repaired, found = spoilt:remove_rings({ report = true })
    t.equal(found.interpolated, 4, name)
    t.near(repaired, clean, 0.07, name)
  end
end)

t.case("remove_rings has a second result only if it is asked for one", function()
  t.equal(select("#", t.row({ 1, 2, 3 }):remove_rings()), 1)
  t.fails(function()
    t.row({ 1, 2, 3 }):remove_rings({ snr = 2 })
  end, 'snr applies only to method="sorting"')
end)

t.scan("remove_rings mends a neutron scan, and keeps a centred tube", function()
  local counts = vox.read(t.data("ct/neutron_sinogram.tif")):permute({ axes = "xzy" })
  local p, found = counts:normalize({ flat = 46904 }):remove_rings({ report = true })
  t.equal(found.interpolated, 3) -- 314 and 346, and 139, which reads too high behind the metal
  assert(p:max() < 3.1)
  local round = vox.read(t.data("cases/centred_tube.npy"))
  t.near(round:remove_rings(), round, 1e-3)
end)

local function check_center(make, fields, offset, tolerance)
  fields.detector, fields.pixel = fields.detector or { 100, 1 }, 0.65
  local nominal = make(fields)
  fields.offset = offset
  local actual = make(fields)
  local p = reference.balls(actual, BALLS):add_noise({ photons = 20000 })
  local corrected, column = p:find_center({ geometry = nominal, rows = 1 })
  t.near(column, 49.5 - offset, tolerance, tostring(nominal))
  t.near(corrected.offset[1], offset, tolerance)
  t.near(corrected.vectors, actual.vectors, tolerance)
end

t.slow("find_center, in a parallel beam", function()
  check_center(vox.parallel, { views = 90 }, 6.3, 0.25)
  check_center(vox.parallel, { views = 61, step = -3 }, -11.75, 0.25)
  check_center(vox.parallel, { views = 75, arc = 360, offset = -9 }, 33.4, 0.15)
end)

t.slow("find_center, in a cone beam", function()
  check_center(reference.cone, { views = 90 }, -4.6, 0.15)
  check_center(reference.cone, { views = 90, arc = -360 }, 30.2, 0.15)
  check_center(reference.cone, { views = 70, arc = 210 }, 3.3, 0.25)
  check_center(reference.cone, { views = 50, detector = { 100, 7 }, tilt = 3 }, 2.5, 0.15)
end)

t.case("find_center says when it cannot tell", function()
  local function fails(arc, ...)
    local g = vox.parallel({ views = 30, arc = arc, detector = { 64, 1 } })
    t.fails(function()
      reference.random({ 64, 1, 30 }):find_center({ geometry = g })
    end, ...)
  end
  fails(120, "less than 180", "120.0")
  fails(360, "agree at no column")
end)

t.case("add_noise counts as Poisson's law says", function()
  local zeros = vox.volume({ size = { 100, 100, 2 } })
  for _, mean in ipairs({ 0.7, 9.5, 10.5, 300 }) do
    local seen = {}
    for _, count in ipairs(zeros:add_noise({ photons = mean, counts = true }):totable()) do
      seen[count] = (seen[count] or 0) + 1 / zeros.voxels
    end
    local log_chance, gap = -mean, 0
    for count = 0, 500 do
      gap, log_chance =
        gap + (seen[count] or 0) - math.exp(log_chance), log_chance + math.log(mean / (count + 1))
      t.near(gap, 0, 1.63 / math.sqrt(zeros.voxels), "Kolmogorov and Smirnov, at 1%")
    end
  end
end)

t.case("add_noise follows its seed, and stays finite", function()
  local p = vox.volume({ size = { 64, 64, 2 }, fill = 2 })
  local noisy = p:add_noise({ photons = 1e6, seed = 5 })
  t.near({ noisy:mean(), noisy:std() }, { 2, math.exp(1) / 1000 }, 1e-4)
  assert(noisy:equals(p:add_noise({ photons = 1e6, seed = 5 })))
  assert(not noisy:equals(p:add_noise({ photons = 1e6, seed = 6 })))
  t.near(t.row({ 80, -80 }):add_noise({ photons = 100 }), { math.log(200), -80 }, 1e-6)
end)

t.case("the phantom has the volume and the values of its ellipsoids", function()
  local head = vox.phantom({ size = { 40, 48, 36 }, supersample = 4 })
  local products = 0.69 * 0.92 * 0.81
    - 0.8 * 0.6624 * 0.874 * 0.78
    - 0.2 * (0.11 * 0.31 * 0.22 + 0.16 * 0.41 * 0.28)
    + 0.1 * (0.21 * 0.25 * 0.41 + 3e-4)
  t.near(head:mean(), products * math.pi / 6, 2e-4)
  local slice = vox.phantom({ size = { 201, 201, 1 }, contrast = "original" })
  local function at(x, y)
    return slice:get(100 + x, 100 + y)
  end
  t.near(
    { at(0, 0), at(0, 90), at(0, 35), at(30, 25), at(14, 25), at(95, 0) },
    { 1.02, 2, 1.03, 1, 1.03, 0 },
    1e-6
  )
end)
