local reference = require("support.tomography")
local t = require("support.testing")
local vox = require("voxkiln")

local close, cone, random = reference.close, reference.cone, reference.random

-- Each variant of the projector takes seconds to compile under the sanitizers.
local unsanitized = t.is_sanitized and function() end or t.case

unsanitized("the five projections of ASTRA", function()
  local head = vox.read(t.data("ct/astra/volume.npy"))
  local rows = {}
  for line in io.lines(t.data("ct/astra/vectors.txt")) do
    local row = {}
    for word in line:gsub("#.*", ""):gmatch("%S+") do
      row[#row + 1] = tonumber(word)
    end
    rows[#rows + 1] = #row > 0 and row or nil
  end
  local function circle(detector, pixel, to_axis, to_detector)
    return cone({
      views = 12,
      detector = detector,
      pixel = pixel,
      source_to_axis = to_axis,
      axis_to_detector = to_detector,
    })
  end
  for name, case in pairs({
    cone = { circle({ 64, 48 }, { 6, 7 }, 500, 300) },
    cone_anisotropic = { circle({ 64, 48 }, { 6, 7 }, 300, 200), spacing = { 5, 3, 6 } },
    cone_supersampled = { circle({ 16, 12 }, { 24, 28 }, 500, 300), supersample = 4 },
    parallel = { vox.parallel({ views = 12, detector = { 64, 48 }, pixel = { 4, 5 } }) },
    vectors = { vox.geometry({ detector = { 64, 48 }, vectors = rows }) },
  }) do
    local v = head:with({ spacing = case.spacing or 4 })
    local ours = v:project({ geometry = case[1], supersample = case.supersample })
    close(ours, vox.read(t.data("ct/astra/" .. name .. ".npy")), 0.005, name)
  end
end)

unsanitized(
  "a sphere in voxels of 1 x 2 x 3 gives its chords, along each axis and obliquely",
  function()
    local ball = t.volume({ 132, 66, 44 }, "f32", function(x, y, z)
      local r = math.sqrt((x - 65.5) ^ 2 + (2 * y - 65) ^ 2 + (3 * z - 64.5) ^ 2)
      return math.min(math.max((60 - r) / 3 + 0.5, 0), 1)
    end):with({ spacing = { 1, 2, 3 } })
    for _, beam in ipairs({ "parallel", "cone" }) do
      local g = vox.geometry({
        beam = beam,
        detector = { 9, 9 },
        vectors = {
          { 400, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 8 },
          { 0, 400, 0, 0, 0, 0, 8, 0, 0, 0, 0, 8 },
          { 0, 0, 400, 0, 0, 0, 8, 0, 0, 0, 8, 0 },
          { 300, 200, 100, 0, 0, 0, 4, -6, 0, 0, 3, -6 },
          { 80, 300, 200, 0, 0, 0, 7, -2, 0, 0, 4, -6 },
          { -70, 100, 400, 0, 0, 0, 7, 0, 1, 0, 7, -2 },
        },
      })
      t.near(
        ball:project({ geometry = g }),
        reference.balls(g, { { { 0, 0, 0 }, 60, 1 } }),
        0.6,
        beam
      )
    end
  end
)

-- Between them these take the copied windows, upright and slanted, and the sampling in place.
local function scans()
  return {
    close_views = cone({ views = false, angles = { 38, 40, 402, 44, 56, 48, 50, 52, 54, 46 } }),
    tilted = cone({ views = 5, tilt = { 4, 2, -3 }, offset = { 2.3, -1.6 }, pitch = 9 }),
    fine = cone({ views = 3, detector = { 33, 40 }, pixel = 0.7 }),
    coarse = cone({ views = 3, detector = { 33, 17 }, pixel = 9 }),
    fan = cone({ detector = { 45, 1 } }),
    wide = cone({
      views = 5,
      detector = { 21, 14 },
      pixel = 7,
      source_to_axis = 17,
      axis_to_detector = 5,
    }),
    parallel = vox.parallel({ views = 4, detector = { 35, 33 }, pixel = { 0.9, 1.2 } }),
    scattered = reference.scattered("cone", 9, { 19, 17 }, 60),
    scattered_parallel = reference.scattered("parallel", 6, { 19, 17 }, 20),
  }
end

local SIZE, GRID = { 19, 17, 35 }, { spacing = { 1, 1.1, 0.8 } }

-- Without `matched`, the weights may have 8 bits.
local function check_joseph(v, g, rays, name)
  local expected = reference.project(v, g, rays)
  close(v:project({ geometry = g, supersample = rays, matched = true }), expected, 2e-5, name)
  close(v:project({ geometry = g, supersample = rays }), expected, 6e-3, name)
end

t.case("project is Joseph's method on any geometry", function()
  local v = random(SIZE, GRID)
  for name, g in pairs(scans()) do
    check_joseph(v, g, 1, name)
  end
end)

t.case("backproject samples each view under each voxel", function()
  local on = vox.grid({ size = SIZE, spacing = GRID.spacing })
  for name, g in pairs(scans()) do
    local p = random({ g.detector[1], g.detector[2], g.views })
    close(p:backproject({ geometry = g, like = on }), reference.backproject(p, g, on), 3e-5, name)
  end
end)

local function check_transposes(x, g, supersample, name)
  local ax = x:project({ geometry = g, matched = true, supersample = supersample })
  for _, y in ipairs({ random(ax.size), ax }) do
    local aty = y:backproject({ geometry = g, like = x, matched = true, supersample = supersample })
    local bound = 1e-5 * math.sqrt(reference.inner(ax, ax) * reference.inner(y, y))
    t.near(reference.inner(x, aty), reference.inner(ax, y), bound, name)
  end
end

t.case("the matched pair are transposes", function()
  local x = random(SIZE, GRID)
  for name, g in pairs(scans()) do
    check_transposes(x, g, 1, name)
  end
end)

-- A GPU has a way to sample for each range of rows to a voxel, and the inverse for projections.
t.case("upright detectors of any row spacing, either way up", function()
  local x = random(SIZE, GRID)
  for i, step in ipairs({ 0.4, 0.76, 0.88, 0.94, 1.06, 1.14, 1.33, 1.48, 3.2 }) do
    local g = vox.parallel({
      angles = { 20 * i, 20 * i + 11 },
      detector = { 20 + i // 2 * 2, math.floor(13 + 20 * step) },
      pixel = { 1.3 - 0.1 * i, GRID.spacing[3] / step },
      offset = { 0.3, 0.2 },
      tilt = i % 3 == 0 and 180 or 0,
    })
    local name, p = "step " .. step, random({ g.detector[1], g.detector[2], g.views })
    close(x:project({ geometry = g, matched = true }), reference.project(x, g), 2e-5, name)
    close(p:backproject({ geometry = g, like = x }), reference.backproject(p, g, x), 3e-5, name)
    check_transposes(x, g, 1, name)
  end
end)

t.case("the transpose takes many views, and a fan whose rays have several axes", function()
  check_transposes(random({ 9, 17, 16 }, GRID), cone({ views = 130, detector = { 20, 16 } }), 1)
  local wide = cone({ views = 8, detector = { 160, 20 }, source_to_axis = 60, offset = { 9, 0 } })
  check_transposes(random({ 19, 17, 16 }, GRID), wide, 1)
end)

unsanitized("supersampling averages rays, and its transpose matches", function()
  local v, g = random({ 12, 13, 11 }), cone({ views = 3, detector = { 7, 6 }, pixel = 4 })
  check_joseph(v, g, 4)
  check_transposes(v, g, 4)
  check_transposes(random({ 12, 13, 16 }), cone({ views = 3, detector = { 12, 16 } }), 4)
end)

t.case("more slices and views than are planned at once", function()
  local v, g = random({ 3, 140, 2 }, GRID), cone({ views = 150, detector = { 4, 2 } })
  check_joseph(v, g, 1)
  local p, on = random({ 4, 2, 150 }), vox.grid({ size = { 2, 2, 70 }, spacing = { 1, 1, 0.04 } })
  close(p:backproject({ geometry = g, like = on }), reference.backproject(p, g, on), 2e-5)
end)

t.case("voxels behind the source get nothing", function()
  local g = vox.geometry({
    detector = { 30, 30 },
    vectors = { { 0, -3, 14, 0, 20, 0, 4, 0, 0, 0, 0, 4 } },
  })
  local p, on = random({ 30, 30, 1 }), vox.grid({ size = { 9, 20, 20 } })
  close(p:backproject({ geometry = g, like = on }), reference.backproject(p, g, on), 3e-5)
end)

unsanitized(
  "the central plane of an 11^3 volume is not empty, nor one slice at 0 degrees",
  function()
    local g = vox.parallel({ angles = { 0 }, detector = { 11, 11 } })
    local cube = vox.volume({ size = { 11, 11, 11 }, fill = 1 })
    local p = cube:project({ geometry = g })
    t.near({ p:min(), p:max() }, { 11, 11 }, 1e-5)
    for _, matched in ipairs({ false, true }) do
      local back = p:backproject({ geometry = g, like = cube, matched = matched })
      t.near({ back:min(), back:max() }, { 11, 11 }, 1e-5)
    end
    local fan = cone({ views = 1, detector = { 11, 1 } })
    t.near(cube:slice({ z = 5 }):project({ geometry = fan }):get(5, 0, 0), 11, 1e-5)
    t.near(
      cube:project({ geometry = cone({ views = 1, detector = { 11, 11 } }) }):get(5, 5, 0),
      11,
      1e-5
    )
  end
)

t.case("the object's place in the world decides, not its voxels' order", function()
  local v, g = random(SIZE, GRID), cone({ views = 5, isocenter = { 7, 9, 12 } })
  local p = v:project({ geometry = g, matched = true })
  local turned = v:permute({ axes = "zxy" })
    :with({ direction = { { 0, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 } } })
  close(turned:project({ geometry = g, matched = true }), p, 2e-5)
  local back = p:backproject({ geometry = g, like = turned }):permute({ axes = "yzx" })
  close(back, p:backproject({ geometry = g, like = v }), 2e-5)

  local padded = v:pad({ width = { 2, 1, 3 }, value = 0 })
    :crop({ from = { 0, 1, 2 }, size = { 21, 18, 36 } })
  close(padded:project({ geometry = g, matched = true }), p, 2e-5)
  local centred = cone({ views = 5, isocenter = { 9, 8.8, 13.6 } })
  close(v:project({ geometry = cone({ views = 5 }) }), v:project({ geometry = centred }), 1e-3)
end)

t.case("a sheared grid has the right step length", function()
  local sheared = vox.volume({
    size = { 41, 41, 6 },
    fill = 1,
    direction = { { 1, 0, 0 }, { 0.3, 1, 0 }, { 0.6, 0, 0.8 } },
  })
  local g = vox.geometry({
    beam = "parallel",
    detector = { 1, 1 },
    vectors = { { 0.2, 0.3, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0 } },
  })
  t.near(sheared:project({ geometry = g }):get(0), 6 * 0.8 * math.sqrt(1.13), 1e-5)
end)

t.huge("over 2^32 voxels, and over 2^32 detector samples", function()
  if vox.device().memory < 70 << 30 or vox.device().kind ~= "cuda" then
    t.skip("needs a GPU with 70 GiB")
  end
  local on = vox.grid({ size = { 1024, 1024, 4200 } })
  local g = vox.parallel({ angles = { 0, 90 }, detector = { 1024, 4200 } })
  local v <close> = vox.map("z", {}, { like = on })
  local p <close> = v:project({ geometry = g })
  v:free()
  t.near({ p:get(5, 4199, 0), p:get(1000, 4150, 1) }, { 1024 * 4199, 1024 * 4150 }, 100)
  for _, matched in ipairs({ false, true }) do
    local back <close> = p:backproject({ geometry = g, like = on, matched = matched })
    t.near(back:get(1000, 1000, 4190), 2048 * 4190, 200)
  end

  local many = vox.parallel({ views = 4200, arc = 360, detector = { 1024, 1024 } })
  local rod = vox.map(
    "hypot(x - 15.5, y - 15.5) < 14",
    {},
    { like = vox.grid({ size = { 32, 32, 1024 } }) }
  )
  local scan <close> = rod:project({ geometry = many })
  t.near(scan:get(512, 1000, 4199), 28, 0.1)
  t.near(scan:fbp({ geometry = many, like = rod, filter = "hann" }):get(16, 16, 1000), 1, 0.01)
  local back = scan:backproject({ geometry = many, like = rod, matched = true })
  local fan, slice =
    vox.parallel({ views = 4200, arc = 360, detector = { 64, 1 } }), rod:slice({ z = 0 })
  local alone = slice:project({ geometry = fan, matched = true })
  alone = alone:backproject({ geometry = fan, like = slice, matched = true })
  t.near(back:get(16, 16, 1000) / alone:get(16, 16), 1, 1e-3)
end)
