-- What the viewer draws and finds, on every device, against `picture`, `render` and `get`.
local camera = require("voxkiln.front.view.camera")
local colors = require("voxkiln.front.view.colors")
local f = require("view.fixtures")
local kit = require("voxkiln.kit")
local plane = require("voxkiln.front.view.plane")
local query = require("voxkiln.front.view.query")
local read_styles = require("voxkiln.front.view.styles")
local slice = require("voxkiln.front.view.slice")
local space = require("voxkiln.front.view.space")
local t = require("support.testing")
local vox = require("voxkiln")
local voxels = require("voxkiln.front.view.voxels")

local MAP, MODE = {}, { volume = 0, surface = 1, maximum = 2 }
for number, name in ipairs(colors.NAMES) do
  MAP[name] = number
end

local function style(o)
  local window = o.window or { 0, 255 }
  return {
    o.opacity or 1,
    window[1],
    window[2],
    MAP[o.colormap or "grey"],
    MODE[o.mode or "surface"],
    o.chosen or 0,
    o.only or 0,
    o.alternate or 0,
  }
end

local function never() end

-- A pixel for each voxel of a slice across z.
local function across_z(z, size)
  size = size or { 30, 24 }
  return { corner = { 0, 0, z }, right = { 1, 0, 0 }, down = { 0, 1, 0 }, size = size }
end

local function paint(scene, ...)
  local q = f.query(...)
  local pixels, brush = plane.read(q, scene.grid), { is_smooth = q.smooth ~= nil, line = 1 }
  return f.pixels(slice.paint(pixels, read_styles(q, scene), brush, never),
    {
      pixels.width,
      pixels.height,
    })
end

local function same(a, b, what)
  local mean, far = f.difference(a, b)
  assert(mean < 0.5 and far == 0, ("%s: off by %g, and %g of it far"):format(what, mean, far))
end

local EYE = {
  size = { 64, 48 },
  azimuth = 50,
  elevation = 25,
  up = { 0, 0, 1 },
  zoom = 1.5,
  look_at = {
    17,
    26,
    35,
  },
}
local TRANSFER = { 0.5, 80, 0, 0xff0000, 200, 0.6, 0xffffff }

local function draw(scene, ...)
  local q = f.query(EYE, ...)
  return f.pixels(space.draw(camera.read(q, scene), read_styles(q, scene), false, never), EYE.size)
end

local function render(value, scene, o)
  for name, setting in pairs(EYE) do
    o[name] = o[name] or setting
  end
  o.radius, o.antialias, o.background = scene.radius, 1, { 0, 0, 0 }
  return f.fetched(value:render(o))
end

local function nearly_same(a, b, what)
  local mean, far = f.difference(a, b)
  assert(mean < 0.4 and far < 0.01, ("%s: off by %g, and %g of it far"):format(what, mean, far))
  assert(f.difference(a, f.pixels(("\0"):rep(3 * 64 * 48), EYE.size)) > 3, what .. " is empty")
end

t.case("slices are those of picture, with colour maps and labels", function()
  local scan, labels = f.scan(), f.labels()
  local _, scene = f.show({ scan, labels })
  local base = style({ window = { 20, 200 }, colormap = "fire" })
  same(paint(scene, across_z(6), { l0 = base, l1 = style({ opacity = 0.6 }) }),
    f.fetched(scan:picture({ z = 6, window = { 20, 200 }, colormap = "fire", overlay = labels })),
    "z")
  local side = {
    corner = { 21, 0, -0.25 },
    right = { 0, 1, 0 },
    down = { 0, 0, 0.5 },
    size = {
      24,
      24,
    },
  }
  same(paint(scene, side, { l0 = style({}) }),
    f.fetched(scan:picture({ x = 21, window = { 0, 255 } })), "x")
end)

t.slow("every type shows its values, with NaN and infinities", function()
  for _, name in ipairs(kit.dtype.names) do
    local info = kit.dtype.info[name]
    local low = (info.is_signed or info.is_float) and -100 or 100
    local data = {
      low,
      low + 50,
      low + 100,
      info.is_float and 0 / 0 or low,
      info.is_float and 1 / 0 or low + 120,
    }
    local v = t.row(data, name)
    local scene = {
      grid = v.grid,
      layers = {
        { kind = "image", voxels = voxels.of(v) },
      },
    }
    local look = style({ window = { low, low + 100 } })
    local shown = paint(scene, across_z(0, { 6, 1 }), { l0 = look })
    for x, grey in ipairs({ 0, 128, 255, 0, 255, 0 }) do
      t.near(shown:get(x - 1, 0), grey, 1, name)
    end
  end
end)

t.case("channels add, a cover hides, a threshold has its ends, and smoothing is linear", function()
  local a, b = t.row({ 0, 100, 200, 250 }, "u8"), t.row({ 50, 0, 60, 255 }, "u8")
  local _, scene = f.show({ { data = a, kind = "image" }, { data = b, kind = "image" } })
  local row, red = across_z(0, { 4, 1 }), style({ colormap = "red" })
  t.equal({ paint(scene, row, { l0 = red, l1 = style({ colormap = "cyan" }) }):get(2, 0) },
    {
      200,
      60,
      60,
    })
  local covered = paint(scene, row, { l0 = red, l1 = style({ colormap = "blue", alternate = 1 }) })
  t.equal({ { covered:get(1, 0) }, { covered:get(2, 0) } }, { { 100, 0, 0 }, { 0, 0, 60 } })
  local marked = paint(scene, row, { l0 = style({}), b0 = { 100, 200 } })
  for x, is_set in ipairs({ false, false, true, false }) do
    local r, g = marked:get(x - 1, 0)
    t.equal(r ~= g, is_set)
  end
  t.equal(paint(scene, row, { corner = { 1.25, 0, 0 }, smooth = 1, l0 = red }):get(0, 0), 125)
end)

t.case("a layer on another grid, in another unit, lies where it is in the world", function()
  local scan, labels = f.scan(), f.labels()
  local part = labels:crop({ from = { 14, 8, 3 }, size = { 16, 16, 7 } })
  local ask, scene = f.show({ scan, kit.volume.share(part, kit.grid.convert(part.grid, "um")) })
  local shown = paint(scene, across_z(6), { l1 = style({}) })
  for y = 0, 23 do
    for x = 0, 29 do
      t.equal(math.max(shown:get(x, y)) > 0, labels:get(x, y, 6) == 2)
    end
  end
  local found = ask("probe", across_z(6),
    {
      corner = { 20.6, 15.4, 6 },
      l0 = style({}),
      l1 = style({
      }),
    })
  t.equal(found.values, { tostring(scan:get(21, 15, 6)), "2" })
  t.near(found.point, { 20.3, 27.7, 36 }, 1e-9)
end)

t.case("a mesh's outline is where it crosses the slice, and has its values", function()
  local ask, scene = f.show({ f.scan(), f.mesh() })
  local look = { l1 = style({ window = { 12, 22 }, colormap = "red" }) }
  local shown, count = paint(scene, across_z(4), look), 0
  for y = 0, 23 do
    for x = 0, 29 do -- at z = 34 it is a square, 7 voxels from the middle to each corner
      local red = shown:get(x, y)
      t.equal(red > 0, math.abs(x - 14) + math.abs(y - 12) == 7)
      t.near(red, red > 0 and 25.5 * (x / 2 - 2) or 0, 1)
      count = count + (red > 0 and 1 or 0)
    end
  end
  t.equal(count, 28)
  t.equal(ask("probe", across_z(4), look, { corner = { 22, 12, 4 } }).values, { false, "20.5" })
  t.equal(ask("probe", across_z(4), look, { corner = { 28, 1, 4 } }).values, { false, false })
end)

t.large("each mode in 3D is render's picture, with the same camera and clip", function()
  local scan, labels, mesh = f.scan(), f.labels(), f.mesh()
  local _, scene = f.show({ scan, labels, mesh })
  local tf = vox.transfer({ points = { { 80, 0, { 1, 0, 0 } }, { 200, 0.6, { 1, 1, 1 } } } })
  local clip = { normal = { 1, -1, 0 }, point = { 19, 26, 35 } }
  local cut = { clip_normal = clip.normal, clip_point = clip.point }
  nearly_same(draw(scene, cut, { l0 = style({ mode = "volume" }), t0 = TRANSFER }),
    render(scan, scene, { transfer = tf, clip = clip }), "volume")
  nearly_same(draw(scene, { parallel = 1, l0 = style({}), b0 = { 120, 1e308 } }),
    render(scan, scene, { level = 120, projection = "orthographic" }), "surface")
  nearly_same(draw(scene, { l0 = style({ mode = "maximum" }) }),
    render(scan, scene, { mode = "max", window = { 0, 255 } }), "maximum")
  nearly_same(draw(scene, { l1 = style({}) }), render(labels, scene, {}), "labels")
  nearly_same(draw(scene, cut, { l2 = style({ window = { 12, 22 }, colormap = "ocean" }) }),
    render(mesh, scene, { window = { 12, 22 }, colormap = "ocean", clip = clip }), "mesh")
end)

-- Parallel rays from above, with a pixel for each voxel. Voxel (x, y) is pixel (x + 17, 35 - y).
local function from_above(scene)
  return {
    azimuth = 0,
    elevation = 90,
    parallel = 1,
    zoom = 2 * scene.radius / 24,
    look_at = {
      17.25,
      25.75,
      35.5,
    },
  }
end

t.slow("in 3D the nearest layer wins, and one label can be shown alone", function()
  local ask, scene = f.show({ f.scan(), f.labels(), f.mesh() })
  local eye, solid = from_above(scene), style({ window = { 12, 22 }, colormap = "blue" })
  local function seen(x, y, ...)
    return { draw(scene, eye, ...):get(x + 17, 35 - y) }
  end
  local labels, mesh = { l1 = style({}) }, { l2 = solid }
  assert(seen(17, 14, labels)[2] > 0 and seen(20, 15, mesh)[3] > 0) -- both are at both places
  t.equal(seen(16, 13, labels, mesh), seen(16, 13, mesh))
  t.equal(seen(20, 15, labels, mesh), seen(20, 15, labels))
  local only = { l1 = style({ chosen = 2, only = 1 }) }
  t.equal({ seen(8, 8, only), seen(21, 15, only) }, { { 0, 0, 0 }, seen(21, 15, labels) })

  local found = ask("pick", EYE, eye, labels, mesh, { pixel = { 21 + 17.5, 35.5 - 15 } })
  t.equal({ found.values[2], found.voxel }, { "2", { 21, 15, 9 } })
  found = ask("pick", EYE, eye, labels, mesh, { pixel = { 16 + 17.5, 35.5 - 13 } })
  t.near(found.point, { 18, 26.5, 39 }, 1e-3)
  t.equal(found.values[3], "18")
  t.equal(ask("pick", EYE, eye, labels, mesh, { pixel = { 1, 1 } }).values, {})
  local bounds = ask("bounds", EYE, eye, mesh)
  t.near({ bounds.middle, bounds.extents }, { { 17, 26, 35.5 }, { 10, 10, 10 } }, 1e-6)
end)

t.slow("four rays to a pixel smooth the picture on a GPU, and change nothing else", function()
  local _, scene = f.show(f.mesh())
  local q = f.query(EYE, { l0 = style({ window = { 12, 22 }, colormap = "ocean" }) })
  local fine = f.pixels(space.draw(camera.read(q, scene), read_styles(q, scene), true, never),
    EYE.size)
  local mean, far = f.difference(fine, draw(scene, q))
  assert(mean < 3 and (far > 0) == kit.device().like_gpu, mean)
end)

t.slow("render's free camera looks at its point, and refuses an eye within the scene", function()
  local mesh = f.mesh()
  local o = {
    size = { 41, 41 },
    azimuth = 0,
    elevation = 0,
    projection = "orthographic",
    antialias = 1,
  }
  o.look_at, o.radius = { 22, 26, 35.5 }, 20.5 -- its tip, at a pixel for each mm
  local shown = f.fetched(mesh:render(o))
  for x, is_mesh in pairs({ [9] = false, [11] = true, [19] = true, [21] = false }) do
    t.equal(math.min(shown:get(x, 20)) < 255, is_mesh)
  end
  o.radius = 1
  t.fails(function()
    mesh:render(o)
  end, "behind the eye", "zoom=")
end)

t.slow("a row leads to a voxel of its object, though its centroid is outside", function()
  local labels = t.volume({ 9, 9, 5 }, "u32", function(x, y, z)
    local is_ring = z == 2 and math.max(math.abs(x - 4), math.abs(y - 4)) == 3
    return is_ring and 7 or z % 4 == 0 and x == 1 and y == 2 and 9 or 0
  end)
  local ask = f.show(labels)
  for _, label in ipairs({ 7, 9 }) do
    t.equal(labels:get(table.unpack(ask("locate", { label = label }).voxel)), label)
  end
  t.equal(select(2, pcall(ask, "locate", { label = 8 })).status, 404)
end)

t.once("a long table comes in pages, sorted, and opens at a label's", function()
  local labels = t.volume({ 250, 4, 1 }, "u32", function(x, y)
    return y <= x % 4 and 1000 - x or 0
  end)
  local ask = f.show({ data = labels, kind = "labels" })
  local page = ask("objects", { label = 990 })
  t.equal({ page.first, page.count, #page.rows, page.rows[40][1] }, { 200, 250, 50, "990" })
  page = ask("objects", { sort = 2, descending = 1, first = 100 })
  t.equal({ page.columns[2], page.first, page.rows[24][2], page.rows[25][2] },
    {
      "voxels",
      100,
      "3",
      "2",
    })
  local own = vox.table({ { label = 990, note = "cracked" } }, { columns = { "label", "note" } })
  ask = f.show({ data = labels, kind = "labels", table = own })
  t.equal(ask("objects", { label = 990 }).rows, { { "990", "cracked" } })
end)

-- The number of voxels that `work` reads from files.
local function voxels_read(work)
  local header, count = require("voxkiln.io.header"), 0
  local queue = header.queue
  function header.queue(region, from, size)
    count = count + size[1] * size[2] * size[3]
    return queue(region, from, size)
  end
  local ok, problem = pcall(work)
  header.queue = queue
  return assert(ok, problem) and count
end

t.slow("of a streamed volume, only what is on screen is read, and only once", function()
  local scan, scene = f.scan(), nil
  scan:write(t.path("scan.nrrd"))
  t.equal(voxels_read(function()
    scene = select(2, f.show(vox.read(t.path("scan.nrrd"), { stream = true })))
  end), 30 * 24, "the middle slice, for the histogram")
  local _, whole = f.show(scan)
  for _, case in ipairs({
    { across_z(3), 30 * 24 },
    { across_z(3), 0 },
    {
      { corner = { 10, 10, 5 }, right = { 0.1, 0, 0 }, down = { 0, 0.1, 0 }, size = { 30, 30 } },
      6 * 6,
    },
    { { corner = { 7, 0, 0 }, right = { 0, 3, 0 }, down = { 0, 0, 3 }, size = { 8, 4 } }, 22 * 4 },
    { across_z(12), 0 },
  }) do
    t.equal(voxels_read(function()
      same(paint(scene, case[1], { l0 = style({}) }), paint(whole, case[1], { l0 = style({}) }),
        "streamed")
    end), case[2])
  end
  local look = { l0 = style({ mode = "volume" }), t0 = TRANSFER }
  same(draw(scene, look), draw(whole, look), "in 3D")
end)

t.once("a pyramid shows the level that suits the zoom, with its channels, times and labels",
  function()
    local scan, path = f.scan(), t.path("scan.zarr")
    scan:write(path, { levels = 2, labels = { balls = f.labels() } })
    local _, scene = f.show(path)
    t.equal({ scene.layers[2].name, scene.layers[2].kind }, { "balls", "labels" })
    local coarse = vox.read(path, { level = 1 })
    local halved = {
      corner = { 0.5, 0.5, 6 },
      right = { 2, 0, 0 },
      down = { 0, 2, 0 },
      size = {
        15,
        12,
      },
    }
    t.equal(voxels_read(function()
      local z = 6 * coarse.size.z // 12
      same(paint(scene, halved, { l0 = style({}) }),
        f.fetched(coarse:picture({
          z = z,
          window = {
            0,
            255,
          },
        })), "coarse")
    end), 15 * 12)
    same(paint(scene, across_z(6), { l0 = style({}) }),
      f.fetched(scan:picture({
        z = 6,
        window = {
          0,
          255,
        },
      })), "fine")

    local frames = { t.row({ 1, 2 }, "u8"), t.row({ 3, 4 }, "u8") }
    vox.write(frames, t.path("channels.ome.tif"), { channel_names = { "dapi", "gfp" } })
    vox.write(frames, t.path("times.ome.tif"), { along = "time" })
    local ask = f.show({ t.path("channels.ome.tif"), t.path("times.ome.tif") })
    local described, all = ask("scene"), { l0 = style({}), l1 = style({}), l2 = style({}) }
    t.equal({ described.layers[2].name, described.times }, { "gfp", 2 })
    t.equal(ask("probe", across_z(0), all, { time = 1 }).values, { "1", "3", "3" })
    t.equal(ask("probe", across_z(0), all, { time = 0 }).values, { "1", "3", "1" })
  end)

t.once("a file with no header of its own opens, and one too large for memory streams", function()
  local mask = t.volume({ 8, 8, 8 }, "u8", function(x)
    return x // 4
  end)
  mask:write(t.path("mask.binvox"))
  t.equal(select(2, f.show(t.path("mask.binvox"))).layers[1].kind, "mask")
  mask:write(t.path("mask.nrrd"))
  local open, budget = require("voxkiln.front.view.files"), { bytes = 5 * mask.voxels }
  for _, is_streamed in ipairs({ false, true }) do
    t.equal(open(t.path("mask.nrrd"), {}, budget)[1].voxels:level(0).streamed, is_streamed)
  end
end)

t.once("a first window is not spoilt by hot pixels, infinities or a flat volume", function()
  local function survey_of(value)
    return select(2, f.show((t.volume({ 100, 100, 1 }, "f32", value)))).layers[1].survey
  end
  local found = survey_of(function(x, y)
    return x + y == 0 and 1e5 or x + y == 198 and -math.huge or x
  end)
  t.near({ found.window, found.min, found.max }, { { 0, 99 }, 0, 1e5 }, 1)
  for _, value in ipairs({ 0, -7, 0 / 0 }) do
    local window = survey_of(function()
      return value
    end).window
    assert(window[1] < window[2])
  end
end)

t.once("bad layers are refused in the script's own terms", function()
  local scan = f.scan()
  for phrase, layers in pairs({
    ["a layer must be"] = { scan, 3 },
    ["did you mean colormap"] = { data = scan, colourmap = "red" },
    ["low below its high"] = { data = scan, window = { 1, 1 } },
    ["the column label"] = { data = scan, table = vox.table({ { size = 1 } }) },
    ["no meaning for a mesh"] = { data = f.mesh(), kind = "mask" },
    ["from 1 to 64 layers"] = {},
    ["not a volume or a mesh"] = t.write("rows.csv", "a\n1\n"),
  }) do
    t.fails(function()
      vox.view(layers, { wait = false })
    end, "view: ", phrase)
  end
end)

local NONSENSE = {
  "",
  ",",
  "-",
  "nan",
  "inf",
  "-inf",
  "1e999",
  "0x10",
  " 1",
  "1 ",
  "1,",
  "1e",
  "1..2",
  "--1",
  "\0",
  "\xff",
  "os.exit()",
  "../x",
  "0",
  "-1",
  "0.5",
  "1e-320",
  "1e15",
  "-1e15",
  "1e308",
  "-1e308",
  "9223372036854775807",
  "-9223372036854775808",
  ("9"):rep(400),
  ("1,"):rep(300) .. "1",
}

-- One of its numbers is replaced, or all of them, or it is left out.
local function spoil(text)
  local words, chance = {}, math.random()
  for word in text:gmatch("[^,]+") do
    words[#words + 1] = word
  end
  words[math.random(math.max(#words, 1))] = NONSENSE[math.random(#NONSENSE)]
  return chance < 0.7 and table.concat(words, ",") or
    chance < 0.9 and NONSENSE[math.random(#NONSENSE)] or nil
end

t.slow("whatever its values, a request is answered or else refused as a bad one", function()
  local scan = f.scan()
  local ask = f.show({ scan, f.labels(), f.mesh(), scan:stream() })
  local good = f.query(EYE, across_z(6), {
    size = { 8, 6 },
    l0 = style({ mode = "volume" }),
    t0 = TRANSFER,
    l1 = style({ chosen = 1 }),
    l2 = style({
    }),
    l3 = style({}),
    b3 = { 100, 200 },
    clip_normal = { 1, 0, 0 },
    clip_point = { 17, 0, 0 },
    pixel = {
      4,
      3,
    },
    layer = 1,
    label = 2,
    sort = 1,
    descending = 0,
    first = 0,
    time = 0,
    fine = 0,
    line = 1,
    smooth = 1,
    parallel = 0,
  })
  local keys, outcomes = kit.sorted_keys(good), { [true] = 0, [false] = 0 }
  for round = 1, vox.device().kind == "emulate" and 140 or 700 do
    local q, name = f.query(good),
      ({ "slice", "frame", "probe", "pick", "bounds", "objects", "locate" })[round % 7 + 1]
    for _ = 1, math.random(2) do
      local key = keys[math.random(#keys)]
      q[key] = spoil(good[key])
    end
    local ok, problem = pcall(ask, name, q)
    assert(ok or query.is_refusal(problem) and problem.status // 100 == 4,
      ("%s: %s"):format(name, problem))
    outcomes[ok] = outcomes[ok] + 1
  end
  assert(math.min(outcomes[true], outcomes[false]) > 20)
  for _, size in ipairs({ { 4097, 1 }, { 4096, 4096 }, { 0, 1 } }) do
    t.equal(select(2, pcall(ask, "frame", good, { size = size })).status, 400)
  end
  for _, name in ipairs({ "..", ".", "types.d.ts", "init.lua" }) do
    t.equal(select(2, pcall(ask, name)).status, 404)
  end
end)
