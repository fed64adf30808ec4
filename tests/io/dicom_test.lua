local engine = require("support.engine")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

-- Three axial slices, 2 mm apart, whose names and instance numbers are in other orders.
local function write_series(folder, change)
  for i, z in ipairs({ 4, 0, 2 }) do
    local slice = { position = "10\\20\\" .. z, instance = tostring(9 - i), values = { z, z + 1 } }
    for name, value in pairs(change and change(z) or {}) do
      slice[name] = value
    end
    t.write(("%s/IM%d%s"):format(folder, i, slice.series or ""), files.dicom(slice))
  end
  return t.path(folder)
end

local function refuses(path, ...)
  t.fails(function()
    vox.read(path)
  end, "cannot read " .. t.path(), ...)
end

t.case("slices are ordered by position, whatever else is in the folder", function()
  local folder = write_series("Ren\u{e9}e [1]")
  t.write("Ren\u{e9}e [1]/notes.txt", "hello")
  t.write("Ren\u{e9}e [1]/preview.png", files.png({ width = 1, height = 1, rows = { "a" } }))
  t.write("Ren\u{e9}e [1]/REPORT", files.dicom({ class = "88.11", rows = false }))
  for _, path in ipairs({ folder, folder .. "/IM*", vox.files(folder .. "/IM*") }) do
    local v = vox.read(path)
    t.equal({ v, v.dtype, v.unit }, { { 0, 1, 2, 3, 4, 5 }, "u16", "mm" })
    t.equal({ v.spacing, v.origin }, { { 0.25, 0.5, 2 }, { 10, 20, 0 } })
  end
  t.equal(vox.read(folder, { from = { 1, 0, 0 }, step = 2 }), { 1, 5 })
end)

t.case("the normal decides the order, and a tilted gantry shears the grid", function()
  local v = vox.read(write_series("flipped", function()
    return { orientation = "1\\0\\0\\0\\-1\\0" }
  end))
  t.equal({ v, v.origin, v.direction[3] }, { { 4, 5, 2, 3, 0, 1 }, { 10, 20, 4 }, { 0, 0, -1 } })
  v = vox.read(write_series("tilted", function()
    return { orientation = "1\\0\\0\\0\\0.8\\0.6" }
  end))
  t.near(
    { v.spacing, v.direction },
    { { 0.25, 0.5, 2 }, { { 1, 0, 0 }, { 0, 0.8, 0.6 }, { 0, 0, 1 } } },
    1e-12
  )
end)

t.case("each slice has its own scale, and the type holds them all", function()
  local v = vox.read(write_series("ct", function()
    return { intercept = "-1024", bits_stored = 12 }
  end))
  t.equal({ v.dtype, v }, { "i16", { -1024, -1023, -1022, -1021, -1020, -1019 } })
  v = vox.read(write_series("pet", function(z)
    return { slope = z == 2 and "0.5" or "1" }
  end))
  t.equal({ v.dtype, v }, { "f32", { 0, 1, 1, 1.5, 4, 5 } })
  t.equal(
    files.read("a.DCM", files.dicom({ values = { 0, 65535 }, intercept = "-1024" })),
    { -1024, 64511 }
  )
  t.equal(
    files.read("b.dcm", files.dicom({ values = { 4095, 5 }, signed = 1, bits_stored = 12 })),
    { -1, 5 }
  )
end)

t.case("an enhanced file has a place and a scale for each frame", function()
  local function frame(z, slope)
    local place = { position = "0\\0\\" .. z }
    return { position_group = { place }, scale_group = { { slope = slope } } }
  end
  local v = files.read(
    "a.dcm",
    files.dicom({
      class = "2.1",
      frames = "3",
      per_frame = { frame(3, "1"), frame(0, "10"), frame(1.5, "100") },
      values = { 1, 2, 3, 4, 5, 6 },
    })
  )
  t.equal({ v, v.spacing.z }, { { 30, 40, 500, 600, 1, 2 }, 1.5 })
end)

t.case("two series need a choice, and slices at one place are times", function()
  local folder = write_series("a")
  write_series("a", function(z)
    return { series = "1.9", description = "lung", values = { z, 7 } }
  end)
  refuses(folder, "it has 2 series", 'series=1  "lung", 3 of 2 x 1 u16')
  t.equal(vox.read(folder, { series = 1 }), { 0, 7, 2, 7, 4, 7 })
  folder = write_series("b")
  for z = 0, 4, 2 do
    if z > 0 then
      refuses(folder, "missing or repeated")
    end
    t.write(
      "b/A" .. z,
      files.dicom({ position = "10\\20\\" .. z, instance = "20", values = { 9, z } })
    )
  end
  refuses(folder, "2 time points")
  t.equal(vox.read(folder, { time = 1 }), { 9, 0, 9, 2, 9, 4 })
end)

t.case("a missing slice, mixed sizes, a cut file and an unknown codec are named", function()
  local folder = write_series("gap", function(z)
    return { position = z == 4 and "10\\20\\6" or nil }
  end)
  refuses(folder, "a slice is missing", "from 2 to 4 mm", "between IM3 and IM1")
  t.equal(vox.read(folder, { spacing = 1 }), { 0, 1, 2, 3, 4, 5 })
  refuses(
    write_series("mixed", function(z)
      return z == 2 and { columns = 1, values = { 1 } }
    end),
    "IM3: it has 1 x 1 u16",
    "IM1 has 2 x 1 u16"
  )
  local whole = files.dicom({ values = { 1, 2 } })
  files.refuses("cut.dcm", whole:sub(1, -2), "cut short")
  files.refuses(
    "big.dcm",
    files.dicom({ values = { 1, 2 }, rows = 60000, columns = 60000 }),
    "cannot hold 60000 x 60000"
  )
  files.refuses("short.dcm", files.dicom({ values = { 1, 2 }, rows = 3 }), "promises 12 bytes")
  for _, syntax in ipairs({ ".4.100", ".4.201" }) do
    files.refuses(
      "film.dcm",
      files.dicom({ values = { 1, 2 }, syntax = syntax }),
      syntax,
      "not supported"
    )
  end
end)

t.case("a SPECT image has its place in its detector's sequence", function()
  local fields = { class = "20", frames = "2", gap = "-4", values = { 1, 2, 3, 4 } }
  fields.detector = { { position = "-10\\-20\\30", orientation = "1\\0\\0\\0\\1\\0" } }
  local v = files.remarked(nil, "a.dcm", files.dicom(fields))
  t.equal({ v, v.origin, v.spacing.z }, { { 1, 2, 3, 4 }, { -10, -20, 30 }, 4 })
  t.equal(v.direction[3], { 0, 0, -1 })
  fields.frames, fields.values = "4", files.ramp(1, 8)
  fields.slice_numbers = files.pack("<I2", { 1, 2, 1, 2 })
  t.equal(files.read("gated.dcm", files.dicom(fields), { time = 1 }), { 5, 6, 7, 8 })
end)

t.case("a dose of one frame, with the offsets of more", function()
  local fields = { class = "481.2", bits = 32, bits_stored = 32, dose_scale = "0.5" }
  fields.data, fields.frame_pointer = files.pack("<I4", { 70000, 3 }), "\4\x30\x0c\0"
  fields.position, fields.offsets = "1\\2\\3", "0\\5\\10"
  t.equal(files.remarked(nil, "a.dcm", files.dicom(fields)), { 35000, 1.5 })
  fields.frames, fields.thickness, fields.data = "2", "5", fields.data:rep(2)
  files.remarked("GridFrameOffsetVector that does not fit", "b.dcm", files.dicom(fields))
end)

t.case("bits, segments and floats", function()
  local function frame(segment, z)
    local place = { position = "0\\0\\" .. z }
    return { position_group = { place }, segment_group = { { segment = segment } } }
  end
  local fields = { class = "66.4", columns = 3, bits = 1, bits_stored = 1, frames = "3" }
  fields.data, fields.per_frame = "\x71\1", { frame(1, 0), frame(2, 0), frame(2, 1) }
  files.refuses("a.dcm", files.dicom(fields), "2 series", "segment 2")
  t.equal(files.read("a.dcm", files.dicom(fields), { series = 1 }), { 0, 1, 1, 1, 0, 1 })
  fields = { class = "30", bits = 32, floats = files.pack("<f", { 0.5, -2 }) }
  t.equal(files.read("b.dcm", files.dicom(fields)), { 0.5, -2 })
end)

t.case("what changes values or geometry is applied or named", function()
  local function read(phrase, fields, options)
    fields.values = fields.frames and { 1, 2, 3, 4 } or { 1, 2 }
    return files.remarked(phrase, "a.dcm", files.dicom(fields), options)
  end
  t.equal(read(nil, { pixel = "", image_plane_pixel = "3\\2" }).spacing, { 2, 3, 1 })
  read("Siemens mosaic", { image_type = "ORIGINAL\\PRIMARY\\M\\MOSAIC" })
  read("Modality LUT", { modality_table = { { table_size = "\2\0\0\0\16\0" } } })
  read("Real World Value Mapping", { real_world = { { real_slope = ("<d"):pack(2) } } })
  read("not square", { pixel = "", aspect = "4\\3" })
  read(nil, { pixel = "", aspect = "4\\3" }, { spacing = 1 })
  read("ultrasound", { pixel = "", regions = { { region_pixel = ("<d"):pack(0.1) } } })
  read("pixels of 0 x 0 mm", { pixel = "0.000\\0.000" })
  read("different times", { frames = "2", frame_time = "40", thickness = "3" })
  read("no gap between its frames", { frames = "2", position = "0\\0\\0" })
end)

t.case("colours that are not RGB are named", function()
  local function colours(name)
    return files.dicom({ samples = 3, colours = name, values = files.ramp(1, 6) })
  end
  t.equal(files.remarked("Y, Cb and Cr", "a.dcm", colours("YBR_FULL"), { channel = 1 }), { 2, 5 })
  t.equal(files.remarked(nil, "a.dcm", colours("RGB"), { channel = 1 }), { 2, 5 })
  t.equal(vox.info(t.write("b.dcm", colours("YBR_RCT"))).channel_names, { "red", "green", "blue" })
end)

t.case("RLE colours of 16 bits", function()
  local function rle(segments)
    local offsets, runs = { 6 }, ""
    for i = 1, 15 do
      offsets[i + 1] = segments[i] and 64 + #runs or 0
      runs = runs .. (segments[i] or "")
    end
    local bytes = files.dicom({ syntax = ".5" }):match("^(.-1%.2%.5\0)")
    local shorts = { { 2, 3 }, { 0x10, 1 }, { 0x11, 3 }, { 0x100, 16 }, { 0x101, 16 } }
    for _, element in ipairs(shorts) do
      bytes = bytes .. ("<I2I2c2I2I2"):pack(0x28, element[1], "US", 2, element[2])
    end
    return bytes .. ("<I2I2c4i4"):pack(0x7fe0, 0x10, "OB", -1) .. ("<I2I2s4"):rep(3):pack(
      0xfffe, 0xe000, "", 0xfffe, 0xe000, files.pack("<I4", offsets) .. runs, 0xfffe, 0xe0dd, "")
  end
  local segments = { "\xfe\1", "\2abc", "\0\2\x80\xff\3\0", "\xfe\4", "\xfe\0", "\xfe\9" }
  for channel, row in ipairs({ { 0x161, 0x162, 0x163 }, { 0x204, 0x304, 0x304 }, { 9, 9, 9 } }) do
    t.equal(files.read("a.dcm", rle(segments), { channel = channel - 1 }), row)
  end
  segments[2] = "\0a"
  t.fails(function() files.read("b.dcm", rle(segments), { channel = 0 }) end, "damaged")
end)

engine.plain("GDCM runs in another process, which may die, and ends with this one", function()
  t.write("a.dcm", files.dicom({ values = { 1, 2 } }))
  local output = engine.run(0, {
    "-e",
    [=[
    local function own(name) return io.open("/proc/self/" .. name):read("a") end
    local function catches_abort()
      return tonumber(own("status"):match("SigCgt:%s*(%x+)"), 16) & 32
    end
    local function child()
      return own(("task/%d/children"):format(own("stat"):match("%d+"))):match("%d+")
    end
    assert(require("voxkiln.base.c_module")("dicom").elements("a.dcm"))
    assert(catches_abort() == 0 and not own("maps"):find("libgdcm"))
    local first = child()
    os.execute(("kill -ABRT %d; until grep -q 'State:.Z' /proc/%d/status && "
      .. "[ $(ls /proc/%d/task | wc -l) = 1 ]; do sleep 0.01; done"):format(first, first, first))
    assert(require("voxkiln.base.c_module")("dicom").elements("a.dcm") and child() ~= first)
    assert(vox.read("a.dcm"):get(1, 0, 0) == 2)
    print(child())]=],
  })
  assert(not io.open(("/proc/%d/stat"):format(output)), output)
end)

-- GDCM fails an assertion on many of these.
t.once("a public file cut anywhere is refused, and the session goes on", function()
  for _, name in ipairs({ "MR_small_implicit", "MR_small_RLE", "MR_small_jpeg_ls_lossless" }) do
    local whole = t.read(t.data("formats/dicom/" .. name .. ".dcm"))
    for length = 100, #whole - 200, 211 do
      files.refuses("cut.dcm", whole:sub(1, length), "cut short")
    end
  end
end)

t.case("the public series with uneven gaps says so", function()
  local path = t.data("formats/dicom/series_CT2_uneven")
  t.fails(function()
    vox.read(path)
  end, "uneven", "from 1.25 to 202.5 mm")
end)
