-- Channels by name, and several volumes in one file.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function volume(first)
  return (t.volume({ 4, 3, 2 }, "u16", function(x, y, z)
    return first + x + 4 * y + 12 * z
  end))
end

for _, name in ipairs({ "a.ome.tif", "a.zarr" }) do
  t.case("channels and time points in " .. name, function()
    local path, a, b, c = t.path(name), volume(0), volume(100), volume(200)
    vox.write({ GFP = b:stream(), DAPI = a }, path)
    t.equal(vox.info(path).channel_names, { "DAPI", "GFP" })
    t.equal(vox.read(path, { channel = "GFP" }), b)
    vox.write({ a, b, c }, path, { along = "time", time_step = 0.5 })
    local info = vox.info(path)
    t.equal({ info.channels, info.times, info.time_step }, { 1, 3, 0.5 })
    t.equal(vox.read(path, { time = 2 }), c)
    vox.write({ { x = a, y = b }, { x = c, y = a } }, path)
    t.equal(vox.read(path, { time = 1, channel = "x" }), c)
  end)
end

t.once("a name chooses one channel, or is refused", function()
  local path, list = t.path("a.ome.tif"), {}
  for i = 1, 6 do
    list[i] = volume(i - 1)
  end
  vox.write(list, path, { channel_names = { "gfp", "GFP", "DAPI", 0, "twin", "twin" } })
  for chosen, channel in pairs({ gfp = 0, GFP = 1, dapi = 2, ["0"] = 3, [0] = 0 }) do
    t.equal(vox.read(path, { channel = chosen }):get(0, 0, 0), channel, chosen)
  end
  local function refuses(file, chosen, ...)
    t.fails(function()
      vox.read(file, { channel = chosen })
    end, ...)
  end
  refuses(path, -1, "6 channels", "from 0 to 5")
  refuses(path, "twin", "4 and 5 are all named twin")
  refuses(path, "DAPY", "no channel named DAPY", "did you mean DAPI?")
  vox.write(list, path)
  refuses(path, "DAPI", "does not name its channels", "from 0 to 5")
end)

t.once("volumes that do not belong in one file are refused", function()
  local a = volume(0)
  local function refuses(value, o, ...)
    t.fails(function()
      vox.write(value, t.path("a.ome.tif"), o)
    end, ...)
  end
  refuses({}, {}, "channel 0 must be a volume")
  refuses({ a, 7 }, {}, "channel 1 must be a volume")
  refuses({ a, b = a }, {}, "must be a list")
  refuses({ a, a:with({ spacing = 2 }) }, {}, "different grids")
  refuses({ a, vox.volume({ like = a, dtype = "f32" }) }, {}, "channel 1 is f32", "astype")
  refuses({ { a, a }, { a } }, {}, "time point 1 does not have the channels")
  refuses({ { p = a }, { q = a } }, {}, "time point 1 does not have the channels")
  refuses({ a, a }, { channel_names = { "one" } }, "1 names for 2 channels")
  refuses({ a }, { channel_names = { "\xff" } }, "UTF-8")
  refuses({ p = a, q = a }, { channel_names = { "q", "p" } }, "channel_names=")
  for _, name in ipairs({ "a.tif", "a.nrrd", "z%03d.ome.tif" }) do
    t.fails(function()
      vox.write({ a, a }, t.path(name))
    end, "must end in .ome.tif or .zarr")
  end
  t.equal(vox.files(t.path()), {})
end)

engine.plain("the shell merges files, and converts the channels that are not chosen among",
  function()
    volume(0):write(t.path("a.npy"))
    volume(100):write(t.path("b.npy"))
    engine.run_line(0, "merge a.npy b.npy both.ome.tif channel_names=DAPI,488")
    engine.run_line(0, "convert both.ome.tif all.zarr")
    t.equal(vox.read(t.path("all.zarr"), { channel = "488" }), volume(100))
    engine.run_line(0, "convert all.zarr one.ome.tif channel=488")
    t.equal(vox.info(t.path("one.ome.tif")).channel_names, { "488" })
    t.equal(engine.run_line(0, "max all.zarr channel=DAPI"), "23\n")
    engine.run_line(0, "merge a.npy b.npy film.zarr along=time time_step=3")
    t.contains(engine.run_line(0, "info film.zarr"), "times      2, 3 s apart")
    t.contains(engine.run_line(1, "convert all.zarr plain.tif"), "choose one with channel=")
    t.contains(engine.run_line(2, "merge a.npy b.npy both.nrrd"), ".ome.tif")
  end)

engine.plain("the shell takes names as they are typed, and exchanges channels and times", function()
  volume(0):write(t.path("a.npy"))
  volume(100):write(t.path("b.npy"))
  local words = { "merge", t.path("a.npy"), t.path("b.npy"), t.path("a.npy"), t.path("a.zarr") }
  table.insert(words, 'channel_names=Alexa 488, 007,1.50 "new"')
  t.equal({ t.shell(t.command(words)) }, { 0, "" })
  t.equal(vox.info(t.path("a.zarr")).channel_names, { "Alexa 488", "007", '1.50 "new"' })
  engine.run_line(0, "convert a.zarr film.ome.tif along=time")
  t.equal(vox.read(t.path("film.ome.tif"), { time = 1 }), volume(100))
  engine.run_line(0, "convert film.ome.tif b.zarr along=channel")
  t.equal(vox.read(t.path("b.zarr"), { channel = 1 }), volume(100))
  t.contains(engine.run_line(1, "info b.zarr/zarr.json"), "read the folder b.zarr")
  t.contains(engine.run_line(0, "merge --help"), "together, as .ome.tif .zarr")
end)

t.once("ImageJ and NIfTI give their steps in time", function()
  local files = require("io.files")
  local description = "ImageJ=1.54\nimages=2\nframes=2\nfinterval=1.5\ntunit=min\n"
  local tiff = files.numbered_tiff(2, { description = description })
  t.equal(vox.info(t.write("a.tif", tiff)).time_step, 90)
  local nifti = files.patch(354, {
    { 0, "i4", 348 },
    { 40, "i2i2i2i2i2", 4, 1, 1, 1, 2 },
    { 70, "i2i2xxfffff", 2, 8, 1, 1, 1, 1, 250 },
    { 108, "f", 352 },
    { 123, "B", 2 + 16 }, -- mm and ms
    { 344, "z", "n+1" },
  })
  t.equal(vox.info(t.write("a.nii", nifti)).time_step, 0.25)
end)
