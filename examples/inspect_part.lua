-- Inspects a casting, from its CAD mesh to a report. It plants pores and a dent in the part, and
-- simulates a faulty CT scan of it in a random pose. Then reconstruct_scan and inspect, which know
-- none of that, must find it all again.
--
--   voxkiln run examples/inspect_part.lua [MESH] [NAME=VALUE...]      --help lists the options
--
-- The results go to the current folder: NAME_report.html, NAME_pores.csv, NAME_surface.stl,
-- NAME.png and NAME_deviation.png.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Plants flaws in a part, simulates a CT scan of it, and finds them again.",
  inputs = {
    { name = "mesh", type = "path", optional = true, help = "the part; by default a valve body" },
  },
  options = {
    size = { type = "integer", default = 160, range = { 32, 4096 }, help = "voxels on a side" },
    pores = { type = "integer", default = 120, range = { 0, 2000 }, help = "how many to plant" },
    photons = { type = "finite", default = 10000, above = 0, help = "for each pixel of a view" },
    seed = { type = "integer", default = 1, help = "of the pores, the pose and the noise" },
  },
})

-- All in voxels.
local MARGIN = 4 -- of air around the part
local SMALLEST, LARGEST = 2, 6 -- radii of the pores
local WALL = 3 -- the least metal around a pore, or around a pair
local OVERLAP = 0.5 -- of the two in a pair
local TOLERANCE = 2 -- between a planted pore's centre and a found one's
local DENT, DENT_RADIUS = 2, 16 -- its depth, and the radius of the ball that makes it
local ALLOWED = 1 -- the deviation that passes
local AXIS_SHIFT = 3.3 -- in pixels

local TRIES = 500 -- places for each pore, before the part counts as full

local function apart(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 + (a.z - b.z) ^ 2)
end

-- The part ---------------------------------------------------------------------------------------

-- A bored globe with three flanged pipes. Each term is a depth in mm, so max joins and min cuts.
local function valve_body()
  local function flanged_pipe(along, a, b, radius)
    local pipe = "min(23 - hypot(A, B), 24 - abs(L - 24))"
    local flange = "min(R - hypot(A, B), 5 - abs(L - 43))"
    local bolt_holes = "hypot(abs(A) - 0.57 * R, abs(B) - 0.57 * R) - 3.5"
    local depth = ("max(%s, min(%s, %s))"):format(pipe, flange, bolt_holes)
    return (depth:gsub("%u", { L = along, A = a, B = b, R = radius }))
  end
  local steps = {
    "u = x - 49.5; v = y - 49.5; w = z - 49.5",
    "top = " .. flanged_pipe("w", "u", "v", 37),
    "base = " .. flanged_pipe("-w", "u", "v", 48),
    "side = " .. flanged_pipe("u", "v", "w", 33),
    "body = max(max(top, base), max(side, 32 - hypot(hypot(u, v), w)))",
    "bores = min(hypot(u, v) - 10, max(hypot(v, w) - 9, -u))",
    "min(body, bores)",
  }
  local grid = vox.grid({ size = { 100, 100, 100 }, origin = { -49.5, -49.5, -49.5 }, unit = "mm" })
  return vox.map(table.concat(steps, "; "), {}, { like = grid }):isosurface({ level = 0 })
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
    if (outside < 0.5f && min(x, min(y, z)) >= 0 && x < size.x && y < size.y && z < size.z)
      metal[i] = fminf(metal[i], fmaxf(outside + 0.5f, 0));
  }]]

local function carve(metal, balls)
  local kernel = vox.kernel({ source = CARVE })
  for _, ball in ipairs(balls) do
    local centre, side = { ball.x, ball.y, ball.z }, math.ceil(2 * ball.radius) + 2
    kernel:launch({ over = { side, side, side } }, metal, metal.size, centre, ball.radius)
  end
end

-- Presses a ball into the surface where a blurred copy is steepest, far from any edge. Returns
-- the place.
local function dent(metal)
  local dx, dy, dz = metal:gaussian({ sigma = 4 }):gradient()
  local skin = metal:gaussian({ sigma = 1 }):threshold({ above = 0.2, at_most = 0.8 })
  local steep = (dx * dx + dy * dy + dz * dz) * skin
  local index, size = steep:threshold({ above = 0.998 * steep:max() }):nonzero():get(0), metal.size
  local x, y, z = index % size.x, index // size.x % size.y, index // (size.x * size.y)
  local inward = kit.vector.unit({ dx:get(x, y, z), dy:get(x, y, z), dz:get(x, y, z) }, "the slope")
  local place = kit.vector.add({ x, y, z }, inward, 0.5 - metal:get(x, y, z))
  local centre = kit.vector.add(place, inward, DENT - DENT_RADIUS)
  carve(metal, { { x = centre.x, y = centre.y, z = centre.z, radius = DENT_RADIUS } })
  return place
end

-- Scanning ---------------------------------------------------------------------------------------

-- The same voxels, turned at random about their middle, which goes to the origin.
local function in_random_pose(metal)
  local turn = { azimuth = uniform(0, 360), elevation = math.deg(math.asin(uniform(-1, 1))) }
  turn.up = { uniform(-1, 1), uniform(-1, 1), uniform(-1, 1) }
  local right, up, forward = kit.vector.view_axes(turn)
  local turned = metal:with({ direction = { right, forward, up }, origin = { 0, 0, 0 } })
  local last = kit.grid.to_world(turned.grid, kit.vector.add(metal.size, { 1, 1, 1 }, -1))
  return turned:with({ origin = kit.vector.scale(last, -0.5) })
end

-- A magnification of 2, on a detector that holds the shadow in any pose.
local function scanner_for(metal)
  local size, voxel = metal.size, metal.spacing.x
  local around_middle = vox.volume({ size = size, dtype = "u8", fill = 1 })
  around_middle:set(size.x // 2, size.y // 2, size.z // 2, 0)
  local is_metal = metal:threshold({ above = 0 }):with({ like = around_middle })
  local radius = around_middle:distance():max({ mask = is_metal })
  local side, distance = 2 * math.ceil(1.005 * radius + MARGIN), 16 * radius * voxel
  return {
    pixel = 2 * voxel,
    unit = metal.unit,
    source_to_axis = distance,
    source_to_detector = 2 * distance,
  }, { side + 2 * math.ceil(AXIS_SHIFT), side }
end

-- Counts from a beam of two energies. Pixels differ in gain, one in 500 is dead, and the axis is
-- not where the scanner says.
local function take_scan(part, scanner, detector)
  local actual = { views = 3 * args.size // 2, detector = detector, offset = AXIS_SHIFT }
  for name, value in pairs(scanner) do
    actual[name] = value
  end
  local lengths = part:project({ geometry = vox.cone(actual) })
  local lines = vox.map([[
    gain = (1 + 0.01 * sin(x * x + 7 * y)) * ((131 * x + 71 * y * y) % 499 != 0);
    -log(gain * (exp(-4 * l / longest) + exp(-1.6 * l / longest)) / 2)
  ]], { l = lengths, longest = lengths:max() })
  local counts = lines:add_noise({ photons = args.photons, seed = args.seed, counts = true })
  return counts:astype({ dtype = args.photons < 6e4 and "u16" or "f32" })
end

-- Showing ----------------------------------------------------------------------------------------

-- The part with its nearest quarter cut away, but for the pores. Metal is 1 and a pore -1.
local function cutaway(smooth, voids)
  local pores, size, level = voids:gaussian({ sigma = 0.7 }), smooth.size, smooth:otsu()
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

-- The depth of the worst deviation, if that is where the dent was made.
local function describe_dent(deviations, place, grid)
  local function cell(name)
    return deviations[1][("%s_%s"):format(name, grid.unit or "units")]
  end
  local found = deviations[1] and kit.grid.to_voxel(grid, { cell("x"), cell("y"), cell("z") })
  if not found or apart(found, place) > DENT_RADIUS / 2 then
    return "missed"
  end
  return ("%.2f voxels deep"):format(-cell("value") / grid.spacing.x)
end

-- From the part's voxels to where the pose and then the fit take them.
local function there_and_back(grid, posed, matrix)
  local placed = kit.affine.compose(matrix, kit.affine.to_world(posed))
  return kit.affine.compose(kit.affine.to_voxels(grid), placed)
end

-- How far the corners of the part's grid end up from themselves.
local function pose_error(map, size)
  local worst = 0
  for axis, row in ipairs(map) do
    local change = { table.unpack(row) }
    change[axis] = change[axis] - 1
    worst = math.max(worst, kit.affine.farthest(change, { 0, 0, 0 }, size))
  end
  return worst
end

local function move(points, map)
  for _, p in ipairs(points) do
    local turned = kit.affine.turn(map, { p.x, p.y, p.z })
    p.x, p.y, p.z = turned[1] + map[1][4], turned[2] + map[2][4], turned[3] + map[3][4]
  end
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

local design = mode == "coverage" and cad or metal:isosurface({ level = 0.5, closed = true })
local allowed = ALLOWED * metal.spacing.x
local dent_place = dent(metal)
math.randomseed(args.seed)
local planted = choose_pores(metal, args.pores)
carve(metal, planted)
local shortfall = #planted < args.pores and "; a larger size= makes room for more" or ""
finished("plant", "a dent %d voxels deep, and %d pores of radius %d to %d voxels%s", DENT, #planted,
  SMALLEST, LARGEST, shortfall)

local posed, scanner, detector = in_random_pose(metal), scanner_for(metal)
local counts, counts_path = take_scan(posed, scanner, detector), name .. "_counts.nrrd"
counts:write(counts_path)
finished("scan", "%d cone-beam views of %d x %d, with the axis %g pixels off", counts.size.z,
  counts.size.x, counts.size.y, AXIS_SHIFT)

-- From here to the check, nothing knows what was planted.
scanner.arc, scanner.flat, scanner.hardening, scanner.quiet = 360, args.photons, "find", true
local scan, corrections = vox.reconstruct_scan(counts_path, scanner)
os.remove(counts_path)
finished("reconstruct", "with the axis %.2f pixels off, and the beam's hardening %s",
  corrections.offset[1], #corrections.hardening > 1 and "corrected" or "left")

local title = "Inspection of " .. name
local result = vox.inspect(scan, { cad = design, tolerance = allowed, title = title, quiet = true })
local pores = result.labels:measure():sort({ by = "volume", descending = true })
local spots = #result.deviations
finished("inspect", "%d triangles, %d pores, %d place%s out of tolerance: %s",
  result.surface.face_count, #pores, spots, spots == 1 and "" or "s", result.verdict)

-- The labels lie where the CAD mesh does, so their grid turns the scan upright.
local function upright(v)
  local placed = v:astype({ dtype = "f32" }):with({ like = result.labels.grid })
  return placed:resample({ like = metal.grid, outside = 0 })
end
local voids = upright(result.labels:threshold({ above = 0 }))
local view = cutaway(upright(scan):gaussian({ sigma = 0.6 }), voids)
local map = result.surface:render({
  window = { -allowed, allowed }, color_bar = design.unit or true, azimuth = 10, elevation = 8,
})
finished("render", "the pores with ambient occlusion, and the deviation")

local round_trip = there_and_back(metal.grid, posed.grid, result.fit.matrix)
local pose = ("%.3f off"):format(pose_error(round_trip, metal.size))
if result.fit.ambiguous then -- a symmetric part takes its flaws along to whichever pose was found
  move({ dent_place, table.unpack(planted) }, round_trip)
  pose = "one of several"
end
local hits = match(pores, planted, metal.grid)
local dent_found = describe_dent(result.deviations, dent_place, metal.grid)
finished("check", "found %d of %d, with %d false finds; the dent is %s; the pose is %s", hits,
  #planted, #pores - hits, dent_found, pose)
print(("%7.3f s  of computation, on %s"):format(last - started, vox.device()))

-- The report -------------------------------------------------------------------------------------

result.report:add(
  { heading = "The pores that were planted" },
  {
    facts = {
      { "planted and found", ("%d of %d"):format(hits, #planted) },
      { "false finds", #pores - hits },
      { ("the dent of %d voxels"):format(DENT), dent_found },
      { "computation", ("%.2f s"):format(last - started) },
    },
  },
  { picture = view, caption = "The scan, with a quarter cut away but for its pores." },
  ("Lengths are in voxels. Each has the label of the pore found within %d."):format(TOLERANCE),
  vox.table(planted, { columns = { "x", "y", "z", "radius", "touching", "label" } }),
  { heading = "The stages" },
  vox.table(stages, { columns = { "stage", "seconds" } })
)

result.report:write(name .. "_report.html")
pores:write(name .. "_pores.csv")
result.surface:write(name .. "_surface.stl")
view:write(name .. ".png")
map:write(name .. "_deviation.png")
finished("write", "%s_report.html, and its pores, surface and pictures", name)
