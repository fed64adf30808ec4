local files = require("io.files")
local t = require("support.testing")

-- Fields are parted by semicolons, and replace those of two raw bytes.
local function header(text)
  local lines = "NRRD0005\n# a comment: here\nkey:=value: more\n" .. text:gsub("; ", "\n") .. "\n"
  for _, field in ipairs({ "type: uchar", "dimension: 3", "sizes: 2 1 1", "encoding: raw" }) do
    local is_given = lines:find("\n" .. field:match("%a+:"))
    lines = is_given and lines or lines:gsub("\n", "\n" .. field .. "\n", 1)
  end
  return lines
end

local function read(text, data, options)
  return files.read("a.nrrd", header(text) .. "\n" .. (data or "\1\2"), options)
end

local function place(v)
  return { v.spacing, v.origin, v.direction, v.unit or "none" }
end

local STRAIGHT = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

t.case("a header as editors save it reads the same", function()
  local text = header("type: short; endian: big; spacings: 1 2 3")
  for _, saved in ipairs({
    text:gsub("\n", "\r\n") .. "\r\n",
    "\u{feff}" .. text .. "\n",
    text:gsub("\n", "  \n"):gsub(": ", ":\t ") .. "\n",
    text:upper() .. "\n",
  }) do
    local v = files.read("a.NRRD", saved .. "\n\n\r\n")
    t.equal({ v, v.spacing }, { { 0x0a0a, 0x0d0a }, { 1, 2, 3 } })
  end
end)

t.case("encodings", function()
  t.equal(read("encoding: hex", "0a\nF f\n"), { 10, 255 })
  t.equal(
    read("encoding: text; type: float; sizes: 3 1 1", "1.5,-inf\r\nnan"),
    { 1.5, -1 / 0, 0 / 0 }
  )
  t.equal(read("encoding: txt; type: uint64", "1 18446744073709551615"), { 1, 2 ^ 64 })
  t.equal(read("encoding: gz", files.filter("gzip", "\1") .. files.filter("gzip", "\2")), { 1, 2 })
end)

t.case("lines are skipped before inflating, and bytes after", function()
  local data = "one\ntwo\r\n" .. files.filter("gzip", "xyz\1\2")
  t.equal(read("encoding: gzip; line skip: 2; byte skip: 3", data), { 1, 2 })
  t.equal(read("lineskip: 1; byteskip: 2", "one\nxy\1\2"), { 1, 2 })
  t.equal(read("byte skip: -1", "anything\1\2"), { 1, 2 })
end)

t.case("detached data is beside the header, in one file or one a slice", function()
  t.write("scan/raw data/s01.raw", "\1\2")
  t.write("scan/raw data/s03.raw", "\3\4")
  local function read_detached(text)
    return files.read("scan/a.nhdr", header(text))
  end
  t.equal(read_detached("data file: raw data/s03.raw"), { 3, 4 })
  t.equal(read_detached("sizes: 2 1 2; data file: raw data/s%02d.raw 3 1 -2"), { 3, 4, 1, 2 })
  local list = "datafile: LIST; raw data/s01.raw; raw data/s03.raw"
  t.equal(read_detached("sizes: 2 1 2; " .. list), { 1, 2, 3, 4 })
  files.refuses("scan/a.nhdr", header("sizes: 2 1 3; " .. list), "names 2 data files")
  files.refuses("scan/a.nhdr", header("data file: gone.raw"), "gone.raw: No such file")
end)

t.case("axes that are not in space are channels and time", function()
  local data = files.pack("B", files.ramp(0, 8))
  local function pick(text, options)
    return read("dimension: 4; sizes: 2 2 1 2; " .. text, data, options)
  end
  t.equal(pick("kinds: vector space space space", { channel = 1 }), { 1, 3, 5, 7 })
  t.equal(pick("space directions: (1,0,0) none (0,1,0) (0,0,1)", { channel = 1 }), { 2, 3, 6, 7 })
  t.equal(pick("kinds: domain domain domain time", { time = 1 }), { 4, 5, 6, 7 })
  t.equal(pick("content: no kinds", { time = 0 }), { 0, 1, 2, 3 })
end)

t.case("geometry", function()
  local steps = "space directions: (2,0,0) ( 0, 3, 0 ) (0,0,4); space origin: (1,2,3)"
  local turned = { { 1, 0, 0 }, { 0, -1, 0 }, { 0, 0, 1 } }
  t.equal(place(read("space: LAS; " .. steps)), { { 2, 3, 4 }, { 1, -2, 3 }, turned, "none" })
  t.equal(
    place(read('space dimension: 3; space units: "cm" "cm" "microns"; ' .. steps)),
    { { 20, 30, 0.004 }, { 10, 20, 0.003 }, STRAIGHT, "mm" }
  )
  t.equal(
    place(read('spacings: 2 -3 nan; axis mins: 10 10 nan; centers: cell node ???; units: "nm"')),
    { { 2, 3, 1 }, { 11, 10, 0 }, turned, "nm" }
  )
  t.equal(
    place(read("dimension: 2; sizes: 2 1; space directions: (0,2) (3,0); space origin: (5,6)")),
    { { 2, 3, 1 }, { 5, 6, 0 }, { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, -1 } }, "none" }
  )
end)

t.case("a NRRD that lies or is damaged is refused", function()
  local function refuses(text, data, ...)
    files.refuses("bad.nrrd", header(text) .. "\n" .. data, ...)
  end
  local zipped = files.filter("gzip", "\1\2")
  refuses("sizes: 2000 2000 2000", "\1\2", "promises 8000000000 bytes", "holds 2")
  refuses("sizes: 4294967296 4294967296 1", "\1\2", "cut short")
  refuses("sizes: 2000 2000 2000; encoding: gzip", zipped, "cannot hold")
  refuses("sizes: 3 1 1; encoding: gzip", zipped, "cut short")
  refuses("encoding: gzip", zipped:sub(1, -9) .. ("x"):rep(8), "damaged")
  refuses("encoding: bzip2", zipped, "damaged")
  refuses("encoding: ascii", "1 256", "'256'", "u8 holds")
  refuses("encoding: hex", "01x2", "hexadecimal")
  refuses("encoding: zrl", "", "'encoding' must be raw")
  refuses("type: short", "\1\2\3\4", "'endian' must be little or big, but is missing")
  refuses("type: block", "", "'type' must be")
  refuses("sizes: 2 1", "\1\2", "'sizes' must be 3 whole numbers")
  refuses("sizes: 2 0 1", "", "at least 1")
  refuses("sizes: 2 1 1; sizes: 1 2 1", "\1\2", "sizes twice")
  refuses("spacings: 1,5 2", "\1\2", "'spacings' must be 3 numbers")
  refuses("spacings: 0 1 1", "\1\2", "spacing must be above 0")
  refuses("space directions: (1,0,0) (1,0,0) (0,0,1)", "\1\2", "one plane")
  refuses("space directions: (1,0,0) (0,1,0)", "\1\2", "'space directions' must be")
  refuses("byte skip: -1; sizes: 9 1 1", "\1\2", "cut short")
  refuses("line skip: 5", "\1\2", "line skip")
  files.refuses("bad.nrrd", "ObjectType = Image", "not a NRRD")
  files.refuses("bad.nrrd", (header("type: uchar"):gsub("\n", "\r")), "end in CR")
end)

t.once("data beyond what the header describes earns a warning", function()
  local path = t.write("a.nrrd", header("type: uchar") .. "\n" .. ("\1"):rep(8))
  local status, output = t.voxkiln({ "-e", ("assert(vox.read(%q).voxels == 2)"):format(path) })
  t.equal(status, 0)
  t.contains(output, "6 bytes more than its header describes")
end)
