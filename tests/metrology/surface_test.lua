-- find_surface, and what is measured on its result. The truths are closed forms.
local parts = require("support.parts")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local R = "hypot(hypot(u - 0.3, v + 0.2), w - 0.4)"

local function ball(radius, side)
  return parts.coverage(("%g - %s"):format(radius, R), side)
end

local function radii(surface)
  local found = {}
  for i, p in ipairs(surface:totable().vertices) do
    found[i] = math.sqrt((p.x - 0.3) ^ 2 + (p.y + 0.2) ^ 2 + (p.z - 0.4) ^ 2)
  end
  return vox.array({ data = found })
end

t.case("a small, blurred ball keeps its radius, whatever the level", function()
  local blurred = ball(6, 22):gaussian({ sigma = 1 }) * 100 + 20
  for _, level in ipairs({ 55, 85 }) do
    local surface = blurred:find_surface({ level = level })
    t.near({ radii(surface):min(), radii(surface):max() }, { 6, 6 }, 0.07)
    t.near(surface.values:mean(), 2 / 6, 0.02, "the curvature")
    assert(surface:is_closed())
  end
  assert(radii(blurred:isosurface({ level = 70 })):mean() < 5.87, "an isosurface would shrink")
end)

t.slow("pores and specks are left out, unless they are wanted", function()
  local depth = "max(min(10 - %s, hypot(hypot(u - 2, v), w) - 3), "
    .. "1.6 - hypot(hypot(u - 12, v - 12), w))"
  local scan = parts.coverage(depth:format(R), 32):astype({ dtype = "f32" })
  local surface, found = scan:find_surface()
  t.equal({ #surface:parts(), found.specks }, { 1, 1 })
  t.near({ found.air, found.material, found.level }, { 0, 1, 0.5 }, 0.01)
  t.equal(#scan:find_surface({ pores = true }):parts(), 2)
  t.equal(#scan:find_surface({ pores = true, specks = 0 }):parts(), 3)
end)

t.slow("any type and any grid give the same surface", function()
  local scan = (ball(7, 22) * 200):astype({ dtype = "u8" })
  local plain = scan:with({ origin = { 0, 0, 0 } }):find_surface()
  local turned = scan:with({
    origin = { 0, 0, 0 },
    spacing = { 1, 2, 3 },
    direction = { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } },
  })
  local expected = plain:transform({ matrix = { { 0, 2, 0 }, { 1, 0, 0 }, { 0, 0, 3 } } })
  t.near(turned:find_surface().vertices, expected.vertices, 1e-3)
  t.near(turned:find_surface().normals, expected.normals, 1e-3)
end)

t.scan("through a noisy scan with 20% of cupping, sizes are right to a tenth of a voxel", function()
  local solid = parts.scan("26 - " .. R, 64)
  local function level(x)
    return solid:crop({ from = { x, 29, 29 }, size = { 1, 6, 6 } }):mean()
  end
  t.near(level(32) / level(7), 0.79, 0.02, "the middle against the rim")
  local sphere = solid:find_surface():fit({ shape = "sphere", near = { 26, 0, 0 } })
  t.near(sphere.diameter, 52, 0.1, "the sphere")
  t.near(sphere.center, { 0.3, -0.2, 0.4 }, 0.02)

  local bump = "0.3 * clamp((9 - hypot(v, w)) / 3, 0, 1) * (u > 0)"
  local bored = ("min(26 - %s + %%s, hypot(u + 4.2, 0.8 * v - 0.6 * w) - 8)"):format(R)
  local surface = parts.scan(bored:format(bump), 64):find_surface()
  local bore = surface:fit({ shape = "cylinder", near = { 3, 0, 0 } })
  t.near(bore.diameter, 16, 0.1, "the bore")
  t.near(bore.axis, { 0, 0.6, 0.8 }, 0.002)

  local found = surface:deviation({ from = parts.mesh(bored:format("0"), 120, 0.5) }):totable()
  local sum, count = 0, 0
  for i, p in ipairs(found.vertices) do
    if p.x > 20 and p.y ^ 2 + p.z ^ 2 < 16 then
      sum, count = sum + found.values[i], count + 1
    end
  end
  t.near(sum / count, 0.3, 0.05, "the bump")

  local shell = parts.scan(("3 - abs(23 - %s)"):format(R), 64):find_surface({ pores = true })
  for _, method in ipairs({ "ray", "sphere" }) do
    t.near(shell:wall_thickness({ method = method }).values:mean(), 6, 0.05, method)
  end
end)

t.case("air, a constant and a level that nothing reaches are refused", function()
  local air = vox.volume({ size = { 20, 20, 20 } })
  t.fails(function() air:find_surface() end, "shows no part")
  t.fails(function() air:add_noise({ photons = 1e4 }):find_surface() end, "a scan of air")
  t.fails(function() ball(5, 16):find_surface({ level = 2 }) end, "outside the scan's values")
end)

t.slow("an edge that is too soft stays at the level, and the run says so", function()
  local soft, found = parts.coverage(("(12 - %s) / 12"):format(R), 40), nil
  t.contains(t.warnings(function()
    found = select(2, soft:find_surface({ level = 0.5 }))
  end)[1], "no clear edge")
  assert(found.weak > 0.9)
end)

t.scan("streamed, it gives the same surface", function()
  stream.compare({
    inputs = { v = parts.coverage("7 - hypot(u, hypot(v, max(abs(w) - 16, 0)))", 56) },
    memory = 600000,
    ranks = { 1 },
    code = "return {surface = (v:find_surface())}",
  })
end)
