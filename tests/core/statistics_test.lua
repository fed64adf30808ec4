-- Reductions, against loops in Lua.
local dtype = require("voxkiln.base.dtype")
local t = require("support.testing")
local vox = require("voxkiln")

-- Long enough for two blocks with whole and partial chunks.
local SIZE = { 41, 37, 29 }

local function random_volume(name)
  local low, high = t.limits(name)
  return t.volume(SIZE, name, function()
    if dtype.info[name].is_float then
      return math.random(50) == 1 and 0 / 0 or math.random() * 200 - 150
    end
    return math.random(9) == 1 and 0
      or math.random(math.max(low, -1 << 45), math.min(high, 1 << 45))
  end)
end

local function counted(values, inside)
  local kept = {}
  for i, value in ipairs(values) do
    kept[#kept + 1] = value == value and (not inside or inside[i] ~= 0) and value or nil
  end
  table.sort(kept)
  return kept
end

local function check_moments(v, sorted, mask)
  local sum, nonzero, squares, options = 0, 0, 0, { mask = mask }
  for _, value in ipairs(sorted) do
    sum, nonzero = sum + value, nonzero + (value ~= 0 and 1 or 0)
  end
  for _, value in ipairs(sorted) do
    squares = squares + (value - sum / #sorted) ^ 2
  end
  t.near(v:sum(options), sum, math.type(sum) == "float" and 1e-6 or 0, "sum")
  t.equal(math.type(v:sum(options)), math.type(sum))
  t.equal(
    { v:min(options), v:max(options), v:count(options) },
    { sorted[1], sorted[#sorted], nonzero }
  )
  t.near(v:mean(options) / (sum / #sorted), 1, 1e-12, "mean")
  t.near(v:std(options) / math.sqrt(squares / #sorted), 1, 1e-12, "std")
end

local function check_ranks(v, sorted, mask)
  for _, q in ipairs({ 0, 0.1, 50, 73.3, 100 }) do
    local rank = q / 100 * (#sorted - 1)
    local below, above = sorted[math.floor(rank) + 1], sorted[math.ceil(rank) + 1]
    local expected = below + rank % 1 * (above - below)
    t.near(v:percentile({ q = q, mask = mask }), expected, 1e-9 * math.abs(expected), "q " .. q)
  end
  for _, bins in ipairs({ 7, 5000 }) do
    local counts, edges = v:histogram({ bins = bins, mask = mask })
    local expected, next_value = {}, 1
    for bin = 1, bins do
      local first = next_value
      while sorted[next_value] and (bin == bins or sorted[next_value] < edges[bin + 1]) do
        next_value = next_value + 1
      end
      expected[bin] = next_value - first
    end
    t.equal({ edges[1], edges[bins + 1] }, { sorted[1], sorted[#sorted] })
    t.equal(counts, expected, "histogram")
  end
end

for i, name in ipairs(t.dtypes()) do
  t.case("reductions of " .. name .. " match loops", function()
    local v, values = random_volume(name)
    local mask, inside
    if i % 2 == 1 then
      mask, inside = t.volume(SIZE, i == 1 and "f32" or "u8", function()
        return math.random(0, 2)
      end)
    end
    local sorted = counted(values, inside)
    check_moments(v, sorted, mask)
    check_ranks(v, sorted, mask)
  end)
end

t.case("integer sums are exact where an f64 is not, and never wrap", function()
  t.equal(t.row({ 1 << 62, 1, -(1 << 62), 2 }, "i64"):sum(), 3)
  t.equal(t.row({ math.maxinteger, -1 }, "i64"):sum(), math.maxinteger - 1)
  t.equal(t.row({ math.mininteger, math.mininteger }, "i64"):sum(), -2.0 ^ 64)
  local huge = t.row({ 2.0 ^ 63, 2.0 ^ 63, 5 }, "u64")
  t.equal(
    { huge:sum(), huge:max(), huge:min(), huge:percentile({ q = 100 }) },
    { 2.0 ^ 64, 2.0 ^ 63, 5, 2.0 ^ 63 }
  )
end)

t.case(
  "the maximum of negative values is negative, and a small spread survives a large mean",
  function()
    t.equal(t.row({ -3, -2, -9 }):max(), -2)
    t.equal(t.row({ 1e15 - 1, 1e15 + 1 }, "f64"):std(), 1)
  end
)

t.case("with nothing to count, there is no value", function()
  local v = t.row({ 0 / 0, 0 / 0 })
  t.equal(
    { v:sum(), v:count(), v:min(), v:mean(), v:std(), v:percentile({ q = 5 }) },
    { 0, 0, 0 / 0, 0 / 0, 0 / 0, 0 / 0 }
  )
  t.equal(v:histogram({ bins = 2 }), { 0, 0 })
end)

t.case("histograms have NumPy's edges", function()
  t.equal({ t.row({ 5, 5 }):histogram({ bins = 2 }) }, { { 0, 2 }, { 4.5, 5, 5.5 } })
  t.equal(t.row({ -1, 0, 1, 2, 3 }):histogram({ bins = 2, range = { 0, 2 } }), { 1, 2 })
  t.equal(t.row({ 1, 2, 4, 8 }):percentile({ q = { 0, 50, 100 } }), { 1, 3, 8 })
  t.fails(function()
    t.row({ 0, math.huge }):histogram()
  end, "finite range=")
  t.fails(function()
    t.row({ 0 }):percentile({ q = { 101 } })
  end, "from 0 to 100")
end)

t.huge("over 2^32 voxels are all counted, mapped and moved", function()
  local v <close> = vox.volume({ size = { 2049, 2049, 1024 }, dtype = "u8", fill = 1 })
  v:set(2048, 2048, 1023, 200)
  t.equal({ v:sum(), v:max(), v:count() }, { v.voxels + 199, 200, v.voxels })
  t.equal(v:histogram({ bins = 2 }), { v.voxels - 1, 1 })
  t.equal(v:crop({ from = { 2047, 2048, 1023 } }), { 1, 200 })
  local marked <close> = vox.map("a + (z == 1023 && y == 2048)", { a = v }, { dtype = "u8" })
  t.equal({ marked:sum(), marked:get(2048, 2048, 1023) }, { v.voxels + 199 + 2049, 201 })
end)
