local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local function imagej(fields)
  return "ImageJ=1.54f\n" .. fields:gsub(" ", "\n") .. "\n"
end

local function read_page(page, options)
  page.data = page.data or "\1\2"
  return files.read("page.tif", files.tiff({ page }), options)
end

-- Which pages of a numbered file a volume came from.
local function pages_of(v)
  local numbers = {}
  for z = 0, v.size.z - 1 do
    numbers[z + 1] = v:get(0, 0, z)
  end
  return numbers
end

t.case("a hyperstack has channels fastest, then z, then time, unless it says otherwise", function()
  local counts = "images=12 channels=2 slices=3 frames=2"
  local paged = files.numbered_tiff(12, { description = imagej(counts) })
  local data = files.pack("B", files.ramp(0, 12)):gsub(".", "%0%0")
  local contiguous = files.tiff({ { description = imagej(counts), data = data, count = 2 } })
  for _, bytes in ipairs({ paged, contiguous }) do
    t.equal(pages_of(files.read("a.tif", bytes, { channel = 1, time = 1 })), { 7, 9, 11 })
    t.equal(pages_of(files.read("a.tif", bytes, { channel = 0, time = 0 })), { 0, 2, 4 })
    files.refuses("a.tif", bytes, "2 channels", "channel=, from 0 to 1")
    t.fails(function()
      files.read("a.tif", bytes, { channel = 0, time = 2 })
    end, "2 time points", "time=")
  end
  local ordered = files.numbered_tiff(12, { description = imagej(counts .. " order=zct") })
  t.equal(pages_of(files.read("a.tif", ordered, { channel = 1, time = 0 })), { 3, 4, 5 })
end)

t.case("ImageJ's calibration", function()
  local function read(fields, options)
    local first = { description = imagej(fields), resolution_unit = 1 }
    first.x_resolution, first.y_resolution = { 10, 3 }, { 4, 1 }
    local v = files.read("a.tif", files.numbered_tiff(2, first), options)
    return { v.spacing, v.origin, v.unit or "none" }
  end
  t.equal(read("images=2 unit=micron"), { { 0.3, 0.25, 1 }, { 0, 0, 0 }, "um" })
  t.equal(read("unit=cm spacing=-2 yorigin=-4"), { { 3, 2.5, 20 }, { 0, 10, 0 }, "mm" })
  t.equal(read("unit=\\u00B5m zunit=nm spacing=500"), { { 0.3, 0.25, 0.5 }, { 0, 0, 0 }, "um" })
  t.equal(read("unit=pixel zorigin=2"), { { 0.3, 0.25, 1 }, { 0, 0, -2 }, "none" })
  local options = { spacing = 5, unit = "nm" }
  t.equal(read("unit=um yorigin=-4", options), { { 5, 5, 5 }, { 0, 1000, 0 }, "nm" })
end)

t.case("ImageJ's signed 16 bits have an offset", function()
  local data, signed = files.pack("<I2", { 0, 32767, 32768, 65535 }), "cf=0 c0=-32768.0 c1=1.0"
  local v = read_page({ description = imagej(signed), bits = 16, width = 4, data = data })
  t.equal({ v.dtype, v }, { "i16", { -32768, -1, 0, 32767 } })
  v = read_page({ description = imagej("images=2 " .. signed), bits = 16, data = data, count = 4 })
  t.equal({ v.dtype, v }, { "i16", { -32768, -1, 0, 32767 } })
end)

t.case("resolution tags are a calibration, but a screen's are not", function()
  local function read(resolution, unit)
    local tags = { x_resolution = { resolution, 1 }, y_resolution = { resolution, 1 } }
    tags.resolution_unit = unit
    local v = files.read("a.tif", files.numbered_tiff(2, tags))
    return { v.spacing, v.unit or "none" }
  end
  t.equal(read(500, 3), { { 0.02, 0.02, 0.02 }, "mm" })
  t.equal(read(254, 2), { { 0.1, 0.1, 0.1 }, "mm" })
  for _, none in ipairs({ read(72, 2), read(96, 2), read(1, 2), read(500, 1) }) do
    t.equal(none, { { 1, 1, 1 }, "none" })
  end
end)

t.case("samples are read as stored", function()
  t.equal(read_page({ photometric = 0 }), { 1, 2 }, "MinIsWhite")
  t.equal(read_page({ bits = 1, width = 3, height = 2, data = "\xbf\x40" }), { 1, 0, 1, 0, 1, 0 })
  t.equal(read_page({ bits = 4, width = 3, data = "\x1f\x20" }), { 1, 15, 2 })
  t.equal(read_page({ bits = 12, data = "\xab\xc1\x23" }), { 0xabc, 0x123 })
  local halves = files.pack("<I2", { 0x3c00, 0xc100, 1, 0x7c00, 0x7e00 })
  t.equal(read_page({ bits = 16, format = 3, width = 5, data = halves }), {
    1,
    -2.5,
    2 ^ -24,
    math.huge,
    0 / 0,
  })
end)

t.case("colours are channels, interleaved or in planes", function()
  local page = { samples = 3, photometric = 2, data = "\1\2\3\4\5\6" }
  files.refuses("rgb.tif", files.tiff({ page }), "3 channels", "channel=1  green")
  t.equal(read_page(page, { channel = 1 }), { 2, 5 })
  page.planar = 2
  t.equal(read_page(page, { channel = 1 }), { 3, 4 })
end)

t.case("a thumbnail is passed over, and pages of mixed sizes need a choice", function()
  local small = { width = 1, data = "\9", subfile = 1 }
  local pages = { small, { data = "\1\2" }, { data = "\3\4" } }
  t.equal(files.read("a.tif", files.tiff(pages)), { 1, 2, 3, 4 })
  small.subfile = nil
  files.refuses("a.tif", files.tiff(pages), "series=1  2 pages of 2 x 1 u8, from page 2")
  t.equal(files.read("a.tif", files.tiff(pages), { series = 1 }), { 1, 2, 3, 4 })
  small.description = imagej("images=3")
  files.refuses("a.tif", files.tiff(pages), "page 2 is 2 x 1 u8, but the first is 1 x 1 u8")
end)

t.case("tifffile's arrays keep their axes", function()
  local function read(description, options)
    local bytes = files.numbered_tiff(6, { description = description })
    return pages_of(files.read("a.tif", bytes, options))
  end
  t.equal(read('{"shape": [2, 3, 1, 2]}', { time = 1 }), { 3, 4, 5 })
  t.equal(read('{"shape": [3, 2, 1, 2], "axes": "ZCYX"}', { channel = 1 }), { 1, 3, 5 })
  t.equal(read('{"shape": [9, 1, 2]}'), { 0, 1, 2, 3, 4, 5 }, "pages picked from a longer file")
  local truncated = '{"shape": [2, 1, 2], "truncated": true}'
  t.equal(read_page({ description = truncated, data = "\1\2\3\4", count = 2 }), { 1, 2, 3, 4 })
end)

local function ome(...)
  local text = '<?xml version="1.0"?><OME xmlns="urn:ome" UUID="urn:uuid:1">'
  for i, pixels in ipairs({ ... }) do
    text = text
      .. ('<Image Name="well %d"><Pixels SizeX="2" SizeY="1" %s</Pixels></Image>'):format(i, pixels)
  end
  return text .. "</OME>"
end

t.case("OME's order, channel names and series", function()
  local bytes = files.numbered_tiff(8, {
    description = ome(
      'DimensionOrder="XYTCZ" SizeZ="2" SizeC="2" SizeT="1"><Channel Name="DAPI"/><Channel '
      .. 'Name="GFP"/><TiffData PlaneCount="4"/>',
      'SizeZ="3" PhysicalSizeX="0.5" PhysicalSizeY="0.25"><TiffData IFD="7"/>'
      .. '<TiffData IFD="4" FirstZ="1" PlaneCount="2"/>'
    ),
  })
  files.refuses("a.ome.tif", bytes, "2 series", "series=1  2 x 1 x 3 well 2")
  t.fails(function()
    files.read("a.ome.tif", bytes, { series = 0 })
  end, "channel=1  GFP")
  t.equal(pages_of(files.read("a.ome.tif", bytes, { series = 0, channel = 1 })), { 1, 3 })
  local v = files.read("a.ome.tif", bytes, { series = 1 })
  t.equal({ pages_of(v), v.spacing, v.unit }, { { 7, 4, 5 }, { 0.5, 0.25, 0.5 }, "um" })
end)

t.case("OME's planes may lie in several files, and its XML in another", function()
  local run = '<TiffData FirstZ="%d" IFD="0"><UUID FileName="%s">urn:uuid:%d</UUID></TiffData>'
  local xml = ome('SizeZ="2">' .. run:format(0, "b.tif", 2) .. run:format(1, "a.tif", 1))
  local path = t.write("renamed.tif", files.tiff({ { description = xml, data = "\1\2" } }))
  t.fails(function()
    vox.read(path)
  end, "b.tif: No such file")
  local pointer = '<OME UUID="urn:uuid:2"><BinaryOnly MetadataFile="set.companion.ome"/></OME>'
  t.write("b.tif", files.tiff({ { description = pointer, data = "\3\4" } }))
  t.equal(vox.read(path), { 3, 4, 1, 2 })
  t.write("set.companion.ome", xml)
  t.write("a.tif", t.read(path))
  t.equal(vox.read(t.path("b.tif")), { 3, 4, 1, 2 })
end)

t.case("a TIFF that lies or cannot be decoded is refused", function()
  local function refuses(page, ...)
    page.data = "\1\2"
    files.refuses("bad.tif", files.tiff({ page }), ...)
  end
  refuses({ width = 60000, height = 60000 }, "cannot hold 60000 x 60000")
  refuses({ width = 60000, height = 60000, compression = 8 }, "cannot hold 60000 x 60000")
  refuses({ offset = 1 << 30 }, "cut short")
  refuses({ compression = 8 }, "damaged")
  refuses({ compression = 34712 }, "compression, 34712", "not supported")
  refuses({ bits = 64, format = 6 }, "complex numbers")
  refuses({ description = imagej("images=4000000000") }, "promises 8000000000 bytes")
  refuses({ description = imagej("images=-3") }, "images=", "not a count")
  refuses({ description = ome('SizeZ="4000000000">') }, "plane 1 is missing")
  refuses({ description = ome('DimensionOrder="XYZZT">') }, "DimensionOrder")
  refuses({ description = "<OME><Image>" }, "not XML")
  local short = files.numbered_tiff(2, { description = imagej("images=3") })
  files.refuses("bad.tif", short, "promises 3 pages, but it has 2")
  local endless = files.numbered_tiff(2, {})
  files.refuses("bad.tif", endless:sub(1, -5) .. endless:sub(5, 8), "damaged")
  files.refuses("bad.tif", "\x89PNG", "not a TIFF")
end)

-- tifffile would otherwise read the second directory as the second plane.
t.once("each directory that we write comes before its samples", function()
  t.volume({ 300, 1, 2 }, "u8", function()
    return 65
  end):write(t.path("a.tif"))
  local bytes = t.read(t.path("a.tif"))
  assert(("<I4"):unpack(bytes, 5) < bytes:find(("A"):rep(300)))
  t.contains(bytes, "ImageJ=", "slices=2\n")
  assert(not bytes:find("images="), "ImageJ would take the planes to be contiguous")
end)
