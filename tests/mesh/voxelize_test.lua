local meshes = require("support.meshes")
local solid = require("voxkiln.declare.folders").of_family("mesh").require("lib.solid")
local t = require("support.testing")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")

local minus, dot, cross = meshes.minus, vector.dot, vector.cross
local UNIT = { { 0, 0, 0 }, { 1, 1, 1 } }
local RULES = { "winding", "parity", "vote" }

local function random_triangles(count, coordinate)
  local vertices, faces = {}, {}
  for i = 0, 3 * count - 1 do
    vertices[i + 1] = { coordinate(), coordinate(), coordinate() }
    faces[i // 3 + 1] = { i - 2, i - 1, i }
  end
  return vox.mesh({ vertices = vertices, faces = faces })
end

local function anywhere()
  return 12 * math.random() - 2
end

local function on_lattice()
  return math.random(-2, 18) / 2
end

local function oblique_grid()
  return vox.grid({
    size = { 13, 9, 7 },
    spacing = { 0.7, 1, 1.3 },
    origin = { 0.2, 1, 0.1 },
    direction = { { 0.28, 0.96, 0 }, { 0.96, -0.28, 0 }, { 0, 0, 1 } },
  })
end

local function voxel_volume(v)
  return v.spacing.x * v.spacing.y * v.spacing.z
end

t.case("a cube fills its grid, wherever it is and however small", function()
  local v = meshes.boxes(UNIT):voxelize({ resolution = 8 })
  t.equal({ v.size, v.origin, v:count() }, { { 8, 8, 8 }, { 1 / 16, 1 / 16, 1 / 16 }, 512 })
  local far = meshes.boxes({ { 150.1, 400.1, 150.1 }, { 550.1, 800.1, 550.1 } })
  for _, m in ipairs({ far, far:transform({ scale = 1e-6 }), far:transform({ scale = 1e-20 }) }) do
    for _, rule in ipairs(RULES) do
      local padded = m:voxelize({ resolution = 17, margin = 1, rule = rule })
      t.equal({ padded.size, padded:count() }, { { 19, 19, 19 }, 17 ^ 3 }, rule)
    end
    t.equal(m:voxelize({ resolution = 40, mode = "surface" }):count(), 40 ^ 3 - 38 ^ 3)
    t.near(m:voxelize({ resolution = 9, mode = "coverage" }):min(), 1, 1e-4)
  end
  local slab = meshes.boxes({ { 0, 0, 0 }, { 0.6, 0.3, 0.1 } })
  t.equal(slab:voxelize({ resolution = 6 }).size, { 6, 3, 1 })
  t.equal(slab:voxelize({ spacing = { 0.1, 0.2, 0.01 } }).size, { 6, 2, 10 })
end)

t.case("a centre on a shared face or edge belongs to exactly one solid", function()
  local g, total = vox.grid({ size = { 8, 8, 8 } }), 0
  for _, order in ipairs({ "123", "132", "213", "231", "312", "321" }) do
    local p, vertices = { 1, 1, 1 }, { { 1, 1, 1 } }
    for axis in order:gmatch(".") do
      p[tonumber(axis)] = 6
      vertices[#vertices + 1] = { table.unpack(p) }
    end
    local faces = { { 0, 2, 1 }, { 0, 1, 3 }, { 1, 2, 3 }, { 2, 0, 3 } }
    total = total + vox.mesh({ vertices = vertices, faces = faces }):voxelize({ like = g })
  end
  meshes.each_voxel(total, function(at, _, count)
    t.equal(count, math.min(table.unpack(at)) >= 1 and math.max(table.unpack(at)) <= 5 and 1 or 0)
  end)
end)

t.case("the surface of a mask gives the mask back, however many crossings a row has", function()
  for _, size in ipairs({ { 37, 13, 11 }, { 3000, 2, 1 }, { 1, 5, 3 } }) do
    local v = t.volume(size, "f32", function()
      return math.random(0, 1)
    end)
    local m = v:isosurface({ level = 0.5, closed = true })
    for _, rule in ipairs(size[1] == 1 and RULES or { "winding", "parity" }) do
      t.equal(m:voxelize({ like = v, rule = rule }), v, rule)
    end
  end
  local rod = meshes.boxes({ { 100.5, -1, 0.5 }, { 140000.5, 9, 9 } })
  local long = rod:voxelize({ like = vox.grid({ size = { 150001, 2, 2 } }) })
  t.equal({ long:count(), long:get(140000, 1, 1), long:get(140001, 1, 1) }, { 2 * 139900, 1, 0 })
end)

t.case("a U keeps its gap, and each rule treats overlaps as it says", function()
  local u = meshes.boxes(
    { { 0, 0, 0 }, { 1, 3, 1 } },
    { { 2, 0, 0 }, { 3, 3, 1 } },
    { { 1, 0, 0 }, { 2, 1, 1 } }
  )
  t.equal(u:voxelize({ resolution = 3 }), { 1, 1, 1, 1, 0, 1, 1, 0, 1 })
  local two = meshes.boxes({ { 0, 0, 0 }, { 3, 1, 1 } }, { { 2, 0, 0 }, { 5, 1, 1 } })
  t.equal(two:voxelize({ spacing = 1 }), { 1, 1, 1, 1, 1 })
  t.equal(two:voxelize({ spacing = 1, rule = "parity" }), { 1, 1, 0, 1, 1 })
  local twice = meshes.boxes(UNIT, { { -0.01, -0.01, -0.01 }, { 1.01, 1.01, 1.01 } })
  t.equal(twice:voxelize({ resolution = 4, margin = 1, rule = "parity" }):count(), 0)
  t.equal(twice:voxelize({ resolution = 4, margin = 1, rule = "double" }):count(), 64)
end)

t.case("winding takes a mesh that is inside out, and vote one with holes and flips", function()
  local lists = meshes.box_lists(UNIT)
  for _, face in ipairs(lists.faces) do
    face[1], face[2] = face[2], face[1]
  end
  t.equal(vox.mesh(lists):enclosed_volume(), -1)
  t.equal(vox.mesh(lists):voxelize({ resolution = 6, margin = 2 }):count(), 216)
  t.near(vox.mesh(lists):voxelize({ spacing = 0.3, mode = "coverage" }):sum() * 0.027, 1, 1e-4)
  table.remove(lists.faces, 1)
  table.move(meshes.box_lists(UNIT).faces, 2, 6, 1, lists.faces)
  local broken, o = vox.mesh(lists), { resolution = 6, margin = 2, rule = "parity" }
  assert(broken:voxelize(o):count() < 200)
  o.rule, o.samples = "vote", 51
  t.equal(broken:voxelize(o):count(), 216)
end)

local function check_winding(m, g, doubt)
  local triangles, inside = meshes.triangles(m), 0
  meshes.each_voxel(m:voxelize({ like = g }), function(at, p, value)
    local w = math.abs(meshes.winding(triangles, { p.x + 1e-5, p.y + 1e-8, p.z + 1e-11 }))
    inside = inside + value
    assert(math.abs(w - 0.5) < doubt or (w > 0.5) == (value == 1), table.concat(at, " "))
  end)
  assert(inside > 0)
end

t.case("winding is the sum of solid angles for open meshes, also through their vertices", function()
  check_winding(random_triangles(12, anywhere), oblique_grid(), 1e-3)
  for _ = 1, 3 do
    check_winding(
      random_triangles(10, function()
        return 2 * math.random(0, 4)
      end),
      vox.grid({ size = { 9, 9, 9 } }),
      0.01
    )
  end
  local lists = meshes.box_lists({ { 20, 0.5, 0.5 }, { 190, 4, 4 } })
  lists.faces = { table.unpack(lists.faces, 3, 11) }
  check_winding(vox.mesh(lists), vox.grid({ size = { 80, 5, 5 }, spacing = { 3, 1.1, 1.1 } }), 1e-3)
end)

t.case("a soup of loose triangles is filled through the tree", function()
  local vertices, faces = {}, {}
  for i, corners in ipairs(meshes.triangles(meshes.ball(14, 5.5):isosurface({ level = 0 }))) do
    for _, p in ipairs(corners) do
      table.insert(vertices, { p.x + 0.05 * math.random(), p.y + 0.05 * math.random(), p.z })
    end
    faces[#faces + 1] = i % 7 > 0 and { 3 * i - 3, 3 * i - 2, 3 * i - 1 } or nil
  end
  assert(3 * #faces > solid.MOST_BOUNDARY)
  local g = vox.grid({ size = { 5, 5, 4 }, spacing = 2.9, origin = { 0.3, 0.5, 1.7 } })
  check_winding(vox.mesh({ vertices = vertices, faces = faces }), g, 0.03)
end)

-- By the thirteen separating axes. With halves for coordinates, all of it is exact.
local function touches(corners, centre)
  local a, b, c = minus(corners[1], centre), minus(corners[2], centre), minus(corners[3], centre)
  local axes = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, cross(minus(b, a), minus(c, a)) }
  for _, edge in ipairs({ minus(b, a), minus(c, b), minus(a, c) }) do
    for k = 1, 3 do
      table.insert(axes, cross(edge, axes[k]))
    end
  end
  for _, n in ipairs(axes) do
    local reach = (math.abs(n[1]) + math.abs(n[2]) + math.abs(n[3])) / 2
    local p, q, r = dot(n, a), dot(n, b), dot(n, c)
    if math.min(p, q, r) > reach or math.max(p, q, r) < -reach then
      return false
    end
  end
  return true
end

local function few_places()
  return ({ 0.5, 3, 6.5 })[math.random(3)] -- for flat and degenerate triangles
end

t.case("surface sets exactly the voxels that a triangle touches", function()
  local g = vox.grid({ size = { 8, 7, 6 } })
  for round = 1, t.is_sanitized and 8 or 40 do
    local m = random_triangles(2, round % 2 == 0 and on_lattice or few_places)
    local a, b = table.unpack(meshes.triangles(m))
    meshes.each_voxel(m:voxelize({ like = g, mode = "surface" }), function(at, _, value)
      t.equal(value == 1, touches(a, at) or touches(b, at), table.concat(at, " "))
    end)
  end
end)

t.case("surface is the same on a large grid as on narrow parts of it, however full", function()
  local function assert_as_parts(m, size, width)
    local whole = m:voxelize({ like = vox.grid({ size = size }), mode = "surface" })
    for x = 0, size[1] - 1, width do
      local part = whole:crop({ from = { x, 0, 0 }, size = { width, size[2], size[3] } })
      assert(part:equals(m:voxelize({ like = part, mode = "surface" })), x)
    end
    assert(whole:count() > 1000)
  end
  assert_as_parts(random_triangles(300, function()
    return math.random(-10, 220) / 2
  end), { 105, 103, 36 }, 35)
  assert_as_parts(random_triangles(2200, anywhere), { 180, 180, 36 }, 45) -- too many for a tile
end)

t.case("coverage is each voxel's share of a box, and sums to any solid's volume", function()
  local low, high = { -3, 0.8, -0.7 }, { 2.3, 3.1, 2.75 }
  local g = vox.grid({ size = { 4, 5, 6 } })
  meshes.each_voxel(
    meshes.boxes({ low, high }):voxelize({ like = g, mode = "coverage" }),
    function(at, _, value)
      local share = 1
      for k = 1, 3 do
        share = share * math.max(math.min(high[k], at[k] + 0.5) - math.max(low[k], at[k] - 0.5), 0)
      end
      t.near(value, share, share == 0 and 0 or 5e-5)
    end
  )
  local turned = meshes.boxes(UNIT):transform({ rotate = { 20, 35, 50 } })
  local v = turned:voxelize({ spacing = { 0.2, 0.03, 0.11 }, mode = "coverage" })
  t.near(v:sum() * voxel_volume(v), 1, 1e-5)
end)

t.case("coverage of overlapping parts and of open meshes follows the rule", function()
  local two = meshes.box_lists({ { 0, 0, 0 }, { 2.25, 1.25, 1 } }, { { 1, 0, 0 }, { 3, 1.25, 1 } })
  local o =
  { like = vox.grid({ size = { 3, 2, 1 }, origin = { 0.5, 0.5, 0.5 } }), mode = "coverage" }
  t.near(vox.mesh(two):voxelize(o), { 1, 1, 1, 0.25, 0.25, 0.25 }, 0.01)
  local open = meshes.box_lists({ { 0, 0, 0 }, { 2.25, 1, 1 } })
  table.remove(open.faces, 1)
  t.near(vox.mesh(open):voxelize(o), { 1, 1, 0.25, 0, 0, 0 }, 0.06)
end)

local function distance_to(corners, p)
  local normal = cross(minus(corners[2], corners[1]), minus(corners[3], corners[1]))
  local least, is_over = math.huge, vector.length(normal) > 0
  for k = 1, 3 do
    local edge, d = minus(corners[k % 3 + 1], corners[k]), minus(p, corners[k])
    local s = math.min(math.max(dot(d, edge) / math.max(dot(edge, edge), 1e-300), 0), 1)
    least = math.min(least, vector.length(minus(d, { s * edge.x, s * edge.y, s * edge.z })))
    is_over = is_over and dot(cross(edge, d), normal) > 0
  end
  return is_over and math.abs(dot(minus(p, corners[1]), normal)) / vector.length(normal) or least
end

t.case("distance is to the nearest triangle, and negative inside", function()
  local g, ball = oblique_grid(), meshes.ball(5, 1.7):isosurface({ level = 0 })
  local all = {
    random_triangles(1, anywhere),
    random_triangles(20, few_places),
    ball:transform({ scale = 2 }),
  }
  for _, m in ipairs(all) do
    local triangles, inside = meshes.triangles(m), m:voxelize({ like = g }):totable()
    meshes.each_voxel(m:voxelize({ like = g, mode = "distance" }), function(at, p, value)
      local least, i = math.huge, 1 + dot(at, { 1, 13, 13 * 9 })
      for _, corners in ipairs(i % 3 == 0 and triangles or {}) do
        least = math.min(least, distance_to(corners, p))
      end
      t.near(value, (1 - 2 * inside[i]) * (i % 3 == 0 and least or math.abs(value)), 1e-5)
    end)
  end
end)

t.case("a silhouette is the union of its triangles, along any axis", function()
  local m, g =
    random_triangles(9, anywhere), vox.grid({ size = { 9, 8, 40 }, spacing = { 1, 1, 0.25 } })
  local triangles = meshes.triangles(m)
  for axis, k in pairs(vector.axes) do
    local image = m:silhouette({ like = g, axis = axis })
    assert(image.grid == vox.volume({ like = g }):slice({ [axis] = 0 }).grid)
    meshes.each_voxel(image, function(_, p, value)
      local covered = false
      for _, c in ipairs(triangles) do
        local sides = vector.build(function(i)
          return cross(minus(c[i], p), minus(c[i % 3 + 1], p))[k]
        end)
        covered = covered or (sides.x * sides.y > 0 and sides.x * sides.z > 0)
      end
      t.equal(value == 1, covered)
    end)
  end
  local tower =
    meshes.boxes({ { 0, 0, 0 }, { 2, 1, 1e9 } }):silhouette({ resolution = 8, margin = 1 })
  t.equal({ tower.size, tower:count() }, { { 10, 6, 1 }, 32 })
end)

t.case("a mesh beside the grid, or an empty one, sets nothing", function()
  local g = vox.grid({ size = { 4, 4, 4 } })
  local beside, empty =
    meshes.boxes({ { -9, 9, -9 }, { -5, 12, 9 } }), vox.mesh({ vertices = {}, faces = {} })
  for _, mode in ipairs({ "solid", "surface", "coverage" }) do
    t.equal(beside:voxelize({ like = g, mode = mode }):count(), 0)
    t.equal(empty:voxelize({ like = g, mode = mode }):count(), 0)
  end
  t.equal(empty:silhouette({ like = g }):count(), 0)
end)

t.case("what cannot be voxelized is refused with its cause", function()
  local cube = meshes.boxes(UNIT)
  local function refuses(m, options, ...)
    t.fails(function()
      m:voxelize(options)
    end, ...)
  end
  refuses(meshes.boxes({ { 1, 2, 3 }, { 1, 2, 3 } }), { resolution = 8 }, "no extent", "{1, 2, 3}")
  refuses(vox.mesh({ vertices = {}, faces = {} }), { resolution = 8 }, "no faces")
  refuses(cube, {}, "exactly one of resolution=")
  refuses(cube, { resolution = 8, spacing = 1 }, "exactly one of")
  refuses(cube, { resolution = 8, samples = 5 }, 'rule="vote"')
  refuses(cube, { resolution = 10000, mode = "distance" }, "memory")
  refuses(cube, { spacing = 1e-30 }, "beyond the limit")
  refuses(cube, { like = vox.grid({ size = { 2, 2, 2 }, spacing = 1e-9 }) }, "same unit")
  refuses(
    cube:with({ unit = "mm" }),
    { like = vox.grid({ size = { 2, 2, 2 }, unit = "m" }) },
    "units"
  )
end)

t.scan("spot keeps its volume as a solid, as coverage and through its distance field", function()
  local spot = vox.read(t.data("meshes/spot.obj"))
  for mode, tolerance in pairs({ solid = 0.005, coverage = 0.0001 }) do
    local v <close> = spot:voxelize({ resolution = 256, mode = mode })
    t.near(v:sum() * voxel_volume(v) / 0.7182588, 1, tolerance, mode)
  end
  local resolution = vox.device().kind == "cuda" and 256 or 96
  local field <close> = spot:voxelize({ resolution = resolution, margin = 2, mode = "distance" })
  local again = field:isosurface({ level = 0, inside = "below" })
  assert(again:is_closed())
  t.near(again:enclosed_volume() / 0.7182588, 1, 0.005)
end)

t.scan("winding spans the holes of a sphere, and leaves no streak in the bunny", function()
  local whole = vox.read(t.data("meshes/sphere.obj")):voxelize({ resolution = 96, margin = 4 })
  local holed = vox.read(t.data("meshes/sphere_with_holes.obj")):voxelize({ like = whole })
  assert((whole * holed):count() / (whole + holed):count() > 0.98)
  local bunny = vox.read(t.data("meshes/bunny.obj"))
  local v = bunny:voxelize({ resolution = 96, margin = 2 })
  t.equal(v:isosurface({ level = 0.5 }):topology().euler, 2) -- one piece, with no tunnel
  local voted = bunny:voxelize({ like = v, rule = "vote", samples = 5 })
  assert((v - voted):count() < 0.002 * v:count())
end)
