local morphology = require("support.morphology")
local reference = require("support.segmentation")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("label numbers components as a flood fill in memory order does", function()
  local sizes =
  { { 131, 5, 4 }, { 128, 3, 3 }, { 80, 4, 3 }, { 1, 9, 7 }, { 1031, 2, 1 }, { 1, 1, 1 } }
  for connectivity = 1, 3 do
    for _, density in ipairs({ 0.15, 0.35, 0.6, 0.97 }) do
      for _, size in ipairs(sizes) do
        local m, data = reference.noise(size, density)
        local labels, count = m:label({ connectivity = connectivity })
        local expected, expected_count = reference.label(data, size, connectivity)
        t.equal(labels, expected, ("%s, connectivity %d"):format(m, connectivity))
        t.equal(count, expected_count)
      end
    end
  end
end)

t.case("any voxel that is not 0 is set, and an empty mask has no labels", function()
  local bytes = { 0, 128, 255, 0, 2, 0, 0, 64, 0, 0, 0, 0, 0, 0, 0, 1 }
  t.equal(t.row(bytes, "u8"):label(), { 0, 1, 1, 0, 2, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 4 })
  t.equal(t.row({ 0.1, -3, 0, 1e-30 }):label(), { 1, 1, 0, 2 })
  local empty = vox.volume({ size = { 5, 4, 3 }, dtype = "u8", spacing = 2 })
  local labels, count = empty:label()
  t.equal({ count, labels:count(), labels.dtype, labels.spacing.x }, { 0, 0, "u32", 2 })
  t.equal(#labels:measure({ intensity = empty }), 0)
  for _, result in ipairs({
    empty:fill_holes(),
    empty:clear_border(),
    empty:remove_small({ min_voxels = 2 }),
    labels:select({ labels = {} }),
  }) do
    t.equal(result:count(), 0)
  end
end)

-- For each component of `data`, its voxels and whether it has one at an end of `axes`.
local function components(data, size, connectivity, axes)
  local labels, voxels, touches = reference.label(data, size, connectivity), {}, {}
  for i, label in ipairs(labels) do
    local at = { reference.position(i, size) }
    voxels[label] = (voxels[label] or 0) + 1
    for _, axis in ipairs(axes) do
      touches[label] = touches[label] or at[axis] == 0 or at[axis] == size[axis] - 1
    end
  end
  return labels, voxels, touches
end

t.case("remove_small and clear_border keep a mask a mask, and labels their numbers", function()
  local size = { 37, 35, 6 }
  local m, data = reference.noise(size, 0.2)
  local labels, voxels, touches = components(data, size, 1, { 1, 2 })
  local large = morphology.map(labels, function(label)
    return voxels[label] >= 3 and label or 0
  end)
  local inner = morphology.map(labels, function(label)
    return touches[label] and 0 or label
  end)
  local labelled = m:label({ connectivity = 1 })
  for expected, o in pairs({
    [large] = { "remove_small", min_voxels = 3, connectivity = 1 },
    [inner] = { "clear_border", axes = "xy", connectivity = 1 },
  }) do
    local operation = vox[table.remove(o)]
    t.equal(operation(labelled, o), expected)
    t.equal(operation(m, o), operation(labelled, o):threshold({ above = 0 }))
    t.equal(operation(m, o).dtype, "u8")
  end
  local touching = t.row({ 0, 4, 9, 9, 0 }, "u8")
  t.equal(touching:remove_small({ min_voxels = 2 }), { 0, 1, 1, 1, 0 })
  t.equal(touching:remove_small({ min_voxels = 2, as = "labels" }), { 0, 0, 9, 9, 0 })
end)

t.case("with a mask, clear_border clears what reaches beyond that", function()
  local m = t.row({ 1, 0, 1, 1, 0, 1, 0, 1, 1 }, "u8")
  local mask = t.row({ 1, 0, 1, 0, 1, 7, 1, 1, 1 }, "i16")
  t.equal(m:clear_border({ mask = mask }), { 1, 0, 0, 0, 0, 1, 0, 1, 1 })
  local labels = t.row({ 4, 0, 9, 9, 5, 5, 0, 9, 2 }, "u32")
  t.equal(labels:clear_border({ mask = mask }), { 4, 0, 0, 0, 5, 5, 0, 0, 2 })
  t.fails(function()
    m:clear_border({ mask = mask, axes = "x" })
  end, "takes axes or mask, not both")
end)

t.case("fill_holes sets what has no way out", function()
  local size = { 23, 9, 8 }
  for connectivity, density in ipairs({ 0.7, 0.85, 0.9 }) do
    local m, data = reference.noise(size, density)
    local gaps, _, is_open =
      components(m:threshold({ at_most = 0 }):totable(), size, connectivity, { 1, 2, 3 })
    local expected = morphology.map(gaps, function(gap, i)
      return is_open[gap] and data[i] or 1
    end)
    t.equal(m:fill_holes({ connectivity = connectivity }), expected)
  end
end)

t.case("a pipe is filled only slice by slice across its axis", function()
  for axis, name in ipairs({ "x", "y", "z" }) do
    local pipe = reference.solid({ 5, 5, 5 }, { 1, 1, 1 }, function(...)
      local at = { ... }
      table.remove(at, axis)
      return math.max(math.abs(at[1]), math.abs(at[2])) == 1
    end)
    t.equal(pipe:fill_holes():count(), 40)
    t.equal(pipe:fill_holes({ axis = name }):count(), 45)
    t.equal(pipe:fill_holes({ axis = name == "x" and "y" or "x" }):count(), 40)
    assert(pipe:fill_holes({ axis = name }).grid == pipe.grid)
  end
end)

t.case("threshold's two sides are complements, at any level", function()
  local v = t.row({ 0, 1, 2, 255 }, "u8")
  for level, above in pairs({
    [-5] = 4,
    [-0.5] = 4,
    [0] = 3,
    [1.5] = 2,
    [254.9] = 1,
    [255] = 0,
    [1e30] = 0,
  }) do
    t.equal(
      { v:threshold({ above = level }):count(), v:threshold({ at_most = level }):count() },
      { above, 4 - above }
    )
  end
  t.equal(t.row({ 1 << 60, (1 << 60) + 1 }, "i64"):threshold({ above = 1 << 60 }), { 0, 1 })
  local floats = t.row({ 0.1, 0 / 0, -math.huge, math.huge })
  t.equal(floats:threshold({ at_most = 0.1 }), { 1, 0, 1, 0 })
  t.equal(floats:threshold({ above = 0.1 }), { 0, 0, 0, 1 })
end)

t.once("Otsu's level of a two-valued scan leaves both phases whole", function()
  for name, two in pairs({ u8 = { 0, 1 }, f32 = { 0.1, 0.7 }, i64 = { -5, 1 << 40 } }) do
    local v = t.row({ two[1], two[2], two[2], two[1], two[2] }, name)
    t.equal(v:threshold({ above = v:otsu() }), { 0, 1, 1, 0, 1 }, name)
  end
  t.equal(t.row({ 7, 7 }):otsu(), 7)
  local widest = t.row({ t.limits("i64") }, "i64")
  t.equal(widest:threshold({ above = widest:otsu() }), { 0, 1 })
  t.equal(t.row({ 1, 2, 8, 9, 200 }, "u8"):otsu({ mask = t.row({ 1, 1, 1, 1, 0 }, "u8") }), 2)
end)

t.scan("the Otsu levels of bone and nuclei, and the pore bodies of Berea sandstone", function()
  t.equal(vox.read(t.data("volumes/bone")):otsu(), 84)
  t.equal(vox.read(t.data("volumes/nuclei.tif")):otsu(), 91)
  local pores = reference.berea()
  t.near(pores:mean(), 0.196453, 1e-6)
  local labels, count = pores:label({ connectivity = 1 })
  t.equal({ count, select(2, pores:label()) }, { 2741, 2251 })
  t.equal(labels:measure():sort({ by = "voxels", descending = true })[1].voxels, 12494082)
end)
