-- MetaImage, NIfTI, MRC, raw and HDF5. Samples and round trips are tested elsewhere.
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local SIX = files.pack("B", files.ramp(1, 6))

local function place(v)
  return { v.spacing, v.origin, v.direction }
end

t.case("a MetaImage as people save it", function()
  t.write("d\u{e9}j\u{e0} vu.raw", "junk" .. files.pack(">i4", { 1, -2 }))
  local text = "NDims=2\nDimSize = 2 1\nElementType = MET_LONG\nElementByteOrderMSB = True\n"
    .. "ElementSize = 2 3\nPosition = 5 6\nOrientation = 0 1 -1 0\nHeaderSize = -1\n"
    .. "ElementDataFile = d\u{e9}j\u{e0} vu.raw "
  for _, saved in ipairs({
    text,
    "\u{feff}" .. text:gsub("\n", "\r\n") .. "\r\n",
    (text:gsub("%-1\n", "4\n")),
  }) do
    local v = files.read("a b.MHD", saved)
    t.equal({ v, v.dtype }, { { 1, -2 }, "i32" })
    t.equal(place(v), { { 2, 3, 1 }, { 5, 6, 0 }, { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } } })
  end
  files.refuses("cr.mhd", (text:gsub("\n", "\r")), "end in CR")
end)

t.case("a MetaImage's channels, times, text and slice files", function()
  local function read(fields, data, options)
    return files.read(
      "a.mha",
      "ElementType = MET_UCHAR\nNDims = " .. fields .. "\nElementDataFile = " .. data,
      options
    )
  end
  t.equal(
    read("2\nDimSize = 2 1\nElementNumberOfChannels = 3", "LOCAL\n" .. SIX, { channel = 1 }),
    { 2, 5 }
  )
  t.equal(read("4\nDimSize = 2 1 1 3", "LOCAL\n" .. SIX, { time = 2 }), { 5, 6 })
  t.equal(read("1\nDimSize = 2\nBinaryData = False", "LOCAL\n7 80\n"), { 7, 80 })
  t.write("s 1", "a")
  t.write("s03", "b")
  t.write("s05", "c")
  t.equal(read("3\nDimSize = 1 1 2", "LIST 2D\r\ns05\r\ns 1\r\n"), { 99, 97 })
  t.equal(read("3\nDimSize = 1 1 2", "s%02d 3 5 2"), { 98, 99 })
  local head = "NDims = 3\nElementType = MET_SHORT\nDimSize = %s\nElementDataFile = %s\n"
  files.refuses("a.mha", head:format("9999 9999 9999", "LOCAL"), "promises 1999400059998 bytes")
  files.refuses("a.mha", head:format("1 1 2", "s%02d 3 4 1"), "s04: No such file")
  files.refuses("a.mha", head:format("1 1", "LOCAL"), "DimSize must be 3 numbers")
end)

local function nifti(fields)
  return files.patch(352, {
    { 0, "i4", 348 },
    { 40, "i2i2i2i2", 3, 3, 2, 1 },
    { 70, "i2i2xxffff", 2, 8, -1, 2, 3, 4 },
    { 108, "f", 352 },
    { 344, "z", "n+1" },
  }, fields) .. SIX
end

t.case("a NIfTI's sform comes before its qform, and both are RAS", function()
  local qform = { 252, "i2i2ffffff", 1, 0, 0, 0, 1, 7, 8, 9 } -- half a turn about z
  local sform = { 280, ("f"):rep(12), 0, 5, 0, 1, 6, 0, 0, 2, 0, 0, 0.1, 3 }
  local function read(...)
    return place(files.read("a.nii", nifti({ ... })))
  end
  t.equal(read(), { { 2, 3, 4 }, { 0, 0, 0 }, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } })
  t.equal(
    read(qform, sform),
    { { 2, 3, 4 }, { -7, -8, 9 }, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, -1 } } }
  )
  t.equal(
    read(qform, sform, { 254, "i2", 2 }),
    { { 6, 5, 0.1 }, { -1, -2, 3 }, { { 0, -1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } } }
  )
end)

t.case("a NIfTI's scale, colours, compression and faults", function()
  t.equal(files.read("a.nii", nifti({ { 112, "ff", 0.5, -1 } })), { -0.5, 0, 0.5, 1, 1.5, 2 })
  for _, slope in ipairs({ 0, 0 / 0 }) do
    t.equal(files.read("a.nii", nifti({ { 112, "ff", slope, 9 } })), files.ramp(1, 6))
  end
  t.equal(
    files.read("a.nii", nifti({ { 42, "i2", 1 }, { 70, "i2i2", 128, 24 } }), { channel = 2 }),
    { 3, 6 }
  )
  t.equal(files.read("a.Nii.gz", files.filter("gzip", nifti())), files.ramp(1, 6), "beside a.nii")
  t.equal(files.read("unpacked.nii.gz", nifti()), files.ramp(1, 6))
  files.refuses("a.nii", nifti({ { 42, "i2i2i2", 9999, 9999, 9999 } }), "promises")
  files.refuses("a.nii", nifti({ { 70, "i2i2", 32, 64 } }), "its type is COMPLEX64")
  files.refuses("lone.hdr", nifti(), "lone.img: No such file")
end)

t.case("NIfTI 1 keeps a grid to a float's digits, and a long side makes NIfTI 2", function()
  local path, axes = t.path("a.nii"), { { 0.6, 0.8, 0 }, { 0, 1, 0 }, { 0, 0, -1 } }
  t.row({ 1 })
    :with({ spacing = 19.5, origin = { 1, 2, 3 }, direction = axes, unit = "nm" })
    :write(path)
  local v = vox.read(path)
  t.near(place(v), { { 0.0195, 0.0195, 0.0195 }, { 0.001, 0.002, 0.003 }, axes }, 1e-12)
  t.equal({ v.unit, #t.read(path) }, { "um", 356 })
  vox.volume({ size = { 40000, 1, 1 }, dtype = "u8" }):write(path)
  t.equal({ vox.read(path).size.x, #t.read(path) }, { 40000, 40544 })
end)

local function mrc(fields)
  return files.patch(1024, {
    { 0, "i4i4i4", 3, 1, 2 },
    { 28, "i4i4i4ffffffi4i4i4", 1, 2, 3, 10, 40, 90, 90, 90, 90, 3, 1, 2 },
  }, fields) .. SIX:sub(1, 5) .. "\xff"
end

t.case("an MRC's axes, start, origin, bytes and stacks", function()
  local v = files.read("a.MRC", mrc({ { 16, "i4i4i4", 1, 2, 3 } }))
  t.equal(place(v), { { 30, 10, 20 }, { 20, 60, 30 }, { { 0, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 } } })
  t.equal({ v, v.unit }, { { 1, 2, 3, 4, 5, -1 }, "angstrom" })
  t.equal(
    files.read("a.map", mrc({ { 16, "i4", 1 }, { 196, "fff", 7, 8, 9 } })).origin,
    { 7, 8, 9 }
  )
  t.near(
    files.read("a.map", mrc({ { 60, "f", 120 } })).direction[3],
    { -0.5, 0.75 ^ 0.5, 0 },
    1e-12
  )
  t.equal(files.read("a.rec", mrc({ { 152, "i4", 1146047817 } })):get(2, 0, 1), 255, "IMOD's bytes")
  t.equal(
    files.read("a.mrc", mrc({ { 36, "i4", 1 }, { 88, "i4", 401 } }), { time = 0 }),
    { 1, 2, 3 }
  )
  files.refuses("a.mrc", mrc({ { 12, "i4", 4 } }), "its mode is 4")
  files.refuses("a.mrc", mrc({ { 64, "i4", 1 } }), "MAPC")
  files.refuses("a.mrc", mrc({ { 0, "i4i4", 99999, 99999 } }), "promises")

  v = t.row({ 1.5, -2 })
    :with({ spacing = { 1, 2, 3 }, origin = { 4, 5, 6 }, direction = v.direction, unit = "nm" })
  v:write(t.path("b.mrc"))
  local back = vox.read(t.path("b.mrc"), { unit = "nm" })
  t.equal({ back, place(back) }, { v, place(v) })
end)

t.case("a raw file is described by options or by its name, and must fit exactly", function()
  t.equal(
    files.read("a.raw", SIX, { shape = { 3, 1 }, dtype = "u16", big_endian = true }),
    { 258, 772, 1286 }
  )
  t.equal(files.read("a.raw", SIX, { size = { 2, 2 }, dtype = "u8", offset = 2 }), { 3, 4, 5, 6 })
  t.equal(files.read("Foot_1x1x3_UINT16_be.RAW", SIX, { from = { 0, 0, 2 } }), { 1286 })
  files.refuses("a.raw", SIX, "give shape=")
  files.refuses("a_5x1x1_uint8.raw", SIX, "it has 6 bytes, but 5 x 1 x 1 voxels of u8")
  t.row({ 1, 2 }, "u8"):write(t.path("slices/s%02d.mhd"))
  t.equal(vox.read(t.path("slices")), { 1, 2 }, "the .raw is the header's")
  t.row({ 1, 2 }, "u8"):write(t.path("b.raw"))
  t.equal(t.read(t.path("b.raw")), "\1\2")
end)

t.case("an HDF5 dataset is chosen by name", function()
  local path = t.data("formats/hdf5/tooth.h5")
  t.equal(vox.read(path, { dataset = "exchange/data_dark" }).size, { 640, 2, 10 })
  t.equal(vox.read(path, { series = 1 }), vox.read(path, { dataset = "/exchange/data_dark" }))
  for name, phrase in pairs({
    ["exchange/date"] = "did you mean /exchange/data",
    implements = "has the shape ()",
  }) do
    t.fails(function()
      vox.read(path, { dataset = name })
    end, phrase)
  end
  files.refuses("cut.h5", t.read(path):sub(1, 500000), "cut short")
  files.refuses("text.h5", "hello", "not an HDF5 file")
end)

t.once("info describes a file, and convert changes its format", function()
  local path = t.write("a.nii", nifti({ { 123, "B", 2 } }))
  local status, output = t.voxkiln({ "info", path, "unit=um" })
  t.equal(status, 0, output)
  t.contains(output, "NIfTI", "3 x 2 x 1", "u8", "2000 x 3000 x 4000")
  status, output = t.voxkiln({ "convert", path, t.path("b.nrrd"), "step=2,1,1", "compress=true" })
  t.equal(status, 0, output)
  t.contains(t.read(t.path("b.nrrd")), "gzip")
  t.equal(
    { vox.read(t.path("b.nrrd")), vox.read(t.path("b.nrrd")).spacing },
    { { 1, 3, 4, 6 }, { 4, 3, 4 } }
  )
  t.contains(
    select(2, t.voxkiln({ "info", t.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3") })),
    "OBJ",
    "mesh"
  )
  t.contains(
    select(2, t.voxkiln({ "convert", path, t.path("c.tif"), "stepp=2" })),
    "did you mean step"
  )
  t.equal({
    t.voxkiln({ "convert", path }),
    t.voxkiln({ "info", path, path }),
    (t.voxkiln({ "info", "gone.tif" })),
  }, { 2, 2, 1 })
end)
