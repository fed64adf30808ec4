-- Transfer functions, gradients and replace_invalid.
local t = require("support.testing")
local vox = require("voxkiln")

t.case("a transfer function is linear, holds its ends, and can step", function()
  local tf = vox.transfer({ points = { { -10, 0.25 }, { 0, 0 }, { 4, 0 }, { 4, 1 }, { 8, 0.5 } } })
  local v = t.row({ -math.huge, -99, -5, 0, 3.99, 4, 6, 8, math.huge, 0 / 0 })
  t.near(v:opacity({ transfer = tf }), { 0.25, 0.25, 0.125, 0, 0, 1, 0.75, 0.5, 0.5, 0 }, 1e-6)
  t.equal(vox.transfer({ points = tf.points }).points, tf.points)
end)

t.case("a table of opacities is spread over its range", function()
  local opacities, values = {}, {}
  for i = 1, 256 do
    opacities[i], values[i] = math.random(0, 4) / 4, 100 + (i - 1) * 2
  end
  t.near(
    t.row(values)
    :opacity({ transfer = vox.transfer({ opacities = opacities, range = { 100, 610 } }) }),
    opacities,
    1e-6
  )
end)

t.case("the presets show what they are named for", function()
  local function shown(options, values, name)
    return t.row(values, name):opacity({ transfer = vox.transfer(options) }):totable()
  end
  local air_fat_bone = { -1000, -100, 1000 }
  t.near(shown({ preset = "bone" }, air_fat_bone), { 0, 0, 0.95 }, 1e-6)
  t.near(shown({ preset = "soft_tissue", offset = 1024 }, { 24, 924 }), { 0, 0.55 }, 1e-6)
  t.near(shown({ preset = "ramp", range = { -1000, 1000 } }, { -1000, 0 }), { 0, 0.125 }, 1e-6)
  t.equal(shown({ preset = "labels" }, { 0, 1, 70000 }, "u32"), { 0, 1, 1 })
end)

t.once("a transfer function that cannot be is refused by name", function()
  for phrase, options in pairs({
    ["sorted by value, but point 2 (1) follows 5"] = { points = { { 5, 0 }, { 1, 1 } } },
    ["point 1 has the opacity 1.5; it must be from 0 to 1"] = { points = { { 5, 1.5 } } },
    ["point 2 has the opacity -1"] = { opacities = { 0, -1 } },
    ["point 1 has the colour {255, 0, 0}"] = { points = { { 5, 1, { 255, 0, 0 } } } },
    ["point 1 must be {value, opacity}"] = { points = { 5, 1 } },
    ["must be finite"] = { points = { { 0 / 0, 1 } } },
    ["needs from 1"] = { points = {} },
    ["exactly one"] = {},
  }) do
    t.fails(function()
      vox.transfer(options)
    end, phrase)
  end
end)

t.case("gradients match their stencils, in world units", function()
  local size, spacing = { 7, 5, 4 }, { 0.5, 2, 4 }
  local v, values = t.volume(size, "u8", function()
    return math.random(0, 255)
  end)
  local function at(p, offset)
    local index = 0
    for axis = 3, 1, -1 do
      index = index * size[axis] + math.min(math.max(p[axis] + offset[axis], 0), size[axis] - 1)
    end
    return values[index + 1]
  end
  local central, sobel =
    { v:with({ spacing = spacing }):gradient() },
    { v:with({ spacing = spacing }):gradient({ method = "sobel" }) }
  for axis = 1, 3 do
    local function stencil(weight)
      return (
        t.volume(size, "f32", function(...)
          local sum, p = 0, { ... }
          for n = 0, 26 do
            local d = { n % 3 - 1, n // 3 % 3 - 1, n // 9 - 1 }
            sum = sum
              + d[axis]
              * weight(math.abs(d[1]) + math.abs(d[2]) + math.abs(d[3]), p[axis])
              * at(p, d)
          end
          return sum / spacing[axis]
        end)
      )
    end
    t.equal(
      central[axis],
      stencil(function(order, place)
        return order > 1 and 0 or (place == 0 or place == size[axis] - 1) and 1 or 0.5
      end)
    )
    t.equal(
      sobel[axis],
      stencil(function(order)
        return 2 ^ (3 - order) / 32
      end)
    )
  end
end)

t.case("an invalid voxel takes the lower median of its valid neighbours", function()
  local size = { 9, 7, 5 }
  local v, values = t.volume(size, "f32", function()
    return ({ 0 / 0, math.huge, -1 })[math.random(8)] or math.random(100)
  end)
  local function valid(x, y, z)
    local inside = math.min(x, y, z) >= 0 and x < 9 and y < 7 and z < 5
    local value = inside and values[(z * 7 + y) * 9 + x + 1]
    return value and value > 0 and value <= 100 and value or nil
  end
  local expected = t.volume(size, "f32", function(x, y, z)
    local around = {}
    for n = 0, 26 do
      around[#around + 1] = valid(x + n % 3 - 1, y + n // 3 % 3 - 1, z + n // 9 - 1)
    end
    table.sort(around)
    return valid(x, y, z) or around[(#around + 1) // 2]
  end)
  t.equal(v:replace_invalid({ value = -1 }), expected)
  t.equal(t.row({ 0 / 0, 0 / 0, 5, -1 }):replace_invalid(), { 0 / 0, 5, 5, -1 })
end)
