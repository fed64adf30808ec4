-- Every operation that takes a volume or a grid, on a sheared, a mirrored and a 2D grid. One that
-- counts in voxels must give the same voxels on any grid. One that measures in the world needs a
-- line in WORLD, which holds it to the closed forms of a ball. Or it declares what it `cannot`.
local core = require("voxkiln.core")
local engine = require("support.engine")
local kit = require("voxkiln.kit")
local registry = require("voxkiln.declare.registry")
local t = require("support.testing")
local vox = require("voxkiln")

local RADIUS, CENTRE = 7, { 3, -2, 5 }
local BALL = 4 / 3 * math.pi * RADIUS ^ 3

local function about_the_ball(fields)
  local g = vox.grid(fields)
  local last = kit.vector.add(g.size, { 1, 1, 1 }, -1)
  local middle = kit.grid.to_world(g, kit.vector.scale(last, 0.5))
  return vox.grid({ like = g, origin = kit.vector.add(CENTRE, middle, -1), unit = "mm" })
end

local GRIDS = {
  sheared = about_the_ball({
    size = { 34, 30, 28 },
    spacing = { 0.6, 0.7, 0.8 },
    direction = { { 1, 0, 0 }, { 0.2, 1, 0 }, { -0.2, 0.45, 1 } },
  }),
  mirrored = about_the_ball({
    size = { 34, 30, 28 },
    spacing = { 0.6, 0.7, 0.8 },
    direction = { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } },
  }),
  -- A slice of a tilted series, whose thickness is its shortest side.
  flat = about_the_ball({
    size = { 34, 30, 1 },
    spacing = { 0.6, 0.7, 0.3 },
    direction = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0.45, 1 } },
  }),
}

local function by_position(g, dtype, value)
  return t.volume(g.size, dtype, function(x, y, z)
    return value(kit.vector.add(kit.grid.to_world(g, { x, y, z }), CENTRE, -1))
  end):with({ like = g })
end

local depths = {}

local function depth(g)
  depths[g] = depths[g] or by_position(g, "f32", function(p)
    return RADIUS - kit.vector.length(p)
  end)
  return depths[g]
end

local function ball(g, dtype)
  return depth(g):threshold({ above = 0 }):astype({ dtype = dtype or "u8" })
end

local function sphere()
  return depth(about_the_ball({ size = { 24, 24, 24 }, spacing = 0.7 })):isosurface({ level = 0 })
end

local function voxel_volume(g)
  return math.abs(kit.affine.determinant(kit.affine.to_world(g)))
end

-- Of the ball, or of the disc that one slice has.
local function held(g)
  return g.size.z > 1 and BALL or math.pi * RADIUS ^ 2 * voxel_volume(g) / g.spacing.x / g.spacing.y
end

local function close(actual, expected, share)
  t.near(actual / expected, 1, share, ("%g against %g"):format(actual, expected))
end

local function warnings_of(body)
  return table.concat(t.warnings(body), "\n")
end

local function scan(g)
  return vox.parallel({ views = 40, detector = { 40, g.size.z > 1 and 30 or 1 }, pixel = 0.6 })
end

local function reconstructs(name, options)
  return function(g)
    local upright = about_the_ball({ size = { 30, 30, g.size.z > 1 and 30 or 1 }, spacing = 0.6 })
    options.geometry, options.like = scan(g), g
    local found = vox[name](ball(upright):project({ geometry = options.geometry }), options)
    assert(found.grid == g)
    local inside = found:mean({ mask = depth(g):threshold({ above = 1.5 }) })
    local outside = found:mean({ mask = vox.map("d < -1.5 && d > -3", { d = depth(g) }) })
    t.near(outside / inside, 0, 0.1)
  end
end

local function lit_pixels(picture)
  local xs, ys, count = {}, {}, 0
  for y = 0, picture.size[2] - 1 do
    for x = 0, picture.size[1] - 1 do
      if picture:get(x, y) > 20 then
        xs[x], ys[y], count = true, true, count + 1
      end
    end
  end
  return count, #kit.sorted_keys(xs), #kit.sorted_keys(ys)
end

local WORLD = {
  fbp = reconstructs("fbp", {}),
  sirt = reconstructs("sirt", { iterations = 15 }),
  cgls = reconstructs("cgls", { iterations = 5 }),
  fista = reconstructs("fista", { iterations = 8 }),
}

function WORLD.backproject(g)
  local ones = vox.volume({ size = { 40, scan(g).detector[2], 40 }, fill = 1 })
  local sums = ones:backproject({ geometry = scan(g), like = g })
  close(sums:mean({ mask = ball(g) }), 40 * voxel_volume(g) / 0.36, 0.001)
end

function WORLD.project(g)
  close(ball(g):project({ geometry = scan(g) }):max(), 2 * RADIUS, 0.08)
end

function WORLD.measure(g)
  local row = ball(g):measure()[1]
  close(row.volume, held(g), 0.02)
  t.near({ row.centroid_x, row.centroid_y, row.centroid_z }, CENTRE, 0.01)
  for _, name in ipairs({ "equivalent_diameter", "axis_major", "axis_middle", "axis_minor" }) do
    close(row[name], 2 * RADIUS, 0.02)
  end
  if g.size.z > 1 then
    close(row.surface_area, 4 * math.pi * RADIUS ^ 2, 0.015)
  else
    close(row.area, math.pi * RADIUS ^ 2, 0.02)
    close(row.perimeter, 2 * math.pi * RADIUS, 0.02)
    close(row.circularity, 1, 0.03)
  end
end

function WORLD.distance(g)
  t.near(ball(g):distance():max(), RADIUS, 0.6)
end

function WORLD.local_thickness(g)
  t.near(ball(g):local_thickness():max(), 2 * RADIUS, 1.2)
end

function WORLD.split(g)
  local two = by_position(g, "u8", function(p)
    return kit.vector.length({ math.abs(p.x) - 4, p.y, p.z }) < 4.5 and 1 or 0
  end)
  t.equal({ select(2, two:split({ h = 0.8 })), (select(2, two:split({ h = 3.5 }))) }, { 2, 1 })
end

function WORLD.contacts(g)
  local halves = by_position(g, "u32", function(p)
    return kit.vector.length(p) > RADIUS and 0 or p.x + p.y < 0.01 and 1 or 2
  end)
  local row = halves:contacts()[1]
  t.near({ row.centroid_x, row.centroid_y, row.centroid_z }, CENTRE, 0.2)
  if g.size.z > 1 then
    close(row.projected_area, math.pi * RADIUS ^ 2, 0.08)
  end
end

function WORLD.drainage(g)
  local rod = by_position(g, "u8", function(p)
    return p.y ^ 2 + p.z ^ 2 < 25 and 1 or 0
  end)
  t.near(rod:drainage({ inlet = "all" }):max(), 10, 1)
end

function WORLD.pore_network(g)
  local pores, throats = by_position(g, "u8", function(p)
    return kit.vector.length({ math.abs(p.x) - 4, p.y, p.z }) < 5 and 1 or 0
  end):pore_network()
  t.equal({ #pores, #throats }, { 2, 1 })
  t.near({ pores[1].inscribed_diameter, throats[1].inscribed_diameter }, { 10, 6 }, 1.2)
  t.near(throats[1].length, 8, 0.5)
end

-- A slit along the grid's y, whose walls are 20 voxels of 0.6 apart.
local function slit(g)
  return vox.map("x < 20", {}, { like = g, dtype = "u8" })
end

function WORLD.tortuosity(g)
  close(slit(g):tortuosity({ axis = "y" }), 1, 1e-3)
end

function WORLD.conductivity(g)
  close(slit(g):conductivity({ axis = "y" }), 20 / g.size.x, 1e-3)
end

function WORLD.permeability(g)
  local k = slit(g):permeability({ axis = "y", sides = "periodic" })
  close(k, 20 / g.size.x * (20 * g.spacing.x) ^ 2 / 12, 0.01)
end

function WORLD.random_walker(g)
  local markers = vox.map("d > 5 ? 1 : d < -2 ? 2 : 0", { d = depth(g) }, { dtype = "u32" })
  local labels = ball(g):random_walker({ markers = markers })
  t.equal(vox.map("(l == 1) != b", { l = labels, b = ball(g) }):count(), 0)
end

function WORLD.gradient(g)
  local ramp = by_position(g, "f32", function(p)
    return p.x + 2 * p.y
  end)
  local dx, dy, dz = ramp:gradient()
  t.near(dx:mean() ^ 2 + dy:mean() ^ 2 + dz:mean() ^ 2, 5, 1e-3)
end

local function middle(v)
  return v:mean({ mask = depth(v.grid):threshold({ above = RADIUS - 1 }) })
end

function WORLD.hessian_eigenvalues(g)
  local bowl = by_position(g, "f32", function(p)
    return p.x ^ 2 + 2 * p.y ^ 2 + 3 * p.z ^ 2
  end)
  local low, _, high = bowl:hessian_eigenvalues({ sigma = 1 })
  t.near({ middle(low), middle(high) }, { 2, g.size.z > 1 and 6 or 4 }, 1e-3)
end

-- It runs along (0.6, 0.8, 0).
local function tube(g)
  return by_position(g, "f32", function(p)
    return math.exp(-((0.8 * p.x - 0.6 * p.y) ^ 2 + p.z ^ 2) / 8)
  end)
end

function WORLD.orientation(g)
  local dx, dy, dz = tube(g):orientation({ sigma = 1, window = 2 })
  t.near({ middle(dx), middle(dy), middle(dz) }, { 0.6, 0.8, 0 }, 0.01)
end

function WORLD.vesselness(g)
  local cubic = about_the_ball({ size = { 30, 30, g.size.z > 1 and 30 or 1 }, spacing = 0.6 })
  local o = { sigmas = 2, gamma = 0.1 }
  close(middle(tube(g):vesselness(o)), middle(tube(cubic):vesselness(o)), 0.08)
end

-- A ball loses the weight times its surface over its volume, in voxels of the finest axis.
function WORLD.tv_denoise(g)
  local lost = 1 - middle(ball(g, "f32"):tv_denoise({ weight = 0.5, iterations = 200 }))
  close(lost, 0.5 * (g.size.z > 1 and 3 or 2) * math.min(g.spacing.x, g.spacing.y) / RADIUS, 0.2)
end

function WORLD.expand_labels(g)
  local seed = vox.volume({ like = g, dtype = "u32" })
  seed:set(g.size.x // 2, g.size.y // 2, g.size.z // 2, 1)
  close(seed:expand_labels({ distance = RADIUS }):count() * voxel_volume(g), held(g), 0.03)
end

function WORLD.anisotropy(g)
  local degree, axes = by_position(g, "u8", function(p)
    return (0.6 * p.x + 0.8 * p.y) ^ 2 + 2 * ((0.8 * p.x - 0.6 * p.y) ^ 2 + p.z ^ 2) < 49 and 1 or 0
  end):anisotropy()
  t.near({ degree, axes[1].dx, axes[1].dy }, { 0.5, 0.6, 0.8 }, 0.05)
end

-- A ring of radius 6 about the world's z.
function WORLD.skeleton(g)
  local ring = by_position(g, "u8", function(p)
    return (math.sqrt(p.x ^ 2 + p.y ^ 2) - 6) ^ 2 + p.z ^ 2 < 4 and 1 or 0
  end)
  local branches = ring:skeleton({ prune = 3 }):branches()
  t.equal({ #branches, branches[1].kind }, { 1, "loop" })
  close(branches[1].length, 2 * math.pi * 6, 0.04)
end

WORLD.branches = WORLD.skeleton

function WORLD.multi_otsu(g)
  t.equal(depth(g):multi_otsu(), depth(g):with({ like = vox.grid({ size = g.size }) }):multi_otsu())
end

function WORLD.register(g)
  local function blobs(shift)
    return by_position(g, "f32", function(p)
      local x, y = p.x - shift, p.y + 2 * shift
      return math.exp(-(x ^ 2 + 2 * y ^ 2 + p.z ^ 2) / 30) * (2 + math.sin(x) * math.cos(y + p.z))
    end)
  end
  local _, fit = blobs(0):register({ to = blobs(0.5), model = "translation" })
  t.near({ fit.matrix[1][4], fit.matrix[2][4], fit.matrix[3][4] }, { 0.5, -1, 0 }, 0.02)
end

function WORLD.resample(g)
  for _, o in ipairs({ { spacing = 0.4 }, { upright = true }, { upright = "world" } }) do
    local moved = depth(g):resample(o)
    local near = depth(moved.grid):threshold({ above = -0.5, at_most = 4 })
    t.near(vox.map("abs(a - b)", { a = moved, b = depth(moved.grid) }):max({ mask = near }), 0, 0.1)
    t.equal(moved.size.z == 1, g.size.z == 1)
  end
end

function WORLD.isosurface(g)
  local mesh = depth(g):isosurface({ level = 0, closed = true })
  close(mesh:enclosed_volume(), held(g), 0.05)
end

-- A single slice has no surface to find.
local function in_3d(check)
  return function(g)
    local solid = vox.map("clamp(d + 0.5, 0, 1)", { d = depth(g) })
    if g.size.z > 1 then
      return check(solid)
    end
    t.fails(function() check(solid) end, "single slice")
  end
end

WORLD.find_surface = in_3d(function(solid)
  close(solid:find_surface():enclosed_volume(), BALL, 0.01)
end)

WORLD.inspect = in_3d(function(solid)
  close(vox.inspect(solid, { quiet = true }).summary[1].volume_mm3, BALL, 0.01)
end)

function WORLD.surfaces(g)
  close(ball(g):surfaces()[1]:enclosed_volume(), held(g), 0.08)
end

function WORLD.voxelize(g)
  local mesh = sphere()
  close(mesh:voxelize({ like = g }):count() * voxel_volume(g), held(g), 0.03)
  close(mesh:voxelize({ like = g, mode = "coverage" }):sum() * voxel_volume(g), held(g), 0.02)
  local error = mesh:voxelize({ like = g, mode = "distance" }) + depth(g)
  t.near({ error:min(), error:max() }, { 0, 0 }, 0.05)
end

function WORLD.silhouette(g)
  local shadow = sphere():silhouette({ like = g })
  close(shadow:count() * voxel_volume(g) / g.spacing.z, math.pi * RADIUS ^ 2, 0.03)
end

function WORLD.sample(g)
  local points = { { 3, 2, 5 }, { 6, 2, 5 }, { -3, -2, 5 } }
  local mesh = vox.mesh({ vertices = points, faces = { { 0, 1, 2 } } })
  t.near(mesh:sample({ volume = depth(g) }).values, { 3, 2, 1 }, 0.05)
end

function WORLD.render(g)
  local o = { size = { 48, 48 }, projection = "orthographic", mode = "max", frame = "steady" }
  o.azimuth, o.elevation = 20, g.size.z > 1 and 30 or 89
  local count, width, height = lit_pixels(ball(g):render(o))
  t.near(width, height, 2)
  close(count, math.pi * width * height / 4, 0.1)
end

function WORLD.picture(g)
  local count, width, height = lit_pixels(ball(g):picture({ zoom = 2 }))
  t.near(width, height, 3)
  close(count, math.pi * width * height / 4, 0.1)
end

-- Along the world's x, a ray from the middle crosses the radius.
function WORLD.ambient_occlusion(g)
  local transfer = vox.transfer({ opacities = { 0, 0.1 }, range = { 0, 1 }, per = 1 })
  for _, method in ipairs({ "march", "sweep" }) do
    local light = ball(g, "f32"):ambient_occlusion({
      transfer = transfer, directions = { { 1, 0, 0 } }, method = method,
    })
    t.near(light:mean({ mask = depth(g):threshold({ above = 6 }) }), 0.9 ^ (RADIUS - 0.6), 0.03)
  end
end

-- A ball's profile is even about its centre.
function WORLD.profile(g)
  local rows, moment, total = ball(g):profile({ axis = "y" }), 0, 0
  for _, row in ipairs(rows) do
    moment, total = moment + row.position * row.mean, total + row.mean
  end
  local normal = kit.vector.unit(kit.vector.cross(g.direction[3], g.direction[1]), "normal")
  local sign = kit.vector.dot(normal, g.direction[2]) < 0 and -1 or 1
  t.near(moment / total, sign * kit.vector.dot(CENTRE, normal), 0.05)
end

function WORLD.stack(g)
  local v, images = ball(g), {}
  for y = 0, g.size.y - 1 do
    images[y + 1] = v:slice({ y = y })
  end
  assert(vox.stack(images, { axis = "y" }):equals(v))
end

-- They move the object as a whole.
for _, name in ipairs({ "flip", "permute" }) do
  WORLD[name] = function(g)
    local row = vox[name](ball(g), name == "flip" and { axis = "y" } or { axes = "yxz" }):measure()
      [1]
    close(row.axis_minor, row.axis_major, 0.03)
  end
end

-- These make or state a grid, or hand a volume to something else. The formats' tests have `write`.
local NO_CLAIM = {
  free = true,
  grid = true,
  with = true,
  write = true,
  show = true,
  view = true,
  report = true,
  help = true,
  texture = true,
  volume = true,
  phantom = true,
  read_scan = true,
  reconstruct_scan = true,
}

-- The arguments with which its example calls an operation.
local function example_arguments(declaration)
  local run, caught = declaration.run, {}
  function declaration.run(...)
    caught = table.pack(...)
    error(caught)
  end
  pcall(assert(load(declaration.example, "example", "t",
    setmetatable({ vox = vox }, { __index = _G }))))
  declaration.run = run
  return caught
end

-- Puts stand_in(volume) for each volume, and likewise for each grid.
local function replaced(value, stand_in)
  local kind = kit.class.of(value)
  if kind == "volume" or kind == "grid" then
    local v = stand_in(kind == "grid" and vox.volume({ like = value }) or value)
    return kind == "grid" and v.grid or v
  elseif kind ~= "table" or getmetatable(value) then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = replaced(item, stand_in)
  end
  return copy
end

local function plain(value)
  local kind = kit.class.of(value)
  if kind == "volume" or kind == "array" then
    return core.hash_text(kit.array.read(kind == "volume" and value:load() or value))
  end
  local columns = {}
  for i, name in ipairs(kind == "data table" and value.columns or {}) do
    columns[i] = value:column(name)
  end
  return columns[1] and columns or value
end

local function same(a, b, what)
  if type(a) ~= "table" then
    return t.equal(a, b, what)
  end
  t.equal(#a, #b, what)
  for key, item in pairs(a) do
    same(item, b[key], what)
  end
end

local function counts_in_voxels(declaration, g)
  local arguments, mask = example_arguments(declaration), ball(g)
  local is_sized = declaration.family == "tomography" or declaration.family == "values"
  if declaration.name == "crop" then
    arguments[2].size.z = 1
  end
  local function call(on)
    local given = replaced(arguments, function(v)
      local size = is_sized and v.size or g.size
      local voxels = size == g.size and mask:astype({ dtype = v.dtype }) or v
      return voxels:with({ like = vox.grid({ like = on, size = size }) })
    end)
    return table.pack(declaration.call(table.unpack(given, 1, arguments.n)))
  end
  local found, expected = call(g), call(vox.grid({ size = g.size }))
  for i = 1, expected.n do
    same(plain(found[i]), plain(expected[i]), "it depends on the grid, so it needs a line in WORLD")
    if kit.class.of(found[i]) == "volume" and found[i].size == g.size then
      assert(found[i].grid == g and found[i].unit == "mm", "the result must keep the grid")
    end
  end
end

local function takes_grid(declaration)
  for _, group in ipairs({ declaration.inputs, declaration.options }) do
    for _, parameter in pairs(group) do
      if (parameter.type .. (parameter.of or "")):find("volume") or parameter.type == "grid" then
        return true
      end
    end
  end
  return false
end

for _, declaration in ipairs(registry.all()) do
  local name, shear = declaration.name, (declaration.cannot or {}).shear
  shear = name == "picture" and "warn" or shear -- it looks at the plane that it shows
  local check = WORLD[name] or function(g)
    counts_in_voxels(declaration, g)
  end
  local is_tested = takes_grid(declaration) and not NO_CLAIM[name]
  for _, kind in ipairs(is_tested and kit.sorted_keys(GRIDS) or {}) do
    -- A single slice is where a kernel may read too far. The others take the sanitizers minutes.
    local declare = kind == "flat" and t.once or engine.plain
    declare(("%s on a %s grid"):format(name, kind), function()
      local g = GRIDS[kind]
      if kind == "sheared" and shear then
        local said = shear == "refuse" and t.fails(function() check(g) end)
          or warnings_of(function() pcall(check, g) end)
        t.contains(said, name .. ":", "sheared", "resample{upright=true}")
        g = ball(g):resample({ upright = true }).grid
      end
      t.equal(warnings_of(function() check(g) end), "")
    end)
  end
end

-- Their examples start with the form that gives a number.
for _, kind in ipairs(kit.sorted_keys(GRIDS)) do
  t.once(("reductions along an axis on a %s grid"):format(kind), function()
    local g = GRIDS[kind]
    local v, bare = depth(g), depth(g):with({ like = vox.grid({ size = g.size }) })
    for axis, others in pairs({ x = { 2, 3 }, y = { 1, 3 }, z = { 1, 2 } }) do
      for _, name in ipairs({ "sum", "mean", "min", "max" }) do
        local image, corner = vox[name](v, { axis = axis }), { 0, 0, 0 }
        t.equal(image, vox[name](bare, { axis = axis }))
        local last = { image.size.x - 1, image.size.y - 1, 0 }
        corner[others[1]], corner[others[2]] = last[1], last[2]
        t.near(kit.grid.to_world(image.grid, last), kit.grid.to_world(g, corner), 1e-9)
        t.equal(image.unit, "mm")
      end
    end
  end)
end

t.once("formats keep shear and mirroring, or say that they cannot", function()
  for _, g in pairs(GRIDS) do
    for _, name in ipairs({ "a.tif", "a.ome.tif", "a.nrrd", "a.nii", "a.hdr", "a.mha", "a.h5" }) do
      ball(g):write(t.path(name))
      assert(vox.read(t.path(name)).grid == g, name)
    end
  end
  ball(GRIDS.sheared):write(t.path("a.nrrd"))
  local _, output = t.voxkiln({ "convert", t.path("a.nrrd"), t.path("a.mrc") })
  t.contains(output, "loses the volume's direction")
end)

t.once("the remedy gives a tilted ball its depth, and loses none of the volume", function()
  local g = GRIDS.sheared
  t.near(ball(g):resample({ upright = true }):distance():max(), RADIUS, 0.7)
  for _, upright in ipairs({ true, "world" }) do
    local moved = vox.volume({ like = g, dtype = "u8", fill = 1 })
      :resample({ upright = upright, outside = 0 })
    close(moved:count() * voxel_volume(moved.grid), g.voxels * voxel_volume(g), 0.04)
    t.near(kit.grid.shear(moved.grid), 0, 1e-9)
  end
  local square = depth(GRIDS.mirrored)
  assert(square:resample({ upright = true }):equals(square))
  t.equal(square:resample({ upright = "world" }).spacing, { 0.7, 0.6, 0.8 })
  t.equal(square:resample({ upright = true, spacing = 1 }).spacing, { 1, 1, 1 })
  t.fails(function() square:resample({ upright = true, like = g }) end, "not both")
end)

t.once("rounded directions pass, and a slight shear only warns, once", function()
  local function tilted(degrees)
    local z = { 0, math.sin(math.rad(degrees)), math.cos(math.rad(degrees)) }
    local v = vox.volume({ size = { 3, 3, 3 }, direction = { { 1, 0, 0 }, { 0, 1, 0 }, z } })
    return warnings_of(function()
      for _ = 1, 2 do
        v:distance()
      end
    end)
  end
  t.equal(tilted(0.05), "")
  t.equal(select(2, tilted(0.5):gsub("sheared by 0.5 degrees", "")), 1)
  t.fails(function() tilted(2) end, "sheared by 2 degrees")
end)

t.once("a user's operation declares what it cannot", function()
  local function declare(cannot)
    return vox.operation({
      name = "limited",
      cannot = cannot,
      options = { other = { type = "grid", optional = true } },
      run = function() return 1 end,
    })
  end
  local strict = declare({ shear = "refuse", single_slice = "refuse", mixed_units = "refuse" })
  local square, in_um = ball(GRIDS.mirrored), vox.grid({ size = { 2, 2, 2 }, unit = "um" })
  t.equal(strict(square), 1)
  t.fails(function() strict(square, { other = GRIDS.sheared }) end, "limited:", "sheared")
  t.fails(function() strict(ball(GRIDS.flat)) end, "single slice")
  t.fails(function() strict(square, { other = in_um }) end, "cannot mix the units mm and um")
  t.equal(strict(ball(GRIDS.flat):resample({ size = { 34, 30, 3 }, upright = true })), 1)
  t.contains(warnings_of(function() declare({ single_slice = "warn" })(ball(GRIDS.flat)) end), "3D")
  t.equal(warnings_of(function() declare(nil)(ball(GRIDS.sheared), { other = in_um }) end), "")
  t.fails(function() declare({ sheer = "warn" }) end, "did you mean shear?")
  t.fails(function() declare({ shear = true }) end, "refuse")
end)

t.once("operands with no unit take that of the others, which must agree", function()
  local none = t.row({ 1, 2, 1 }, "u8")
  local um, mm = none:with({ unit = "um" }), none:with({ unit = "mm" })
  t.equal({ (none + um).unit, (um * none).unit, (none:stream() - um).unit }, { "um", "um", "um" })
  t.equal(none:reconstruct({ limit = um }).unit, "um")
  t.equal(none:watershed({ markers = none, mask = um }).unit, "um")
  t.equal(none:measure({ intensity = um })[1].unit, "um")
  t.equal(um:resample({ like = none }).unit, "um")
  t.equal(none.unit, nil)
  t.fails(function() return none + um + mm end, "cannot mix the units um and mm")
  t.fails(function() none:watershed({ markers = um, mask = mm }) end, "cannot mix the units")
  local g = vox.parallel({ views = 3, detector = { 3, 1 }, unit = "um" })
  t.equal(none:project({ geometry = g }):fbp({ geometry = g, like = none }).unit, "um")
end)

t.case("a disc and an ellipse in 2D, whatever the pixels' shape", function()
  local grids = { {}, { spacing = { 0.5, 1, 7 } }, { direction = GRIDS.sheared.direction } }
  for _, fields in ipairs(grids) do
    fields.size = { 100, 60, 1 }
    local g = about_the_ball(fields)
    local row = by_position(g, "u8", function(p)
      return ((p.x + p.y) / 24) ^ 2 + ((p.x - p.y) / 12) ^ 2 < 2 and 1 or 0
    end):measure()[1]
    close(row.area, math.pi * 24 * 12, 0.015)
    close(row.perimeter, 116.26, 0.025)
    t.near({ row.axis_major, row.axis_minor, row.equivalent_diameter }, { 48, 24, 33.94 }, 0.5)
  end
end)

t.once("holes of an open mesh are spanned in the world, on a sheared grid too", function()
  local rim = { { -6, -6, 3 }, { 6, -6, -3 }, { 6, 6, 3 }, { -6, 6, -3 }, { 0, 0, -9 } }
  local cup = vox.mesh({
    vertices = rim,
    faces = {
      { 1, 0, 4 },
      { 2, 1, 4 },
      { 3, 2, 4 },
      { 0, 3, 4 },
    },
  })
  -- Each slice is shifted by two whole voxels, so both grids have the same points.
  local square = vox.grid({ size = { 16, 16, 16 }, origin = { -7.4, -7.3, -9.2 } })
  local sheared = vox.grid({
    size = { 16, 48, 16 },
    origin = { -7.4, -39.3, -9.2 },
    spacing = { 1, 1, math.sqrt(5) },
    direction = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 2, 1 } },
  })
  local found = cup:voxelize({ like = sheared }):resample({ like = square })
  t.near(vox.map("a != b", { a = found, b = cup:voxelize({ like = square }) }):count(), 0, 2)
end)
