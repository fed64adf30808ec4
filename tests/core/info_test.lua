local t = require("support.testing")
local vox = require("voxkiln")

t.once("info tells what a header says, and allocates nothing", function()
  local path = t.write("a.nrrd", table.concat({
    "NRRD0004",
    "type: short",
    "dimension: 4",
    "sizes: 2 4 3 2",
    "spacings: nan 0.5 1 2",
    "kinds: list domain domain domain",
    "endian: little",
    "encoding: raw",
    "",
    ("\0"):rep(96),
  }, "\n"))
  local before = vox.stats().peak_bytes
  local info = vox.info(path)
  t.equal({ info.format, info.holds, info.dtype, info.bytes }, { "NRRD", "volume", "i16", 48 })
  t.equal({ info.size, info.spacing }, { { 4, 3, 2 }, { 0.5, 1, 2 } })
  t.equal({ info.channels, info.times, info.series, vox.stats().peak_bytes }, { 2, 1, 1, before })
  local region = { channel = 1, from = { 1, 0, 0 }, step = 2 }
  assert(vox.info(path, region).grid == vox.read(path, region).grid)
  t.fails(function() vox.info(t.path("gone.tif")) end, "info: cannot read")
end)

t.once("info counts a mesh's faces and a table's rows", function()
  local mesh = vox.info(t.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"))
  t.equal({ mesh.holds, mesh.vertex_count, mesh.face_count }, { "mesh", 3, 1 })
  local rows = vox.info(t.write("a.csv", "n,m\n1,2\n3,4\n"))
  t.equal({ rows.holds, rows.rows, rows.columns }, { "data table", 2, { "n", "m" } })
end)

t.once("info agrees with the published facts of a folder of slices", function()
  local info = vox.info(t.data("volumes/bone"))
  t.equal({ info.format, info.size, info.dtype }, { "TIFF", { 200, 200, 200 }, "u8" })
end)
