local meshes = require("support.meshes")
local t = require("support.testing")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")

local BOX = { { 1, 2, 3 }, { 2, 4, 6 } }

t.case("a box has its measurements, whatever vertices no face uses", function()
  local lists = meshes.box_lists(BOX)
  table.insert(lists.vertices, { 1e30, 0, 0 })
  local m = vox.mesh(lists)
  t.equal({ m.vertex_count, m.face_count, m:area(), m:is_closed() }, { 9, 12, 22, true })
  t.near(m:enclosed_volume(), 6, 1e-12)
  t.equal({ m:bounds() }, BOX)
  t.equal(vox.totable(m).faces, lists.faces)
  t.equal(m:voxelize({ spacing = 1 }):count(), 6)
end)

t.case("topology tells holes, flips and shared edges apart", function()
  local function faults(lists)
    local m = vox.mesh(lists)
    local found = m:topology()
    return {
      m:is_closed(),
      found.boundary_edges,
      found.flipped_edges,
      found.nonmanifold_edges,
      found.euler,
    }
  end
  local lists = meshes.box_lists(BOX)
  table.insert(lists.faces, { 0, 0, 1 })
  t.equal(faults(lists), { true, 0, 0, 0, 2 })
  lists.faces[1] = { lists.faces[1][3], lists.faces[1][2], lists.faces[1][1] }
  t.equal(faults(lists), { false, 0, 3, 0, 2 })
  table.remove(lists.faces, 1)
  t.equal(faults(lists), { false, 3, 0, 0, 1 })
  t.equal(faults(meshes.box_lists(BOX, { { 2, 4, 3 }, { 3, 5, 6 } })), { true, 0, 0, 1, 3 })
end)

t.case("the volume of an open mesh comes with a warning", function()
  local code = "vox.mesh{vertices={{0,0,0},{1,0,0},{0,1,1}}, faces={{0,1,2}}}:enclosed_volume()"
  t.contains(select(2, t.voxkiln({ "-e", code })), "holes or flipped faces", "not its volume")
end)

t.case("weld keeps the first vertex at each position, with its attributes", function()
  local m = vox
    .mesh({
      vertices = { { 0, 0, 0 }, { 1, 0, 0 }, { -0.0, 0, 0 }, { 0, 1, 0 }, { 1, 0, 0 } },
      faces = { { 2, 4, 3 } },
      values = { 1, 2, 3, 4, 5 },
    })
    :weld()
  t.equal({ m.faces, m.values }, { { 0, 1, 2 }, { 1, 2, 4 } })
end)

t.case("bad lists are refused by their place", function()
  for message, lists in pairs({
    ["vertices[2] must be three finite numbers"] = { { { 0, 0, 0 }, { 0, 0 / 0, 0 } }, {} },
    ["faces[1] must be three vertex numbers from 0 to 0"] = { { { 0, 0, 0 } }, { { 0, 0, 1 } } },
    ["faces[2]"] = { { { 0, 0, 0 } }, { { 0, 0, 0 }, { 0, 0, 0, 0 } } },
    ["vertices[1]"] = { { 0, 0, 0 }, {} },
  }) do
    t.fails(function()
      vox.mesh({ vertices = lists[1], faces = lists[2] })
    end, message)
  end
end)

t.case("freeing one mesh leaves those that share its arrays", function()
  local m = meshes.boxes(BOX)
  local moved = m:transform({ translate = { 1, 0, 0 } })
  m.faces:fill({ value = 0 })
  t.equal(m:area(), 22)
  m:free()
  t.equal(moved:area(), 22)
  t.fails(function()
    m:area()
  end, "freed")
end)

t.case("transform scales, turns and moves, and keeps faces and normals outward", function()
  local m = meshes.boxes(BOX)
  local moved =
    m:transform({ scale = { 2, 1, -1 }, rotate = { 90, 0, 90 }, translate = { 0, 0, 10 } })
  t.equal({ moved:bounds() }, { { -6, 2, 12 }, { -3, 4, 14 } })
  t.near(moved:enclosed_volume(), 12, 1e-12)
  local matrix = { { 0, 0, -1, 0 }, { 2, 0, 0, 0 }, { 0, 1, 0, 10 }, { 0, 0, 0, 1 } }
  t.equal(m:transform({ matrix = matrix }).vertices, moved.vertices)
  local ball = meshes.ball(8, 3)
  local stretched = ball:with({ spacing = { 3, 1, 1 } }):isosurface({ level = 0, normals = true })
  local same = ball:isosurface({ level = 0, normals = true }):transform({ scale = { 3, 1, 1 } })
  t.near(same.normals, stretched.normals, 1e-5)
  for message, options in pairs({
    flatten = { scale = { 1, 0, 1 } },
    ["limit of f32"] = { scale = 1e38 },
    ["4 x 4"] = { matrix = { { 1, 0 }, { 0, 1 } } },
    ["or else"] = { matrix = matrix, scale = 2 },
  }) do
    t.fails(function()
      m:transform(options)
    end, message)
  end
end)

t.case("sample interpolates in the world, and color shows the values", function()
  local v = t.volume({ 4, 4, 4 }, "f32", function(x, y, z)
    return x + 10 * y + 100 * z
  end):with({ spacing = 2, origin = { 1, 1, 1 } })
  local m =
    vox.mesh({ vertices = { { 2, 4, 1.5 }, { 7, 7, 8 }, { 9, 1, 1 } }, faces = { { 0, 1, 2 } } })
  t.equal(m:sample({ volume = v }).values, { 40.5, 333, 0 / 0 })
  t.equal(m:sample({ volume = v, method = "nearest", outside = -1 }).values, { 21, 333, -1 })
  local colors = { { 0, 0, 0 }, { 1, 0, 0 }, { 1, 1, 1 } }
  local shown = m:sample({ volume = v }):color({ range = { 0, 162 }, colors = colors })
  t.equal(shown.colors, { 128, 0, 0, 255, 255, 255, 128, 128, 128 })
  local signed = m:sample({ volume = v - 40.5, outside = -1 }):color():totable().colors
  t.equal({ signed[1], signed[2] }, { { 242, 242, 242 }, { 204, 26, 26 } })
  t.fails(function()
    m:color()
  end, "no values")
end)

t.case("smooth rounds a voxel ball, and keeps the volume of a speck beside it", function()
  local mask = t.volume({ 20, 16, 16 }, "f32", function(x, y, z)
    local is_speck = x == 18 and y == 1 and z == 1
    return (is_speck or (x - 7.5) ^ 2 + (y - 7.5) ^ 2 + (z - 7.5) ^ 2 < 42) and 1 or 0
  end)
  local rough = mask:isosurface({ level = 0.5, normals = true })
  local m = rough:smooth({ iterations = 30 })
  t.equal(m.faces, rough.faces)
  t.equal(m.vertices, rough:smooth({ iterations = 30 }).vertices)
  t.near(m:enclosed_volume() / rough:enclosed_volume(), 1, 1e-6)
  local lists, radius = m:totable(), (rough:enclosed_volume() / (4 / 3 * math.pi)) ^ (1 / 3)
  for i, p in ipairs(lists.vertices) do
    local d = meshes.minus(p, p.x > 17 and { 18, 1, 1 } or { 7.5, 7.5, 7.5 })
    t.near(vector.length(d), p.x > 17 and 0.5 or radius, p.x > 17 and 1e-3 or 0.25)
    assert(vector.dot(d, lists.normals[i]) > 0.97 * vector.length(d))
  end
end)

t.case("smooth holds the rim of a hole, and does not tear a seam", function()
  local vertices =
  { { 0.2, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 }, { -1, 0, 0 }, { 0, -1, 0 }, { 0.2, 0, 1 } }
  local faces = { { 0, 1, 2 }, { 0, 2, 3 }, { 5, 3, 4 }, { 5, 4, 1 } }
  local smoothed = vox.mesh({ vertices = vertices, faces = faces }):smooth({ iterations = 60 })
  vertices[1], vertices[6] = { 0, 0, 0 }, { 0, 0, 0 }
  t.near(smoothed:totable().vertices, vertices, 1e-6)
  t.near(meshes.boxes(BOX):smooth({ iterations = 100 }):enclosed_volume(), 6, 1e-4)
end)
