local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function noise(size, name)
  return t.volume(size, name or "f32", function()
    return math.random(0, 1000)
  end)
end

local function mirror(i, n)
  local period = math.max(2 * n - 2, 1)
  return i % period < n and i % period or period - i % period
end

local function basis(d)
  d = math.abs(d)
  return d < 1 and 2 / 3 - d * d + d ^ 3 / 2 or math.max(2 - d, 0) ^ 3 / 6
end

-- The weight of each of n voxels at a position: the spline's equations, solved by relaxation.
local function weights(position, n)
  local wanted, w = {}, {}
  for i = 0, n - 1 do
    wanted[i], w[i] = 0, 0
  end
  for i = math.floor(position) - 1, math.floor(position) + 2 do
    wanted[mirror(i, n)] = wanted[mirror(i, n)] + basis(position - i)
  end
  for _ = 1, 90 do
    local left = table.move(wanted, 0, n - 1, 0, {})
    for i = 0, n - 1 do
      for k = -1, 1 do
        left[mirror(i + k, n)] = left[mirror(i + k, n)] - basis(k) * w[i]
      end
    end
    for i = 0, n - 1 do
      w[i] = w[i] + left[i]
    end
  end
  return w
end

local function spline_at(values, size, p)
  local u, v, w, sum = weights(p[1], size[1]), weights(p[2], size[2]), weights(p[3], size[3]), 0
  for i, value in ipairs(values) do
    local row = (i - 1) // size[1]
    sum = sum + value * u[(i - 1) % size[1]] * v[row % size[2]] * w[row // size[2]]
  end
  return sum
end

local function check_against_equations(size, name, direction, tolerance)
  local v, values = noise(size, name)
  local spacing = { (size[1] - 0.3) / 3, (size[2] - 0.3) / 2, (size[3] - 0.4) / 2 }
  local g = vox.grid({
    size = { 4, 3, 3 }, spacing = spacing, origin = { -0.4, -0.3, -0.2 }, direction = direction,
  })
  local result, inside = v:resample({ like = g, method = "cubic", outside = -7 }), 0
  for i, value in ipairs(result:totable()) do
    local at, p, is_inside = { (i - 1) % 4, (i - 1) // 4 % 3, (i - 1) // 12 }, g.origin, true
    for k = 1, 3 do
      for axis = 1, 3 do
        p[k] = p[k] + at[axis] * spacing[axis] * g.direction[axis][k]
      end
      is_inside = is_inside and p[k] >= -0.5 and p[k] <= size[k] - 0.5
    end
    inside = inside + (is_inside and 1 or 0)
    t.near(value, is_inside and spline_at(values, size, p) or -7, tolerance, "voxel " .. i)
  end
  assert(inside >= 6)
end

local OBLIQUE = { { 1, 0.1, 0.1 }, { -0.1, 1, 0.1 }, { 0.2, 0.1, 1 } }
local TURN = { { 0.96, -0.28, 0, 3 }, { 0.28, 0.96, 0, -2.5 }, { 0, 0, 1, 0.3 } }
local TILT = { { 0.96, 0, -0.28, 9 }, { 0, 1, 0, 0.4 }, { 0.28, 0, 0.96, -2 } }

t.case("cubic resampling solves the spline's equations, with mirrored borders", function()
  check_against_equations({ 107, 5, 3 }, "f32", nil, 1e-3)
  check_against_equations({ 8, 35, 18 }, "f32", OBLIQUE, 1e-3)
  check_against_equations({ 4, 3, 3 }, "f32", OBLIQUE, 1e-3)
  check_against_equations({ 6, 2, 1 }, "f32", nil, 1e-3)
end)

t.large("cubic resampling takes every type, and keeps the digits of f64", function()
  for _, name in ipairs({ "u16", "i16", "i32", "u64", "f64" }) do
    check_against_equations({ 85, 9, 20 }, name, OBLIQUE, name:find("16") and 1e-3 or 1e-9)
  end
end)

t.case("cubic resampling keeps the voxels, and a cubic polynomial between them", function()
  local v = noise({ 33, 9, 19 })
  t.near(v:resample({ like = v, method = "cubic" }), v, 1e-3)
  local function cubic(shift)
    return t.volume({ 40, 1, 1 }, "f32", function(x)
      return ((x + shift - 20) / 4) ^ 3
    end)
  end
  local matrix = { { 1, 0, 0, -0.3 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } }
  local moved = cubic(0):resample({ matrix = matrix, method = "cubic" }):totable()
  t.near({ table.unpack(moved, 14, 26) }, { table.unpack(cubic(0.3):totable(), 14, 26) }, 1e-5)
end)

t.case("a small part of a volume has the values that it has in the whole", function()
  local v = noise({ 70, 9, 70 })
  for _, matrix in ipairs({ TURN, TILT }) do
    local whole = v:resample({ matrix = matrix, method = "cubic" })
    local part = whole:crop({ from = { 30, 2, 4 }, size = { 4, 4, 4 } })
    t.near(v:resample({ like = part, matrix = matrix, method = "cubic" }), part, 1e-3)
  end
end)

t.case("NaN spreads no farther in cubic resampling than in linear", function()
  local v = noise({ 50, 6, 6 })
  v:set(5, 3, 3, 0 / 0)
  local cubic = v:resample({ spacing = 0.7, method = "cubic" }):totable()
  local linear = v:resample({ spacing = 0.7, method = "linear" }):totable()
  for i, value in ipairs(cubic) do
    t.equal(value ~= value, linear[i] ~= linear[i])
  end
  assert(math.abs(cubic[60] - linear[60]) > 1)
end)

t.case("matrix moves a volume in the world, and is checked", function()
  local v = noise({ 4, 4, 1 }):with({ spacing = 2 })
  local quarter = { { 0, -1, 0, 6 }, { 1, 0, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } }
  local turned = v:resample({ matrix = quarter })
  assert(turned.grid == v.grid)
  t.equal(v:resample({ fit = { matrix = quarter } }), turned, "a fit")
  t.equal({ turned:get(3, 0, 0), turned:get(2, 3, 0) }, { v:get(0, 0, 0), v:get(3, 1, 0) })
  for phrase, matrix in pairs({
    ["rows of numbers"] = { { 1, 0 }, { 0, 1 } },
    ["flatten"] = { { 1, 0, 0 }, { 2, 0, 0 }, { 0, 0, 1 } },
  }) do
    t.fails(function()
      v:resample({ matrix = matrix })
    end, phrase)
  end
  t.fails(function()
    v:resample({ fit = vox.table({ { a = 1 } }) })
  end, "fit must come from register")
end)

t.slow("streamed cubic resampling gives the same voxels", function()
  stream.compare({
    inputs = { a = stream.field({ 45, 10, 200 }) },
    memory = 500000,
    ranks = { 1 },
    code = [[
      local tilt = {{0.96, 0, -0.28, 30}, {0, 1, 0, 0.4}, {0.28, 0, 0.96, -2}}
      return {
        finer = a:resample{spacing={0.9, 1.1, 0.6}, method="cubic"},
        tilted = a:resample{matrix=tilt, method="cubic"},
      }
    ]],
  })
end)
