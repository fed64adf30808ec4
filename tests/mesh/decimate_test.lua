-- decimate and parts.
local meshes = require("support.meshes")
local t = require("support.testing")
local vox = require("voxkiln")

local function foam(side, closed)
  local noise = t.volume({ side, side, side }, "f32", function() return math.random() - 0.5 end)
  return noise:gaussian({ sigma = 1.2 }):isosurface({ level = 0.01, closed = closed })
end

-- Random points on all of a mesh's faces.
local function scattered(m, each)
  local list = {}
  for _, corners in ipairs(meshes.triangles(m)) do
    for _ = 1, each do
      local far, aside, p = math.sqrt(math.random()), math.random(), {}
      for axis = 1, 3 do
        local a, b, c = corners[1][axis], corners[2][axis], corners[3][axis]
        p[axis] = a + far * (b - a + aside * (c - b))
      end
      list[#list + 1] = p
    end
  end
  return vox.mesh({ vertices = list, faces = {} })
end

local function farthest(m, from)
  return m:deviation({ from = from, signed = false }).values:max()
end

t.case("decimation reaches its count, and keeps every part and handle", function()
  local m = foam(12, true)
  local wanted = m.face_count // 8 * 2
  local few = m:decimate({ faces = wanted })
  t.equal({ few.face_count, few:topology().euler, #few:parts() },
    {
      wanted,
      m:topology().euler,
      #m:parts(),
    })
  meshes.assert_manifold(few)
  t.near(farthest(few, m), 0, 1e-5, "its vertices are among the original's")
end)

t.slow("a tolerance holds both ways", function()
  local m = foam(16, true)
  local few = m:decimate({ tolerance = 0.2 })
  assert(few.face_count < m.face_count / 2 and few:is_closed())
  assert(farthest(m, few) <= 0.2001 and farthest(m, few) > 0.13)
  assert(math.max(farthest(scattered(few, 20), m), farthest(scattered(m, 3), few)) <= 0.2)
  t.contains(t.warnings(function()
    m:decimate({ tolerance = 0.01, faces = 100 })
  end)[1], "tolerance")
end)

t.slow("rims and attributes are kept, and what cannot go further says so", function()
  local open = foam(12, false)
  open = open:sample({ volume = vox.map("x", {}, { like = vox.grid({ size = { 12, 12, 12 } }) }) })
  local few
  t.contains(t.warnings(function() few = open:decimate({ faces = 4 }) end)[1], "faces are left")
  t.equal(few:topology().boundary_edges, open:topology().boundary_edges)
  t.equal(few:topology().euler, open:topology().euler)
  local lists = few:totable()
  for i, p in ipairs(lists.vertices) do
    t.near(lists.values[i], p.x, 1e-5)
  end
  local ball = meshes.ball(12, 4):isosurface({ level = 0 })
  t.warnings(function() few = ball:decimate({ faces = 1 }) end)
  assert(few.face_count >= 4 and few:is_closed() and few:enclosed_volume() > 0)
  t.fails(function() open:decimate() end, "faces= or tolerance=")
end)

t.large("a bone's surface, decimated tenfold", function()
  if vox.device().kind == "emulate" then
    t.skip("it is too slow here")
  end
  local bone = vox.read(t.data("volumes/bone")):with({ spacing = 1 }):gaussian({ sigma = 1 })
  local m = bone:isosurface({ level = 84, closed = true })
  local few = m:decimate({ tolerance = 0.4 })
  assert(few.face_count <= m.face_count / 10 and few:is_closed())
  t.equal(few:topology().euler, m:topology().euler)
  assert(farthest(m, few) <= 0.4001 and farthest(scattered(few, 10), m) <= 0.4001)
end)

t.case("parts are the surfaces of a mask's components and cavities", function()
  local mask = t.volume({ 9, 8, 7 }, "u8", function() return math.random() < 0.2 and 1 or 0 end)
  local labels, count = mask:label({ connectivity = 1 })
  local m = mask:isosurface({ level = 0.5, closed = true }):sample({
    volume = vox.map("x", {}, {
      like = mask,
    }),
    outside = -1,
  })
  local list, faces, volume = m:parts(), 0, 0
  t.equal(#list, count)
  for i, part in ipairs(list) do
    assert(part:is_closed() and part.face_count <= (list[i - 1] or part).face_count)
    t.equal(part.values,
      part:sample({ volume = vox.map("x", {}, { like = labels }), outside = -1 }).values)
    faces, volume = faces + part.face_count, volume + part:enclosed_volume()
  end
  t.equal(faces, m.face_count)
  t.near(volume, m:enclosed_volume(), 1e-4)
  t.equal(m:parts({ largest = 2 })[2].vertices, list[2].vertices)
  t.equal({ #m:parts({ largest = 2 }), #m:parts({ min_faces = 1e6 }) }, { 2, 0 })
end)
