local exchange = require("io.exchange")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local edit, VGI, PCR = exchange.edit, exchange.VGI, exchange.PCR
local VALUES = { 1.5, -2, 3, 4 }
local FLOATS = files.pack("<f", VALUES)

t.once("a .vgi gives its file's type, and its geometry", function()
  t.write("scan.vol", FLOATS)
  local v = files.remarked(nil, "a.vgi", VGI)
  t.equal({ v.dtype, v }, { "f32", VALUES })
  t.equal(exchange.place(v),
    {
      { 2, 1, 2 },
      { 0.125, 0.25, 0.5 },
      { 0, 0, 0 },
      exchange.STRAIGHT,
      "mm",
    })
  local part = files.read("a.vgi", VGI, { from = { 1, 0, 0 }, stream = true, unit = "um" })
  t.equal({ part.streamed, part:load(), part.origin.x }, { true, { -2, 4 }, 125 })
  t.equal(vox.info(t.path("a.vgi")).bytes, 16)
  t.write("scan.vol", "abc" .. files.pack(">i2", { -1, 2, 300, 4 }))
  local shorts = edit(edit(VGI, "= 32", "= 16"), "= float",
    "= signed integer\nSkipHeader = 3\nEndian = big")
  t.equal(files.remarked(nil, "a.vgi", shorts), { -1, 2, 300, 4 })
end)

t.once("headers as Windows saves them read the same", function()
  require("voxkiln.core").make_folders(t.path("sub"))
  for _, name in ipairs({ "scan.vol", "gr\u{fc}n 1.vol", "sub/inner.vol" }) do
    t.write(name, FLOATS)
  end
  for _, text in ipairs({
    "\u{feff}" .. VGI:gsub("\n", " \r\n"),
    files.utf16(VGI),
    VGI:upper(),
    edit(VGI, "0.125 0.25 0.5", "0,125 0,25 0,5"),
    edit(VGI, "scan.vol", "D:\\CT\\gr\xfcn 1.vol"),
    edit(VGI, "scan.vol", '"\\\\server\\share\\scan.vol"'),
    edit(VGI, "scan.vol", ".\\sub\\inner.vol"),
  }) do
    local v = files.remarked(nil, "a.vgi", text)
    t.equal({ v, v.spacing, v.unit }, { VALUES, { 0.125, 0.25, 0.5 }, "mm" })
  end
  t.equal(files.read("a.vgi", edit(VGI, "= mm", "= \xb5m")).unit, "um")
  t.equal(
    files.remarked(nil, "a.pcr", edit(PCR, "0.0625", "0,0625"):gsub("\n", "\r\n") .. "").spacing.z,
    0.0625)
end)

t.once("what a .vgi states and is not applied gives a warning", function()
  t.write("scan.vol", FLOATS)
  files.remarked("position = 10.5 0 0", "a.vgi", edit(VGI, "0 -0 0.000", "10.5 0 0"))
  files.remarked("rotate", "a.vgi", edit(VGI, "1 0 0 0 1 0 0 0 1", "0 1 0 1 0 0 0 0 1"))
  files.remarked("mirror", "a.vgi", edit(VGI, "0 0 0 0\n", "0 1 0 0\n"))
  files.remarked("from=0,0,1 size=2,1,1", "a.vgi", edit(VGI, "Start = 0 0 0", "Start = 0 0 1"))
  files.remarked("spacing=", "a.vgi", edit(VGI, "resolution", "other"))
  files.remarked("8 bytes more", "a.vgi", edit(VGI, "Size = 2 1 2", "Size = 2 1 1"))
  t.write("renamed.vol", files.pack("<f", { 5, 6, 7, 8 }))
  local said, v = files.remarks(files.read, "renamed.vgi", edit(VGI, "scan.vol", "old.vol"))
  t.contains(said, "old.vol", "renamed.vol is read")
  t.equal(v, { 5, 6, 7, 8 })
end)

t.once("a .vgi of several volumes, one of which has a file for each slice", function()
  local text = VGI .. "{volume2}\n"
  for i = 1, 3 do
    t.write(i .. ".raw", string.char(i, 10 * i))
    text = text .. ("[file%d]\nSize = 2 1 1\nName = %d.raw\nDatatype = unsigned integer\n"
      .. "BitsPerElement = 8\n"):format(i, i)
  end
  text = text .. "{volumeprimitive2}\n[geometry]\nresolution = 7 8 9\n[volume]\nvolume = volume2\n"
  files.refuses("a.vgi", text, "2 series", "scan.vol")
  local v = files.read("a.vgi", text, { series = 1 })
  t.equal({ v, v.size, v.spacing }, { { 1, 10, 2, 20, 3, 30 }, { 2, 1, 3 }, { 7, 8, 9 } })
end)

t.once("a .pcr of each type", function()
  local types = { [1] = { "B", "u8" }, [5] = { "<I2", "u16" }, [10] = { "<f", "f32" } }
  for format, case in pairs(types) do
    t.write("scan.vol", files.pack(case[1], { 1, 2, 3, 200 }))
    local v = files.remarked(nil, "a.pcr", edit(PCR, "Format=10", "Format=" .. format))
    t.equal({ v.dtype, v, v.size, v.spacing.y, v.unit },
      {
        case[2],
        { 1, 2, 3, 200 },
        { 2, 1, 2 },
        0.0625,
        "mm",
      })
  end
  t.write("b.vol", FLOATS)
  t.equal(files.read("b.pcr", edit(PCR, "VOL_File", "Other"), { from = { 0, 0, 1 } }), { 3, 4 })
end)

t.once("a folder of slices with these headers in it is still read as slices", function()
  vox.volume({ size = { 2, 1, 2 }, data = VALUES }):write(t.path("s_%04d.tif"))
  t.write("s.vgi", VGI)
  t.write("s.pcr", PCR)
  t.equal(select(2, files.remarks(vox.read, t.path())), VALUES)
end)

t.once("headers that cannot be read", function()
  files.refuses("a.vgi", VGI, "its data file", "scan.vol")
  t.write("scan.vol", FLOATS)
  files.refuses("a.vgi", "", "no [file1]")
  files.refuses("a.vgi", edit(VGI, "= raw", "= tiff"), "FileFormat is tiff")
  files.refuses("a.vgi", edit(VGI, "= float", "= rgba"), "Datatype", "rgba")
  files.refuses("a.vgi", edit(VGI, "= 32", "= 24"), "BitsPerElement", "24")
  files.refuses("a.vgi", edit(VGI, "0.125 0.25", "0 0.25"), "spacing")
  files.refuses("a.pcr", edit(PCR, "SizeZ=2", "SizeZ=200000000"), "cut short")
  files.refuses("a.pcr", edit(PCR, "Format=10", "Format=7"), "Format", "7")
  files.refuses("a.pcr", "COMM a FullProf refinement\n", "Volume_SizeX", "missing")
end)
