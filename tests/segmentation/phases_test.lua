local t = require("support.testing")
local vox = require("voxkiln")

local NAN = 0 / 0

-- multi_otsu and classify -------------------------------------------------------------------------

-- The sum of squares within the classes.
local function scatter(values, levels)
  local sums, counts, total = {}, {}, 0
  for _, value in ipairs(values) do
    local class = 0
    for _, level in ipairs(levels) do
      class = class + (value > level and 1 or 0)
    end
    sums[class], counts[class] = (sums[class] or 0) + value, (counts[class] or 0) + 1
    total = total + value * value
  end
  for class, sum in pairs(sums) do
    total = total - sum * sum / counts[class]
  end
  return total
end

local function least_scatter(values, levels, more, highest)
  local least = more == 0 and scatter(values, levels) or math.huge
  for level = (levels[#levels] or -1) + 1, more > 0 and highest or -1 do
    table.insert(levels, level)
    least = math.min(least, least_scatter(values, levels, more - 1, highest))
    table.remove(levels)
  end
  return least
end

t.case("multi_otsu finds the best of all choices of levels", function()
  for trial = 1, 12 do
    local v, values = t.volume({ 60, 1, 1 }, "u8", function()
      return math.random(0, 4) * math.random(0, 3) + math.random(0, 2)
    end)
    local classes = 2 + trial % 4
    local levels = v:multi_otsu({ classes = classes })
    t.equal(#levels, classes - 1)
    t.near(scatter(values, levels), least_scatter(values, {}, classes - 1, 13), 1e-9)
  end
end)

t.case("multi_otsu keeps even phases whole, and its mask leaves edges out", function()
  local v = t.row({ 0, 0, 0.3, 0.3, NAN, 1, 1 })
  t.equal(v:classify({ levels = v:multi_otsu(), first = 1 }), { 1, 1, 2, 2, 0, 3, 3 })
  local edged = t.row({ 10, 10, 20, 20, 100, 110, 120, 200, 200 }, "u8")
  t.equal(edged:multi_otsu(), { 62, 155 })
  t.equal(edged:multi_otsu({ mask = t.row({ 1, 1, 1, 1, 0, 0, 0, 1, 1 }, "u8") }), { 15, 110 })
end)

t.once("multi_otsu says why it finds no classes", function()
  for reason, data in pairs({
    ["every voxel is 7"] = { 7, 7 },
    ["fill only 2 of 256 bins"] = { 1, 2, 3, 1e9 },
    ["nothing to part"] = { NAN },
    ["infinite values"] = { 1, 2, 3, math.huge },
  }) do
    t.fails(function()
      t.row(data):multi_otsu()
    end, reason)
  end
end)

t.case("classify counts the levels below each voxel", function()
  local v, values = t.volume({ 70, 61, 1 }, "u8", function()
    return math.random(0, 255)
  end)
  for _, levels in ipairs({ { 9 }, { -5, 0, 17.5, 17.9, 100, 101, 255, 300 }, { -1, 999 } }) do
    local expected = {}
    for i, value in ipairs(values) do
      expected[i] = 0
      for _, level in ipairs(levels) do
        expected[i] = expected[i] + (value > level and 1 or 0)
      end
    end
    t.equal(v:classify({ levels = levels }), expected)
  end
  local row, mask = t.row({ 0.1, 0.2, 5, NAN }), t.row({ 1, 1, 0, 0 }, "u8")
  t.equal(row:classify({ levels = 0.1, mask = mask, first = 4 }), { 4, 5, 0, 0 })
  t.contains(t.warnings(function()
    row:classify({ levels = 1 })
  end)[1], "NaN", "first=1")
  for reason, levels in pairs({ rise = { 2, 1 }, least = {}, ["each level"] = { NAN } }) do
    t.fails(function()
      row:classify({ levels = levels })
    end, reason)
  end
end)

-- local_threshold ---------------------------------------------------------------------------------

local function fold(at, length, border)
  while length > 1 and (at < 0 or at >= length) and border ~= "nearest" do
    local shift = border == "reflect" and 1 or 0
    at = at < 0 and -at - shift or 2 * length - 2 + shift - at
  end
  return math.min(math.max(at, 0), length - 1)
end

-- level(mean, standard deviation) of each box, leaving out NaN.
local function box_levels(values, size, radius, border, level)
  local function value_at(x, y, z)
    x, y, z = fold(x, size[1], border), fold(y, size[2], border), fold(z, size[3], border)
    return values[(z * size[2] + y) * size[1] + x + 1]
  end
  return select(2, t.volume(size, "f64", function(x, y, z)
    local count, sum, squares, own = 0, 0, 0, value_at(x, y, z)
    for k = z - radius[3], z + radius[3] do
      for j = y - radius[2], y + radius[2] do
        for i = x - radius[1], x + radius[1] do
          local step = value_at(i, j, k) - own
          if step == step then
            count, sum, squares = count + 1, sum + step, squares + step * step
          end
        end
      end
    end
    return level(own + sum / count, math.sqrt(squares / count - (sum / count) ^ 2))
  end))
end

local function check_levels(size, dtype, value, o, level)
  local v, values = t.volume(size, dtype, value)
  local border = o.border or o.method and "mirror" or "reflect"
  local expected = box_levels(values, size, o.radius, border, level)
  local above = {}
  for i, own in ipairs(values) do
    above[i] = own > expected[i] and 1 or 0
  end
  t.equal(v:local_threshold(o), above)
  o.levels = true
  t.near(v:local_threshold(o), expected, 2e-7 * v:max())
end

local function sauvola(k, from, half)
  return function(mean, spread)
    return from + (mean - from) * (1 + k * (spread / half - 1))
  end
end

t.case("Sauvola's levels are those of the definition", function()
  local function attenuation()
    return 0.02 + 0.01 * math.random()
  end
  for _, case in ipairs({
    { { 37, 5, 9 }, { 2, 1, 2 } },
    { { 260, 3, 1 }, { 40, 0, 0 }, "nearest" },
    { { 3, 75, 2 }, { 4, 3, 3 }, "reflect" },
  }) do
    local o = { method = "sauvola", radius = case[2], border = case[3], range = { 0, 0.04 } }
    check_levels(case[1], "f32", attenuation, o, sauvola(0.2, 0, 0.02))
  end
end)

t.case("Sauvola's range is the volume's, and its objects may be bright", function()
  local function hounsfield(x, y)
    return y == 0 and x < 2 and 4000 * x - 1000 or math.random(-1000, 3000)
  end
  local o = { method = "sauvola", radius = { 2, 2, 0 }, k = 0.3 }
  check_levels({ 9, 8, 1 }, "f32", hounsfield, o, sauvola(0.3, -1000, 2000))
  o.levels, o.dark = nil, false
  check_levels({ 9, 8, 1 }, "f32", hounsfield, o, sauvola(0.3, 3000, 2000))
end)

t.case("the local mean leaves out NaN and what the mask does", function()
  check_levels({ 35, 6, 7 }, "f32", function()
    return math.random() < 0.2 and NAN or 1000 + math.random()
  end, { radius = { 1, 2, 1 }, offset = 0.01 }, function(mean)
    return mean - 0.01
  end)
  local v, mask = t.row({ 1e30, 0.1, 0.1, 0.1, 0.3, 0.1 }), t.row({ 0, 1, 1, 1, 1, 1 }, "u8")
  t.equal(v:local_threshold({ radius = 1, mask = mask }), { 0, 0, 0, 0, 1, 0 })
  t.contains(t.warnings(function()
    t.row({ 1e30, 1, 2, 3, 1, NAN }):local_threshold({ radius = 1 })
  end)[1], "so wide", "mask=")
end)

t.once("local_threshold takes a constant, and refuses what makes no sense", function()
  local v = vox.volume({ size = { 5, 4, 3 }, fill = 0.1 })
  t.equal(v:local_threshold({ radius = 2, method = "sauvola" }):count(), 0)
  for reason, o in pairs({
    alone = { radius = 0 },
    ["2^30"] = { radius = 9000 },
    ["k is for"] = { radius = 1, k = 0.1 },
    ["black to white"] = { radius = 1, method = "sauvola", range = { 1, 1 } },
  }) do
    t.fails(function()
      v:local_threshold(o)
    end, reason)
  end
end)

-- expand_labels and relabel -----------------------------------------------------------------------

-- Spacings and the distance are whole, so ties are exact.
local function nearest_labels(values, size, spacing, distance)
  local sites = {}
  for i, label in ipairs(values) do
    local row = (i - 1) // size[1]
    if label > 0 then
      table.insert(sites, { (i - 1) % size[1], row % size[2], row // size[2], label = label })
    end
  end
  return select(2, t.volume(size, "u32", function(x, y, z)
    local best, least = 0, distance * distance + 0.5
    for _, site in ipairs(sites) do
      local square = (spacing[1] * (x - site[1])) ^ 2 + (spacing[2] * (y - site[2])) ^ 2
        + (spacing[3] * (z - site[3])) ^ 2
      if square < least or square == least and site.label < best then
        best, least = site.label, square
      end
    end
    return best
  end))
end

t.case("expand_labels gives the nearest label, and the lowest of a tie", function()
  for _, case in ipairs({
    { { 35, 19, 11 }, { 1, 1, 1 }, 5, 25 },
    { { 12, 21, 20 }, { 3, 4, 5 }, 15, 25 },
    { { 140, 30, 1 }, { 1, 2, 1 }, 70, 5 },
    { { 3, 100, 9 }, { 1, 1, 3 }, math.huge, 60 },
    { { 2, 3, 500 }, { 7, 3, 1 }, 66, 6 },
    { { 4, 5, 70 }, { 1, 1, 1 }, 30, 4 },
    { { 6, 5, 4 }, { 1, 1, 9 }, 2, 9 },
    { { 6, 5, 4 }, { 1, 1, 1 }, 0, 9 },
    { { 2, 80, 2 }, { 1, 1, 1 }, math.huge, 0 },
  }) do
    local size, spacing, distance, sites = table.unpack(case)
    local v, values = t.volume(size, "u32", function()
      return math.random(size[1] * size[2] * size[3]) <= sites and math.random(2 ^ 32 - 1) or 0
    end)
    local tenths = v:with({ spacing = { spacing[1] / 10, spacing[2] / 10, spacing[3] / 10 } })
    t.equal(tenths:expand_labels({ distance = distance / 10 }),
      nearest_labels(values, size, spacing, distance), table.concat(size, " x "))
  end
end)

t.once("expand_labels refuses floats, and a distance that it cannot measure", function()
  t.fails(function()
    t.row({ 1, 0 }):expand_labels({ distance = 1 })
  end, "must be integers")
  t.fails(function()
    vox.volume({ size = { 50000, 1, 1 }, dtype = "u32" }):expand_labels({ distance = math.huge })
  end, "46,340 times")
end)

t.case("relabel closes the gaps, in order or by size", function()
  local v = t.row({ 70000, 0, 9, 33, 33, 70000, 33, 8 }, "u32")
  t.equal({ v:relabel() }, { { 4, 0, 2, 3, 3, 4, 3, 1 }, 4 })
  t.equal({ v:relabel({ by = "size" }) }, { { 2, 0, 4, 1, 1, 2, 1, 3 }, 4 })
  t.equal({ t.row({ 0, 0 }, "u32"):relabel({ by = "size" }) }, { { 0, 0 }, 0 })
end)

-- Several intensities -----------------------------------------------------------------------------

t.case("measure and select take several intensities by name", function()
  local labels = t.row({ 1, 1, 0, 5 }, "u32")
  local named = { gfp = t.row({ 1, 3, 9, 4 }), dapi = t.row({ 8, 6, 9, 2 }):with({ unit = "um" }) }
  local found = labels:measure({ intensity = named })
  t.equal(table.concat(found.columns, " "):match("touches_border (.*) area"),
    "dapi_mean dapi_std dapi_min dapi_max dapi_sum gfp_mean gfp_std gfp_min gfp_max gfp_sum")
  t.equal({ found:column("gfp_mean"), found:column("dapi_sum"), found[1].unit },
    { { 2, 4 }, { 14, 2 }, "um" })
  local function is_green(row)
    return row.gfp_mean > row.dapi_mean
  end
  t.equal(labels:select({ intensity = named, where = is_green }), { 0, 0, 0, 5 })
  for reason, intensity in pairs({
    ["needs a name"] = { named.gfp },
    ["intensity.a must be a volume"] = { a = 1 },
    ["the volume and intensity.b"] = { b = t.row({ 1 }) },
    ["the volume and intensity "] = t.row({ 1 }),
  }) do
    t.fails(function()
      labels:measure({ intensity = intensity })
    end, reason)
  end
end)

t.once("the shell reads each named intensity as it reads the labels", function()
  local labels, a, b = t.path("labels.nrrd"), t.path("a.nrrd"), t.path("b.nrrd")
  t.row({ 1, 1, 1 }, "u32"):write(labels)
  t.row({ 1, 3, 50 }):write(a)
  t.row({ 5, 9, 50 }):write(b)
  local status, output = t.voxkiln({
    "measure", labels, t.path("t.csv"), "intensity.a=" .. a, "intensity.b=" .. b, "size=2,1,1",
  })
  t.equal(status, 0, output)
  local row = vox.read(t.path("t.csv"))[1]
  t.equal({ row.a_mean, row.b_mean }, { 2, 7 })
end)
