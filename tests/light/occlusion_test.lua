local t = require("support.testing")
local vox = require("voxkiln")

local OPAQUE = vox.transfer({ opacities = { 0, 1 } })
local METHODS = { "sweep", "march" }

local function made(expression, size, spacing)
  return vox.map(expression, {}, { like = vox.grid({ size = size, spacing = spacing }) })
end

local function opacity_at(points, value)
  for i, point in ipairs(points) do
    local before = points[i - 1]
    if value < point[1] then
      return before
        and before[2] + (point[2] - before[2]) * (value - before[1]) / (point[1] - before[1])
        or point[2]
    end
  end
  return points[#points][2]
end

local function trilinear(values, size, p)
  local sum = 0
  for corner = 0, 7 do
    local weight, index = 1, 0
    for axis = 3, 1, -1 do
      local c = math.min(math.max(p[axis], 0), size[axis] - 1)
      local is_next = corner >> axis - 1 & 1 == 1
      weight = weight * (is_next and c % 1 or 1 - c % 1)
      index = index * size[axis] + (is_next and math.ceil(c) or math.floor(c))
    end
    sum = sum + weight * values[index + 1]
  end
  return sum
end

-- The definition, with nothing skipped. The volume's axes are turned a quarter about z.
local function reference(v, values, options, at)
  local size, spacing, points = v.size, v.spacing, options.transfer.points
  local step = math.min(table.unpack(spacing)) / 2
  local lit, total = 0, 0
  for _, world in ipairs(options.directions) do
    local length = math.sqrt(world[1] ^ 2 + world[2] ^ 2 + world[3] ^ 2)
    local d, through, weight = { world[2] / length, -world[1] / length, world[3] / length }, 1, 0
    for axis = 1, 3 do
      local before, after = { table.unpack(at) }, { table.unpack(at) }
      before[axis], after[axis] = at[axis] - 1, at[axis] + 1
      weight = weight
        + d[axis]
        * (trilinear(values, size, before) - trilinear(values, size, after))
        / spacing[axis]
    end
    weight = options.weight == "cosine" and math.max(weight, 0) or 1
    for s = 3, 2 + math.ceil(math.min((options.distance or math.huge) / step, 1e6)) do
      local p, is_inside = {}, true
      for axis = 1, 3 do
        p[axis] = at[axis] + s * step * d[axis] / spacing[axis]
        is_inside = is_inside and p[axis] >= -0.5 and p[axis] <= size[axis] - 0.5
      end
      if not is_inside then
        break
      end
      through = through
        * (1 - opacity_at(points, trilinear(values, size, p)))
        ^ (step / (options.transfer.per or 2 * step))
    end
    lit, total = lit + weight * through, total + weight
  end
  return total > 0 and lit / total or 0
end

local function blobs(size, spacing)
  local v, values = t.volume(size, "f32", function(x, y, z)
    return math.sin(x * 0.45 + 1) * math.cos(y * 0.35 + z * 0.1)
      + math.sin(z * 0.5 + x * 0.15)
      - (x > 15 and 0.2 * (x - 15) or 0)
  end)
  return v:with({ spacing = spacing, direction = { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } } }),
    values
end

local function random_directions(count)
  local list = {}
  for i = 1, count do
    list[i] = { math.random() - 0.5, math.random() - 0.5, math.random() - 0.5 }
  end
  return list
end

local function difference(a, b)
  return vox.map("abs(a - b)", { a = a, b = b })
end

for name, case in pairs({
  ["without end"] = { spacing = 1 },
  ["to a distance, in uneven voxels"] = { spacing = { 1, 1.5, 0.7 }, distance = 6.2, per = 2 },
  ["with cosine weights"] = { spacing = { 2, 1, 1 }, weight = "cosine" },
}) do
  t.case("march is the definition, and sweep is close to it: " .. name, function()
    local v, values = blobs({ 29, 17, 19 }, case.spacing)
    local points = { { 0.5, 0 }, { 1, 0.3 }, { 1.4, 0.1 }, { 1.9, 0.6 } }
    local options = {
      transfer = vox.transfer({ points = points, per = case.per }),
      directions = random_directions(12),
      distance = case.distance,
      weight = case.weight,
    }
    local swept = v:ambient_occlusion(options)
    options.method = "march"
    local marched = v:ambient_occlusion(options)
    for _ = 1, 60 do
      local at = { math.random(0, 28), math.random(0, 16), math.random(0, 18) }
      t.near(
        marched:get(table.unpack(at)),
        reference(v, values, options, at),
        0.002,
        table.concat(at, " ")
      )
    end
    assert(marched:min() < 0.7 and marched:max() > 0.99)
    t.near(difference(swept, marched):mean(), 0, 0.01)
    t.near(difference(swept, marched):percentile({ q = 99 }), 0, 0.05)
  end)
end

t.case(
  "an empty volume is open, NaN is transparent, and beside a wall it is about a half",
  function()
    local wall = made("x < 6", { 12, 31, 31 })
    for _, method in ipairs(METHODS) do
      local options = { transfer = OPAQUE, method = method, rays = 40 }
      for _, value in ipairs({ 0, 0 / 0 }) do
        t.equal(
          vox.volume({ size = { 5, 4, 3 }, fill = value }):ambient_occlusion(options):min(),
          1
        )
      end
      local light = wall:ambient_occlusion(options)
      t.near({ light:get(6, 15, 15), light:get(2, 15, 15) }, { 0.5, 0 }, 0.06, method)
      t.equal(light:histogram({ bins = 1, range = { 0, 1 } }), { light.voxels }, "none is NaN")
    end
  end
)

t.case("even fog dims by its length, along a side above 1,024 on each axis", function()
  local fog = vox.transfer({ points = { { 0, 0.001 } } })
  for axis = 1, 3 do
    local size, direction, at = { 1, 1, 1 }, { 0, 0, 0 }, { 0, 0, 0 }
    size[axis], direction[axis], at[axis] = 1100, -2, 1090
    for _, method in ipairs(METHODS) do
      local options = { transfer = fog, directions = { direction }, method = method }
      local light = vox.volume({ size = size }):ambient_occlusion(options)
      t.near(light:get(table.unpack(at)), 0.999 ^ (1090.5 - 1.25), 5e-4, method)
    end
  end
end)

t.case("a ball in uneven voxels is shaded evenly, at any scale", function()
  local ball = made(
    "clamp(10.5 - hypot(hypot(x - 15, y - 15), 2 * z - 16), 0, 1)",
    { 31, 31, 17 },
    { 1, 1, 2 }
  )
  local options = { transfer = OPAQUE, rays = 96 }
  local light = ball:ambient_occlusion(options)
  local expected = (1 + math.sqrt(1 - (10.4 / 14) ^ 2)) / 2 -- the sphere less the ball's cone
  local around =
  { light:get(1, 15, 8), light:get(15, 29, 8), light:get(15, 15, 1), light:get(15, 15, 15) }
  t.near(around, { expected, expected, expected, expected }, 0.035)
  t.near(ball:with({ spacing = { 0.007, 0.007, 0.014 } }):ambient_occlusion(options), light, 1e-3)
end)

t.case("a seed gives the same random rays again, and another gives others", function()
  local v = blobs({ 9, 8, 7 }, 1)
  local function light(seed)
    return v:ambient_occlusion({ transfer = OPAQUE, rays = 7, seed = seed })
  end
  assert(
    light(1):equals(light(1)) and not light(1):equals(light(2)) and not light(1):equals(light())
  )
end)

t.once("rays and directions that cannot be are refused by name", function()
  local v = t.row({ 1 })
  for phrase, options in pairs({
    ["rays must be a whole number from 1"] = { rays = 0 },
    ["direction 2 is zero"] = { directions = { { 1, 0, 0 }, { 0, 0, 0 } } },
    ["direction 1 must be three numbers"] = { directions = { 1, 0, 0 } },
    ["needs from 1"] = { directions = {} },
    ["or else rays and seed"] = { directions = { { 1, 0, 0 } }, seed = 1 },
    ["distance must be a number above 0"] = { distance = 0 },
  }) do
    t.fails(function()
      v:ambient_occlusion(options)
    end, phrase)
  end
end)

for _, name in ipairs({ "head.mha", "bone" }) do
  t.large("sweep is close to march on the scan " .. name, function()
    local whole = vox.read(t.data("volumes/" .. name))
    local tf = vox.transfer({ points = { { whole:otsu(), 0 }, { whole:max(), 0.36 } } })
    -- Marching all of the bone, in all directions, is for a GPU.
    local on_gpu = vox.device().kind == "cuda"
    local v = (on_gpu or name ~= "bone") and whole
      or whole:crop({ from = { 60, 60, 60 }, size = { 56, 56, 56 } })
    local options = { transfer = tf, rays = on_gpu and 256 or 16 }
    local swept = v:ambient_occlusion(options)
    options.method = "march"
    local errors, mask =
      difference(swept, v:ambient_occlusion(options)), v:opacity({ transfer = tf })
    t.near(errors:mean({ mask = mask }), 0, 0.01)
    t.near(errors:percentile({ q = 99, mask = mask }), 0, 0.05)
  end)
end

t.large("the example writes the occlusion, and a view that it darkens", function()
  local command = t.command({ "run", t.root .. "/examples/occlusion.lua" })
  local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
  t.equal(status, 0, output)
  local function green(name)
    return vox.read(t.path(name), { channel = 1 }):mean()
  end
  assert(green("foam_occluded.png") < green("foam_plain.png") - 5)
  t.equal(vox.read(t.path("foam_occlusion.nrrd")).unit, "mm")
end)
