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

-- GDCM fails an assertion on many of these, and loses the memory that it held.
t.once("a public file cut anywhere is refused, and the session goes on", function()
  if t.is_sanitized then
    t.skip("GDCM leaks")
  end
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
