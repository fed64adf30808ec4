-- What a scan tells about itself: its axis, its roll and its beam's hardening. The scans are
-- closed-form chords with Poisson noise.
local chords = require("support.chords")
local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

local PHOTONS, OFFSET, ROLL = 1e4, 3.37, 1.2

local function parallel(fields)
  fields.detector = fields.detector or { 96, 64 }
  return vox.parallel(fields)
end

local function cone(fields)
  fields.detector, fields.pixel = fields.detector or { 96, 64 }, 2
  fields.source_to_axis, fields.source_to_detector = 200, 400
  return vox.cone(fields)
end

local function balls(height)
  math.randomseed(5)
  return chords.scattered(40, 28, height or 20, 8, 0.02)
end

local function scan(g, bodies)
  return chords.scan(g, bodies, 2):add_noise({ photons = PHOTONS })
end

local SCANS = {
  ["a parallel beam over 180 degrees"] = { parallel, { views = 180 } },
  ["a parallel beam over 360 degrees"] = { parallel, { views = 121, arc = 360 } },
  ["a cone beam"] = { cone, { views = 120 } },
  ["a short scan"] = { cone, { views = 110, arc = 220 } },
  ["a curved detector"] = { cone, { views = 120, curved = true } },
  ["a helix"] = { cone, { views = 270, arc = 3 * 360, pitch = 40 }, 70 },
  ["laminography"] = { parallel, { views = 180, arc = 360, laminography = 30 }, 4 },
}

for _, name in ipairs(kit.sorted_keys(SCANS)) do
  t.scan("the offset and the roll of " .. name, function()
    local make, fields, height = table.unpack(SCANS[name])
    local nominal, bodies = make(fields), balls(height)
    local p = scan(nominal:with({ offset = OFFSET, tilt = ROLL }), bodies)
    local corrected, found = p:calibrate({ geometry = nominal })
    t.near(found.offset[1], OFFSET, 0.1, "the offset")
    t.near(found.tilt[1], ROLL, 0.05, "the roll")
    t.equal({ corrected.offset, corrected.tilt }, { found.offset, found.tilt })

    p = scan(nominal:with({ offset = -OFFSET }), bodies)
    t.near(select(2, p:find_center({ geometry = nominal })), 47.5 + OFFSET, 0.1, "find_center")
  end)
end

t.scan("a detector that sees little more than half of the object", function()
  local nominal = cone({ views = 120, detector = { 56, 64 } })
  local p = scan(nominal:with({ offset = 17.6, tilt = -0.8 }), balls())
  local _, found = p:calibrate({ geometry = nominal })
  t.near(found.offset[1], 17.6, 0.1)
  t.near(found.tilt[1], -0.8, 0.1)
end)

t.slow("a ball on the axis shows its offset but no roll, and air shows nothing", function()
  local nominal = parallel({ views = 24, arc = 360, detector = { 40, 32 }, tilt = 0.5 })
  local p, found = scan(nominal:with({ offset = 2 }), { { { 0, 0, 0 }, 11, 0.05 } }), nil
  t.contains(t.warnings(function()
    found = select(2, p:calibrate({ geometry = nominal }))
  end)[1], "cannot tell the detector's roll")
  t.near(found.offset[1], 2, 0.1)
  t.equal({ found.tilt[1], found.tilt_error }, { 0.5, math.huge })

  local corrected
  t.contains(t.warnings(function()
    corrected = (p * 0):add_noise({ photons = PHOTONS }):calibrate({ geometry = nominal })
  end)[1], "left as it was")
  t.equal(corrected.vectors, nominal.vectors)
end)

t.scan("noise is never taken for an axis", function()
  for seed = 1, 8 do
    local g = parallel({
      views = 30,
      arc = 180 * (1 + seed % 2),
      detector = { 40, 1 + seed // 5 * 31 },
    })
    local air = vox.volume({ size = { 40, g.detector[2], 30 } })
    local p, is_found = air:add_noise({ photons = PHOTONS, seed = seed }), nil
    t.warnings(function()
      t.equal(select(2, p:calibrate({ geometry = g })).offset_error, math.huge)
    end)
    local said = t.warnings(function()
      is_found = pcall(p.find_center, p, { geometry = g })
    end)
    assert(not is_found or #said > 0)
  end
end)

t.case("an arc with no opposite rays is refused", function()
  local g = parallel({ views = 20, arc = 100, detector = { 16, 8 } })
  t.fails(function()
    vox.volume({ size = { 16, 8, 20 } }):calibrate({ geometry = g })
  end, "less than 180")
end)

-- Half of the photons are attenuated four times as much as the others.
local function hardened(g, bodies)
  return vox.map("-log(0.5 * exp(-0.08 * l) + 0.5 * exp(-0.02 * l))",
    { l = chords.scan(g, bodies, 2) })
end

-- How much lower the middle of a rod of radius 36 about (3, 0) is than its rim.
local function cupping(p, g)
  local slice = p:fbp({ geometry = g, like = vox.grid({ size = { 96, 96, 1 } }) })
  local function mean(from, to)
    local ring = "r = hypot(x - 50.5, y - 47.5); r >= from && r < to"
    return slice:mean({ mask = vox.map(ring, { from = from, to = to }, { like = slice }) })
  end
  return 1 - mean(0, 10) / mean(30, 33)
end

t.scan("a beam of two energies leaves under 1% of cupping", function()
  local rod = { { { 3, 0, 0 }, { 36, 36, 1e6 }, 1 }, { { -14, 10, 0 }, { 4, 4, 1e6 }, -1 } }
  local detector = { 96, 16 }
  for _, g in ipairs({
    parallel({ views = 180, detector = detector }), cone({ views = 240, detector = detector }),
  }) do
    local p = hardened(g, rod):add_noise({ photons = 1e5 })
    local coefficients, before = p:find_hardening({ geometry = g })
    assert(cupping(p, g) > 0.15 and before > 0.15)
    t.near(cupping(p:linearize({ coefficients = coefficients }), g), 0, 0.01)
  end
end)

t.scan("pores too small to segment do not pass for a second material", function()
  math.randomseed(7)
  local g = parallel({ views = 180, detector = { 96, 1 } })
  local rod = { { { 3, 0, 0 }, { 36, 36, 1e6 }, 1 } }
  local porous = { rod[1] }
  for i, pore in ipairs(chords.scattered(16, 28, 0, 1.6, -1)) do
    porous[i + 1] = pore
  end
  local coefficients = hardened(g, porous):add_noise({ photons = 1e5 }):find_hardening({
    geometry = g,
  })
  t.near(cupping(hardened(g, rod):linearize({ coefficients = coefficients }), g), 0, 0.01)
end)

t.scan("one energy needs no correction, and what cannot tell gets none", function()
  local g = parallel({ views = 120, detector = { 96, 1 } })
  local rod = { { 3, 0, 0 }, { 36, 36, 1e6 }, 1 }
  local function find(p)
    local coefficients
    local said = t.warnings(function()
      coefficients = p:find_hardening({ geometry = g })
    end)
    t.equal(coefficients, { 1 })
    return table.concat(said)
  end
  t.equal(find((chords.scan(g, { rod }, 2) * 0.03):add_noise({ photons = 1e5 })), "")
  t.contains(find(hardened(g, { rod, { { 12, 8, 0 }, { 14, 14, 1e6 }, 0.4 } })), "one material")
  t.contains(find(hardened(g, { { rod[1], { 70, 70, 1e6 }, 1 } })), "wider than the detector")
  t.contains(find(hardened(g, { { rod[1], { 4, 4, 1e6 }, 1 } })), "too thin")
  t.contains(find(hardened(g, { rod }) * 0), "no object")
end)
