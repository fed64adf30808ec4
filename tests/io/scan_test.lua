local files = require("io.files")
local t = require("support.testing")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")
local zeiss = require("io.zeiss")

local NIKON = [[
[XTekCT]
Name=pi%%ce
InputSeparator=_
SrcToObject=50
SrcToDetector=200
DetectorPixelsX=6
DetectorPixelsY=4
DetectorPixelSizeX=0.2
DetectorPixelSizeY=0.4
WhiteLevel=60000.0
Projections=3
InitialAngle=10
AngularStep=120
%s
[Xrays]
XraykV=100
]]

local BRUKER = [[
[System]
Camera Pixel Size (um)=9.00
[Acquisition]
Filename Prefix=seed~00
Number Of Files=  4
Number Of Rows=    4
Number Of Columns=  6
Camera binning=4x4
Optical Axis (line)=  1
Object to Source (mm)=100.0
Camera to Source (mm)=300.0
Image Pixel Size (um)=12.0
Depth (bits)=16
Rotation Step (deg)=0.600
Rotation Direction=CC
]]

local function write_images(pattern)
  local v = t.volume({ 6, 4, 4 }, "u16", function(x, y, z)
    return x + 10 * y + 100 * z
  end)
  v:write(t.path(pattern))
  return v
end

-- The column and row, from the detector's centre, on which a view sees a point.
local function shadow(g, number, point)
  local n = g.vectors[number]
  local source, centre = vector.new(table.unpack(n, 1, 3)), vector.new(table.unpack(n, 4, 6))
  local u, v = vector.new(table.unpack(n, 7, 9)), vector.new(table.unpack(n, 10, 12))
  local ray, normal = vector.add(point, source, -1), vector.cross(u, v)
  local from = vector.add(source, centre, -1)
  local hit = vector.add(from, ray, -vector.dot(from, normal) / vector.dot(ray, normal))
  return { vector.dot(hit, u) / vector.dot(u, u), vector.dot(hit, v) / vector.dot(v, v) }
end

local function turn(a, b, degrees)
  local cosine, sine = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  return a * cosine - b * sine, a * sine + b * cosine
end

-- The same in the room, as the Core Imaging Library has it: the beam along y, z up, the part
-- turning, and the image's first pixel at the top right. Our world is that turned over about x.
local function shadow_in_room(number, point, offset, roll, tilt)
  local x, y, z = point[1], -point[2], -point[3]
  x, y = turn(x, y, 180 - 10 - 120 * (number - 1))
  z, x = turn(z, x, roll)
  y, z = turn(y, z, -tilt)
  return { -(x - offset) * 200 / (y + 50) / 0.2, -z * 200 / (y + 50) / 0.4 }
end

t.case("a Nikon scan is where the scanner had it, and not mirrored", function()
  local images = write_images("scan/pi%ce_%04d.tif")
  images:write(t.path("scan/shading_%04d.tif"))
  for fields, axis in pairs({
    [""] = { 0, 0, 0 },
    ["ObjectOffsetX=0.3\nObjectRoll=2\nObjectTilt=-25"] = { 0.3, 2, -25 },
    ["CentreOfRotationTop=0,44\nCentreOfRotationBottom=0,36"] = {
      0.1,
      -math.deg(math.atan(0.05)),
      0,
    },
  }) do
    t.write("scan/piece.XTEKCT", (NIKON:format(fields):gsub("\n", "\r\n")))
    local s, point = vox.read_scan(t.path("scan")), vector.new(1, 2, 3)
    t.equal(s.projections, table.move(images:totable(), 1, 72, 1, {}), "without the repeat")
    t.equal({ s.flat, s.dark, s.angles, s.geometry.unit }, { 60000, 0, { -10, -130, -250 }, "mm" })
    for view = 1, 3 do
      t.near(shadow(s.geometry, view, point), shadow_in_room(view, point, table.unpack(axis)), 1e-9)
    end
  end
end)

t.case("a Bruker scan, among its other files", function()
  local images = write_images("scan/seed~00%08d.tif")
  images:write(t.path("scan/seed~00_rec%08d.tif"))
  t.write("scan/seed~00_rec.log", BRUKER)
  t.write("scan/copy.log", "copied 4 files")
  t.write("scan/seed~00.log", "\xff\xfe" .. BRUKER:gsub(".", "%0\0"))
  local s = vox.read_scan(t.path("scan"))
  t.equal({ s.projections, s.flat }, { images, 65535 })
  t.near({ s.angles, s.geometry.pixel }, { { 0, 0.6, 1.2, 1.8 }, { 0.036, 0.036 } }, 1e-12)
  t.near(shadow(s.geometry, 1, vector.new(0.012, 0, 0)), { 1, 0.5 }, 1e-9, "line 1 of 4 is row 2")
end)

local function read_nikon(fields, list_name, list)
  write_images("scan/pi%ce_%04d.tif")
  t.write("scan/piece.xtekct", NIKON:format(fields))
  local path = list and t.write("scan/" .. list_name, list)
  local said, s = files.remarks(vox.read_scan, t.path("scan"))
  assert(not path or os.remove(path))
  return s, said
end

t.case("a Nikon scan's list of angles counts where it says more than the step", function()
  local golden = "Projections\tFrames\n3\t1\nProjection\tAngle(deg)\tTime(s)\n"
    .. "1\t0.0\t0\n2\t137.5078\t1\n3\t275.0156\t2\n4\t52.5234\t3\n"
  for _, list in ipairs({
    { "pi%ce_ctdata.txt", golden },
    { "_ctdata.txt", files.utf16((golden:gsub("%.", ","):gsub("\n", "\r\n"))) },
    { "piece.ANG", "Proj\tAngle(deg)\n1:\t005.0\n2:\t-132.5078\n3:\t-270.0156\n" },
  }) do
    local s, said = read_nikon("", table.unpack(list))
    t.near(s.angles, { -10, -147.5078, -285.0156 }, 1e-9)
    t.contains(said, list[1], "gives the angles")
  end
  local s, said = read_nikon("", "piece.ang", "Angles\n1: 0.001\n2: 119.998\n3: 240\n")
  t.equal({ s.angles, said }, { { -10, -130, -250 }, "" })
  t.contains(select(2, read_nikon("", "piece.ang", "1: 0\n2: 7\n")), "angles for 2 of 3")
  t.fails(function()
    read_nikon("", "piece.ang", "1: 0\n2: #N/A\n3: 9\n")
  end, "piece.ang", "#N/A")
end)

t.case("a Nikon scan's corrections are returned or named", function()
  local s, said = read_nikon("CoefX2=0.25\nCoefX1=0.75\nCoefX3=0\nScale=2")
  t.equal(s.hardening, { 1.5, 0.5 })
  t.contains(said, "beam hardening", "1.5, 0.5")
  s, said = read_nikon("CoefX4=0\nCoefX1=1.0\nCoefX0=0\nScale=1\nScattering=0\nUnits=\"um\"")
  t.equal({ s.hardening, said, s.geometry.unit }, { { 1 }, "", "um" })
  t.contains(select(2, read_nikon("Scattering=0.1\nCoefX0=2")), "Scattering=0.1", "CoefX0=2")
end)

t.case("a Bruker log may count the scout image, and keeps its letters", function()
  local images = write_images("scan/\u{43f}\u{430}%04d.tif")
  images:write(t.path("scan/other%04d.tif"))
  images:slice({ z = 0 }):write(t.path("scan/\u{43f}\u{430}_arc.tif"))
  local log = BRUKER:gsub("Files=  4", "Files=5"):gsub("seed~00", "\u{43f}\u{430}")
  t.write("scan/a.log", files.utf16(log))
  t.write("scan/binary.log", "\0\1\2")
  t.equal(vox.read_scan(t.path("scan")).projections, images)
  t.fails(function()
    vox.read_scan(t.write("scan/a.log", (log:gsub("=300", "=3\0000"))))
  end, "not UTF-8 text")
end)

t.case("a scan that does not match its settings is refused", function()
  write_images("scan/seed~00%04d.tif")
  local function refuses(old, new, ...)
    local path = t.write("scan/a.log", (BRUKER:gsub(old, new)))
    t.fails(function()
      vox.read_scan(path)
    end, ...)
  end
  refuses("Files=  4", "Files=5", "has 4 numbered TIFF files")
  refuses("Files=  4", "Files=0", "must be above 0")
  t.equal(
    vox.read_scan(t.write("scan/a.log", (BRUKER:gsub("Files=  4", "Files=0.5")))).angles,
    { 0 }
  )
  refuses("Columns=  6", "Columns=8", "its detector is 8 x 4")
  refuses("=300.0", "=far", 'Camera to Source (mm) must be a number, not "far"')
  refuses("Depth", "Scanning Trajectory=SPIRAL\n%0", "SPIRAL")
  os.remove(t.path("scan/seed~000002.tif"))
  refuses("Files=  4", "Files=3", "slice 2 is missing")
end)

t.once("a Bruker log's Postalignment moves the axis, and its ratio stretches the rows", function()
  write_images("scan/seed~00%04d.tif")
  t.write("scan/seed.log", BRUKER .. "Camera X/Y Ratio=1.25\nPostalignment Applied=1\n")
  t.near(vox.read_scan(t.path("scan")).geometry.pixel, { 0.036, 0.045 }, 1e-12)
  t.write("scan/seed_rec.log", BRUKER .. "Postalignment Applied=1\nPostalignment=1,50\n")
  t.near(shadow(vox.read_scan(t.path("scan")).geometry, 1, { 0, 0, 0 })[1], -1.5, 1e-9)
end)

t.once("a Bruker scan in parts", function()
  local function log(part)
    return BRUKER:gsub("~00", "~0" .. part)
      .. ("Number of connected scans=2\nCurrent scan number=%d\n"):format(part + 1)
      .. ("Scanning position=%.3f mm\n"):format(7 + part / 4)
  end
  write_images("scan/seed~00%04d.tif")
  vox.volume({ size = { 6, 4, 4 }, dtype = "u16", fill = 9 }):write(t.path("scan/seed~01%04d.tif"))
  t.write("scan/seed.log", log(0) .. "Postalignment=9\nSub-scan post alignment [0]=1\n"
    .. "Sub-scan post alignment [1]=-2\n")
  t.write("scan/seed~00.log", log(0))
  local own = t.write("scan/seed~01.log", log(1))
  local said, s = files.remarks(vox.read_scan, t.path("scan"))
  t.contains(said, "in 2 parts", "part=")
  t.equal({ s.parts, s.position, s.geometry.offset[1], s.projections:max() }, { 2, 7, 1, 335 })
  s = vox.read_scan(t.path("scan"), { part = 1 })
  t.equal({ s.parts, s.position, s.geometry.offset[1], s.projections:max() }, { 2, 7.25, -2, 9 })
  t.equal(vox.read_scan(own).parts, 1)
  t.equal(vox.read_scan(t.path("scan"), { series = 2 }).projections:max(), 9)
  os.remove(own)
  for part, phrase in ipairs({ "seed~01.log is missing", "from 0 to 1" }) do
    t.fails(function()
      vox.read_scan(t.path("scan"), { part = part })
    end, phrase)
  end
end)

local WAYGATE = [[
[Geometry]
FDD=300
FOD=100
VoxelSizeX=0.05
VoxelSizeY=0.1
CalibValue=-0.25
cx=3.5
cy=1
Tilt=0
[CalibValue]
NumberImages=18
[CT]
Type=0
NumberImages=3
RotationSector=360.0
[Image]
DimX=6
DimY=4
FreeRay=8000
]]

t.once("a Waygate scan", function()
  local images = write_images("scan/plug%05d.tif")
  local function read(old, new)
    t.write("scan/plug.pca", (WAYGATE:gsub(old or "\n", new or "\r\n")))
    return files.remarks(vox.read_scan, t.path("scan"))
  end
  local said, s = read()
  t.equal(s.projections, table.move(images:totable(), 1, 72, 1, {}), "without the repeat")
  t.equal({ said, s.flat, s.angles, s.geometry.unit }, { "", 8000, { 0, 120, 240 }, "mm" })
  t.near(shadow(s.geometry, 1, { 0.05, 0, 0.1 }), { 3.25 + 1 - 2.5, 1 + 1 - 1.5 }, 1e-9)
  t.contains(read("Tilt=0", "Tilt=12"), "Tilt=12", "not applied")
  t.write("scan/plug.pcp", "datos\nImgNr\tRotPos\tU\n1\t0,0\t90\n2\t119,5\t90\n3\t241,0\t90\n")
  t.equal(select(2, read()).angles, { 0, 119.5, 241 })
  t.write("scan/plug.pcp", "ImgNr\tRotPos\n1\t0\n2\t119\n")
  t.contains(read(), "no angle for image 3")
  for old, case in pairs({
    ["FOD=100"] = { "", "FOD must be a number, but is missing" },
    ["Images=3"] = { "Images=5", "has 4 numbered TIFF files" },
    ["DimX=6"] = { "DimX=12", "its detector is 12 x 4" },
  }) do
    t.fails(function()
      read(old, case[1])
    end, "plug.pca", case[2])
  end
end)

local function zeiss_scan(others)
  local streams = {
    ["ImageInfo/Angles"] = zeiss.floats(0, 90, 180, 270),
    ["ImageInfo/StoRADistance"] = zeiss.floats(-10, -10, -10, -10),
    ["ImageInfo/DtoRADistance"] = zeiss.floats(30, 30, 30, 30),
    ["alignment/x-shifts"] = zeiss.floats(0, 1.5, 0, 0),
    ["alignment/y-shifts"] = zeiss.floats(0, -0.25, 0, 0),
    ["ReconSettings/CenterShift"] = zeiss.floats(0.5),
    ["ReferenceData/DataType"] = zeiss.integer(10),
    ["ReferenceData/Image"] = files.pack("<f", files.ramp(1000, 24)),
  }
  for name, value in pairs(others or {}) do
    streams[name] = value
  end
  return zeiss.file(write_images("images.tif"), streams)
end

t.case("a Zeiss scan", function()
  t.write("scan/a.txrm", zeiss_scan())
  local s = vox.read_scan(t.path("scan"))
  t.equal({ s.projections, s.flat }, { vox.read(t.path("images.tif")), files.ramp(1000, 24) })
  t.equal({ s.angles, s.geometry.unit }, { { 0, -90, -180, -270 }, "um" })
  t.near(shadow(s.geometry, 1, { 2.5, 0, 5 }), { 1 - 0.5, 2 }, 1e-9)
  t.near(shadow(s.geometry, 2, { 0, -2.5, 5 }), { 1 - 0.5 - 1.5, 2 + 0.25 }, 1e-9)
  t.near(shadow(s.geometry, 1, { 2.5, 10000, 0 }), { 0.5 - 0.5, 0 }, 1e-9, "twice as far")
  t.equal(vox.read_scan(t.path("scan"), { stream = true }).projections:load(), s.projections)
  s = vox.read_scan(t.write("b.txrm", zeiss_scan({
    ["ImageInfo/XrayGeometry"] = zeiss.integer(2),
    ["MultiReferenceData/DataType"] = zeiss.integer(5),
    ["MultiReferenceData/Image1"] = files.pack("<I2", files.ramp(1, 24)),
    ["MultiReferenceData/Image2"] = files.pack("<I2", files.ramp(25, 24)),
  })))
  t.equal({ s.geometry.beam, s.flat }, { "parallel", files.ramp(1, 48) })
  t.near(s.geometry.pixel, { 2.5, 2.5 }, 1e-9)
end)

t.case("a Zeiss volume, whose slices fill several folders", function()
  local v = t.volume({ 5, 3, 103 }, "u16", function(x, y, z)
    return x + 10 * y + 100 * z
  end)
  local path = t.write("a.txm", zeiss.file(v))
  local whole = vox.read(path)
  t.equal({ whole, whole.spacing, whole.unit }, { v, { 2.5, 2.5, 2.5 }, "um" })
  t.equal(vox.read(path, { from = { 1, 0, 99 }, step = 2 }),
    { 9901, 9903, 9921, 9923, 10101, 10103, 10121, 10123 })
end)

t.once("a damaged Zeiss file is refused with its cause", function()
  local function refuses(bytes, ...)
    local path = t.write("a.txrm", bytes)
    t.fails(function()
      vox.read_scan(path)
    end, "cannot read " .. path, ...)
  end
  refuses("", "does not begin as a Zeiss file")
  refuses(zeiss_scan():sub(1, 2000), "cut short")
  for _, case in ipairs({
    { "ImageData1/Image3", false, "lacks ImageData1/Image3" },
    { "ImageData1/Image3", "short", "has 5 bytes" },
    { "ImageInfo/Angles", false, "no ImageInfo/Angles" },
    { "ImageInfo/Angles", zeiss.floats(0, 90), "has 2 numbers, but needs 4" },
    { "ImageInfo/Angles", zeiss.floats(0, 90, 0 / 0, 0), "finite" },
    { "ImageInfo/DataType", zeiss.integer(7), "DataType is 7" },
    { "ImageInfo/NoOfImages", zeiss.integer(2e9), "too short for 2000000000 images" },
    { "ImageInfo/ImageWidth", zeiss.integer(-6), "must be above 0" },
    { "ImageInfo/PixelSize", zeiss.floats(0), "PixelSize" },
    { "ImageInfo/StoRADistance", false, "StoRADistance" },
  }) do
    refuses(zeiss_scan({ [case[1]] = case[2] }), case[3])
  end
  local stopped = { ["ImageData1/Image4"] = false, ["ImageInfo/ImagesTaken"] = zeiss.integer(3) }
  local said, s = files.remarks(vox.read_scan, t.write("b.txrm", zeiss_scan(stopped)))
  t.contains(said, "stopped after 3 of its 4")
  t.equal(s.geometry.views, 3)
end)

t.case("plain images, as projections or as sinograms", function()
  local images = write_images("views/a_%04d.tif")
  local cone = { step = 90, pixel = 2, unit = "mm", source_to_axis = 50, source_to_detector = 200 }
  local s = vox.read_scan(t.path("views/*.tif"), cone)
  t.equal({ s.projections, s.angles }, { images, { 0, 90, 180, 270 } })
  t.near(shadow(s.geometry, 1, { 1, 0, 0 }), { 2, 0 }, 1e-9)
  t.volume({ 6, 4, 3 }, "u16", function(x, view, row)
    return x + 10 * row + 100 * view
  end):write(t.path("rows/a_%04d.tif"))
  local o = { sinograms = true, arc = 180, inclusive = true, flat = 7, stream = true }
  s = vox.read_scan(t.path("rows"), o)
  t.equal(s.projections:load(), images:crop({ size = { 6, 3, 4 } }))
  t.equal({ s.angles, s.flat, s.geometry.beam }, { { 0, 60, 120, 180 }, 7, "parallel" })
  s = vox.read_scan(t.path("rows/a_0002.tif"), { angles = { 0, 10, 30, 70 }, flat = 1 })
  t.equal({ s.projections.size, s.projections:get(5, 0, 3) }, { { 6, 1, 4 }, 325 })
end)

t.once("options that do not fit the scan are refused", function()
  write_images("scan/pi%ce_%04d.tif")
  local function refuses(o, ...)
    t.fails(function()
      vox.read_scan(t.path("scan"), o)
    end, ...)
  end
  refuses({}, "for plain images, give angles=")
  refuses({ angles = { 0, 90 } }, "2 angles")
  refuses({ step = 9, inclusive = true }, "arc= alone")
  refuses({ arc = 360, source_to_axis = 9 }, "needs both")
  refuses({ arc = 360, data_path = "/data" }, "not an HDF5 file")
  t.write("scan/piece.xtekct", NIKON:format(""))
  refuses({ pixel = 2 }, "pixel= does not apply", "states its own geometry")
  refuses({ part = 1 }, "one part")
end)

t.once("the public Zeiss and Diamond scans", function()
  local s = vox.read_scan(t.data("ct/chip.txrm"))
  t.equal({ s.projections.size, s.projections:sum() }, { { 256, 256, 7 }, 39490161 })
  t.near({ s.angles[1], s.angles[7], s.geometry.pixel[1] }, { 45.018, -44.986, 0.1558 }, 1e-3)
  s = vox.read_scan(t.data("ct/diad"))
  t.equal({ s.projections.size, s.projections:sum() }, { { 26, 22, 3001 }, 65768562345 })
  t.near({ s.flat.size.z, s.dark.size.z, s.angles[1], s.angles[3001] }, { 100, 100, 90, 270 }, 0.01)
end)

t.case("Data Exchange and NXtomo", function()
  local s = vox.read_scan(t.data("formats/hdf5/tooth.h5"))
  for name, file in pairs({ flat = "flat", dark = "dark", angles = "theta_deg" }) do
    t.near(s[name], vox.read(t.data("ct/tooth/" .. file .. ".npy")), 1e-4, name)
  end
  t.equal({ s.projections.size, s.geometry.beam }, { { 640, 2, 181 }, "parallel" })

  local path = t.data("formats/hdf5/gen_nxtomo.nxs")
  s = vox.read_scan(path)
  for name, range in pairs({ dark = { 0, 2 }, flat = { 2, 2 }, projections = { 4, 8 } }) do
    t.equal(
      s[name],
      vox.read(path, { from = { 0, 0, range[1] }, size = { 37, 22, range[2] } }),
      name
    )
  end
  t.equal(s.angles, { 0, 22.5, 45, 67.5, 90, 112.5, 135, 157.5 })
end)

t.scan("the example reconstructs a scanner's file", function()
  local script, result = t.root .. "/examples/reconstruct.lua", t.path("tooth.nrrd")
  local status, output =
    t.voxkiln({ "run", script, t.data("formats/hdf5/tooth.h5"), "output=" .. result })
  t.equal(status, 0, output)
  t.near(tonumber(output:match("column ([%d.]+)")), 296, 1)
  t.equal(vox.read(result).size.z, 2)
end)
