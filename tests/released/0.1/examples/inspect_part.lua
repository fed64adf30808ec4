-- Inspects a casting, from its CAD mesh to a report. It plants pores in the part, simulates a noisy
-- CT scan, finds and measures the pores in the reconstruction, and checks them against the truth.
--
--   voxkiln run examples/inspect_part.lua [MESH] [NAME=VALUE...]      --help lists the options
--
-- The results go to the current folder: NAME_report.html, NAME_pores.csv, NAME_surface.stl and
-- NAME.png.
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Plants pores in a part, simulates a CT scan of it, and finds them again.",
  inputs = {
    { name = "mesh", type = "path", optional = true, help = "the part; by default a valve body" },
  },
  options = {
    size = { type = "integer", default = 160, range = { 32, 4096 }, help = "voxels on a side" },
    pores = { type = "integer", default = 120, range = { 0, 2000 }, help = "how many to plant" },
    photons = { type = "finite", default = 10000, above = 0, help = "for each pixel of a view" },
    seed = { type = "integer", default = 1, help = "of the pores and the noise" },
  },
})

-- All in voxels.
local MARGIN = 4 -- of air around the part
local SMALLEST, LARGEST = 2, 6 -- radii of the pores
local WALL = 3 -- the least metal around a pore, or around a pair
local OVERLAP = 0.5 -- of the two in a pair
local TOLERANCE = 2 -- between a planted pore's centre and a found one's

local TRIES = 500 -- places for each pore, before the part counts as full

local function apart(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 + (a.z - b.z) ^ 2)
end

-- The part ---------------------------------------------------------------------------------------

-- A bored globe with three flanged pipes. Each field is a depth in mm, so max joins and min cuts.
local function valve_body()
  local grid = vox.grid({ size = { 100, 100, 100 }, origin = { -49.5, -49.5, -49.5 }, unit = "mm" })
  local function axis(i, j, k)
    return vox.map("i*x + j*y + k*z - 49.5 * (i + j + k)", { i = i, j = j, k = k }, { like = grid })
  end
  local function flanged_pipe(along, u, v, radius)
    local pipe = "min(23 - hypot(u, v), 24 - abs(along - 24))"
    local flange = "min(r - hypot(u, v), 5 - abs(along - 43))"
    local bolt_holes = "hypot(abs(u) - 0.57 * r, abs(v) - 0.57 * r) - 3.5"
    local depth = ("max(%s, min(%s, %s))"):format(pipe, flange, bolt_holes)
    return vox.map(depth, { along = along, u = u, v = v, r = radius })
  end
  local u, v, w = axis(1, 0, 0), axis(0, 1, 0), axis(0, 0, 1)
  local body = "max(max(top, base), max(side, 32 - hypot(hypot(u, v), w)))"
  local bores = "min(hypot(u, v) - 10, max(hypot(v, w) - 9, -u))"
  local depth = vox.map(("min(%s, %s)"):format(body, bores), {
    top = flanged_pipe(w, u, v, 37),
    base = flanged_pipe(axis(0, 0, -1), u, v, 48),
    side = flanged_pipe(u, v, w, 33),
    u = u,
    v = v,
    w = w,
  })
  return depth:isosurface({ level = 0 })
end

-- Planting ---------------------------------------------------------------------------------------

local function uniform(low, high)
  return low + (high - low) * math.random()
end

local function pore_anywhere(size)
  local x, y, z = uniform(0, size.x), uniform(0, size.y), uniform(0, size.z)
  return { x = x, y = y, z = z, radius = uniform(SMALLEST, LARGEST), touching = false }
end

local function pore_touching(other)
  local radius, up, turn = uniform(SMALLEST, LARGEST), uniform(-1, 1), uniform(0, 2 * math.pi)
  local step, level = other.radius + radius - OVERLAP, math.sqrt(1 - up * up)
  local x, y = other.x + step * level * math.cos(turn), other.y + step * level * math.sin(turn)
  other.touching = true
  return { x = x, y = y, z = other.z + step * up, radius = radius, touching = true }
end

-- `depth` is each voxel's distance from the air.
local function has_room(pore, depth, others)
  local size, x, y, z = depth.size, (pore.x + 0.5) // 1, (pore.y + 0.5) // 1, (pore.z + 0.5) // 1
  local fits = math.min(x, y, z, size.x - 1 - x, size.y - 1 - y, size.z - 1 - z) >= 0
    and depth:get(x, y, z) >= pore.radius + WALL + 1
  for _, other in ipairs(fits and others or {}) do
    fits = fits and apart(pore, other) >= pore.radius + other.radius + WALL
  end
  return fits
end

-- Random pores, a fifth of them in pairs. A thin part may have room for fewer than `count`.
local function choose_pores(metal, count)
  local depth, pores = metal:with({ spacing = 1 }):threshold({ above = 0.5 }):distance(), {}
  local function fill(wanted, in_pairs)
    for _ = 1, TRIES * count do
      if #pores >= wanted then
        return
      end
      local pore = pore_anywhere(depth.size)
      local partner = in_pairs and pore_touching(pore) or nil
      if has_room(pore, depth, pores) and (not partner or has_room(partner, depth, pores)) then
        pores[#pores + 1], pores[#pores + 2] = pore, partner
      end
    end
  end
  fill(count // 10 * 2, true)
  fill(count, false)
  return pores
end

-- A kernel of our own, which is compiled when the script first runs.
local CARVE = [[
  __global__ void carve(float *metal, int3 size, float3 centre, float radius) {
    int x = int(centre.x - radius) + blockIdx.x * blockDim.x + threadIdx.x;
    int y = int(centre.y - radius) + blockIdx.y * blockDim.y + threadIdx.y;
    int z = int(centre.z - radius) + blockIdx.z * blockDim.z + threadIdx.z;
    float outside = norm3df(x - centre.x, y - centre.y, z - centre.z) - radius;
    long long i = ((long long)z * size.y + y) * size.x + x;
    if (outside < 0.5f)
      metal[i] = fminf(metal[i], fmaxf(outside + 0.5f, 0));
  }]]

local function carve(metal, pores)
  local kernel, side = vox.kernel({ source = CARVE }), 2 * LARGEST + 2
  for _, pore in ipairs(pores) do
    local centre = { pore.x, pore.y, pore.z }
    kernel:launch({ over = { side, side, side } }, metal, metal.size, centre, pore.radius)
  end
end

-- Scanning and inspecting ------------------------------------------------------------------------

-- A magnification of 2, on a detector that just holds the shadow.
local function scanner_for(part)
  local size, voxel = part.size, part.spacing.x
  local width = math.sqrt(size.x ^ 2 + size.y ^ 2)
  local distance = 8 * math.max(width, size.z)
  return vox.cone({
    views = 5 * args.size // 4,
    detector = { math.ceil(1.01 * width), math.ceil(size.z * distance / (distance - width / 2)) },
    pixel = 2 * voxel,
    unit = part.unit,
    source_to_axis = distance * voxel,
    source_to_detector = 2 * distance * voxel,
  })
end

-- A pore is deepest and darkest at its centre, and two that touch have a pale, narrow neck between.
local function separate(smooth, voids, level)
  local inputs = { depth = voids:distance(), voxel = voids.spacing.x, a = smooth, level = level }
  local peaks = vox.map("depth / voxel - 5 * a / level", inputs)
  local markers = peaks:h_maxima({ h = 0.4, mask = voids }):label()
  return (-peaks):watershed({ markers = markers, mask = voids, connectivity = 3 })
end

-- The part with its nearest quarter cut away, but for the pores. Metal is 1 and a pore -1.
local function cutaway(smooth, voids, level)
  local pores, size = voids:gaussian({ sigma = 0.7 }), smooth.size
  local kept = "clamp(0.5 + max(middle_x - x, y - middle_y), 0, 1)"
  local scene = vox.map(("%s * clamp(a / (2 * level), 0, 1) - pores"):format(kept), {
    a = smooth,
    pores = pores,
    level = level,
    middle_x = size.x / 2,
    middle_y = size.y / 2,
  })
  local ORANGE, STEEL = { 1, 0.5, 0.1 }, { 0.82, 0.86, 0.92 }
  local look = vox.transfer({
    points = { { -0.45, 1, ORANGE }, { -0.3, 0, ORANGE }, { 0.4, 0, STEEL }, { 0.55, 1, STEEL } },
  })
  -- Shadows are soft, so a coarser grid will do for them.
  local coarse = scene:resample({ spacing = 2 * scene.spacing.x })
  local light = coarse:ambient_occlusion({ transfer = look, rays = 64 }):resample({ like = scene })
  return scene:render({
    transfer = look,
    occlusion = light,
    azimuth = 38,
    elevation = 22,
    size = { 800, 800 },
  })
end

-- Checking ---------------------------------------------------------------------------------------

-- Pairs found pores with planted ones, nearest first and each at most once.
local function match(found, planted, grid)
  local origin, voxel, near = grid.origin, grid.spacing.x, {}
  for _, row in ipairs(found) do
    local x, y, z = row.centroid_x - origin.x, row.centroid_y - origin.y, row.centroid_z - origin.z
    local centre = { x = x / voxel, y = y / voxel, z = z / voxel }
    for _, pore in ipairs(planted) do
      local miss = apart(centre, pore)
      near[#near + 1] = miss <= TOLERANCE and { row = row, pore = pore, miss = miss } or nil
    end
  end
  table.sort(near, function(a, b)
    return a.miss < b.miss
  end)
  local is_taken, count = {}, 0
  for _, pair in ipairs(near) do
    if not is_taken[pair.row] and not pair.pore.label then
      is_taken[pair.row], count = true, count + 1
      pair.pore.label, pair.pore.centre_error = pair.row.label, pair.miss
      pair.pore.radius_error = pair.row.equivalent_diameter / 2 / voxel - pair.pore.radius
    end
  end
  return count
end

-- The workflow -----------------------------------------------------------------------------------

local stages, last = {}, vox.clock()
local function finished(stage, outcome, ...)
  local seconds = vox.clock() - last
  stages[#stages + 1] = { stage = stage, seconds = seconds, outcome = outcome:format(...) }
  print(("%7.3f s  %-12s %s"):format(seconds, stage, stages[#stages].outcome))
  last = last + seconds
end
local started = last

local name = (args.mesh or "valve"):match("[^/]*$"):gsub("%.%w+$", "")
local cad = args.mesh and vox.read(args.mesh) or valve_body()
local mode = vox.is_closed(cad) and "coverage" or "solid" -- for an open mesh, coverage is slow
local metal = cad:voxelize({ resolution = args.size - 2 * MARGIN, margin = MARGIN, mode = mode })
metal = metal:astype({ dtype = "f32" })
finished("voxelize", "%d triangles to %d x %d x %d", cad.face_count, table.unpack(metal.size))

math.randomseed(args.seed)
local planted = choose_pores(metal, args.pores)
carve(metal, planted)
local shortfall = #planted < args.pores and "; a larger size= makes room for more" or ""
finished("plant", "%d pores of radius %d to %d voxels%s", #planted, SMALLEST, LARGEST, shortfall)

local geometry = scanner_for(metal)
local lengths = metal:project({ geometry = geometry })
local attenuation = 2.5 / lengths:max() -- the longest path lets 8% of the photons through
local views = (lengths * attenuation):add_noise({ photons = args.photons, seed = args.seed })
finished("scan", "%d cone-beam views of %d x %d", views.size.z, views.size.x, views.size.y)

-- From here to the check, nothing knows what was planted.
local scan = views:fbp({ geometry = geometry, like = metal.grid })
finished("reconstruct", "by FDK")

local smooth = scan:gaussian({ sigma = 0.6 })
local level = smooth:otsu()
local solid = smooth:threshold({ above = level })
local envelope = solid:fill_holes()
local voids = vox.map("a && !b", { a = envelope, b = solid }, { dtype = "u8" })
voids = voids:remove_small({ min_voxels = 8 })
local porosity = voids:count() / envelope:count()
finished("segment", "porosity %.3g%%", 100 * porosity)

local labels = separate(smooth, voids, level)
local found = labels:measure()
finished("separate", "%d voids are %d pores", select(2, voids:label()), #found)

local surface = smooth:isosurface({ level = level, closed = true })
finished("surface", "%d triangles", surface.face_count)

local view = cutaway(smooth, voids, level)
finished("render", "with ambient occlusion")

local hits = match(found, planted, scan.grid)
finished("check", "found %d of %d, with %d false finds", hits, #planted, #found - hits)
print(("%7.3f s  of computation, on %s"):format(last - started, vox.device()))

-- The report -------------------------------------------------------------------------------------

local pores = found:sort({ by = "volume", descending = true })
local function slice(overlay) -- through the largest pore
  local z = pores[1] and (pores[1].min_z + pores[1].max_z) // 2
  return scan:picture({ z = z, overlay = overlay, zoom = 480 / args.size, scale_bar = true })
end

local facts = {
  { "pores found", #found },
  { "porosity", ("%.3g%%"):format(100 * porosity) },
  { "planted and found", ("%d of %d"):format(hits, #planted) },
  { "false finds", #found - hits },
  { "computation", ("%.2f s"):format(last - started) },
}
local shown = { "label", "volume", "equivalent_diameter", "centroid_x", "centroid_y", "centroid_z" }
local report = vox.report({
  title = "Inspection of " .. name,
  options = args,
  content = {
    { facts = facts },
    { picture = view, caption = "The scan, with a quarter cut away but for its pores." },
    { heading = "The scan" },
    { picture = slice(), caption = "A slice of the reconstruction." },
    { picture = slice(labels), caption = "The same, with each pore in a colour of its own." },
    { histogram = smooth, label = "attenuation", caption = ("Metal is above %.3g."):format(level) },
    { histogram = pores, column = "equivalent_diameter", caption = "The sizes of the pores." },
    { heading = "The pores that were found" },
    ("Lengths are in %s. %s_pores.csv has more."):format(scan.unit or "the mesh's units", name),
    { table = pores, columns = shown },
    { heading = "The pores that were planted" },
    ("Lengths are in voxels. Each has the label of the pore found within %d."):format(TOLERANCE),
    vox.table(planted, { columns = { "x", "y", "z", "radius", "touching", "label" } }),
    { heading = "The stages" },
    vox.table(stages, { columns = { "stage", "seconds" } }),
  },
})

report:write(name .. "_report.html")
pores:write(name .. "_pores.csv")
surface:write(name .. "_surface.stl")
view:write(name .. ".png")
finished("write", "%s_report.html, %s_pores.csv, %s_surface.stl and %s.png", name, name, name, name)
