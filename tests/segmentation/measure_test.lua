local reference = require("support.segmentation")
local t = require("support.testing")
local vox = require("voxkiln")

local CUBIC = { 1, 1, 1 }

-- For each label, the lists of its voxels' x, y, z and values.
local function gather(labels, values, size)
  local regions = {}
  for i, label in ipairs(labels) do
    regions[label] = regions[label] or { {}, {}, {}, {} }
    for k, item in ipairs({ values[i], reference.position(i, size) }) do
      table.insert(regions[label][(k + 2) % 4 + 1], item)
    end
  end
  return regions
end

local function summary(list)
  local sum, squares = 0, 0
  for _, value in ipairs(list) do
    sum = sum + value
  end
  for _, value in ipairs(list) do
    squares = squares + (value - sum / #list) ^ 2
  end
  local min, max = math.min(table.unpack(list)), math.max(table.unpack(list))
  return { mean = sum / #list, std = math.sqrt(squares / #list), min = min, max = max, sum = sum }
end

t.case("every sum, against a loop over the voxels", function()
  local size, spacing, origin = { 37, 34, 6 }, { 0.5, 2, 3 }, { 10, -20, 30 }
  local choices = { 0, 0, 1, 31, 32, 70000, 5000000 }
  local labels, data = t.volume(size, "u32", function(x)
    return x == 20 and 9 or choices[math.random(#choices)]
  end)
  labels = labels:with({ spacing = spacing, origin = origin, unit = "um" })
  local intensity, values = t.volume(size, "f32", function()
    return -1e6 - math.random(1, 100) / 8
  end)
  local rows = labels:measure({ intensity = intensity:with({ like = labels }) })
  t.equal(rows:column("label"), { 1, 9, 31, 32, 70000, 5000000 })
  local regions = gather(data, values, size)
  for _, row in ipairs(rows) do
    local region, spread = regions[row.label], 0
    t.equal({ row.voxels, row.volume, row.unit }, { #region[1], 3 * #region[1], "um" })
    for axis, name in ipairs({ "x", "y", "z" }) do
      local along = summary(region[axis])
      t.near(row["centroid_" .. name], origin[axis] + spacing[axis] * along.mean, 1e-9)
      t.equal({ row["min_" .. name], row["max_" .. name] }, { along.min, along.max })
      spread = spread + 20 * (along.std * spacing[axis]) ^ 2
    end
    t.near(row.axis_major ^ 2 + row.axis_middle ^ 2 + row.axis_minor ^ 2, spread, 1e-6)
    for name, expected in pairs(summary(region[4])) do
      t.near(row[name], expected, 1e-7, name)
    end
  end
end)

t.case("integer intensities are exact, and NaN and infinity are not lost", function()
  local labels = t.row({ 1, 1, 2, 2, 3, 3 }, "u32")
  local big = (1 << 60) + 1
  local rows =
    labels:measure({ intensity = t.row({ big, big + 1, -7, -3, 1 << 62, 1 << 62 }, "i64") })
  t.equal(rows:column("sum"), { 2 * big + 1, -10, 2 ^ 63 })
  t.equal({ rows[1].min, rows[1].std, rows[2].max, rows[2].mean }, { big, 0.5, -3, -5 })
  local nan, inf = 0 / 0, math.huge
  rows = labels:measure({ intensity = t.row({ nan, -2, nan, nan, inf, 1 }) })
  t.equal(rows:column("mean"), { -2, nan, inf })
  t.equal(rows:column("max"), { -2, nan, inf })
  t.equal(rows:column("sum"), { -2, 0, inf })
end)

t.case("centroids follow the grid's direction, and a 2D image has no border across z", function()
  local labels = vox.volume({ size = { 4, 3, 1 }, dtype = "u32", spacing = 2 })
  labels:set(2, 1, 0, 1)
  labels:set(3, 1, 0, 2)
  local rows = labels:with({ direction = { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } } }):measure()
  t.equal({ rows[1].centroid_x, rows[1].centroid_y, rows[1].axis_major }, { -2, 4, 0 })
  t.equal(rows:column("touches_border"), { false, true })
  t.equal(
    table.concat(rows.columns, " "),
    "label voxels volume unit centroid_x centroid_y centroid_z min_x min_y min_z max_x max_y "
    .. "max_z equivalent_diameter surface_area sphericity axis_major axis_middle axis_minor "
    .. "touches_border area perimeter circularity"
  )
end)

t.case("surfaces and axes of shapes with closed forms", function()
  local function measured(...)
    return reference.solid(...):measure()[1]
  end
  local ball = measured({ 43, 43, 43 }, CUBIC, reference.ball(20))
  t.near(ball.surface_area / (1600 * math.pi), 1, 0.005)
  t.near(
    { ball.sphericity, ball.equivalent_diameter / 40, ball.axis_minor / 40 },
    { 1, 1, 1 },
    0.01
  )
  assert(not ball.touches_border)
  local tall = measured({ 41, 41, 15 }, { 1, 1, 3 }, reference.ball(20))
  t.near(tall.surface_area / (1600 * math.pi), 1, 0.005)
  local torus = measured({ 45, 45, 15 }, CUBIC, function(x, y, z)
    return (math.sqrt(x * x + y * y) - 15) ^ 2 + z * z <= 6.2 ^ 2
  end)
  t.near(torus.surface_area / (4 * math.pi ^ 2 * 15 * 6.2), 1, 0.01)
  local a, b, c, p = 20, 12, 7, 1.6075 -- Thomsen's formula is good to 1.1%
  local area = 4 * math.pi * (((a * b) ^ p + (b * c) ^ p + (c * a) ^ p) / 3) ^ (1 / p)
  local ellipsoid = measured({ 41, 33, 35 }, CUBIC, reference.ellipsoid(a, b, c))
  t.near(ellipsoid.surface_area / area, 1, 0.015)
  t.near({ ellipsoid.axis_major, ellipsoid.axis_middle, ellipsoid.axis_minor }, { 40, 24, 14 }, 0.2)
end)

-- The 26 steps to a voxel's neighbours, each with its length, and with the share of the sphere
-- that is nearest to its direction: of points spread evenly along a golden spiral.
local function crofton_steps(spacing)
  local steps, points = {}, 20000
  for n = 0, 26 do
    local x, y, z = n % 3 - 1, n // 3 % 3 - 1, n // 9 - 1
    local length = math.sqrt((x * spacing[1]) ^ 2 + (y * spacing[2]) ^ 2 + (z * spacing[3]) ^ 2)
    if length > 0 then
      table.insert(steps, { x, y, z, length = length, share = 0 })
    end
  end
  for i = 1, points do
    local z, angle = (2 * i - 1) / points - 1, i * math.pi * (3 - math.sqrt(5))
    local x, y = math.sqrt(1 - z * z) * math.cos(angle), math.sqrt(1 - z * z) * math.sin(angle)
    local nearest, highest = 0, -1
    for k, step in ipairs(steps) do
      local along = x * step[1] * spacing[1] + y * step[2] * spacing[2] + z * step[3] * spacing[3]
      if along / step.length > highest then
        nearest, highest = k, along / step.length
      end
    end
    steps[nearest].share = steps[nearest].share + 1 / points
  end
  return steps
end

-- A ball has the same shadow from every side, so any weights that sum to 1 give its area. A box's
-- shadows differ, and the voxels that a step takes out of it can be counted.
t.case("a box's surface is four times its mean shadow, at any spacing", function()
  for _, spacing in ipairs({ CUBIC, { 1, 1, 3 }, { 0.5, 2, 1.25 } }) do
    local steps, voxel = crofton_steps(spacing), spacing[1] * spacing[2] * spacing[3]
    for _, size in ipairs({ { 30, 20, 1 }, { 1, 9, 14 }, { 2, 25, 3 } }) do
      local mean_shadow = 0
      for _, step in ipairs(steps) do
        local staying = 1
        for axis = 1, 3 do
          staying = staying * (size[axis] - math.abs(step[axis]))
        end
        local leaving = size[1] * size[2] * size[3] - staying
        mean_shadow = mean_shadow + step.share * leaving * voxel / step.length
      end
      local box = vox.volume({ size = size, dtype = "u8", fill = 1, spacing = spacing })
      t.near(box:measure()[1].surface_area / (4 * mean_shadow), 1, 0.005, tostring(box))
    end
  end
end)

t.case("select and paint", function()
  local labels = t.row({ 0, 7, 7, 3, 0xffffffff, 9 }, "u32")
  t.equal(labels:select({ labels = { 0xffffffff, 7, 8 } }), { 0, 7, 7, 0, 0xffffffff, 0 })
  t.equal(labels:paint({ values = { [0] = -1, [3] = 0.5, [9] = true } }), { -1, 0, 0, 0.5, 0, 1 })
  labels:set(4, 0, 0, 3)
  local bright = labels:select({
    intensity = t.row({ 9, 1, 1, 5, 5, 5 }),
    where = function(row)
      return row.mean > 2
    end,
  })
  t.equal(bright, { 0, 0, 0, 3, 3, 9 })
  t.equal(labels:select({ labels = bright:measure() }), bright)
  t.equal(labels:paint({ values = labels:measure(), column = "voxels" }), { 0, 2, 2, 2, 2, 1 })
end)

t.scan("70,000 objects keep their labels through every operation and file", function()
  local like = vox.grid({ size = { 201, 141, 21 } })
  local m = vox.map("(int)x & (int)y & (int)z & 1", {}, { like = like, dtype = "u8" })
  local labels, count = m:label()
  t.equal({ count, labels:max(), labels:get(199, 139, 19) }, { 70000, 70000, 70000 })
  local rows = labels:measure()
  t.equal({ #rows, rows[70000].label, rows[70000].centroid_x }, { 70000, 70000, 199 })
  for name, same in pairs({
    split = m:split({ h = 1 }),
    watershed = m:distance():watershed({ markers = labels, mask = m }),
    remove_small = labels:remove_small({ min_voxels = 1 }),
    clear_border = labels:clear_border(),
    select = labels:select({ labels = rows }),
    paint = labels:paint({ values = rows, column = "label", dtype = "u32" }),
  }) do
    assert(same:equals(labels), name)
  end
  for _, name in ipairs({ "labels.tif", "labels.nrrd", "labels.npy" }) do
    labels:write(t.path(name))
    assert(vox.read(t.path(name)):equals(labels), name)
  end
  rows:write(t.path("rows.csv"))
  t.contains(t.read(t.path("rows.csv")), '\n70000,1,1,"",199,139,19,')
end)

t.once("bad input is named", function()
  local labels, floats = t.row({ 1, 2 }, "u32"), t.row({ 1, 2 })
  local longer, coarser = t.row({ 1, 2, 3 }, "u32"), labels:with({ spacing = 2 })
  for phrase, call in pairs({
    ["labels must be integers, not f32"] = { "measure", floats },
    ["markers must be integers"] = { "watershed", floats, { markers = floats } },
    ["but one is -1"] = { "measure", t.row({ -1, 2 }, "i64") },
    ["but one is 4294967296"] = { "measure", t.row({ 1 << 32 }, "i64") },
    ["the volume and markers differ in size"] = { "watershed", floats, { markers = longer } },
    ["intensity lie on different grids"] = { "measure", labels, { intensity = coarser } },
    ["needs markers"] = { "watershed", floats },
    ["needs either labels"] = { "select", labels },
    ["a label must be a whole number"] = { "select", labels, { labels = { 1.5 } } },
    ["the value of label 1 must be a number"] = { "paint", labels, { values = { "a" } } },
    ["of label 1 does not fit dtype f32"] = { "paint", labels, { values = { 1e300 } } },
    ["axes must be letters from xyz"] = { "clear_border", labels, { axes = "w" } },
    ["needs above="] = { "threshold", floats },
    ["swap them"] = { "threshold", floats, { above = 2, at_most = 1 } },
    ["the mask is empty"] = { "otsu", floats, { mask = t.row({ 0, 0 }, "u8") } },
    ["infinite values"] = { "otsu", t.row({ 0, math.huge }) },
  }) do
    t.fails(function()
      vox[call[1]](call[2], call[3])
    end, call[1], phrase)
  end
end)

t.large("intensities, thresholds, reliefs and paint of every type", function()
  local labels, markers = t.row({ 1, 1, 2 }, "u8"), t.row({ 1, 0, 0, 0, 2 }, "u16")
  for _, name in ipairs(t.dtypes()) do
    local low, high = t.limits(name)
    local v = t.row({ low, high, 7 }, name)
    low, high = v:get(0), v:get(1)
    local rows = labels:measure({ intensity = v })
    t.equal({ rows[1].min, rows[1].max, rows[2].sum, rows[2].std }, { low, high, 7, 0 }, name)
    t.near(rows[1].std / (high / 2 - low / 2), 1, 1e-12, name)
    t.equal(v:threshold({ above = low, at_most = high }), { 0, 1, 1 }, name)
    t.equal(labels:paint({ values = { high, low }, dtype = name }), { high, high, low }, name)
    t.equal(
      t.row({ low, high, 7, 7, 7 }, name):watershed({ markers = markers }),
      { 1, 1, 2, 2, 2 },
      name
    )
  end
end)
