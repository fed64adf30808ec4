local cases = require("voxkiln.declare.folders").of_family("mesh").require("lib.cases")
local meshes = require("support.meshes")
local t = require("support.testing")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")

local function noise(size, name)
  return (t.volume(size, name or "f32", function()
    return math.random(0, 100)
  end))
end

-- An edge's middle, in half voxels, as one number with a decimal digit for each axis.
local function middle(edge, shift)
  local code = shift
  for axis = 0, 2 do
    code = code + (edge >> 3 == axis and 1 or 2 * (edge >> axis & 1)) * (10 ^ axis // 1 | 0)
  end
  return code
end

t.once("any two cells join without a gap or a doubled side", function()
  local triangles, total = {}, 0
  for case = 0, 255 do
    triangles[case] = cases.triangles(case)
    total = total + #triangles[case]
    assert(#triangles[case] <= 5)
  end
  t.equal(total, 820)
  for axis = 0, 2 do
    local bit, step = 1 << axis, 10 ^ axis // 1 | 0
    local function is_on_outer_face(a, b)
      for k = 0, 2 do
        local p, q = a // 10 ^ k % 10, b // 10 ^ k % 10
        if p == q and (p == 0 or p == (k == axis and 4 or 2)) then
          return true
        end
      end
    end
    for both = 0, 4095 do
      local first, second, taken = both & 255, 0, 8
      for corner = 0, 7 do
        local is_shared = corner & bit == 0
        second = second | (both >> (is_shared and corner | bit or taken) & 1) << corner
        taken = taken + (is_shared and 0 or 1)
      end
      local sides = {}
      for shift, case in pairs({ [0] = first, [2 * step] = second }) do
        for _, edges in ipairs(triangles[case]) do
          for k = 1, 3 do
            local side = 1000 * middle(edges[k], shift) + middle(edges[k % 3 + 1], shift)
            assert(not sides[side], "a side is drawn twice")
            sides[side] = true
          end
        end
      end
      for side in pairs(sides) do
        local a, b = side // 1000, side % 1000
        assert(not sides[1000 * b + a] == (is_on_outer_face(a, b) or false), "a gap")
      end
    end
  end
end)

t.case("noise gives a closed, oriented manifold around the voxels that are inside", function()
  for _, size in ipairs({ { 30, 3, 4 }, { 31, 4, 3 }, { 32, 2, 2 }, { 67, 5, 9 }, { 1, 1, 7 } }) do
    local m = noise(size):isosurface({ level = 50, closed = true })
    meshes.assert_manifold(m)
    assert(m:is_closed() and m:enclosed_volume() > 0)
  end
  local v = noise({ 5, 4, 3 })
  local triangles = meshes.triangles(v:isosurface({ level = 50, closed = true }))
  meshes.each_voxel(v, function(_, p, value)
    t.near(meshes.winding(triangles, p), value > 50 and 1 or 0, 1e-6)
  end)
end)

-- Marching cubes a voxel at a time, which fixes the order of vertices and faces for every device.
local function march(v, level)
  local size, values, numbers, vertices, faces = v.size, v:totable(), {}, {}, {}
  local steps = { 1, size.x, size.x * size.y }
  meshes.each_voxel(v, function(at, _, own)
    local i = vector.dot(at, steps)
    for axis = 1, 3 do
      local other = at[axis] + 1 < size[axis] and values[i + steps[axis] + 1]
      if other and (own > level) ~= (other > level) then
        local p = { table.unpack(at) }
        p[axis] = p[axis] + math.min(math.max((level - own) / (other - own), 0.001), 0.999)
        numbers[3 * i + axis - 1], vertices[#vertices + 1] = #vertices, p
      end
    end
  end)
  meshes.each_voxel(v, function(at)
    local function index(corner)
      return vector.dot({ at[1] + corner % 2, at[2] + corner // 2 % 2, at[3] + corner // 4 }, steps)
    end
    local case, is_cell = 0, at[1] + 1 < size.x and at[2] + 1 < size.y and at[3] + 1 < size.z
    for corner = 0, is_cell and 7 or -1 do
      case = case | (values[index(corner) + 1] > level and 1 << corner or 0)
    end
    for _, edges in ipairs(cases.triangles(case)) do
      for _, edge in ipairs(edges) do
        faces[#faces + 1] = numbers[3 * index(edge & 7) + (edge >> 3)]
      end
    end
  end)
  return vertices, faces
end

t.case("white noise that meets all six faces gives the faces of a serial march", function()
  for _, size in ipairs({ { 64, 12, 13 }, { 33, 3, 2 }, { 2, 19, 17 } }) do
    local v = noise(size)
    local m, vertices, faces = v:isosurface({ level = 50 }), march(v, 50)
    t.equal(m.faces, faces)
    t.near(m:totable().vertices, vertices, 1e-5)
    t.near(m.face_count / (size[1] - 1) / (size[2] - 1) / (size[3] - 1), 3.2, 0.3)
  end
end)

t.case("every element type gives the same mesh, also at the ends of its range", function()
  local v = noise({ 41, 15, 14 })
  local expected = v:isosurface({ level = 90.5 })
  local is_gpu = vox.device().kind == "cuda"
  for _, name in ipairs(is_gpu and t.dtypes() or { "u8", "i16", "u64", "f64" }) do
    local data, low, high = v:totable(), t.limits(name)
    local m = vox.volume({ like = v, dtype = name, data = data }):isosurface({ level = 90.5 })
    t.equal(m.faces, expected.faces, name)
    t.near(m.vertices, expected.vertices, 1e-5, name)
    high = math.min(high, 1 << 53) -- a level is an f64
    local ends = t.row({ low, high }, name)
    low, high = table.unpack(ends:totable())
    local function faces(level, inside)
      return ends:isosurface({ level = level, inside = inside, closed = true }).face_count
    end
    t.equal({ faces(-1e300), faces(low), faces(high), faces(1e300) }, { 16, 8, 0, 0 }, name)
    t.equal(
      { faces(low, "below"), faces(high, "below"), faces(1e300, "below") },
      { 0, 8, 16 },
      name
    )
  end
  local just_above = t.row({ 0.1 }):isosurface({ level = 0.1, closed = true }) -- 0.1f is above 0.1
  t.equal(just_above.face_count, 8)
end)

t.case("a ball has its area and volume, and outward normals, on any grid", function()
  local ball, r = meshes.ball(24, 10), 10
  local mirrored = { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } }
  for _, direction in ipairs({ ball.direction, mirrored }) do
    local v = ball:with({
      spacing = { 2, 1, 0.5 },
      origin = { 7, 8, 9 },
      direction = direction,
      unit = "mm",
    })
    local m = v:isosurface({ level = 0, normals = true })
    t.near(m:enclosed_volume() / (4 / 3 * math.pi * r ^ 3), 1, 0.01)
    t.equal(m.unit, "mm")
    local centre, lists =
      require("voxkiln.values.grid").to_world(v.grid, { 11.5, 11.5, 11.5 }), m:totable()
    local radii = direction == mirrored and { r, 2 * r, r / 2 } or { 2 * r, r, r / 2 }
    for i, p in ipairs(lists.vertices) do
      local d = meshes.minus(p, centre)
      t.near(vector.length({ d.x / radii[1], d.y / radii[2], d.z / radii[3] }), 1, 0.002)
      local n = { d.x / radii[1] ^ 2, d.y / radii[2] ^ 2, d.z / radii[3] ^ 2 }
      t.near(vector.dot(n, lists.normals[i]) / vector.length(n), 1, 1e-3)
    end
  end
  local m = (-ball):isosurface({ level = 0, inside = "below", normals = true })
  t.near(m:area() / (4 * math.pi * r * r), 1, 0.005)
  t.equal(m.normals, ball:isosurface({ level = 0, normals = true }).normals)
end)

t.case("closed caps at the faces of the volume", function()
  local full = vox.volume({ size = { 4, 3, 2 }, fill = 9 })
  local m = full:isosurface({ level = 1, closed = true, normals = true })
  t.equal({ m:bounds() }, { { -0.5, -0.5, -0.5 }, { 3.5, 2.5, 1.5 } })
  t.equal(m:totable().normals[1], { 0, 0, -1 })
  t.fails(function()
    t.row({ 0, 1 }):isosurface({ level = 0.5 })
  end, "one voxel thick", "closed=true")
end)

t.case("no surface gives an empty mesh", function()
  local m = vox.volume({ size = { 9, 9, 9 } }):isosurface({ level = 0, normals = true })
  t.equal({ m.vertex_count, m.face_count, m:area(), m:enclosed_volume() }, { 0, 0, 0, 0 })
end)

t.case("NaN is outside, and no vertex or normal is NaN", function()
  local odd = { 0 / 0, math.huge, -math.huge, 3e38, -3e38, 0, 1, 1 }
  local v = t.volume({ 7, 6, 5 }, "f32", function()
    return odd[math.random(#odd)]
  end)
  for _, inside in ipairs({ "above", "below" }) do
    local m = v:isosurface({ level = 0.5, closed = true, normals = true, inside = inside })
    meshes.assert_manifold(vox.mesh(m:totable())) -- which refuses NaN
    local mask = m:voxelize({ like = v }):totable()
    for i, value in ipairs(v:totable()) do
      t.equal(mask[i] == 1, inside == "above" and value > 0.5 or inside == "below" and value < 0.5)
    end
  end
end)

t.case("samples at the level survive welding, also far from the origin", function()
  local v = t.volume({ 9, 8, 7 }, "f32", function()
    return math.random(0, 2)
  end)
  for _, far in ipairs({ 0, 1e5 }) do
    local m = v:with({ origin = { far, -far, far } }):isosurface({ level = 1, closed = true })
    m:write(t.path("m.stl"))
    local back = vox.read(t.path("m.stl"))
    t.equal(back.vertex_count, m.vertex_count)
    meshes.assert_manifold(back)
  end
end)

t.scan("the bone scan at 84 is closed and manifold after an STL round trip", function()
  local m =
    vox.read(t.data("volumes/bone"), { spacing = 19.5 }):isosurface({ level = 84, closed = true })
  m:write(t.path("bone.stl"))
  local back = vox.read(t.path("bone.stl"))
  local found = back:topology()
  t.equal({ found.vertices, found.faces }, { m.vertex_count, m.face_count })
  t.equal({ found.boundary_edges, found.flipped_edges, found.nonmanifold_edges }, { 0, 0, 0 })
end)

t.huge("a surface beyond 2^32 voxels comes back as the same solid", function()
  if vox.device().kind ~= "cuda" then
    t.skip("it needs 12 GiB")
  end
  local v <close> = vox.volume({ size = { 2047, 2048, 1030 }, dtype = "u8" })
  v:set(2040, 2046, 1028, 1)
  local m = v:isosurface({ level = 0.5 })
  t.equal({ m:bounds() }, { { 2039.5, 2045.5, 1027.5 }, { 2040.5, 2046.5, 1028.5 } })
  local solid <close> = m:voxelize({ like = v })
  assert(solid:equals(v))
  local surface <close> = m:voxelize({ like = v, mode = "surface" })
  t.equal({ surface:count(), surface:get(2041, 2046, 1028) }, { 7, 1 })
end)
