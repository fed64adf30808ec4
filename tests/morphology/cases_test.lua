-- Answers that are known, and cases that other tools get wrong.
local t = require("support.testing")
local vox = require("voxkiln")

t.case("the rows that define h_maxima and extended_maxima", function()
  for _, row in ipairs({
    { { 0, 5, 3, 9, 0 }, 2, { 0, 1, 0, 1, 0 }, { 0, 0, 0, 1, 0 } },
    { { 0, 9, 8, 9, 0 }, 3, { 0, 1, 0, 1, 0 }, { 0, 1, 1, 1, 0 } },
    { { 7, 7, 7 }, 1, { 0, 0, 0 }, { 1, 1, 1 } },
    { { 0, 1, 0, 2, 0 }, 3, { 0, 0, 0, 0, 0 }, { 1, 1, 1, 1, 1 } },
    { { 0, 255 }, 255, { 0, 1 }, { 1, 1 } },
    { { 0, 255 }, 256, { 0, 0 }, { 1, 1 } },
    { { 0, 255 }, 1e300, { 0, 0 }, { 1, 1 } },
  }) do
    for _, name in ipairs({ "u8", "f32" }) do
      local v = t.row(row[1], name)
      t.equal(v:h_maxima({ h = row[2] }), row[3], name)
      t.equal(v:extended_maxima({ h = row[2] }), row[4], name)
    end
  end
end)

t.case("f - h neither wraps nor saturates", function()
  local v = t.row({ -30000, 30000, -30000 }, "i16")
  t.equal({ v:h_maxima({ h = 10 }), v:extended_maxima({ h = 10 }) }, { { 0, 1, 0 }, { 0, 1, 0 } })
  t.equal(t.row({ 1, 3, 0, 200 }, "u8"):h_maxima({ h = 5 }), { 0, 0, 0, 1 })
  t.equal(t.row({ 1, 3, 0, 2 }, "u8"):suppress_maxima({ h = 5 }), { 0, 0, 0, 0 })
  t.equal(t.row({ 254, 252, 255 }, "u8"):suppress_minima({ h = 5 }), { 255, 255, 255 })
end)

t.case("a float peak is found at every h, and the sweep compiles nothing", function()
  local v = vox.volume({ size = { 5, 5, 5 }, fill = 0.1 }):set(2, 2, 2, 2.1)
  local peak = vox.volume({ like = v, dtype = "u8" }):set(2, 2, 2, 1):totable()
  v:h_maxima({ h = 1 })
  local before = vox.stats()
  for hundredths = 30, 199 do
    t.equal(v:h_maxima({ h = hundredths / 100 }), peak, "h " .. hundredths / 100)
  end
  t.equal({ vox.stats().compiles, vox.stats().cache_hits }, { before.compiles, before.cache_hits })
end)

t.case("an h that rounding swallows, infinities and signed zeros", function()
  t.equal(t.row({ 1e9, 2e9, 1e9, 3e9 }):h_maxima({ h = 1e-3 }), { 0, 1, 0, 1 })
  local wild = t.row({ -math.huge, -math.huge, 1, -math.huge, math.huge, 0 })
  t.equal(wild:h_maxima({ h = 1 }), { 0, 0, 1, 0, 1, 0 })
  t.equal(wild:extended_minima({ h = 1 }), { 1, 1, 0, 1, 0, 1 })
  t.equal(wild:suppress_maxima({ h = 1 }), { -math.huge, -math.huge, 0, -math.huge, math.huge, 0 })
  t.equal(t.row({ -1, 0, -0.0, -1 }):h_maxima({ h = 0.5 }), { 0, 1, 1, 0 })
  t.equal(t.row({ -1, 0, -0.0, -1 }):local_maxima(), { 0, 1, 1, 0 })
end)

t.case("NaN and the mask part neighbours, and the range is taken inside the mask", function()
  local v, mask = t.row({ 1, 4, 99, 3, 2 }), t.row({ 1, 1, 0, 0.5, -1 })
  t.equal(v:h_maxima({ h = 3, mask = mask }), { 0, 1, 0, 1, 0 })
  t.equal(v:h_maxima({ h = 4, mask = mask }), { 0, 0, 0, 0, 0 })
  t.equal(t.row({ 1, 4, 0 / 0, 3, 2 }):h_maxima({ h = 3 }), { 0, 1, 0, 1, 0 })
  local nothing = t.row({ 0 / 0, 0 / 0 })
  t.equal(
    { nothing:h_maxima({ h = 1 }), nothing:extended_maxima({ h = 1 }), nothing:local_maxima() },
    { { 0, 0 }, { 0, 0 }, { 0, 0 } }
  )
end)

t.case("a flat image has no local maxima, but flat parts of different heights are", function()
  t.equal(t.row({ 7, 7, 7 }, "u8"):local_maxima(), { 0, 0, 0 })
  t.equal(t.row({ 0, 9, 5 }, "u8"):local_maxima({ mask = t.row({ 1, 0, 1 }, "u8") }), { 1, 0, 1 })
end)

t.case("connectivity may be 6, 18 or 26", function()
  local v = vox.volume({ size = { 3, 3, 3 }, dtype = "u8" })
  v:set(1, 1, 1, 9):set(0, 0, 1, 5):set(2, 2, 2, 5)
  for connectivity, peaks in pairs({ [6] = 3, [18] = 2, [26] = 1 }) do
    t.equal(v:h_maxima({ h = 2, connectivity = connectivity }):count(), peaks)
  end
end)

-- It takes some hundreds of rounds, each with one tile awake.
t.case("a level and a leak travel the length of a winding corridor", function()
  local corridor = t.volume({ 130, 65, 2 }, "u8", function(x, y, z)
    local is_open = y % 2 == 0 or x == (y % 4 == 1 and 129 or 0)
    return z == 1 and is_open and 50 or 0
  end)
  local seed = vox.volume({ like = corridor, dtype = "u8" }):set(0, 0, 1, 50)
  t.equal(seed:reconstruct({ limit = corridor }), corridor)
  t.equal(corridor:local_maxima():count(), corridor:count())
  t.equal(corridor:set(129, 64, 1, 51):local_maxima():count(), 1)
end)

t.case("a side above 1,024, along each axis", function()
  local row, expected = {}, {}
  for x = 1, 1031 do
    row[x], expected[x] = x % 100 == 0 and 10 + x // 100 % 2 * 10 or 8, x % 200 == 100 and 1 or 0
  end
  for _, axes in ipairs({ "xyz", "yxz", "zyx" }) do
    local v = t.row(row, "u8"):permute({ axes = axes })
    t.equal({ v:h_maxima({ h = 5 }), v:extended_maxima({ h = 5 }) }, { expected, expected }, axes)
  end
end)

t.case(
  "results keep the grid, mixed types meet in one that holds both, and scratch is freed",
  function()
    local limit = t.row({ 4, 9, 2, 200 }, "u8"):with({ spacing = 3, unit = "um" })
    local before = vox.stats().bytes_in_use
    local peaks = limit:extended_maxima({ h = 1 })
    assert(vox.stats().bytes_in_use <= before + 4)
    assert(peaks.grid == limit.grid and peaks.unit == "um")
    local result = (limit - 4.5):reconstruct({ limit = limit })
    t.equal({ result.dtype, result }, { "f32", { 4, 4.5, 2, 195.5 } })
  end
)

t.case("bad arguments are named", function()
  local v = t.row({ 1, 5, 3 }, "u8")
  for phrase, attempt in pairs({
    ["h_maxima: needs h"] = { v.h_maxima },
    ["h must be a finite number above 0, not 0"] = { v.h_maxima, { h = 0 } },
    ["(or 6, 18 or 26), not 4"] = { v.local_minima, { connectivity = 4 } },
    ["the volume and mask differ in size"] = { v.h_minima, { h = 1, mask = t.row({ 1 }) } },
    ["above the limit, but at 1, 0, 0 it is 5 against 4"] = {
      v.reconstruct,
      { limit = t.row({ 4, 4, 2 }, "u8") },
    },
  }) do
    t.fails(function()
      attempt[1](v, attempt[2])
    end, phrase)
  end
end)

-- The counts are scikit-image's.
for name, counts in pairs({ bone = { 1980, 1455, 1327 }, ["nuclei.tif"] = { 655, 654, 654 } }) do
  local declare = name == "bone" and t.scan or t.case
  declare("h_maxima of the scan " .. name, function()
    local v = vox.read(t.data("volumes/" .. name))
    for connectivity, count in ipairs(counts) do
      t.equal(v:h_maxima({ h = 20, connectivity = connectivity }):count(), count)
    end
  end)
end

t.huge("peaks beyond voxel 2^32", function()
  -- A mask keeps the flood local, so that this also ends on a CPU. Being its own saves 4 GiB.
  local on = { like = vox.grid({ size = { 2049, 2049, 1024 } }), dtype = "u8" }
  local v <close> = vox.map("z < 4 && y < 9 || z > 1020 && y > 2040 ? 5 : 0", {}, on)
  v:set(2048, 2048, 1023, 200):set(2040, 2048, 1023, 7):set(3, 2, 1, 100)
  for name, count in pairs({ h_maxima = 2, local_maxima = 3 }) do
    local peaks <close> = vox[name](v, { h = name == "h_maxima" and 10 or nil, mask = v })
    t.equal(
      { peaks:count(), peaks:get(2048, 2048, 1023), peaks:get(3, 2, 1) },
      { count, 1, 1 },
      name
    )
  end
end)
