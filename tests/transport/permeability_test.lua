local t = require("support.testing")
local vox = require("voxkiln")

local function close(actual, expected, share)
  t.near(actual / expected, 1, share, ("%g against %g"):format(actual, expected))
end

local function filled(size, expression, inputs, spacing)
  local like = vox.grid({ size = size, spacing = spacing })
  return vox.map(expression, inputs or {}, { like = like, dtype = "u8" })
end

local function random_pores(size)
  return t.volume(size, "u8", function()
    return math.random() < 0.7 and 1 or 0
  end)
end

local DUCT = 0.0351443 -- of a square's side, squared

t.case("a slit has Poiseuille's parabola", function()
  local open = vox.volume({ size = { 3, 24, 1 }, dtype = "u8", fill = 1, spacing = 0.5 })
  local k, ux, uy = open:permeability({ axis = "x", tolerance = 1e-6 })
  close(k, 12 ^ 2 / 12, 1e-4)
  close(open:crop({ from = { 0, 0, 0 }, size = { 3, 4, 1 } }):permeability({ axis = "x" }), 1 / 3,
    0.01)
  for y = 1, 22 do
    local at = (y + 0.5) / 2
    t.near({ ux:get(1, y, 0), uy:get(1, y, 0) }, { at * (12 - at) / 2, 0 }, 0.04)
  end
end)

t.slow("a square duct has one permeability, whatever the voxels' shape", function()
  for _, h in ipairs({ { 1, 1, 1 }, { 0.5, 1, 4 } }) do
    close(filled({ 24 // h[1], 24, 2 }, "1", {}, h):permeability(), DUCT * 24 ^ 2, 0.002)
  end
end)

t.slow("mirrored ends equal the sample joined to its mirror image", function()
  for _, sides in ipairs({ "wall", "periodic" }) do
    local m = random_pores({ 7, 6, 5 }):with({ spacing = { 1, 2, 1.5 } })
    local both = m:pad({ width = 0, after = { 0, 6, 0 }, border = "reflect" })
    local k, ux = m:permeability({ axis = "y", sides = sides, tolerance = 1e-7 })
    local other, wide =
      both:permeability({ axis = "y", sides = sides, ends = "periodic", tolerance = 1e-7 })
    close(k, other, 1e-5)
    t.near(ux, wide:crop({ from = { 0, 0, 0 }, size = m.size }), 0.01 * k)
  end
end)

t.slow("every plane carries the same flow, along any axis", function()
  local m = random_pores({ 9, 8, 7 })
  local k, _, _, uz = m:permeability({ tolerance = 1e-7 })
  for _, plane in ipairs(uz:profile({ axis = "z" })) do
    close(plane.mean, k, 1e-3)
  end
  t.equal(vox.map("u != 0 && !m", { u = uz, m = m }):count(), 0)
  close(m:permute({ axes = "zxy" }):permeability({ axis = "x" }), k, 1e-3)
end)

t.case("no path gives 0, and a periodic path must meet itself", function()
  local function periodic(m, sides)
    return (m:permeability({ ends = "periodic", sides = sides }))
  end
  local slanted = filled({ 8, 1, 4 }, "(x - z + 8) % 8 < 2")
  assert(slanted:permeability() > 0)
  t.equal(periodic(slanted, "periodic"), 0)
  local stripes = filled({ 8, 1, 4 }, "(x - z + 8) % 4 < 2")
  t.equal(periodic(stripes, "wall"), 0)
  assert(periodic(stripes, "periodic") > 0)
  local k, ux = filled({ 4, 4, 4 }, "z != 2"):permeability()
  t.equal({ k, ux:count() }, { 0, 0 })
end)

t.once("millidarcy needs a unit, an empty box has no answer, and stopping short warns", function()
  local open = filled({ 8, 8, 2 }, "1")
  local k = open:permeability()
  local sized = open:with({ spacing = 0.002, unit = "mm" })
  close(sized:permeability({ unit = "mD" }), 4 * k / 0.9869e-3, 1e-4)
  close(sized:permeability({ unit = "m2" }), 4e-12 * k, 1e-6)
  t.fails(function() open:permeability({ unit = "mD" }) end, "no unit")
  t.fails(function() open:permeability({ sides = "periodic" }) end, "nothing resists")
  t.contains(t.warnings(function()
    random_pores({ 8, 8, 8 }):permeability({ iterations = 2 })
  end)[1], "above the tolerance")
end)

t.once("a last level that is only smoothed does not end the solver early", function()
  local data = { 1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1 }
  local m = vox.volume({ size = { 2, 2, 3 }, dtype = "u8", data = data, spacing = { 30, 30, 1 } })
  t.equal(t.warnings(function()
    close(m:permeability({ iterations = 30 }), 26.14853, 1e-3) -- by SciPy's LU
  end), {})
  t.contains(t.warnings(function()
    filled({ 2, 2, 3 }, "1", {}, { 1, 1, 1000 }):permeability()
  end)[1], "1000 times as long")
end)

t.once("rounding does not pass for convergence where a throat joins wide pores", function()
  local m = filled({ 101, 101, 1 }, "x != 50 || y == 50") -- which is its own mirror image
  local k, ux = m:permeability({ axis = "x", tolerance = 1e-6 })
  close(m:permeability({ axis = "x", ends = "periodic", tolerance = 1e-6 }), k, 2e-6)
  close(ux:mean(), k, 1e-5)
end)

t.alone("slits, ducts and Zick and Homsy's spheres are within 2% at 128^3", function()
  local n, everywhere = 128, { ends = "periodic", sides = "periodic" }
  close(filled({ n, n, n }, "y < 64"):permeability(everywhere), 64 ^ 2 / 12 / 2, 0.002)
  close(filled({ n, n, n }, "1"):permeability(), DUCT * n ^ 2, 0.002)
  for solid, k in pairs({ [0.064] = 0.07608, [0.216] = 0.01915, [0.5236] = 0.002520 }) do
    local ball = { c = (n - 1) / 2, r = n * (solid * 3 / 4 / math.pi) ^ (1 / 3) }
    local m = filled({ n, n, n }, "hypot(hypot(x - c, y - c), z - c) > r", ball)
    close(m:permeability(everywhere), k * n ^ 2, 0.02)
  end
end)

t.alone("the tolerance holds where one small hole carries all", function()
  local m = filled({ 64, 64, 64 }, "z != 30 || (x == 20 && y == 20)")
  t.equal(t.warnings(function()
    close(m:permeability(), m:permeability({ tolerance = 1e-6 }), 1e-3)
  end), {})
end)
