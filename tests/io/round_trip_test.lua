local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

local PLACE = {
  spacing = { 0.0195, 1 / 3, 2500 },
  origin = { -1.1, 1e-7, 30 },
  direction = { { 0.6, 0.8, 0 }, { -0.8, 0.6, 0 }, { 0, 0, -1 } },
  unit = "um",
}

-- `read` is what to read back, if not the same name. `lacks` matches the types that do not fit.
local TARGETS = {
  { name = "a.tif", keeps_place = true },
  { name = "b.TIFF", keeps_place = true, options = { compress = true } },
  { name = "c.ome.tif", keeps_place = true, lacks = "[ui]64" },
  { name = "d.nrrd", keeps_place = true },
  { name = "e.nrrd", keeps_place = true, options = { compress = true } },
  { name = "LIST 100% \u{e9}t\u{e9}.NHDR", keeps_place = true },
  { name = "g.nhdr", keeps_place = true, options = { compress = true } },
  { name = "h.npy" },
  { name = "i.mha", keeps_place = true },
  { name = "LOCAL \u{e9}.MHD", keeps_place = true },
  { name = "j.nii", keeps_place = true, options = { version = 2 } },
  { name = "k.NII.GZ", keeps_place = true, options = { version = 2 } },
  { name = "L.HDR", read = "L.IMG", keeps_place = true, options = { version = 2 } },
  { name = "m.h5", keeps_place = true },
  { name = "n.HDF5", keeps_place = true, options = { compress = true, dataset = "a/b c" } },
  { name = "tiffs/s%03d.tif", read = "tiffs", keeps_place = true },
  { name = "pngs/s%02d.png", read = "pngs", lacks = "[if24]" },
}

-- Any bits at all, so NaNs and both ends of each type too.
local function noise(size, name)
  local v = vox.volume({ size = size, dtype = name })
  local count, words = v.voxels * dtype.info[name].size, {}
  for i = 1, math.min(count // 8 + 1, 9973) do
    words[i] = math.random(0)
  end
  local bytes = files.pack("j", words)
  core.array_write(v, 0, bytes:rep(count // #bytes + 1):sub(1, count))
  return v
end

local function bytes_of(v)
  return core.array_read(v, 0, v.voxels * dtype.info[v.dtype].size)
end

local function round_trip(v, target, options)
  v:write(t.path(target.name), target.options)
  return vox.read(t.path(target.read or target.name), options)
end

for _, target in ipairs(TARGETS) do
  t.case(("every type makes the round trip through %s"):format(target.name), function()
    for _, name in ipairs(dtype.names) do
      if not (target.lacks and name:find(target.lacks)) then
        local v = noise({ 7, 5, 3 }, name):with(PLACE)
        local back = round_trip(v, target)
        t.equal({ back.size, back.dtype, bytes_of(back) }, { v.size, name, bytes_of(v) })
        if target.keeps_place then
          t.equal({ back.origin, back.unit }, { v.origin, "um" })
          t.near({ back.spacing, back.direction }, { v.spacing, v.direction }, 1e-12)
        end
      end
    end
  end)
end

local function check_region(whole, part, from, step)
  local size, bytes, voxels = part.size, bytes_of(whole), {}
  local width, by = dtype.info[whole.dtype].size, step or { 1, 1, 1 }
  local run = by[1] == 1 and size.x or 1
  for z = from[3], from[3] + (size.z - 1) * by[3], by[3] do
    for y = from[2], from[2] + (size.y - 1) * by[2], by[2] do
      for x = from[1], from[1] + (size.x - 1) * by[1], run * by[1] do
        local start = ((z * whole.size.y + y) * whole.size.x + x) * width
        voxels[#voxels + 1] = bytes:sub(start + 1, start + run * width)
      end
    end
  end
  assert(bytes_of(part) == table.concat(voxels), "the region's voxels differ")
end

t.case("every nth voxel keeps its value and its place", function()
  local v = noise({ 9, 8, 5 }, "u16"):with(PLACE)
  for _, target in ipairs(TARGETS) do
    for _, step in ipairs({ { 3, 1, 1 }, { 1, 2, 1 }, { 1, 1, 2 }, { 4, 3, 1 << 62 } }) do
      check_region(v, round_trip(v, target, { step = step }), { 0, 0, 0 }, step)
    end
    local part = round_trip(v, target, { from = { 1, 0, 1 }, size = { 7, 8, 2 }, step = 2 })
    check_region(v, part, { 1, 0, 1 }, { 2, 2, 2 })
    t.equal(part.size, { 4, 4, 1 })
    t.near(part.spacing, target.keeps_place and { 0.039, 2 / 3, 5000 } or { 2, 2, 2 }, 1e-6)
  end
end)

t.case("a region has the voxels and the place that it has in the whole", function()
  local v = noise({ 9, 7, 5 }, "u16"):with(PLACE)
  for _, target in ipairs(TARGETS) do
    for _, from in ipairs({ { 2, 3, 1 }, { 0, 2, 0 }, { 0, 0, 3 }, { 8, 6, 4 } }) do
      check_region(v, round_trip(v, target, { from = from }), from)
    end
    local part = round_trip(v, target, { from = { 0, 3, 2 }, size = { 4, 2, 1 } })
    check_region(v, part, { 0, 3, 2 })
    t.near(part.origin, target.keeps_place and { -1.9, 0.6, -4970 } or { 0, 3, 2 }, 1e-6)
  end
end)

t.case("regions of tiled, packed, big-endian and compressed files", function()
  for _, name in ipairs({
    "tiff/gen_bigtiff_tiled_deflate_f32.tif",
    "tiff/gen_lzw_predictor_be_i16.tif",
    "tiff/gen_1bit_packbits.tif",
    "tiff/gen_imagej_single_ifd.tif",
    "nrrd/BallBinary30x30x30_bz2.nrrd",
    "npy/gen_fortran_be_i16.npy",
  }) do
    local path, from = t.data("formats/" .. name), { 13, 7, 2 }
    check_region(vox.read(path), vox.read(path, { from = from, size = { 17, 12, 9 } }), from)
    check_region(vox.read(path), vox.read(path, { from = from, step = 3 }), from, { 3, 3, 3 })
  end
end)

t.case("a volume of several parts, pieces and strips", function()
  local v = noise({ 1021, 4231, 2 }, "u16")
  local compressed = { TARGETS[2], TARGETS[5], TARGETS[15] }
  compressed = vox.device().kind ~= "emulate" and compressed or {}
  for _, target in ipairs({ TARGETS[1], TARGETS[8], table.unpack(compressed) }) do
    assert(bytes_of(round_trip(v, target)) == bytes_of(v), target.name)
  end
  check_region(v, vox.read(t.path("a.tif"), { from = { 1, 600, 0 } }), { 1, 600, 0 })
end)

t.case("a huge compressed strip is read row by row", function()
  local width, height, rows = 4096, 4200, {}
  for y = 1, height do
    rows[y] = ("\x81" .. string.char(y % 251)):rep(width // 128) -- PackBits: 128 of the next byte
  end
  local page = { width = width, height = height, compression = 32773, data = table.concat(rows) }
  local options = { from = { 4095, 99 }, step = { 1, 2000, 1 } }
  t.equal(files.read("a.tif", files.tiff({ page }), options), { 100, 2100 % 251, 4100 % 251 })
end)

t.case("units are converted on the way in and out, or named", function()
  for _, name in ipairs({ "a.tif", "a.ome.tif", "a.nrrd" }) do
    local path = t.path(name)
    local function place(options)
      local v = vox.read(path, options)
      return { v.spacing, v.origin, v.unit or "none" }
    end
    local v = t.row({ 1 }):with({ spacing = 500, origin = { 2000, 0, 0 } })
    v:write(path)
    t.equal(place(), { { 500, 500, 500 }, { 2000, 0, 0 }, "none" })
    t.equal(place({ unit = "nm" }), { { 500, 500, 500 }, { 2000, 0, 0 }, "nm" })
    v:with({ unit = "um" }):write(path, { unit = "mm" })
    t.equal(place(), { { 0.5, 0.5, 0.5 }, { 2, 0, 0 }, "mm" })
    t.equal(place({ unit = "um", spacing = 7 }), { { 7, 7, 7 }, { 2000, 0, 0 }, "um" })
    for _, unit in ipairs({ "m", "nm", "angstrom" }) do
      v:with({ unit = unit, spacing = 1e-10 }):write(path)
      t.equal(place(), { { 1e-10, 1e-10, 1e-10 }, { 2000, 0, 0 }, unit })
    end
  end
end)

t.case("a file cut at any byte is refused, or else has lost nothing", function()
  local v = noise({ 5, 4, 3 }, "u16"):with(PLACE)
  local slice = noise({ 5, 4, 1 }, "u16")
  for _, target in ipairs({
    TARGETS[1],
    TARGETS[2],
    TARGETS[4],
    TARGETS[5],
    TARGETS[8],
    TARGETS[9],
    TARGETS[11],
    TARGETS[12],
    { name = "a.png" },
  }) do
    local whole = round_trip(target.name == "a.png" and slice or v, target)
    local bytes, path = t.read(t.path(target.name)), t.path("cut " .. target.name)
    for length = 0, #bytes - 1, vox.device().kind == "cpu" and 1 or 7 do
      assert(assert(io.open(path, "wb")):write(bytes:sub(1, length))):close()
      local is_read, cut = pcall(vox.read, path)
      if is_read then
        assert(
          bytes_of(cut) == bytes_of(whole) and cut.grid == whole.grid,
          path .. " at " .. length
        )
      else
        t.contains(cut, "cannot read " .. path)
      end
    end
  end
end)

t.huge("a volume of over 4 GB makes the round trip", function()
  local v <close> = vox.volume({ size = { 1024, 1024, 4100 }, dtype = "u8", fill = 1 })
  v:set(1023, 1023, 4099, 200)
  for _, name in ipairs({ "a.tif", "a.nrrd", "a.nii", "a.h5" }) do
    v:write(t.path(name))
    local back <close> = vox.read(t.path(name))
    assert(back:equals(v), name)
    t.equal(vox.read(t.path(name), { from = { 1022, 1023, 4099 } }), { 1, 200 })
    os.remove(t.path(name))
  end
end)
