-- Files that gzip or bzip2 has packed.
local engine = require("support.engine")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local function sample()
  return vox.volume({ size = { 3, 2, 2 }, dtype = "u16", data = files.ramp(1, 12) })
end

local function pack(command)
  local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
  t.equal(status, 0, output)
end

t.case("every format of volumes may be packed", function()
  local v = sample()
  for name in ("a.map a.tif a.nrrd a.mha a.npy a.h5 3x2x2_u16.raw"):gmatch("%S+") do
    v:write(t.path(name))
    pack(("gzip -k %s && bzip2 %s"):format(name, name))
    t.equal({ vox.read(t.path(name .. ".gz")), vox.read(t.path(name .. ".bz2")) }, { v, v }, name)
  end
  local streamed = vox.read(t.path("a.map.gz"), { stream = true })
  collectgarbage()
  t.equal(streamed:get(2, 1, 1), 12)
end)

t.case("so may pairs, slices, DICOM, meshes and tables", function()
  local v = sample()
  for _, name in ipairs({ "a.mhd", "b.hdr", "s/%02d.tif" }) do
    v:write(t.path(name))
  end
  t.write("d/1.dcm", files.dicom({ values = { 1, 2 } }))
  t.write("a.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n")
  t.write("a.csv", "a\n7\n")
  pack("gzip a.mhd a.raw b.hdr b.img d/1.dcm a.obj a.csv && gzip -k s/*")
  t.equal(files.remarks(vox.read, t.path("s")), "", "beside their originals they are backups")
  pack("rm s/*.tif")
  for _, name in ipairs({ "a.mhd.gz", "b.hdr.gz", "s" }) do
    t.equal(vox.read(t.path(name)), v, name)
  end
  t.equal({ vox.read(t.path("d")), vox.read(t.path("a.csv.gz"))[1].a }, { { 1, 2 }, 7 })
  t.equal(vox.read(t.path("a.obj.gz")):area(), 1)
end)

t.case("an OME-TIFF that names its own file", function()
  local xml = '<OME><Image><Pixels SizeX="2" SizeY="1"><TiffData><UUID FileName="a.ome.tif"/>'
    .. "</TiffData></Pixels></Image></OME>"
  local image = files.tiff({ { description = xml, data = "\1\2" } })
  t.equal(files.read("a.ome.tif.gz", files.filter("gzip", image)), { 1, 2 })
end)

t.case("several streams and padding are read, and damage names the packed file", function()
  local whole = files.npy("'|u1'", "2,", "\1\2")
  local parts = files.filter("gzip", whole:sub(1, 9)) .. files.filter("gzip", whole:sub(10))
  t.equal(files.read("a.npy.gz", parts .. "\0\0\0"), { 1, 2 })
  files.refuses("b.npy.gz", parts:sub(1, -3), "b.npy.gz: it is cut short")
  files.refuses("c.tif.gz", parts, "c.tif.gz: it is not a TIFF")
end)

engine.plain("no copy is left behind", function()
  t.write("a.npy.gz", files.filter("gzip", files.npy("'|u1'", "2,", "\1\2")))
  pack("mkdir temporary")
  engine.run(0, { "convert", "a.npy.gz", "b.npy", TMPDIR = t.path("temporary") })
  t.equal({ vox.read(t.path("b.npy")), os.remove(t.path("temporary")) }, { { 1, 2 }, true })
end)
