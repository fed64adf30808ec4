-- Zarr and OME-TIFF, against zarr-python and tifffile.
local engine = require("support.engine")
local install = require("support.install")
local t = require("support.testing")
local vox = require("voxkiln")

local function peer(script)
  return install.python(t.tests .. "/io/fixtures/" .. script, t.path())
end

local function refuses(name, o, ...)
  t.fails(function()
    vox.read(t.path(name), o)
  end, ...)
end

local function bytes_of(v)
  v:write(t.path("bytes.npy"))
  return t.read(t.path("bytes.npy"))
end

local function check_arrays()
  local stores = vox.files(t.path("same/*.zarr"))
  local regions = { {}, { from = { 5, 4, 3 }, size = { 9, 8, 7 } }, { step = { 13, 2, 5 } } }
  t.equal(#stores, 18)
  for _, store in ipairs(stores) do
    for _, o in ipairs(regions) do
      local expected = vox.read((store:gsub("zarr$", "npy")), o)
      assert(bytes_of(vox.read(store, o)) == bytes_of(expected), store)
    end
  end
  for _, name in ipairs({ "lzma", "delta", "complex64" }) do
    refuses(name .. ".zarr", {}, " " .. name, "is not supported")
  end
end

local function check_image(name)
  local info = vox.info(t.path(name))
  t.equal({ info.channels, info.times, info.levels, info.time_step }, { 3, 2, 2, 90 })
  t.equal({ info.spacing, info.origin, info.unit }, { { 50, 40, 3000 }, { 300, 200, 1000 }, "nm" })
  for _, coarse in ipairs({
    vox.read(t.path(name), { channel = "gfp", time = 1, level = 1 }),
    vox.read(t.path(name .. "/s1/"), { channel = 1, time = 1 }),
  }) do
    t.equal(coarse, (t.volume({ 4, 3, 4 }, "u16", function(x, y, z)
      return (3 + 1) * 192 + z * 48 + y * 16 + x * 2
    end)))
    t.equal({ coarse.spacing, coarse.origin }, { { 100, 80, 3000 }, { 325, 220, 1000 } })
  end
  t.equal(vox.read(t.path(name), { channel = 488, time = 0 }):get(0, 0, 0), 2 * 192)
  refuses(name, { time = 0 }, "3 channels", "channel=1  GFP")
  refuses(name, { level = 2 }, "no level 2", "from 0 to 1")
end

local function check_groups()
  refuses("plate", {}, 'series=0  or dataset="A/2/0"', 'series=1  or dataset="A/10/0"')
  t.equal(vox.info(t.path("plate")).series, 2)
  t.equal(vox.info(t.path("plate"), { dataset = "/A/10" }).channel_names, { "one", "two" })
  local rgb = vox.read(t.path("group.zarr"), { series = 1, channel = 2 })
  t.equal(rgb, (t.volume({ 4, 5, 2 }, "u16", function(x, y, z)
    return x * 30 + y * 6 + z * 3 + 2
  end)))
  t.equal(vox.read(t.path("group.zarr/angles")), { 0, 1, 2, 3, 4 })
  t.contains(t.warnings(function()
    t.equal(vox.read(t.path("group.zarr"), { dataset = "flat" }).size, { 4, 3, 1 })
  end)[1], "resolution", "not applied")
  refuses("group.zarr", { dataset = "flat", level = 1 }, "has no levels")
  refuses("group.zarr", { dataset = "dark" }, "no array or group dark")
end

local function check_tiff(name)
  local info, names = vox.info(t.path(name)), { "DAPI", "<\u{3b1}> & co", "488" }
  t.equal({ info.channel_names, info.times, info.time_step, info.unit }, { names, 2, 90, "um" })
  t.near(info.spacing, { 0.25, 0.5, 2 }, 1e-12)
  for time = 0, 1 do
    for c, channel in ipairs(names) do
      local expected = t.volume({ 8, 6, 4 }, "u16", function(x, y, z)
        return (time * 3 + c - 1) * 192 + z * 48 + y * 8 + x
      end)
      t.equal(vox.read(t.path(name), { channel = channel, time = time }), expected)
    end
  end
end

engine.plain("we read what zarr-python and tifffile write", function()
  peer("write_zarr.py")
  check_tiff("TCZYX.ome.tif")
  check_tiff("ZTCYX.ome.tif")
  check_arrays()
  check_image("image2.zarr")
  check_image("image3.zarr")
  check_groups()
end)

local function random(name, most)
  return t.volume({ 13, 9, 5 }, name, function()
    return math.random(0, most)
  end):with({ spacing = { 0.25, 0.3, 1 }, origin = { 1.5, -2, 3 }, unit = "um" })
end

local function write_plain()
  local ways = { {}, { version = 2 }, { shard = false }, { compress = false, shard = 10 } }
  require("voxkiln.core").make_folders(t.path("plain"))
  for i, name in ipairs(t.dtypes()) do
    local v, o = random(name, 100), ways[i % #ways + 1]
    o.ome, o.chunk = false, not o.shard and 4 or nil
    v:write(t.path("plain/" .. name .. ".zarr"), o)
    v:write(t.path("plain/" .. name .. ".npy"))
  end
end

engine.plain("zarr-python and tifffile read what we write", function()
  local points, labels = {}, random("u16", 3)
  for time = 0, 2 do
    points[time + 1] = { random("u16", 65535), random("u16", 4000) }
    for channel, v in ipairs(points[time + 1]) do
      v:write(t.path(("%d%d.npy"):format(time, channel - 1)))
    end
  end
  labels:write(t.path("labels.npy"))
  local o = { channel_names = { '<DAPI> & "co"', "\u{3b1}-tubulin" }, time_step = 2.5 }
  vox.write(points, t.path("a.ome.tif"), o)
  labels:write(t.path("labels.nrrd"))
  engine.run_line(0, "convert a.ome.tif old.ome.zarr version=0.4 levels=4 labels.cells=labels.nrrd")
  engine.run_line(0, "convert labels.nrrd old.ome.zarr/labels/added")
  o.levels, o.labels, o.chunk, o.shard = 4, { cells = labels }, { 4, 3, 2 }, { 8, 6, 4 }
  vox.write(points, t.path("new.ome.zarr"), o)
  labels:write(t.path("new.ome.zarr/labels/added"))
  local output = engine.run_line(0, "convert new.ome.zarr converted.ome.tif compress=true")
  t.contains(output, "(cells, added) are not converted")
  write_plain()
  t.equal(peer("check_ome.py"), #t.dtypes() .. "\n")
end)
