-- Grids, and the operations that move voxels about.
local t = require("support.testing")
local vox = require("voxkiln")

local WIDTHS = { "u8", "i16", "f32", "i64" }
local TURNED = { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } }

-- Each voxel's value follows from where it is, so a result can be checked without the source.
local function code(x, y, z)
  return (x * 7 + y * 13 + z * 29) % 251
end

local function coded(size, name)
  return (t.volume(size, name, code))
end

local function expect(v, size, value)
  t.equal(v.size, size)
  t.equal(v, (select(2, t.volume(size, v.dtype, value))))
end

t.case("crop, pad and flip move voxels of every width", function()
  for _, name in ipairs(WIDTHS) do
    local v = coded({ 37, 19, 11 }, name)
    expect(v:crop({ from = { 3, 1, 2 }, size = { 31, 17, 9 } }), { 31, 17, 9 }, function(x, y, z)
      return code(x + 3, y + 1, z + 2)
    end)
    expect(v:pad({ width = { 2, 0, 1 }, after = 3, value = 99 }), { 42, 22, 15 }, function(x, y, z)
      return (x < 2 or x > 38 or y > 18 or z < 1 or z > 11) and 99 or code(x - 2, y, z - 1)
    end)
    for axis, flipped in pairs({ x = { 36, 0, 0 }, y = { 0, 18, 0 }, z = { 0, 0, 10 } }) do
      expect(v:flip({ axis = axis }), v.size, function(x, y, z)
        return code(math.abs(flipped[1] - x), math.abs(flipped[2] - y), math.abs(flipped[3] - z))
      end)
    end
  end
end)

t.case("permute gives every order of the axes", function()
  for _, name in ipairs(WIDTHS) do
    local v =
      coded(name == "f32" and { 70, 3, 67 } or { 5, 66, 7 }, name):with({ spacing = { 1, 2, 3 } })
    for _, axes in ipairs({ "xyz", "xzy", "yxz", "yzx", "zxy", "zyx" }) do
      local a, b, c = axes:match("(.)(.)(.)")
      local permuted = v:permute({ axes = axes })
      t.equal(permuted.spacing, { v.spacing[a], v.spacing[b], v.spacing[c] })
      expect(permuted, { v.size[a], v.size[b], v.size[c] }, function(x, y, z)
        local old = { [a] = x, [b] = y, [c] = z }
        return code(old.x, old.y, old.z)
      end)
    end
  end
end)

t.case("crop, pad and slice keep voxels where they were in the world", function()
  local v = coded({ 6, 7, 8 }, "f32"):with({
    spacing = { 1, 2, 3 },
    origin = { 10, 20, 30 },
    direction = TURNED,
  })
  t.equal(v:crop({ from = { 1, 2, 3 } }).origin, { 6, 21, 39 })
  assert(v:pad({ width = 2 }):crop({ from = { 2, 2, 2 }, size = v.size }):equals(v))
  expect(v:slice({ x = 4 }), { 7, 8, 1 }, function(x, y)
    return code(4, x, y)
  end)
  expect(v:slice({ y = 5 }), { 6, 8, 1 }, function(x, y)
    return code(x, 5, y)
  end)
  for _, plane in ipairs({ { x = 4 }, { y = 5 }, { z = 7 } }) do
    local image = v:slice(plane)
    assert(v:resample({ like = image }):equals(image))
  end
end)

t.case("linear resampling reproduces a linear function of the world, on any grid", function()
  local function ramp(g)
    local o, s, d = g.origin, g.spacing, g.direction
    return (t.volume(g.size, "f64", function(x, y, z)
      local sum = 0
      for k, weight in ipairs({ 2, -3, 0.5 }) do
        sum = sum + weight * (o[k] + x * s.x * d[1][k] + y * s.y * d[2][k] + z * s.z * d[3][k])
      end
      return sum
    end)):with({ like = g })
  end
  local source = vox.grid({
    size = { 21, 19, 17 },
    spacing = { 1, 2, 3 },
    origin = { 20, -10, -25 },
    direction = TURNED,
  })
  local oblique = { { 0.6, 0.8, 0 }, { -0.8, 0.6, 0 }, { 0.1, 0, 1 } }
  local target =
    vox.grid({ size = { 7, 6, 5 }, spacing = 0.7, origin = { 0, -3, 1 }, direction = oblique })
  t.near(ramp(source):resample({ like = target }), ramp(target), 1e-9)
end)

t.case("resampling by size or spacing keeps the extent", function()
  local v = t.row({ 0, 10, 20, 60 }, "u8"):with({ spacing = 2 })
  local halved = v:resample({ size = { 2, 1, 1 } })
  t.equal({ halved.dtype, halved.spacing.x, halved.origin.x }, { "f32", 4, 1 })
  t.equal(halved, { 5, 40 })
  t.equal(v:resample({ spacing = { 1, 2, 2 } }), { 0, 2.5, 7.5, 12.5, 17.5, 30, 50, 60 })
  t.equal(
    v:resample({ spacing = { 1, 2, 2 }, method = "nearest" }),
    { 0, 0, 10, 10, 20, 20, 60, 60 }
  )
end)

t.case("masks and labels are resampled by nearest, and outside is the minimum", function()
  t.equal(t.row({ 1, 70000 }, "u32"):resample({ size = { 4, 1, 1 } }), { 1, 1, 70000, 70000 })
  t.equal(t.row({ 0, 1 }, "u8"):resample({ size = { 4, 1, 1 } }).dtype, "u8")
  local v, wider = t.row({ -4, 0 / 0, 3 }), vox.grid({ size = { 5, 1, 1 }, origin = { -1, 0, 0 } })
  t.equal(v:resample({ like = wider }), { -4, -4, 0 / 0, 3, -4 })
  t.equal(v:resample({ like = wider, outside = 9 }), { 9, -4, 0 / 0, 3, 9 })
end)

t.case("grids must agree to a thousandth of a voxel", function()
  local a = vox.volume({ size = { 100, 2, 2 }, spacing = 0.5, unit = "mm", fill = 1 })
  t.equal((a + a:with({ origin = { 0.0004, 0, 0 } })):sum(), 800)
  for _, other in ipairs({
    { origin = { 0.001, 0, 0 } },
    { spacing = 0.50001 },
    { direction = TURNED },
  }) do
    t.fails(function()
      return a + a:with(other)
    end, "different grids", "with{like=}")
  end
  t.fails(function()
    return a + a:with({ unit = "um" })
  end, "mm and um")
  t.fails(function()
    return a + a:crop({ size = { 50, 2, 2 } })
  end, "100 x 2 x 2 and 50 x 2 x 2")
end)

t.case("a box, a plane or a grid that cannot be is refused by name", function()
  local v = vox.volume({ size = { 4, 5, 6 }, dtype = "u8" })
  for _, case in ipairs({
    { "crop", { from = { 4, 0, 0 } }, "outside the volume" },
    { "crop", { from = { 1, 0, 0 }, size = { 4, 1, 1 } }, "4 x 5 x 6" },
    { "pad", { width = 1, value = -1 }, "does not fit u8" },
    { "pad", { width = 1 << 29 }, "limit" },
    { "slice", { z = 6 }, "from 0 to 5" },
    { "slice", { x = 1, z = 1 }, "exactly one" },
    { "resample", {}, "exactly one" },
    { "resample", { spacing = 1e-9 }, "limit" },
    { "with", { like = v:slice({ z = 0 }) }, "resample" },
    { "with", { direction = { { 1, 0, 0 }, { 2, 0, 0 }, { 0, 0, 1 } } }, "one plane" },
  }) do
    t.fails(function()
      vox[case[1]](v, case[2])
    end, case[1] .. ": ", case[3])
  end
end)
