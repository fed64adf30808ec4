-- New formats and commands leave the meaning of folders and command lines as it was in 0.1.
local engine = require("support.engine")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local STACK, VALUES = files.numbered_tiff(3), { 0, 0, 1, 1, 2, 2 }

local function read(name, o)
  return select(2, files.remarks(vox.read, t.path(name), o))
end

t.once("a folder's volume is read whichever newer files lie beside it", function()
  t.write("tiff/scan.tif", STACK)
  t.write("packed/scan.tif.gz", files.filter("gzip", STACK))
  t.write("dicom/IM1", files.dicom({ values = { 7, 8 } }))
  t.write("raw/scan.vol", "\1\2")
  t.write("named/scan_2x1x1_uint8.raw", "\1\2")
  for extension in ("vgi pcr am vti vti.gz vtp 3mf zarr/.zgroup"):gmatch("%S+") do
    for _, folder in ipairs({ "tiff", "packed", "dicom", "raw", "named" }) do
      t.write(("%s/scan1.%s"):format(folder, extension), "")
      t.write(("%s/scan2.%s"):format(folder, extension), "")
    end
    t.equal({ read("tiff"), read("tiff/scan*"), read("packed") }, { VALUES, VALUES, VALUES })
    t.equal(read("dicom"), { 7, 8 })
    t.equal(read("raw", { shape = { 2, 1, 1 }, dtype = "u8" }), { 1, 2 })
    t.equal(read("named"), { 1, 2 })
  end
end)

t.once("a newer file is named if it is left out, and read if nothing else can be", function()
  t.write("scan.vol", files.pack("<f", { 1.5, -2, 3, 4 }))
  t.write("scan.vgi", require("io.exchange").VGI)
  t.equal(read(""), { 1.5, -2, 3, 4 })
  t.write("scan.tif", STACK)
  t.contains(files.remarks(vox.read, t.path()), "scan.vgi is left out")
end)

engine.plain("a folder of images is no store, by its name or by a stray file alone", function()
  t.write("a.zarr/scan.tif.gz", files.filter("gzip", STACK))
  t.write("b/scan.tif", STACK)
  t.write("b/.zattrs", "{}")
  t.write("c.zarr/scan.raw", "\0\0\1\1\2\2")
  for _, name in ipairs({ "a.zarr", "a.zarr/", "a.zarr/scan.tif.gz", "a.zarr/*.gz", "b" }) do
    t.equal(read(name), VALUES, name)
  end
  engine.run_line(0, "convert c.zarr d.zarr/z%02d.tif shape=2,1,3 dtype=u8")
  t.equal(read("d.zarr"), VALUES)
end)

engine.plain("convert writes a file for each slice as OME-TIFF", function()
  t.write("scan.tif", STACK)
  engine.run_line(0, "convert scan.tif out/z%02d.ome.tif")
  t.equal(read("out"), VALUES)
end)

engine.plain("a user's operation named merge comes before the command", function()
  t.write("ops/merge.lua", [[
    require("voxkiln").operation{
      name="merge", summary="Answers.", inputs={"volume"}, results={"number"}, example="",
      run=function(v) return v:sum() + 100 end,
    }]])
  local line = t.command({ "merge", t.write("scan.tif", STACK) })
  t.equal({ t.shell(("VOXKILN_PATH=%s %s"):format(t.quote(t.path("ops")), line)) }, { 0, "106\n" })
end)
