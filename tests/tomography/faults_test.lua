-- Vo's stripe removal, zingers and phase retrieval, against slow versions and closed forms.
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function reflect(at, length)
  at = at % (2 * length)
  return at < length and at or 2 * length - 1 - at
end

local function median(values)
  table.sort(values)
  return values[#values // 2 + 1]
end

local function build(count, item)
  local list = {}
  for i = 1, count do
    list[i] = item(i)
  end
  return list
end

local function sum(first, last, term)
  local total = 0
  for i = first, last do
    total = total + term(i)
  end
  return total
end

-- Vo's method, on a list of columns ---------------------------------------------------------------

local function median_about(column, radius, count, value)
  return median(build(2 * radius + 1, function(k)
    return value(reflect(column - radius + k - 2, count) + 1)
  end))
end

-- Each column sorted, and then with the median across columns both sorted and in its own order.
local function sort_and_smooth(columns, radius)
  local orders, sorted, smooth, unsorted = {}, {}, {}, {}
  for c, column in ipairs(columns) do
    orders[c] = build(#column, math.tointeger)
    table.sort(orders[c], function(a, b)
      return column[a] < column[b] or column[a] == column[b] and a < b
    end)
    sorted[c] = build(#column, function(rank) return column[orders[c][rank]] end)
  end
  for c, order in ipairs(orders) do
    smooth[c], unsorted[c] = {}, {}
    for rank, view in ipairs(order) do
      smooth[c][rank] = median_about(c, radius, #columns, function(k) return sorted[k][rank] end)
      unsorted[c][view] = smooth[c][rank]
    end
  end
  return unsorted, sorted, smooth
end

local function flag(ratios, snr)
  local n, falling = #ratios, { table.unpack(ratios) }
  table.sort(falling, function(a, b) return a > b end)
  local first, last = n // 4 + 1, n - n // 4 - 1
  local centre = (first + last) / 2
  local mean = sum(first, last, function(i) return falling[i] end) / (last - first + 1)
  local slope = sum(first, last, function(i) return (i - centre) * falling[i] end)
    / sum(first, last, function(i) return (i - centre) ^ 2 end)
  local high, low = mean + slope * (1 - centre), mean + slope * (n - centre)
  local margin = snr * math.max(high - low, 1e-6)
  local function stands_out(ratio)
    return ratio and (math.abs(falling[1] - high) >= margin and ratio > high + margin / 2
      or math.abs(falling[n] - low) >= margin and ratio <= low - margin / 2) or false
  end
  return build(n, function(c)
    return stands_out(ratios[c - 1]) or stands_out(ratios[c]) or stands_out(ratios[c + 1])
  end)
end

local function fill_dead(columns, radius, snr)
  local n, views = #columns, #columns[1]
  local scores = build(n, function(c)
    return sum(1, views, function(v)
      local total = sum(-6, 3, function(k) return columns[c][reflect(v + k, views) + 1] end)
      return math.abs(columns[c][v] - total / 10)
    end)
  end)
  local flags = flag(build(n, function(c)
    return scores[c] / median_about(c, radius, n, function(k) return scores[k] end)
  end), snr)
  flags[1], flags[2], flags[n - 1], flags[n] = false, false, false, false
  return build(n, function(c)
    local left, right = c, c
    while flags[left] do left = left - 1 end
    while flags[right] do right = right + 1 end
    return build(views, function(v)
      local a, b = columns[left][v], columns[right][v]
      return a + (c - left) / math.max(right - left, 1) * (b - a)
    end)
  end)
end

local function vo(columns, o)
  columns = fill_dead(columns, o.large_radius, 3)
  local unsorted, sorted, smooth = sort_and_smooth(columns, o.large_radius)
  local function trimmed(list)
    return sum(#list // 20 + 1, #list - #list // 20, function(i) return list[i] end)
  end
  local flags = flag(build(#columns, function(c)
    return trimmed(sorted[c]) / trimmed(smooth[c])
  end), 3)
  return (sort_and_smooth(build(#columns, function(c)
    return flags[c] and unsorted[c] or columns[c]
  end), o.radius))
end

local function columns_of(p, row)
  return build(p.size.x, function(c) return p:slice({ y = row }):slice({ x = c - 1 }):totable() end)
end

-- Multiples of 12, so that there are ties, and interpolation is exact.
local function striped(size)
  return t.volume(size, "f32", function(x, y, view)
    local value = 200 + math.floor(20 * math.sin(view / 9 + x / 7)) + math.random(0, 12)
    return 12 * (x == 8 + y and 30 or (x == 17 or x == 18) and value + 90 or value)
  end)
end

local SORTING = { method = "sorting", radius = 2, large_radius = 4, report = true }

local function check_sorting(size)
  local p = striped(size)
  local out, found = p:remove_rings(SORTING)
  for row = 0, size[2] - 1 do
    local actual = columns_of(out, row)
    for c, expected in ipairs(vo(columns_of(p, row), SORTING)) do
      t.near(actual[c], expected, 1e-3, ("row %d, column %d"):format(row, c - 1))
    end
  end
  assert(found.interpolated >= 3 * size[2] and found.replaced >= 4 * size[2])
end

t.case("remove_rings by sorting is Vo's three passes, with a stable sort",
  function()
    check_sorting({ 24, 2, 40 })
  end)

t.slow("remove_rings by sorting takes long rows, and very many views", function()
  check_sorting({ 300, 1, 80 })
  check_sorting({ 22, 1, 4100 })
end)

t.case("remove_rings by sorting takes NaN, a constant and a single value", function()
  local o = { method = "sorting", radius = 2, large_radius = 4 }
  local flat = vox.volume({ size = { 9, 2, 5 }, fill = 2 })
  t.equal(vox.map("x == 3 ? sqrt(-a) : a", { a = flat }):remove_rings(o), flat)
  t.equal(t.row({ 7 }):remove_rings(o), { 7 })
end)

-- Zingers -----------------------------------------------------------------------------------------

local function without_outliers(v, threshold, side)
  local size, values, count = v.size, v:totable(), 0
  local out = t.volume(size, v.dtype, function(x, y, z)
    local box = {}
    for k = 0, 26 do
      local row = reflect(z + k // 9 - 1, size.z) * size.y + reflect(y + k // 3 % 3 - 1, size.y)
      local value = values[row * size.x + reflect(x + k % 3 - 1, size.x) + 1]
      box[#box + 1] = value == value and value or nil
    end
    local own, middle = values[(z * size.y + y) * size.x + x + 1], median(box)
    if own ~= own or side ~= "below" and own - middle >= threshold
      or side ~= "above" and middle - own >= threshold then
      count = count + 1
      return middle
    end
    return own
  end)
  return out, count
end

t.case("remove_outliers changes only what is far from its median", function()
  for dtype, odd in pairs({ u16 = { 0, 65535 }, f32 = { 0 / 0, math.huge, -math.huge } }) do
    local v = t.volume({ 9, 4, 35 }, dtype, function()
      return math.random() < 0.02 and odd[math.random(#odd)] or math.random(1000, 1100)
    end)
    for side, threshold in pairs({ both = 40, above = 99, below = 1 }) do
      local expected, count = without_outliers(v, threshold, side)
      local out, found = v:remove_outliers({ threshold = threshold, side = side, report = true })
      t.equal(out, expected, dtype .. " " .. side)
      t.equal(found.replaced, count)
    end
  end
end)

t.case("remove_outliers refuses a box of one value", function()
  t.fails(function()
    t.row({ 1, 2 }):remove_outliers({ threshold = 1, radius = 0 })
  end, "no neighbours")
end)

-- Phase retrieval ---------------------------------------------------------------------------------

local ALPHA = 2.4666e-3 -- mm^2, for these
local BEAM = { energy = 20, distance = 500, delta_beta = 1000 }

local function retrieved(p, g, changes)
  local o = { geometry = g }
  for _, fields in ipairs({ BEAM, changes }) do
    for name, value in pairs(fields) do
      o[name] = value or nil
    end
  end
  return p:retrieve_phase(o)
end

local function waves(contrast)
  return t.volume({ 72, 60, 2 }, "f32", function(x, y, view)
    return -math.log(0.5 + contrast * (view + 1) * math.cos(0.9 * x) * math.cos(0.5 * y))
  end)
end

local function check_waves(g, changes, alpha_k2)
  local middle = { from = { 26, 22, 0 }, size = { 20, 16, 2 } }
  local expected = waves(0.2 / (1 + alpha_k2))
  t.near(retrieved(waves(0.2), g, changes):crop(middle), expected:crop(middle), 1e-4)
end

t.case("retrieve_phase shrinks a cosine by 1 / (1 + alpha k^2)", function()
  local g = vox.parallel({ views = 2, detector = { 72, 60 }, pixel = { 0.02, 0.03 }, unit = "mm" })
  check_waves(g, {}, ALPHA * ((0.9 / 0.02) ^ 2 + (0.5 / 0.03) ^ 2))
  local discrete = (2 - 2 * math.cos(0.9)) / 0.02 ^ 2 + (2 - 2 * math.cos(0.5)) / 0.03 ^ 2
  check_waves(g, { method = "generalized" }, ALPHA * discrete)
end)

t.case("retrieve_phase divides a cone beam's pixel and distance by the magnification", function()
  local scan = { views = 2, detector = { 72, 60 }, pixel = 100, unit = "um" }
  scan.source_to_axis, scan.axis_to_detector = 5e5, 15e5
  local k2 = (0.9 ^ 2 + 0.5 ^ 2) / 0.025 ^ 2
  check_waves(vox.cone(scan), { distance = false }, ALPHA * 375 / 500 * k2)
  check_waves(vox.cone(scan), { distance = 2e6 }, ALPHA * k2)
end)

t.case("retrieve_phase does not wrap one edge round to the other", function()
  local g = vox.parallel({ views = 1, detector = { 90, 1 }, pixel = 0.02, unit = "mm" })
  local out = retrieved(vox.map("x > 44", {}, { like = vox.grid({ size = { 90, 1, 1 } }) }), g, {})
  t.near({ out:get(0), out:get(89) }, { 0, 1 }, 1e-3)
end)

t.case("retrieve_phase names what is wrong with its input", function()
  local scan = { views = 1, detector = { 3, 1 }, pixel = 0.02 }
  local function fails(values, changes, ...)
    t.fails(function()
      retrieved(t.row(values, "f32"), vox.parallel(scan), changes)
    end, ...)
  end
  fails({ 0, 1, 0 }, {}, "no unit")
  scan.unit = "mm"
  fails({ 0, 1, 0 }, { distance = false }, "give distance=")
  fails({ 0, 1, 0 }, { distance = 5e8 }, "would blur over")
  fails({ 0, 0 / 0, 0 }, {}, "NaN", "remove_rings")
  t.contains(t.warnings(function()
    retrieved(t.row({ 900, 800, 900 }, "f32"), vox.parallel(scan), {})
  end)[1], "not counts")
end)

t.scan("all of them stream, with the same counts", function()
  stream.compare({
    inputs = { p = striped({ 30, 48, 48 }) / 2000 },
    memory = 60000,
    ranks = { 1, not t.is_sanitized and 2 or nil },
    code = [[
      local g = vox.parallel{views=48, detector={30, 48}, pixel=0.05, unit="mm"}
      local sorted, a = p:remove_rings{method="sorting", radius=2, large_radius=4, report=true}
      local even, b = p:remove_rings{report=true}
      local clean, c = p:remove_outliers{threshold=0.05, report=true}
      return {
        sorted = sorted, even = even, clean = clean,
        counts = {a.interpolated, a.replaced, b.interpolated, c.replaced},
        phase = p:retrieve_phase{geometry=g, energy=20, distance=500, delta_beta=1000},
      }
    ]],
  })
end)
