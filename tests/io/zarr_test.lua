local core = require("voxkiln.core")
local engine = require("support.engine")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function noise(size)
  return (t.volume(size or { 13, 9, 7 }, "u16", function()
    return math.random(0, 65535)
  end))
end

local function unreadable(name, o, ...)
  t.fails(function()
    vox.read(t.path(name), o)
  end, ...)
end

local function unwritable(v, name, o, ...)
  t.fails(function()
    v:write(t.path(name), o)
  end, ...)
end

local function edit(name, pattern, replacement)
  local text, count = t.read(t.path(name)):gsub(pattern, replacement, 1)
  t.equal(count, 1, pattern)
  t.write(name, text)
end

t.case("a store keeps the voxels and the whole grid", function()
  local direction = { { 0, 1, 0 }, { -0.6, 0, 0.8 }, { 0.8, 0, 0.6 } }
  local v = noise():with({ spacing = 1 / 3, origin = { 1, 2, 3 }, direction = direction })
    :with({ unit = "mm" })
  for _, o in ipairs({ { chunk = 4, shard = 8 }, { version = 0.4, chunk = 5 }, { ome = false } }) do
    v:write(t.path("a.zarr/"), o)
    local back = vox.read(t.path("a.zarr"))
    t.equal(back, v)
    t.equal({ back.spacing, back.origin, back.direction, back.unit },
      { v.spacing, v.origin, v.direction, "mm" })
    local part = vox.read(t.path("a.zarr"), { from = { 3, 2, 1 }, size = { 8, 7, 5 } })
    assert(part:equals(v:crop({ from = { 3, 2, 1 }, size = { 8, 7, 5 } })))
  end
  v:write(t.path("a.zarr"), { unit = "um" })
  t.near(vox.info(t.path("a.zarr")).origin, { 1000, 2000, 3000 }, 1e-9)
end)

t.case("each level of a ramp is that ramp at its own voxels' places", function()
  local v = t.volume({ 16, 8, 4 }, "u16", function(x, y, z)
    return 2 * x + 40 * y + 600 * z
  end):with({
    spacing = { 1, 1, 2 },
    origin = { 5, 6, 7 },
    direction = {
      { 0, -1, 0 },
      { 0, 0, 1 },
      { 1, 0, 0 },
    },
  })
  v:write(t.path("a.zarr"), { levels = 4, downsample = "mean" })
  for level, size in ipairs({ { 8, 4, 4 }, { 4, 2, 2 }, { 2, 1, 1 } }) do
    local coarse = vox.read(t.path("a.zarr"), { level = level })
    t.equal(coarse.size, size)
    t.near(coarse, v:resample({ like = coarse, method = "linear" }), 1e-3, "level " .. level)
  end
end)

t.case("labels are never averaged", function()
  local function halved(v, o)
    v:write(t.path("a.zarr"), o)
    return vox.read(t.path("a.zarr"), { level = 1, labels = o.labels and "labels" })
  end
  local data = { 9, 1, 0, 4, 7, 9, 9, 4, 0, 0 }
  local function image(name)
    return vox.volume({ size = { 5, 2, 1 }, dtype = name, data = data })
  end
  t.equal(halved(image("u32"), { levels = 2 }), { 9, 4, 7 })
  t.equal(halved(image("u16"), { levels = 2, downsample = "mean" }), { 7, 2, 4 })
  t.equal(halved(image("u16"), { levels = 2, downsample = "mean", labels = image("u16") }),
    {
      9,
      4,
      7,
    })
  local patches = t.volume({ 32, 32, 8 }, "u16", function(x, y)
    return (x // 7 * 5 + y // 5 * 3) % 7 * 100
  end)
  t.contains(t.warnings(function()
    t.equal(halved(patches, { levels = 2 }):unique(), patches:unique())
  end)[1], "look like labels", "downsample=")
end)

t.once("by default the pyramid ends at 256 voxels a side", function()
  for length, levels in pairs({ [256] = 1, [257] = 2, [1025] = 4 }) do
    noise({ length, 2, 1 }):write(t.path("a.zarr"), { downsample = "mean" })
    t.equal(vox.info(t.path("a.zarr")).levels, levels)
  end
end)

t.once("labels join an image, whose other labels stay", function()
  local v, first, second = noise(), noise(), noise()
  v:write(t.path("a.zarr"), { levels = 2, labels = { first = v } })
  second:write(t.path("a.zarr/labels/second one"))
  first:write(t.path("a.zarr/labels/first"))
  t.equal(vox.info(t.path("a.zarr")).labels, { "first", "second one" })
  t.equal(vox.read(t.path("a.zarr"), { labels = "first" }), first)
  t.equal(vox.read(t.path("a.zarr/labels/second one")), second)
  t.equal(vox.read(t.path("a.zarr")), v)
  unreadable("a.zarr", { labels = "frist" }, "no labels named frist", "first")
  unwritable(noise({ 4, 4, 4 }), "a.zarr/labels/third", {}, "differ in size")
  unwritable(v:astype({ dtype = "f32" }), "a.zarr/labels/third", {}, "must be integers")
  unwritable(v, "a.zarr/labels/third", { version = 2 }, "its own version")
  unwritable(v, "a.zarr/labels/..", {}, "a name that can be a folder's")
  unwritable(v, "a.zarr/0", {}, "only IMAGE/labels/NAME")
  unwritable(v, "b.zarr", { labels = { ["../up"] = v } }, "a name that can be a folder's")
  t.contains(t.warnings(function()
    v:write(t.path("a.zarr"), { labels = { first = v } })
  end)[1], "no longer has labels/second one")
end)

t.once("options that cannot be honoured are refused", function()
  local v = noise()
  unwritable(v, "a.zarr", { version = 0.4, shard = 8 }, "Zarr 2 has no shards")
  unwritable(v, "a.zarr", { chunk = 3, shard = 8 }, "must be a multiple of chunk")
  unwritable(v, "a.zarr", { levels = 6 }, "at most 5")
  unwritable(v, "a.zarr", { ome = false, levels = 2 }, "levels= does not apply to a plain array")
  unwritable(v, "z%03d.zarr", {}, "not one slice")
  unwritable(v, "no/a.zarr", {}, "does not exist")
  t.equal(core.list_folder(t.path()), {})
end)

t.once("any damage to a chunk is an error that names it", function()
  local v = noise({ 8, 8, 8 })
  for name, o in pairs({
    ["c/1/0/0"] = { chunk = 4, shard = { 8, 8, 4 } },
    ["c/1/0/1"] = { chunk = 4, shard = false, compress = false },
    ["1/0/1"] = { chunk = 4, version = 2 },
  }) do
    v:write(t.path("a.zarr"), o)
    local file = "a.zarr/0/" .. name
    local whole = t.read(t.path(file))
    for at = 10, #whole, 11 do
      t.write(file, whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 4) .. whole:sub(at + 1))
      unreadable("a.zarr", {}, "a.zarr/0", name .. " is damaged")
      t.write(file, whole:sub(1, at - 10))
      unreadable("a.zarr", {}, name .. " is damaged")
    end
    t.write(file, "\1\1\1" .. whole:sub(4))
    unreadable("a.zarr", {}, ("from voxel {%d, 0, 4}"):format(o.shard and 0 or 4))
    t.equal(vox.read(t.path("a.zarr"), { size = { 8, 8, 4 } }), v:crop({ size = { 8, 8, 4 } }))
    os.remove(t.path(file))
    t.contains(t.warnings(function()
      t.equal(vox.read(t.path("a.zarr")):get(7, 3, 7), 0)
    end)[1], "lacks the file " .. name)
  end
end)

t.once("metadata that is damaged is read, or refused with its name", function()
  local values = { "0", "-1", "3", "0.5", "1e300", math.maxinteger, "null", '"x"', "[]", "{}" }
  local files = { [2] = { ".zattrs", "1/.zarray" }, [3] = { "zarr.json", "1/zarr.json" } }
  for version, names in pairs(files) do
    noise():write(t.path("a.zarr"),
      {
        version = version,
        levels = 2,
        chunk = 4,
        channel_names = {
          "a",
        },
      })
    for _, name in ipairs(names) do
      local whole = t.read(t.path("a.zarr/" .. name))
      for _ = 1, tonumber(os.getenv("VOXKILN_FUZZ")) or 60 do
        local kinds = { "%d[%d.]*", "%b[]", "%b{}", '%f[%S]"[^"]*"%f[,\n]' }
        local at = math.random(#whole)
        local rest = whole:sub(at):gsub(kinds[math.random(#kinds)], values[math.random(#values)], 1)
        t.write("a.zarr/" .. name, whole:sub(1, at - 1) .. rest)
        t.warnings(function()
          local is_read, problem = pcall(vox.read, t.path("a.zarr"),
            { level = 1, size = { 3, 3, 3 } })
          assert(is_read or problem:find("cannot read .*a.zarr"), ("%s\n%s"):format(problem, rest))
        end)
      end
      t.write("a.zarr/" .. name, whole)
    end
  end
end)

t.once("what a store states and we do not apply is named", function()
  noise():write(t.path("a.zarr"))
  edit("a.zarr/zarr.json", '"type": "translation"', '"type": "affine"')
  t.contains(t.warnings(function()
    vox.read(t.path("a.zarr"))
  end)[1], "affine", "not applied")
  edit("a.zarr/0/zarr.json", '"blosc"', '"zfp"')
  unreadable("a.zarr", {}, "codec zfp is not supported")
  t.write("empty.zarr/notes.txt", "")
  unreadable("empty.zarr", {}, "not a Zarr store")
  t.write("a.zarr.zip", "")
  unreadable("a.zarr.zip", {}, "unpack it")
end)

t.once("writing removes nothing but a Zarr store", function()
  local v = noise()
  local kept = { t.write("file.zarr", "mine"), t.write("folder.zarr/0/thesis.txt", "mine") }
  unwritable(v, "file.zarr", {}, "a file that is not a Zarr store")
  unwritable(v, "folder.zarr", {}, "a folder that is not a Zarr store")
  for i, name in ipairs({ "notes.txt", "0/notes.txt", "2024/notes.txt" }) do
    v:write(t.path(i .. ".zarr"))
    table.insert(kept, t.write(i .. ".zarr/" .. name, "mine"))
    unwritable(v, i .. ".zarr", {},
      name:gsub("^2024.*", "2024") .. ", which is not a part of the store")
  end
  for _, path in ipairs(kept) do
    t.equal(t.read(path), "mine")
  end
end)

t.once("a link to a store stays a link, and slices may lie beside stores", function()
  local v = noise()
  noise():write(t.path("real1.zarr"))
  t.shell(("ln -s real1.zarr %s"):format(t.quote(t.path("real2.zarr"))))
  v:write(t.path("real2.zarr"))
  t.equal(vox.read(t.path("real1.zarr")), v)
  v:write(t.path("z%02d.tif"))
  t.equal(vox.read(t.path()), v)
end)

t.once("a streamed store that is replaced says so", function()
  noise():write(t.path("a.zarr"))
  t.shell("touch -d yesterday " .. t.quote(t.path("a.zarr/0"))) -- the clock may not tick in time
  local old = vox.read(t.path("a.zarr"), { stream = true })
  noise():write(t.path("a.zarr"))
  t.fails(function()
    old:load()
  end, "has changed since it was opened")
end)

-- The signal comes when the first level is written, and the second is not.
local INTERRUPTED = [[
  local zarr = require("voxkiln.base.c_module")("zarr")
  local write = zarr.write
  function zarr.write(files)
    write(files)
    io.popen("kill -%s " .. io.open("/proc/self/stat"):read("n")):close()
    while true do end
  end
  vox.read("new.npy"):write("a.zarr", {levels=2})]]

engine.plain("a write that is stopped leaves the old store whole", function()
  local old = noise()
  old:write(t.path("a.zarr"))
  noise({ 64, 64, 8 }):write(t.path("new.npy"))
  local full = stream.launch(1, t.command({ "convert", "new.npy", "a.zarr" }))
  t.contains(select(2, t.shell("ulimit -f 16; " .. full)), "a.zarr/0/c/0/0/0: File too large")
  t.equal(stream.run(1, { "-e", INTERRUPTED:format("INT") }), 130)
  t.equal(stream.leftovers(), "")
  t.equal(stream.run(1, { "-e", INTERRUPTED:format("KILL") }), 137)
  t.equal(vox.read(t.path("a.zarr")), old)
  old:write(t.path("b.zarr"))
  t.equal(stream.leftovers(), "", "after the next write")
end)

engine.plain("the shell describes a store, and does not replace one that it reads", function()
  local v = noise()
  v:write(t.path("a.zarr"), { levels = 3, labels = v, channel_names = { "DAPI" } })
  t.contains(engine.run_line(0, "info a.zarr/ level=1"), "format     Zarr", "7 x 5 x 4",
    "channels   1 (DAPI)", "levels     3", "labels     labels")
  local lines = { "a.zarr a.zarr/", "a.zarr/1 a.zarr", "a.zarr a.zarr/labels/labels labels=labels" }
  for _, line in ipairs(lines) do
    t.contains(engine.run_line(2, "convert " .. line), "would replace the input")
  end
  engine.run_line(0, "copy a.zarr a.zarr/labels/more")
  engine.run_line(0, "convert a.zarr b.nrrd labels=labels level=2")
  t.equal(vox.read(t.path("b.nrrd")).size, { 4, 3, 2 })
  engine.run_line(0, "convert a.zarr b.zarr labels.kept=a.zarr/labels/more size=5,4,3")
  t.equal(vox.read(t.path("b.zarr"), { labels = "kept" }), v:crop({ size = { 5, 4, 3 } }))
end)

engine.plain("convert takes a store's labels along, or says that it cannot", function()
  local v, early, late = noise(), noise(), noise()
  local o = { levels = 2, labels = { cells = { early, late }, mask = late } }
  vox.write({ { v, v }, { v, v } }, t.path("a.zarr"), o)
  t.equal(engine.run_line(0, "convert a.zarr b.zarr"), "")
  t.equal(vox.read(t.path("b.zarr"), { labels = "cells", time = 0 }), early)
  t.equal(vox.read(t.path("b.zarr"), { labels = "mask" }), late)
  t.equal(engine.run_line(0, "convert a.zarr c.zarr time=1 channel=1 size=5,4,3"), "")
  for _, name in ipairs({ "cells", "mask" }) do
    t.equal(vox.read(t.path("c.zarr"), { labels = name }), late:crop({ size = { 5, 4, 3 } }))
  end
  t.contains(engine.run_line(0, "convert a.zarr d.ome.tif"), "(cells, mask) are not converted")
  t.contains(engine.run_line(0, "convert a.zarr d.zarr ome=false"), "no place for them")
  v:write(t.path("named.zarr"), { channel_names = { "DAPI" }, labels = v })
  t.equal(engine.run_line(0, "convert named.zarr b.zarr/labels/joined"), "")
  os.remove(t.path("a.zarr/labels/mask/0/zarr.json"))
  t.contains(engine.run_line(0, "convert a.zarr e.zarr"), "(mask) are not converted")
  t.equal(vox.info(t.path("e.zarr")).labels, { "cells" })
end)

engine.plain("a batch is resumed only while the chunks of its stores are the same", function()
  local job = t.write("job.lua", [[
    local vox = require("voxkiln")
    vox.each({"a.zarr"}, function(path)
      print("working")
      vox.read(path):write(path .. "/labels/made")
      return vox.read("flat.zarr"):sum()
    end, {resume="done"})]])
  local function works()
    return engine.run_line(0, "run " .. job):find("working") ~= nil
  end
  noise():write(t.path("a.zarr"))
  noise():write(t.path("flat.zarr"), { version = 2 })
  t.equal({ works(), works() }, { true, false })
  for _, chunk in ipairs({ "a.zarr/0/c/0/0/0", "flat.zarr/0/0/0/0" }) do
    t.shell("touch -d yesterday " .. t.quote(t.path(chunk)))
    t.equal({ works(), works() }, { true, false }, chunk)
  end
end)
