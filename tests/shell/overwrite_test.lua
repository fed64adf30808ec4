-- No input is replaced, and no file that the user did not name.
local core = require("voxkiln.core")
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local run = engine.run_line

local function read(name, o)
  return vox.read(t.path(name), o)
end

local function everything()
  return select(2, t.shell(("cd %s && find . -type f | sort | xargs cksum"):format(t.path())))
end

-- Each command is refused, and changes nothing.
local function refuses(status, lines, ...)
  local before = everything()
  for _, line in ipairs(lines) do
    t.contains(run(status, line, { VOXKILN_PATH = "ops" }), ...)
    t.equal(everything(), before, line)
  end
end

local function scan(first)
  return vox.volume({ size = { 2, 1, 2 }, dtype = "u8", data = { first or 1, 2, 0, 4 } })
end

engine.plain("a header's data takes another name than that of a file which is not its own",
  function()
    scan():write(t.path("s.tif"))
    t.write("scan.raw", "the only copy")
    t.write("scan.mhd.raw", "and another")
    t.contains(run(0, "convert s.tif scan.mhd"), "warning", "scan.raw is not a part of scan.mhd")
    local files = #core.list_folder(t.path())
    t.equal(run(0, "flip s.tif scan.mhd axis=x"), "")
    t.equal({ read("scan.mhd"), #core.list_folder(t.path()) }, { { 2, 1, 4, 0 }, files })
    t.equal(t.read(t.path("scan.raw")), "the only copy")
    t.equal(t.read(t.path("scan.mhd.raw")), "and another")
  end)

t.once("in a script too, headers of two formats keep their voxels apart", function()
  t.equal(t.warnings(function()
    scan(7):write(t.path("y.mhd"))
    scan(8):write(t.path("y.mhd"))
  end), {})
  t.equal(t.read(t.path("y.raw")), "\8\2\0\4")
  t.write("y.raw.gz", "kept")
  t.equal(#t.warnings(function()
    scan(9):write(t.path("y.nhdr"), { compress = true })
    scan(9):write(t.path("y.nhdr"))
  end), 2)
  t.equal({ read("y.mhd"), read("y.nhdr") }, { scan(8), scan(9) })
  t.equal(t.read(t.path("y.raw.gz")), "kept")
  -- Two headers for one file of data.
  t.write("y.nhdr", (t.read(t.path("y.nhdr")):gsub("y.nhdr.raw", "y.raw")))
  t.warnings(function() scan(5):write(t.path("y.mhd")) end)
  t.equal({ read("y.mhd"), read("y.nhdr") }, { scan(5), scan(8) })
end)

t.once("a second file that can have no other name is not replaced", function()
  for _, name in ipairs({ "disk.img", "envi.hdr", "envi.img", "z_01.raw" }) do
    t.write(name, "ENVI")
  end
  local before = everything()
  for _, name in ipairs({ "disk.hdr", "envi.img", "envi.hdr", "z_%02d.mhd" }) do
    t.fails(function() scan():write(t.path(name)) end, "would replace", "not a part of it")
  end
  t.equal(everything(), before)
  for first, name in ipairs({ "a.hdr", "a.img", "a.hdr", "w_%02d.mhd", "w_%02d.mhd" }) do
    scan(first):write(t.path(name))
    t.equal(read((name:gsub("%%02d", "*"))), scan(first))
  end
end)

engine.plain("every file that is read is an input", function()
  for _, name in ipairs({ "a.hdr", "s.tif", "d.nhdr", "pin/pin_%04d.tif" }) do
    scan():write(t.path(name))
  end
  t.write("other.nhdr", t.read(t.path("d.nhdr")))
  t.write("list.mhd", "NDims = 3\nDimSize = 2 1 2\nElementType = MET_UCHAR\n"
    .. "ElementDataFile = p%02d.raw 0 1 1\n")
  t.write("p00.raw", "\1\2")
  t.write("p01.raw", "\3\4")
  t.write("angles.txt", "0\n90\n")
  t.write("q.csv", "5\n95\n")
  t.write("grid.txt", "grid{size={2, 1, 2}}")
  t.write("pin/pin.xtekct", "[XTekCT]\nName=pin\nProjections=2\nDetectorPixelsX=2\n"
    .. "DetectorPixelsY=1\nDetectorPixelSizeX=1\nDetectorPixelSizeY=1\nSrcToObject=50\n"
    .. "SrcToDetector=100\nInitialAngle=0\nAngularStep=180\nWhiteLevel=9\n")
  t.write("ops/own.lua", [[
    local vox = require("voxkiln")
    vox.operation{
      name="own", inputs={}, options={from={type="path", optional=true}}, results={"volume"},
      run=function() return vox.read("s.tif") end,
    }
  ]])
  refuses(2, {
    "gaussian a.hdr a.img sigma=1",
    "convert a.img a.hdr",
    "convert a.hdr a.img stream=true",
    "read a.hdr a.img",
    "write a.hdr a.img",
    "resample s.tif a.img like=a.hdr",
    "convert other.nhdr d.nhdr",
    "convert list.mhd p01.raw from=0,0,0 size=2,1,1",
    "parallel angles.txt angles=angles.txt detector=2,2",
    "percentile s.tif q.csv q=q.csv",
    "grid grid.txt like=grid.txt spacing=2",
    "fbp s.tif pin/pin_0001.tif geometry=pin/pin.xtekct",
    "own s.tif",
    "own d.raw from=d.raw",
  }, "would replace the input", "--overwrite")
  run(0, "flip a.hdr a.img axis=x --overwrite")
  t.equal(read("a.hdr"), { 2, 1, 4, 0 })
end)

engine.plain("two outputs never share a file", function()
  scan():write(t.path("s.tif"))
  t.write("old.nrrd", "")
  t.shell(("cd %s && mkdir real && ln -s real link && ln -s old.nrrd same.nrrd"):format(t.path()))
  local lines = {}
  for i, pair in ipairs({
    "a.nrrd ./a.nrrd", "real/a.tif link/a.tif", "real/../a.tif a.tif", "old.nrrd same.nrrd",
    "a.hdr a.img", "a.mhd a.raw", "a.mhd a.nhdr", "new/z%02d.tif ./new/./z%02d.tif",
    "z01.tif z%02d.tif", "z%02d.mhd z%02d.nhdr",
  }) do
    lines[i] = ("gradient s.tif %s c.tif --overwrite"):format(pair)
  end
  refuses(2, lines, "would both write")
end)

engine.plain("parts are not written among those of an earlier run, nor over one another", function()
  t.row({ 1, 0, 2, 0, 3 }, "u8"):write(t.path("three.tif"))
  t.row({ 1, 0, 2 }, "u8"):write(t.path("two.tif"))
  t.row({ 0 }, "u8"):write(t.path("none.tif"))
  t.write("part_notes.stl", "")
  t.write("part_7.ply", "")
  t.write("ops/keyed.lua", [[
    require("voxkiln").operation{
      name="keyed", results={"table"}, run=function(v) return {["a b"]=v, a_b=v} end,
    }
  ]])
  run(0, "surfaces two.tif part.stl")
  run(0, "surfaces three.tif part.stl")
  run(0, "surfaces three.tif part.stl")
  refuses(1, { "surfaces two.tif part.stl", "surfaces none.tif part.stl" }, "beside part_")
  refuses(1, { "keyed two.tif k.tif" }, "would both be written to k_a_b.tif")
  os.remove(t.path("part_3.stl"))
  run(0, "surfaces two.tif part.stl")
end)

engine.plain("an HDF5 file's other datasets go with a warning, or stay with append", function()
  scan():write(t.path("s.tif"))
  local function pair()
    os.remove(t.path("two.h5"))
    scan(7):write(t.path("two.h5"), { dataset = "/raw/data", append = true })
    scan(8):write(t.path("two.h5"), { dataset = "mask", append = true })
  end
  pair()
  t.equal(run(0, "convert s.tif two.h5 dataset=/mask append=true compress=true"), "")
  t.equal(read("two.h5", { dataset = "/raw/data" }), scan(7))
  t.equal(read("two.h5", { dataset = "/mask" }), scan())
  t.write("text.h5", "not HDF5")
  refuses(1, { "convert s.tif two.h5 dataset=/raw append=true" }, "/raw", "group")
  refuses(1, { "convert s.tif text.h5 append=true" }, "not an HDF5 file")
  refuses(1, { "convert s.tif z%02d.h5 append=true" }, "not for slices")
  t.contains(run(0, "convert s.tif two.h5 dataset=/mask"), "warning", "/raw/data", "append=true")
  t.equal(run(0, "convert s.tif two.h5 dataset=mask"), "")
  t.equal(run(0, "convert s.tif text.h5"), "")
end)
