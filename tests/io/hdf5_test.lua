-- HDF5 and NeXus files as other programs make them.
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local program -- its bytes, since each case has a new folder

local function maker()
  local path = t.path("make_hdf5")
  if not program then
    if t.shell("pkg-config --exists hdf5") ~= 0 then
      t.skip("needs the headers of HDF5")
    end
    local source = t.quote(t.tests .. "/io/fixtures/make_hdf5.c")
    local status, output =
      t.shell(("cc %s -o %s $(pkg-config --cflags --libs hdf5)"):format(source, t.quote(path)))
    t.equal(status, 0, output)
    program = t.read(path)
  end
  return t.quote(t.write("make_hdf5", program))
end

-- Each list holds lines for fixtures/make_hdf5.c, whose words are text or lists of numbers.
local function make(name, ...)
  local script = ""
  for _, lines in ipairs({ ... }) do
    for _, line in ipairs(lines) do
      for _, word in ipairs(line) do
        script = script .. (type(word) == "table" and table.concat(word, " ") or word) .. "\t"
      end
      script = script .. "\n"
    end
  end
  local run = maker()
  local status, output = t.shell(("chmod +x %s && %s %s <%s"):format(run, run,
    t.quote(t.path(name)), t.quote(t.write("script", script))))
  t.equal(status, 0, output)
  return t.path(name)
end

local function refuses(read, path, ...)
  t.fails(function()
    read(path)
  end, "cannot read " .. path, ...)
end

local LENGTHS = { x = 4, y = 3, z = 5, c = 2, t = 2 }
local WEIGHTS = { x = 1, y = 10, z = 100, c = 1000, t = 10000 }

-- An array whose axes are in that order, and whose values tell their place.
local function coded(order)
  local shape, values, chunk = {}, { 0 }, {}
  for letter in order:gmatch(".") do
    local longer = {}
    for _, value in ipairs(values) do
      table.move(files.ramp(value, LENGTHS[letter], WEIGHTS[letter]), 1, LENGTHS[letter],
        #longer + 1, longer)
    end
    values, shape[#shape + 1], chunk[#chunk + 1] = longer, LENGTHS[letter], 2
  end
  return shape, values, chunk
end

t.case("axistags give the axes, in any order", function()
  for _, order in ipairs({ "zyxc", "tzyxc", "czyx", "xyzc", "yxzc", "xzcy", "tyxc" }) do
    local shape, values, chunk = coded(order)
    local tags = order:gsub(".", '{"key": "%0", "typeFlags": 2, "resolution": 0},'):sub(1, -2)
    local time, z = order:find("t") and 1 or 0, order:find("z") and 1 or 0
    local expected = t.volume({ 2, 2, 1 + z }, "f64", function(i, j, k)
      return 1 + 2 * i + 10 * (1 + j) + 100 * z * (1 + 3 * k) + 1000 + 10000 * time
    end)
    for _, chunks in ipairs({ {}, { chunk } }) do
      local path = make("a.h5", {
        { "data", "/exported_data", shape, values, chunks[1] },
        { "attribute", "/exported_data", "axistags", ('{"axes": [%s]}'):format(tags) },
      })
      local v = vox.read(path, { channel = 1, time = time, from = { 1, 1, z }, step = { 2, 1, 3 } })
      t.equal({ v.size, v }, { expected.size, expected }, order)
    end
  end
end)

t.case("other attributes are applied or named", function()
  local function read(...)
    local shape, values = coded("zyxc")
    return files.remarks(vox.read, make("a.h5", { { "data", "/a", shape, values }, ... }),
      { channel = 0, time = 0 })
  end
  local said, v = read({ "attribute", "/a", "DIMENSION_LABELS", "z", "y", "x", "channel" })
  t.equal({ said, v.size }, { "", { 4, 3, 5 } })
  local tags = ("zyx"):gsub(".", '{"key": "%0", "resolution": 0.5}, ') .. '{"key": "c"}'
  t.equal(select(2, read({ "attribute", "/a", "axistags", tags })).spacing, { 0.5, 0.5, 0.5 })
  t.contains(read({ "attribute", "/a", "axistags", '{"key": "x"}' }), "axistags for /a")
  t.contains(read({ "number", "/a", "scale_factor", 0.1 }), "scale_factor 0.1", "not applied")
end)

t.case("a virtual dataset needs its sources, however deep they lie", function()
  local shape = { 2, 1, 2 }
  local outer = make("outer.h5", { { "virtual", "/data", shape, "inner.h5", "/data" } })
  make("inner.h5", { { "virtual", "/data", shape, "frames.h5", "/data" } })
  refuses(vox.read, outer, "frames.h5, which is missing")
  make("frames.h5", { { "data", "/other", shape, { 1, 2, 3, 4 } } })
  refuses(vox.read, outer, "/data in", "frames.h5")
  make("frames.h5", { { "virtual", "/data", shape, "outer.h5", "/data" } })
  refuses(vox.read, outer, "made of one another")
  make("frames.h5", { { "data", "/data", shape, { 1, 2, 3, 4 } } })
  t.equal(vox.read(outer), { 1, 2, 3, 4 })
end)

t.once("no output replaces a source of an input, or is appended through a link", function()
  local shape = { 2, 1, 1 }
  local frames = make("frames.h5", { { "data", "/g/v", shape, { 1, 2 } } })
  make("inner.h5", { { "virtual", "/data", shape, "frames.h5", "/g/v" } })
  local outer = make("outer.h5", { { "virtual", "/data", shape, "inner.h5", "/data" } })
  local linked, before = make("one.h5", { { "external", "/g", "frames.h5", "/g" } }), t.read(frames)
  for _, input in ipairs({ outer, linked }) do
    local status, output = t.voxkiln({ "convert", input, frames })
    t.equal(status, 2, output)
    t.contains(output, "would replace the input", "frames.h5")
  end
  t.fails(function()
    t.row({ 7 }):write(linked, { dataset = "/g/v", append = true })
  end, "cannot write")
  t.equal(t.read(frames), before)
end)

t.case("volumes are found behind links, and those of two files are two", function()
  make("a.h5", { { "data", "/g/v", { 2, 1, 1 }, { 1, 2 } }, { "soft", "/g/loop", "/" } })
  make("b.h5", { { "data", "/g/v", { 2, 1, 1 }, { 3, 4 } }, { "soft", "/g/loop", "/" } })
  t.equal(vox.read(make("one.h5", { { "external", "/g", "a.h5", "/g" } })), { 1, 2 })
  local both = { { "external", "/a", "a.h5", "/g/v" }, { "external", "/b", "b.h5", "/g/v" } }
  refuses(vox.read, make("two.h5", both), "2 series")
  refuses(vox.read, make("lost.h5", { { "external", "/g", "gone.h5", "/g" } }), "gone.h5")
end)

local DETECTOR = "/entry/instrument/detector/"

-- A dark, a flat and two projections of 2 x 2 pixels.
local function nxtomo(detector)
  return {
    { "text", "/entry/definition", "NXtomo" },
    { "data", detector .. "data", { 4, 2, 2 }, files.ramp(1, 16) },
    { "data", detector .. "image_key", { 4 }, { 2, 1, 0, 0 } },
    { "data", detector .. "x_pixel_size", { 1 }, { 6.5 } },
    { "attribute", detector .. "x_pixel_size", "units", "\u{b5}m" },
    { "data", "/entry/sample/rotation_angle", { 4 }, { 0, 0, 0, 90 } },
  }
end

local function read_scan(lines, options)
  return files.remarks(vox.read_scan, make("a.nx", nxtomo(DETECTOR), lines), options)
end

local function turn(axis, degrees, system)
  local name = DETECTOR .. "transformations/r"
  return {
    { "data", name, { 1 }, { degrees } },
    { "attribute", name, "transformation_type", "rotation" },
    { "number", name, "vector", axis },
    system and { "attribute", "/entry", "NeXus_Coordinate_System", system },
  }
end

t.case("NXtomo's pixel is the one at the sample", function()
  t.equal(select(2, read_scan({})).geometry.pixel, { 6.5, 6.5 })
  for _, name in ipairs({ "/entry/sample/x_pixel_size", DETECTOR .. "x_magnified_pixel_size" }) do
    local said, s = read_scan({
      { "data", name, { 1 }, { 0.65 } },
      {
        "attribute",
        name,
        "units",
        "um",
      },
    })
    t.equal({ said, s.geometry.pixel, s.geometry.unit }, { "", { 0.65, 0.65 }, "um" })
  end
end)

t.case("NXtomo's flips are undone, in the flats and darks too", function()
  local across, down = { 2, 1, 4, 3 }, { 3, 4, 1, 2 }
  for lines, dark in pairs({
    [turn({ 0, 1, 0 }, 180, "McStas")] = across,
    [turn({ 1, 0, 0 }, 180, "McStas")] = down,
    [turn({ 0, 1, 0 }, 0, "McStas")] = { 1, 2, 3, 4 },
    [turn({ 0, 0, 1 }, 180)] = across,
    [turn({ 0, 1, 0 }, 180)] = down,
    [{ { "data", DETECTOR .. "x_flipped", { 1 }, { 1 } } }] = across,
  }) do
    local said, s = read_scan(lines)
    t.equal({ said, s.dark, s.flat:get(0, 0, 0) }, { "", dark, dark[1] + 4 })
    t.equal(s.projections:get(0, 0, 1), dark[1] + 12)
  end
end)

t.case("what else moves in an NXtomo scan is named", function()
  t.contains(read_scan(turn({ 0, 0, 1 }, 3, "McStas")), "transformations/r", "not applied")
  local name = "/entry/sample/z_translation"
  local function moved(steps)
    return (read_scan({ { "data", name, { 4 }, steps }, { "attribute", name, "units", "mm" } }))
  end
  t.contains(moved({ 0, 0, 0, 1 }), "moves its sample", name)
  t.equal(moved({ 0, 9, 1, 1.0001 }), "")
  local exposures = { "data", DETECTOR .. "count_time", { 4 }, { 1, 1, 2, 2 } }
  t.contains(read_scan({ exposures }), "count_time")
end)

t.case("a scan is found behind an external, a soft or a second hard link", function()
  local whole = vox.read_scan(make("a.nx", nxtomo(DETECTOR))).projections
  for _, path in ipairs({
    make("external.nx", { { "external", "/one", "a.nx", "/entry" }, { "soft", "/two", "/one" } }),
    make("soft.nx", nxtomo("/a/"), { { "soft", DETECTOR:sub(1, -2), "/a" } }),
    make("hard.nx", nxtomo("/a/"), { { "hard", DETECTOR:sub(1, -2), "/a" } }),
  }) do
    t.equal(vox.read_scan(path).projections, whole, path)
  end
  os.remove(t.path("a.nx"))
  refuses(vox.read_scan, t.path("external.nx"), "a.nx")
end)

t.case("attributes count behind an external link too", function()
  local radians = { "attribute", "/entry/sample/rotation_angle", "units", "rad" }
  make("a.nx", nxtomo(DETECTOR), turn({ 0, 1, 0 }, 180, "McStas"), { radians })
  local s = vox.read_scan(make("master.nx", { { "external", "/one", "a.nx", "/entry" } }))
  t.equal({ s.geometry.unit or "none", s.dark }, { "um", { 2, 1, 4, 3 } })
  t.near(s.angles[2], math.deg(90), 1e-9)
  local v = vox.volume({ size = { 2, 1, 1 }, spacing = 3, unit = "nm" })
  v:write(t.path("v.h5"))
  local linked = vox.read(make("link.h5", { { "external", "/v", "v.h5", "/data" } }))
  t.equal({ linked.unit or "none", linked.spacing }, { "nm", { 3, 3, 3 } })
end)

t.case("Data Exchange may hold sinograms, and a pixel size of its objective", function()
  local shape, values = coded("yzx")
  local said, s = files.remarks(vox.read_scan, make("a.h5", {
    { "data", "/exchange/data", shape, values },
    { "attribute", "/exchange/data", "axes", "y:theta:x" },
    { "data", "/exchange/theta", { 5 }, files.ramp(0, 5, 36) },
    { "data", "/measurement/instrument/objective/resolution", { 1 }, { 0.69 } },
  }))
  t.equal({ s.projections.size, s.projections }, { { 4, 3, 5 }, (select(2, coded("zyx"))) })
  t.contains(said, "a pixel size of 0.69")
end)

t.once("a NeXus scan with no definition, and options that name its paths", function()
  local camera = {
    { "data", "/e/instrument/camera/data", { 4, 2, 2 }, files.ramp(1, 16) },
    { "data", "/e/instrument/camera/image_key", { 4 }, { 2, 1, 0, 0 } },
    { "data", "/e/instrument/other/image_key", { 4 }, { 2, 1, 0, 0 } },
    { "data", "/e/instrument/mirror_theta/value", { 4 }, { 5, 5, 5, 5 } },
    { "data", "/e/instrument/stage_theta/value", { 4 }, { 0, 0, 10, 91 } },
    { "data", "/e/instrument/stage_theta/value_set", { 4 }, { 0, 0, 10, 90 } },
  }
  local said, s = files.remarks(vox.read_scan, make("a.nxs", camera))
  t.contains(said, "stage_theta/value")
  t.equal({ s.projections, s.flat, s.angles }, { files.ramp(9, 8), files.ramp(5, 4), { 10, 91 } })

  local path = make("b.nxs", camera, { { "data", "/e/two_theta", { 4 }, { 0, 0, 20, 180 } } })
  refuses(vox.read_scan, path, "stage_theta/value or /e/two_theta", "angles_path=")
  t.equal(vox.read_scan(path, { angles_path = "/e/two_theta" }).angles, { 20, 180 })
  s = vox.read_scan(path, { arc = 180, pixel = 3, unit = "um" })
  t.equal({ s.angles, s.geometry.pixel, s.geometry.unit }, { { 0, 90 }, { 3, 3 }, "um" })

  path = make("c.h5", {
    { "data", "/rows", { 2, 3, 2 }, files.ramp(1, 12) },
    { "data", "/white", { 1, 2, 2 }, files.ramp(50, 4) },
    { "data", "/turn", { 3 }, { 0, 60, 120 } },
  })
  refuses(vox.read_scan, path, "data_path=")
  s = vox.read_scan(path,
    { data_path = "rows", flat_path = "/white", angles_path = "/turn", sinograms = true })
  t.equal(s.projections, { 1, 2, 7, 8, 3, 4, 9, 10, 5, 6, 11, 12 })
  t.equal(s.flat, files.ramp(50, 4))
end)
