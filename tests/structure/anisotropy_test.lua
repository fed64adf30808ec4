local kit = require("voxkiln.kit")
local structure = require("support.structure")
local t = require("support.testing")
local vox = require("voxkiln")
local vector = kit.vector

-- A spheroid, `ratio` times as long along `axis` as it is wide. Its intercepts make one of its own
-- shape, since a line's chance to hit it goes with its shadow.
local function spheroid(axis, ratio, radius, spacing, is_2d)
  local side, inputs, size = 2 * radius * ratio + 24, { k = ratio, radius = radius }, {}
  for i, name in ipairs({ "x", "y", "z" }) do
    size[i] = is_2d and i == 3 and 1 or math.ceil(side / spacing[i])
    inputs["s" .. name], inputs["c" .. name] = spacing[i],
      (size[i] - 1) / 2 + (is_2d and 0 or 0.1 * i)
    inputs["d" .. name] = vector.unit(axis, "axis")[i]
  end
  return vox.map([[
    p = (x - cx) * sx; q = (y - cy) * sy; r = (z - cz) * sz; t = p * dx + q * dy + r * dz;
    p * p + q * q + r * r - t * t + t * t / k / k < radius * radius
  ]], inputs, { like = vox.grid({ size = size, spacing = spacing }), dtype = "u8" })
end

local function along(row, axis)
  return math.abs(vector.dot({ row.dx, row.dy, row.dz }, vector.unit(axis, "axis")))
end

t.scan("a spheroid has its own degree and axis, at any slant and spacing", function()
  for _, spacing in ipairs({ { 1, 1, 1 }, { 1, 1, 2 }, { 1.3, 0.7, 1 }, { 3, 1, 1 } }) do
    t.near(spheroid({ 1, 0, 0 }, 1, 30, spacing):anisotropy(), 0, 0.03)
    for _, axis in ipairs({ { 0, 0, 1 }, { 1, 1, 0 }, { 1, 1, 1 }, { 5, -2, 1 } }) do
      local degree, axes = spheroid(axis, 1.5, 24, spacing):anisotropy()
      t.near(degree, 1 - 1 / 1.5 ^ 2, 0.02)
      t.near(along(axes[1], axis), 1, 1e-3)
    end
  end
end)

t.case("an image has an ellipse", function()
  local degree, axes = spheroid({ 2, 1, 0 }, 2, 30, { 1, 1.5, 9 }, true):anisotropy()
  t.near(degree, 0.75, 0.02)
  t.near({ #axes, along(axes[1], { 2, 1, 0 }), along(axes[2], { -1, 2, 0 }) }, { 2, 1, 1 }, 1e-3)
end)

t.case("plates are crossed twice in a period, and a mask chooses among them", function()
  local function plates(value)
    return t.volume({ 70, 24, 24 }, "u8", value):with({ spacing = 0.5, unit = "mm" })
  end
  local m = plates(function(x, y)
    return (x < 60 and x // 6 or y // 6) % 2
  end)
  local degree, axes = m:anisotropy({
    mask = plates(function(x)
      return x < 60 and 1 or 0
    end),
  })
  t.near({ degree, axes[3].dx }, { 1, 1 }, 1e-3)
  t.near(axes[3].intercept, 30 / 9, 0.15)
  t.equal(axes[3].unit, "mm")
  assert(select(2, m:anisotropy())[2].intercept < axes[2].intercept / 2)
end)

t.case("what has no answer is refused, and noise warns", function()
  t.fails(function() structure.noise({ 9, 9, 9 }, 1):anisotropy() end, "no boundary")
  t.fails(function() structure.noise({ 9, 9, 3 }, 0.5):anisotropy() end, "too thin")
  t.contains(t.warnings(function() structure.noise({ 9, 9, 9 }, 0.5):anisotropy() end)[1], "finer")
end)
