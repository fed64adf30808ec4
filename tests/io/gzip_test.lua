-- gzip on all cores: what we write, its index, and the streams of other programs.
local core = require("voxkiln.core")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local SIZE = { 251, 203, 100 } -- 20 spans, and so more than one part

-- Planes of zeros, of a pattern, and of noise that deflate has to store as it is.
local function voxels()
  local plane, words = 2 * SIZE[1] * SIZE[2], {}
  math.randomseed(1)
  for i = 1, plane // 2 do
    words[i] = ("j"):pack(math.random(0))
  end
  local noise = table.concat(words)
  local pattern = noise:sub(1, 997):rep(60 * plane // 997 + 1):sub(1, 60 * plane)
  return ("\0"):rep(20 * plane) .. noise:rep(5) .. pattern
end

local function sample()
  local bytes = voxels()
  return files.read("sample.raw", bytes, { shape = SIZE, dtype = "u16" }), bytes
end

local function crc32(bytes)
  return files.filter("gzip", bytes):sub(-8, -5)
end

local INDEX_AT, SPANS_AT = 17, 21 -- in the file, and in the index

-- The header, the index, and the rest.
local function split(file)
  local size = ("<I2"):unpack(file, INDEX_AT - 2)
  return file:sub(1, INDEX_AT - 1), file:sub(INDEX_AT, INDEX_AT + size - 1),
    file:sub(INDEX_AT + size)
end

-- The file with `extra` after its first span, and the ends of the first `count` spans moved by
-- `shift`, in an index whose own checksum is right.
local function forge(file, extra, shift, count)
  local head, index, rest = split(file)
  local first = ("<I8"):unpack(index, SPANS_AT)
  index = index:sub(5, SPANS_AT - 1) .. index:sub(SPANS_AT):gsub("(........)(....)",
    function(ending, checksum)
      return ("<I8"):pack(("<I8"):unpack(ending) + shift) .. checksum
    end, count)
  return head .. crc32(index) .. index .. rest:sub(1, first) .. extra .. rest:sub(first + 1)
end

local function flip(bytes, at)
  return bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 4) .. bytes:sub(at + 1)
end

local LAST_PLANES = { from = { 3, 5, 95 } }

local function refuses_every_way(bytes, phrase)
  local path = t.write("bad.nii.gz", bytes)
  for _, options in ipairs({ {}, LAST_PLANES, { stream = true } }) do
    t.fails(function()
      vox.read(path, options)
    end, "cannot read " .. path, phrase)
  end
end

t.once("gzip reads what we write, which does not depend on the number of cores", function()
  local v, bytes = sample()
  v:write(t.path("a.nhdr"), { compress = true })
  local file = t.read(t.path("a.raw.gz"))
  assert(files.filter("gzip -d", file) == bytes)
  t.near(#file / #files.filter("gzip -1", bytes), 1, 0.1)
  for _, cores in ipairs({ 1, 5 }) do
    local words = { "convert", t.path("a.nhdr"), t.path(cores .. ".nhdr"), "compress=true" }
    words.OMP_NUM_THREADS = cores
    t.equal(t.voxkiln(words), 0)
    assert(t.read(t.path(cores .. ".raw.gz")) == file)
  end
  assert(vox.read(t.path("a.raw.gz"), { shape = SIZE, dtype = "u16" }):equals(v))
end)

t.case("regions and slabs are read through the index, with no copy", function()
  local v = sample()
  v:write(t.path("plain.nrrd"))
  local decoded = core.output_decoded
  local _ <close> = setmetatable({}, {
    __close = function()
      core.output_decoded = decoded
    end,
  })
  core.output_decoded = nil
  for name, options in pairs({ ["a.nii.gz"] = {}, ["a.nrrd"] = { compress = true } }) do
    vox.read(t.path("plain.nrrd"), { stream = true }):write(t.path(name), options)
    for _, region in ipairs({ {}, LAST_PLANES, { step = { 2, 3, 17 } } }) do
      assert(vox.read(t.path(name), region):equals(vox.read(t.path("plain.nrrd"), region)))
    end
    vox.read(t.path(name), { stream = true }):write(t.path("again.nrrd"))
    assert(vox.read(t.path("again.nrrd")):equals(v))
  end
end)

t.once("damage is an error wherever it lies, and a damaged index is passed over", function()
  local v = sample()
  v:write(t.path("a.nii.gz"))
  local file = t.read(t.path("a.nii.gz"))
  refuses_every_way(flip(file, #file // 2), "damaged")
  refuses_every_way(flip(file, #file - 5), "damaged")
  refuses_every_way(flip(file, #file - 1), "damaged")
  refuses_every_way(file:sub(1, -2), "cut short")
  for at = INDEX_AT, INDEX_AT + 32, 4 do
    assert(files.read("b.nii.gz", flip(file, at)):equals(v))
  end
end)

t.once("a forged index gives nothing that gzip would not", function()
  local v = sample()
  v:write(t.path("a.nii.gz"))
  local file = t.read(t.path("a.nii.gz"))
  local empty, one_byte, last = "\0\0\0\xff\xff", "\0\1\0\xfe\xffx", "\1\0\0\xff\xff"
  assert(files.read("b.nii.gz", forge(file, empty, #empty)):equals(v))
  assert(files.read("b.nii.gz", forge(file, "", 1 << 40, 1)):equals(v))
  refuses_every_way(forge(file, "", -1, 1), "damaged")
  for _, extra in ipairs({ one_byte, last, empty:sub(1, 3), "\2" }) do
    refuses_every_way(forge(file, extra, #extra), "damaged")
  end
end)

t.case("a long gzip header, and zlib streams that follow one another", function()
  local text = "NRRD0004\ntype: uchar\ndimension: 1\nsizes: 3\nencoding: gzip\n\n"
  local member = files.filter("gzip", "\1\2\3")
  local extras = "\xff\xff" .. ("e"):rep(0xffff) .. ("n"):rep(70000) .. "\0comment\0"
  local long = member:sub(1, 3) .. "\x1c" .. member:sub(5, 10) .. extras .. member:sub(11)
  t.equal(files.read("a.nrrd", text .. long), { 1, 2, 3 })
  local function zlib(byte)
    local deflated = files.filter("gzip", string.char(byte)):sub(11, -9)
    return "\x78\x9c" .. deflated .. (">I2I2"):pack(byte + 1, byte + 1)
  end
  t.equal(files.read("b.nrrd", text .. zlib(1) .. zlib(2) .. zlib(3)), { 1, 2, 3 })
  files.refuses("c.nrrd", text .. zlib(1) .. zlib(2) .. flip(zlib(3), 9), "damaged")
end)

-- 6 bits of noise a byte, for short matches everywhere, and one stretch that keeps coming back.
local function noisy(bytes)
  local words = {}
  math.randomseed(2)
  for i = 1, 1 << 15 do
    words[i] = ("j"):pack(math.random(0) & 0x3f3f3f3f3f3f3f3f)
  end
  local noise, parts = table.concat(words), {}
  for i = 1, bytes // 20000 do
    local at = math.random(#noise - 20000)
    parts[i] = noise:sub(1, 500) .. noise:sub(at, at + 19499)
  end
  return table.concat(parts)
end

local function adler32(bytes)
  local low, high = 1, 0
  for at = 1, #bytes, 5000 do
    for _, byte in ipairs({ bytes:byte(at, at + 4999) }) do
      low = low + byte
      high = high + low
    end
    low, high = low % 65521, high % 65521
  end
  return (">I2I2"):pack(high, low)
end

t.once("other programs' long streams are read on several cores", function()
  local bytes = noisy(18000000)
  local text = "NRRD0004\ntype: uchar\ndimension: 1\nsizes: " .. #bytes .. "\nencoding: gzip\n\n"
  local member = files.filter("gzip -1", bytes)
  local function convert(stream)
    local path = t.write("a.nrrd", text .. stream)
    return select(2, t.voxkiln({ "convert", path, t.path("a.npy"), OMP_NUM_THREADS = 4 }))
  end
  for _, stream in ipairs({ member, "\x78\x01" .. member:sub(11, -9) .. adler32(bytes) }) do
    t.equal(convert(stream), "")
    assert(t.read(t.path("a.npy")):sub(- #bytes) == bytes)
  end
  t.contains(convert(flip(member, #member // 2)), "damaged")
  t.contains(convert(member:sub(1, #member // 2)), "cut short")
end)

-- libtiff, libpng and libhdf5 decode these. Each plane has several strips, bands or chunks.
t.case("TIFF, PNG and HDF5 are compressed in many blocks, and slices many at once", function()
  local bytes = voxels():sub(1, 2 * 701 * 1501 * 3)
  local v = files.read("wide.raw", bytes, { shape = { 701, 1501, 3 }, dtype = "u16" })
  for _, name in ipairs({ "a.tif", "a.h5", "tif/%02d.tif", "png/%02d.png" }) do
    if name ~= "a.h5" or pcall(v.write, v, t.path(name)) then -- a build may lack HDF5
      v:write(t.path(name), { compress = not name:find("png") or nil })
      assert(vox.read(t.path(name:match("[^/]*"))):equals(v), name)
    end
  end
end)
