-- Pictures of meshes, and colour bars.
local meshes = require("support.meshes")
local t = require("support.testing")
local vox = require("voxkiln")

local FRONT = { size = { 50, 50 }, azimuth = 0, elevation = 0, projection = "orthographic" }

local function from_front(m, more)
  for name, value in pairs(FRONT) do
    more[name] = more[name] or value
  end
  return m:render(more)
end

-- It faces the eye, and its values are x.
local function square(values)
  return vox.mesh({
    vertices = { { -1, 0, -1 }, { 1, 0, -1 }, { 1, 0, 1 }, { -1, 0, 1 } },
    faces = { { 0, 1, 2 }, { 0, 2, 3 } },
    values = values or { -1, 1, 1, -1 },
  })
end

local function covered(p)
  local count = 0
  for i = 0, p.size[1] * p.size[2] - 1 do
    count = count + (select(3, p:get(i % p.size[1], i // p.size[1])) < 235 and 1 or 0)
  end
  return count
end

t.case("a mesh's values run through the colour map, and NaN is grey", function()
  local p = from_front(square(), { colormap = "grey", window = { -2, 2 } })
  local lit = from_front(square(), { colormap = "grey", window = { -9, -8 } }):get(25, 25)
  for _, x in ipairs({ 5, 20, 44 }) do
    t.near(p:get(x, 9) / lit, 0.5 + (x - 24.5) / 23.5 / 4, 0.01)
  end
  local red, _, blue = from_front(square(), {}):get(46, 25)
  assert(red > 2 * blue)
  local unknown = from_front(square({ 0 / 0, 0, 0, 0 }), {})
  t.near({ unknown:get(25, 25) }, { lit / 2, lit / 2, lit / 2 }, 1)
  t.equal({ p:get(0, 0) }, { 255, 255, 255 })
end)

t.slow("a mesh fills its picture in its own proportions, and a clip shows its cut", function()
  local v = meshes.ball(24, 9):with({ spacing = { 1, 2, 1.5 } })
  local m = v:isosurface({ level = 0 })
  t.near(covered(from_front(m, {})), math.pi / 4 * 47 * 47 / 1.5, 60)
  t.near(covered(from_front(m, { azimuth = 90, zoom = 0.5 })), math.pi / 16 * 47 * 47 * 0.75, 30)
  local cut = from_front(m, { clip = { normal = { 0, -1, 0 } } })
  t.equal({ cut:get(25, 25) }, { cut:get(30, 15) })
  assert(cut:get(25, 25) < from_front(m, {}):get(25, 25) / 2)
  t.fails(function() m:render({ level = 1 }) end, "no meaning for a mesh")
  t.fails(function() m:render({ color_bar = true }) end, "has none")
end)

t.case("a colour bar stands beside the picture, with its colours from low up to high", function()
  local ramp = vox.map("x", {}, { like = vox.grid({ size = { 100, 120, 1 } }) })
  local plain, with_bar = ramp:picture(), ramp:picture({ color_bar = "mm" })
  t.equal({ with_bar.size[2], with_bar:get(60, 7), with_bar:get(102, 60) },
    {
      120,
      plain:get(60, 7),
      255,
      255,
      255,
    })
  t.near({ (with_bar:get(110, 28)), (with_bar:get(110, 91)), (with_bar:get(110, 60)) },
    {
      255,
      0,
      126,
    }, 1)
  for _, p in ipairs({
    from_front(square(), { color_bar = true }),
    meshes.ball(12, 4):render({ size = { 50, 50 }, mode = "max", color_bar = true }),
    meshes.ball(12, 4):render({ size = { 50, 50 }, color_bar = true }),
  }) do
    assert(p.size[1] > 70 and p:get(60, 25) ~= p:get(60, 46))
  end
end)

t.slow("a report shows a mesh from two sides, and counts its values", function()
  local m = square()
  vox.report({
    title = "A",
    content = { { mesh = m, size = { 80, 80 } }, { histogram = m, bins = 2 } },
  }):write(t.path("a.html"))
  local page = t.read(t.path("a.html"))
  t.equal(select(2, page:gsub("<img ", "")), 2)
  t.contains(page, "-1 to 0: 2", "0 to 1: 2")
end)
