-- Damaged files must be read, or refused with a message that names them. VOXKILN_FUZZ sets the
-- number of tries for each file.
local exchange = require("io.exchange")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local TRIES = tonumber(os.getenv("VOXKILN_FUZZ")) or 60
local NUMBERS =
{ "0", "-1", "2", "65536", "4294967296", "9223372036854775807", "1e308", "nan", "0.5", "" }
local WORDS = { 0, -1, 0x7fffffff, 0x7fc00000, 0x7f800000, 0x10000, 255 }

local function pick(list)
  return list[math.random(#list)]
end

local function damage(bytes)
  local at, kind = math.random(math.min(#bytes, pick({ 130, 400, #bytes }))), math.random(6)
  local before = bytes:sub(1, at - 1)
  if kind <= 2 then
    return before .. bytes:sub(at):gsub("%d[%d.]*", pick(NUMBERS), 1)
  elseif kind == 3 then
    at = at - (at - 1) % 2
    return bytes:sub(1, at - 1) .. ("<i4"):pack(pick(WORDS)) .. bytes:sub(at + 4)
  elseif kind == 4 then
    return before .. bytes:sub(at + math.random(20)) .. " "
  end
  return before .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
end

local function fuzz(name, whole, read)
  local path = t.write(name, whole)
  read(path)
  for _ = 1, TRIES do
    local bytes = damage(math.random(2) == 1 and whole or damage(whole))
    assert(assert(io.open(path, "wb")):write(bytes)):close()
    local is_read, problem = pcall(read, path)
    if not is_read and not problem:find("cannot read ", 1, true) then
      error(("%s\nfor %q"):format(problem, bytes:sub(1, 600)))
    end
  end
end

local NAMES = { "a.tif", "a.ome.tif", "a.nrrd", "a.npy", "a.mha", "a.nii", "a.mrc", "a.vti" }
for _, name in ipairs(NAMES) do
  t.case("damaged copies of " .. name, function()
    local v =
      vox.volume({ size = { 4, 3, 2 }, data = files.ramp(1, 24), spacing = 0.5, unit = "um" })
    v:write(t.path(name))
    fuzz(name, t.read(t.path(name)), vox.read)
  end)
end

t.once("damaged files of VTK and 3MF", function()
  local v = vox.volume({ size = { 2, 1, 1 }, data = { 1, 0 }, unit = "mm" })
  v:write(t.path("z.vti"), { compress = true })
  fuzz("z.vti", t.read(t.path("z.vti")), vox.read)
  v:isosurface({ level = 0.5, closed = true, normals = true }):write(t.path("a.vtp"))
  fuzz("a.vtp", t.read(t.path("a.vtp")), vox.read)
  fuzz("a.3mf", exchange.three_mf(exchange.MODEL), vox.read)
  fuzz("a.model", exchange.MODEL, function(path) -- which a checksum would keep from the parser
    return files.read("b.3mf", exchange.three_mf(t.read(path)))
  end)
end)

t.once("damaged files of VGStudio, Waygate and Amira", function()
  t.write("scan.vol", ("\0"):rep(16))
  fuzz("a.vgi", exchange.VGI, vox.read)
  fuzz("a.pcr", exchange.PCR, vox.read)
  local blocks = "Lattice { byte Labels } @1(HxByteRLE,7)\nLattice { byte[1] Data } @2(HxZip,23)"
  local whole = exchange.amira("BINARY", blocks,
    "\9\0\x83abc\n\n@2\n" .. exchange.zlib("abcdefghijkl"),
    'Materials { A { Id 1 } } Units { Coordinates "mm" }\n'
    .. "TransformationMatrix 0 2 0 0 -1 0 0 0 0 0 1 0 1 2 3 1,")
  fuzz("a.am", whole, function(path)
    return vox.read(path, { series = 0 }), vox.read(path, { series = 1 })
  end)
end)

t.case("DICOM files with wrong values", function()
  local good = {
    position = "1\\2\\3",
    slope = "2",
    intercept = "-1",
    frames = "2",
    instance = "1",
    orientation = "1\\0\\0\\0\\1\\0",
    pixel = "1\\1",
  }
  for _ = 1, TRIES do
    local fields = {
      values = { 1, 2, 3, 4 },
      [pick({ "rows", "columns", "bits_stored", "signed" })] = pick({ 0, 1, 2, 16, 65535 }),
    }
    for _, name in ipairs(require("voxkiln.base.errors").sorted_keys(good)) do
      fields[name] = math.random(4) == 1 and damage(good[name]) or good[name]
    end
    local is_read, problem = pcall(files.read, "a.dcm", files.dicom(fields))
    assert(is_read or problem:find("cannot read " .. t.path(), 1, true), problem)
  end
end)

t.case("damaged settings of scanners", function()
  vox.volume({ size = { 2, 2, 3 }, dtype = "u16" }):write(t.path("a_%04d.tif"))
  fuzz(
    "a.xtekct",
    "Name=a\nProjections=3\nAngularStep=120\nSrcToObject=20\nSrcToDetector=80\n"
    .. "WhiteLevel=9\nDetectorPixelSizeX=0.2\nDetectorPixelSizeY=0.2\n"
    .. "ObjectTilt=1\nObjectOffsetX=1\n",
    vox.read_scan
  )
  fuzz("a.pca", "[Geometry]\nFDD=2\nFOD=1\nVoxelSizeX=1\ncx=0.5\nCalibValue=0.1\n[CT]\n"
    .. "NumberImages=3\nRotationSector=360\n[Image]\nDimX=2\nFreeRay=9\n", vox.read_scan)
  local zeiss = require("io.zeiss")
  fuzz("a.txrm", zeiss.file(vox.read(t.path("a_*.tif")), {
    ["ImageInfo/Angles"] = zeiss.floats(0, 60, 120),
    ["ImageInfo/XrayGeometry"] = zeiss.integer(2),
  }), vox.read_scan)
  fuzz(
    "a.log",
    "NumberOfFiles=3\nRotation Step (deg)=1\nObject to Source (mm)=1\n"
    .. "Camera to Source (mm)=2\nImage Pixel Size (um)=3\n"
    .. "Optical Axis (line)=1\nDepth (bits)=16\n",
    vox.read_scan
  )
end)
