-- What a header states of values or geometry is applied, or named in a warning.
local engine = require("support.engine")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local EIGHT = files.pack("B", files.ramp(1, 8))

t.case("a file is warned of once, and so are all the slices of a volume", function()
  for z = 1, 3 do
    t.write(("s/%d.tif"):format(z), files.numbered_tiff(1, { orientation = 3 }))
  end
  local said = files.remarks(vox.read, t.path("s"))
  t.equal({ said:match("%d%.tif has the Orientation 3"), said:find("\n") == nil },
    { "1.tif has the Orientation 3", true })
  t.equal(files.remarks(vox.read, t.path("s")), "")
end)

t.case("slices whose own geometry differs from the first's", function()
  local v = vox.volume({ size = { 2, 1, 4 }, dtype = "u8", spacing = 0.5 })
  v:write(t.path("s/%02d.nrrd"))
  t.equal(files.remarks(vox.read, t.path("s")), "")
  local some = { t.path("s/00.nrrd"), t.path("s/02.nrrd") }
  t.contains(files.remarks(vox.read, some), "lies 1 from the first slice, but is put at 0.5")
  t.equal(files.remarks(vox.read, some, { spacing = 1 }), "")
  vox.volume({ size = { 2, 1, 1 }, dtype = "u8", spacing = 2 }):write(t.path("s/01.nrrd"))
  t.contains(files.remarks(vox.read, t.path("s")), "01.nrrd has pixels of 2 x 2")
end)

t.case("a TIFF's standard tags outrank our own line", function()
  local function read(phrase, lines, pixel)
    local description = "ImageJ=1.11a\nslices=2\nunit=micron\n" .. lines
      .. "\nvoxkiln=2 2 2, 10 0 0, 0 1 0, 1 0 0, 0 0 1\n"
    local page = { description = description, resolution_unit = 1 }
    page.x_resolution, page.y_resolution = { 1, pixel }, { 1, pixel }
    local v = files.remarked(phrase, "a.tif", files.numbered_tiff(2, page))
    return { v.spacing, v.origin.x, v.direction[1] }
  end
  t.equal(read(nil, "spacing=2\nxorigin=-5", 2), { { 2, 2, 2 }, 10, { 0, 1, 0 } })
  t.equal(read(nil, "spacing=2\nxorigin=-8", 2), { { 2, 2, 2 }, 16, { 0, 1, 0 } })
  t.equal(read("voxel size changed", "spacing=4", 4), { { 4, 4, 4 }, 0, { 1, 0, 0 } })
  t.equal(read("voxel size changed", "spacing=3", 2)[1], { 2, 2, 3 })
  for _, name in ipairs({ "a.tif", "a.ome.tif" }) do
    for exponent = -12, 9 do
      local step = 1.2345678 * 10.0 ^ exponent
      local v = vox.volume({ size = { 1, 1, 2 }, spacing = step, origin = { 1 / 3, -1e6, 0 } })
      v:write(t.path(name))
      local said, back = files.remarks(vox.read, t.path(name))
      t.equal({ said, back.spacing, back.origin }, { "", v.spacing, v.origin })
    end
  end
end)

t.case("a TIFF's predictor, with no compression", function()
  local function read(page)
    page.predictor = 2
    return files.remarked("Predictor", "a.tif", files.tiff({ page }))
  end
  t.equal(read({ width = 4, bits = 12, data = ("\6\x40\x64"):rep(2) }), { 100, 200, 300, 400 })
  t.equal(read({ height = 2, data = "\200\100\1\1" }), { 200, 44, 1, 2 })
  files.refuses("b.tif", files.tiff({ { predictor = 3, data = "ab" } }), "its predictor, 3")
end)

t.case("other tags of TIFF and chunks of PNG", function()
  local function read(phrase, page)
    files.remarked(phrase, "a.tif", files.numbered_tiff(1, page))
  end
  read("FEI tags", { fei = "[Scan]\nPixelWidth=1e-8" })
  read("2 times as wide", { x_resolution = { 1, 1 }, y_resolution = { 2, 1 }, resolution_unit = 1 })
  local ome = '<OME><Image><Pixels SizeX="2" SizeY="1" %s/></Image>%s</OME>'
  read("lacks a PhysicalSize", { description = ome:format('PhysicalSizeZ="2"', "") })
  read("folds a further axis into T", { description = ome:format("", "<ModuloAlongT/>") })
  local chunks = { ["acTL\0\0\0\2\0\0\0\0"] = "animated", ["sCAL\0012\0002"] = "size" }
  for chunk, phrase in pairs(chunks) do
    local image = { width = 1, height = 1, rows = { "a" }, chunk = chunk }
    files.remarked(phrase, "a.png", files.png(image))
  end
end)

t.case("NIfTI's pixdim, and the fields that SPM adds to Analyze", function()
  local usual = { { 0, "i4", 348 }, { 40, "i2i2i2i2", 3, 2, 2, 2 }, { 70, "i2i2", 2, 8 } }
  local function nifti(phrase, y, qform)
    local own = { { 76, "ffff", 1, 2, y, 5 }, { 108, "f", 352 }, { 252, "i2", qform } }
    local header = files.patch(352, usual, own, { { 344, "z", "n+1" } })
    return files.remarked(phrase, "a.nii", header .. EIGHT).spacing
  end
  t.equal(nifti("negative pixdim", -2, 0), { 2, 2, 5 })
  t.equal(nifti("negative pixdim", -2, 1), { 2, 2, 5 })
  t.equal(nifti("pixdim of 0", 0, 1), { 2, 1, 5 })
  local forms = { { 76, "ffff", 1, 1, 1, 1 }, { 108, "f", 352 }, { 252, "i2i2", 1, 1 } }
  local sform = { { 280, "f", -1 }, { 300, "f", 1 }, { 320, "f", 1 }, { 344, "z", "n+1" } }
  files.remarked("mirror image", "a.nii", files.patch(352, usual, forms, sform) .. EIGHT)
  local function analyze(phrase, field)
    t.write("b.img", EIGHT)
    local header = files.patch(348, usual, { { 80, "fff", 1, 1, 1 }, field })
    local said, v = files.remarks(files.read, "b.hdr", header)
    t.equal(said:match("from SPM") or said, phrase or "")
    return v
  end
  t.equal(analyze(nil, { 112, "f", 0.5 }), files.ramp(0.5, 8, 0.5))
  analyze("from SPM", { 253, "i2i2i2", 1, 2, 1 })
  analyze(nil, { 253, "z", "Mayo" })
end)

t.case("MRC as IMOD and CCP4 write it", function()
  local usual = { { 0, "i4i4i4", 2, 2, 2 }, { 28, "i4i4i4fff", 2, 2, 2, 20, 20, 20 } }
  local function mrc(...)
    return files.patch(1024, usual, { ... }) .. EIGHT
  end
  local origin = { 196, "fff", -1000, -2000, -500 }
  local function imod(flags)
    return mrc(origin, { 152, "i4i4", 1146047817, flags })
  end
  t.equal(files.remarked(nil, "a.mrc", imod(1)).origin, { 1000, 2000, 500 })
  t.equal(files.remarked(nil, "a.mrc", imod(5)).origin, { -1000, -2000, -500 })
  t.equal(files.remarked(nil, "a.mrc", mrc(origin)).origin, { -1000, -2000, -500 })
  files.refuses("a.mrc", imod(16), "4-bit")
  local v = files.remarked(nil, "a.mrc", mrc({ 64, "i4i4i4", 1, -2, 3 }))
  t.equal({ v.origin, v.direction[2] }, { { 0, 10, 0 }, { 0, -1, 0 } })
  files.remarked(nil, "a.mrc", mrc(origin, { 16, "i4i4i4", -100, -200, -50 }))
  files.remarked("by its NXSTART", "a.mrc", mrc(origin, { 16, "i4", 7 }))
  files.remarked("no spacing along z", "a.mrc", mrc({ 48, "f", 0 }))
  files.remarked("skew", "a.ccp4", mrc({ 96, "i4", 1 }))
end)

local NRRD = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: %s\n%s\n"

t.case("a NRRD header as people type it", function()
  t.write("a.raw", EIGHT)
  local function read(phrase, lines)
    return files.remarked(phrase, "a.nhdr", NRRD:format("raw\ndata file: a.raw", lines))
  end
  read("did you mean spacings?", "spacing: 2 2 2")
  read("is written as 'spacings: '", "spacings:=2 2 2")
  read("'spacings' after a blank line", "\nspacings: 2 2 2")
  read("differ from", "spacings: 2 2 2\nspace directions: (1,0,0) (0,1,0) (0,0,1)")
  read(nil, "content: a\nlabels: x y z\nmy key:=3\n\n# the end: here")
  local v = read(nil, 'axis mins: 0 0 1\naxis maxs: 1 4 4\ncenters: cell cell node\nunits: "mm"')
  t.equal({ v.spacing, v.origin, v.unit }, { { 0.5, 2, 3 }, { 0.25, 1, 1 }, "mm" })
  t.equal(read(nil, 'spacings: 2 2 2\nspace units: "um" "um" "um"').unit, "um")
  t.equal(read(nil, 'space directions: (1,0,0) (0,1,0) (0,0,1)\nunits: "nm" "nm" "nm"').unit, "nm")
  v = files.read("b.nhdr", files.utf16(NRRD:format("raw\ndata file: a.raw", "spacings: 2 2 2")))
  t.equal(v.spacing, { 2, 2, 2 })
  local at_end = NRRD:format("gzip", "byte skip: -1\n") .. files.filter("gzip", "head" .. EIGHT)
  t.equal(files.remarked(nil, "c.nrrd", at_end), files.ramp(1, 8))
end)

engine.plain("data beyond what a header describes is named, however it is encoded", function()
  for encoding, data in pairs({
    raw = EIGHT:rep(2),
    gzip = files.filter("gzip", EIGHT:rep(2)),
    ascii = ("1,5 "):rep(8),
  }) do
    t.write("a.nrrd", NRRD:format(encoding, "") .. data)
    t.contains(engine.run(0, { "-e", "vox.read 'a.nrrd'" }), "holds 8 bytes more than its header")
  end
  t.write("a.dcm", files.dicom({ values = files.ramp(1, 6) }))
  t.contains(engine.run(0, { "-e", "vox.read 'a.dcm'" }), "holds 8 bytes more than its header")
end)

t.case("a MetaImage header as people type it", function()
  t.write("a.raw", EIGHT)
  local text = "NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\n%s\n"
    .. "ElementDataFile = a.raw\n%s"
  local function read(phrase, before, after)
    return files.remarked(phrase, "a.mhd", text:format(before, after or ""))
  end
  read("ElementSpacing after ElementDataFile", "", "ElementSpacing = 2 2 2")
  read("did you mean ElementSpacing?", "ElementSpaceing = 2 2 2")
  read("no = after ElementSpacing", "ElementSpacing 2 2 2")
  read("gives Position twice", "Offset = 1 1 1\nPosition = 2 2 2")
  read("2 * value + 0", "ElementToIntensityFunctionSlope = 2")
  read("AnatomicalOrientation LPS", "AnatomicalOrientation = LPS")
  read(nil, "AnatomicalOrientation = RAI\nCenterOfRotation = 0 0 0\nElementMin = 0\nName = a\n"
    .. "Modality = MET_MOD_CT\nCompressedDataSize = 8\nObjectType = Image\nID = 1\nComment = b")
  t.equal(files.read("b.mhd", files.utf16(text:format("Offset = 1 2 3", ""))).origin, { 1, 2, 3 })
end)

-- A tetrahedron of separate faces. One of the corners at 0 is at `noise`.
local function tetrahedron(format, corner, side, noise)
  local points, faces = { { 0, 0, 0 }, { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, ""
  local head = {
    off = "OFF\n12 4 0\n",
    ply = "ply\nformat ascii 1.0\nelement vertex 12\nproperty double x\nproperty double y\n"
      .. "property double z\nelement face 4\nproperty list uchar int vertex_indices\nend_header\n",
  }
  local text = head[format] or ""
  for i, index in ipairs({ 1, 3, 2, 1, 2, 4, 1, 4, 3, 2, 3, 4 }) do
    local x, y, z = table.unpack(points[index])
    text = text .. (format == "obj" and "v " or "")
      .. ("%.17g %.17g %.17g\n"):format(corner + side * x + (i == 1 and noise or 0), side * y,
        side * z)
  end
  for i = 0, 9, 3 do
    faces = faces .. (format == "obj" and ("f %d %d %d\n"):format(i + 1, i + 2, i + 3)
      or ("3 %d %d %d\n"):format(i, i + 1, i + 2))
  end
  return text .. faces
end

t.case("every mesh reader takes noise for 0, and says when f32 is too coarse", function()
  for _, format in ipairs({ "obj", "off", "ply" }) do
    local name, far = "a." .. format, tetrahedron(format, 800000.04, 0.1, 0)
    assert(files.remarked(nil, name, tetrahedron(format, 0, 1, 1e-18)):is_closed(), format)
    assert(files.read(name, files.utf16(tetrahedron(format, 0, 1, 0), ">")):is_closed(), format)
    files.remarked("shift=-800000,0,0", name, far)
    local near = files.remarked(nil, name, far, { shift = { -800000, 0, 0 } })
    t.near(near:enclosed_volume(), 0.001 / 6, 1e-10)
  end
  local facet = "solid\nfacet normal 0 0 1\nouter loop\nvertex 800000.04 0 0\n"
    .. "vertex 800000.14 0 0\nvertex 800000.04 1 0\nendloop\nendfacet\nendsolid\n"
  files.remarked("shift=", "a.stl", facet)
  t.near(files.read("a.stl", facet, { shift = { -800000, 0, 0 } }):area(), 0.05, 1e-7)
  local ply = tetrahedron("ply", 0, 1, 0):gsub("\n3 %d+ %d+ %d+", "%0 9 1")
  files.refuses("a.ply", ply, "expected the line to end")
  ply = ply:gsub("end_header", "property uchar red\n%0")
  assert(files.remarked("more than its header", "a.ply", ply):is_closed())
  files.read("a.obj", tetrahedron("obj", 0, 1, 0)):write(t.path("b.ply"))
  local binary = t.read(t.path("b.ply"))
  files.remarked(nil, "b.ply", binary .. "\r\n")
  files.remarked("more than its header", "b.ply", (binary:gsub("face 4", "face 3")))
  local lined = "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2\nf 1 2 3\n"
  t.equal(files.remarked("fewer than 3 corners", "a.obj", lined):area(), 1)
end)
