local morphology = require("support.morphology")
local reference = require("support.segmentation")
local t = require("support.testing")
local vox = require("voxkiln")

local CUBIC, TALL, UNEVEN = { 1, 1, 1 }, { 1, 1, 3 }, { 0.83, 0.31, 1.7 }

local function distances(data, size, spacing)
  return morphology.map(reference.squared_distance(data, size, spacing), math.sqrt)
end

local function with_zeros(size, count)
  local m = vox.volume({ size = size, dtype = "u8", fill = 1 })
  for _ = 1, count do
    m:set(math.random(0, size[1] - 1), math.random(0, size[2] - 1), math.random(0, size[3] - 1), 0)
  end
  return m, m:totable()
end

t.case("distance is that to the nearest zero voxel, near or far", function()
  for _, case in ipairs({
    { { 67, 13, 5 }, 30 },
    { { 12, 70, 3 }, 12 },
    { { 3, 2, 75 }, 9 },
    { { 1, 29, 31 }, 2 },
    { { 200, 3, 2 }, 2 },
    { { 5, 60, 50 }, 3 },
    { { 4099, 2, 1 }, 3 },
    { { 2, 1031, 2 }, 7 },
    { { 131, 97, 1 }, 6 },
    { { 5, 2900, 1 }, 9 }, -- fewer lines fit in a block, and then none
    { { 1, 2, 5700 }, 4 },
    { { 1, 11270, 1 }, 3 },
    { { 1, 1, 11270 }, 3 },
  }) do
    local size = case[1]
    local m, data = with_zeros(size, case[2])
    t.equal(
      m:distance(),
      vox.volume({ size = size, data = distances(data, size, CUBIC) }),
      tostring(m)
    )
    local expected = distances(data, size, UNEVEN)
    local uneven = m:with({ spacing = UNEVEN }):distance()
    t.near(uneven, expected, 1e-6 * uneven:max(), tostring(m))
  end
end)

t.case("signed distance is positive inside and negative outside", function()
  for _, m in ipairs({
    reference.noise({ 9, 8, 7 }, 0.5),
    with_zeros({ 90, 3, 2 }, 1):threshold({ at_most = 0 }),
    with_zeros({ 3, 90, 1 }, 1):threshold({ at_most = 0 }),
  }) do
    local inside = distances(m:totable(), m.size, TALL)
    local outside = distances(m:threshold({ at_most = 0 }):totable(), m.size, TALL)
    local expected = morphology.map(inside, function(value, i)
      return value - outside[i]
    end)
    t.near(m:with({ spacing = TALL }):distance({ signed = true }), expected, 1e-5)
  end
end)

t.case(
  "without a zero voxel distance and thickness are infinite, and without a set one 0",
  function()
    local full = vox.volume({ size = { 3, 2, 2 }, dtype = "u8", fill = 1 })
    local empty = vox.volume({ like = full, dtype = "u8" })
    t.equal({ full:distance():min(), full:local_thickness():min() }, { math.huge, math.huge })
    t.equal({ empty:distance():max(), empty:local_thickness():max() }, { 0, 0 })
    t.equal(empty:distance({ signed = true }):max(), -math.huge)
  end
)

t.case("local_thickness matches brute force", function()
  for _, spacing in ipairs({ CUBIC, TALL, UNEVEN }) do
    for _, case in ipairs({ { { 19, 11, 9 }, 25 }, { { 33, 26, 1 }, 6 }, { { 9, 3, 21 }, 150 } }) do
      local m, data = with_zeros(case[1], case[2])
      local expected = reference.thickness(data, case[1], spacing)
      t.near(m:with({ spacing = spacing }):local_thickness(), expected, 1e-4, tostring(m))
    end
  end
end)

t.case("local_thickness matches brute force where balls reach across many cells", function()
  for _, case in ipairs({
    { { 290, 3, 2 }, 2, CUBIC },
    { { 2, 290, 1 }, 2, UNEVEN },
    { { 1, 3, 290 }, 2, TALL },
    { { 41, 35, 1 }, 3, CUBIC },
  }) do
    local m, data = with_zeros(case[1], case[2])
    local expected = reference.thickness(data, case[1], case[3])
    t.near(m:with({ spacing = case[3] }):local_thickness(), expected, 1e-3, tostring(m))
  end
end)

-- Each voxel against every other, which takes a kernel to be quick.
local EVERY_BALL = [[
__global__ void every_ball(float *out, const float *distances, int3 size, int tall) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = 0, best = 0;
  int own_x = i %% size.x, own_y = i / size.x %% size.y, own_z = i / size.x / size.y;
  if (own_z >= size.z)
    return;
  for (int z = -own_z * tall; z < (size.z - own_z) * tall; z += tall)
    for (int y = -own_y; y < size.y - own_y; y++)
      for (int x = -own_x; x < size.x - own_x; x++, j++) {
        int square = distances[j] * distances[j] + 0.5f;
        best = max(best, x * x + y * y + z * z < square ? square : 0);
      }
  out[i] = 2 * sqrtf(best);
}]]

t.scan("local_thickness is exact among thousands of large balls that nearly touch", function()
  local every_ball = vox.kernel({ source = EVERY_BALL })
  for tall = 1, 2 do
    local m = with_zeros({ 45, 35, 19 }, 7):with({ spacing = { 1, 1, tall } })
    local expected = vox.volume({ like = m, dtype = "f32" })
    every_ball:launch({ over = m.voxels }, expected, m:distance(), m.size, tall)
    t.equal(m:local_thickness(), expected)
  end
end)

t.case("a ball at spacing 1, 1, 3 is measured in world units", function()
  local ball = reference.solid({ 29, 29, 11 }, TALL, reference.ball(12))
  t.near(ball:distance():max(), 12, 0.1)
  local thickness = ball:local_thickness()
  t.near({ thickness:min({ mask = ball }), thickness:max() }, { 24, 24 }, 0.2)
end)

t.scan("a ball of radius 21 beside a larger one is 42 thick", function()
  local small, large = reference.ball(21, -32), reference.ball(30, 22)
  local thickness = reference
    .solid({ 112, 65, 65 }, CUBIC, function(x, y, z)
      return small(x, y, z) or large(x, y, z)
    end)
    :local_thickness()
  local own = reference.solid({ 112, 65, 65 }, CUBIC, small)
  t.near(
    { thickness:min({ mask = own }), thickness:max({ mask = own }), thickness:max() },
    { 42, 42, 60 },
    2
  )
end)

t.case("flips and transposes commute with distance and thickness", function()
  local m = with_zeros({ 17, 10, 9 }, 20):with({ spacing = TALL })
  for _, operation in ipairs({ vox.distance, vox.local_thickness }) do
    t.equal(operation(m:flip({ axis = "x" })), operation(m):flip({ axis = "x" }))
    t.equal(operation(m:permute({ axes = "zxy" })), operation(m):permute({ axes = "zxy" }))
  end
end)

t.scan("the pore distances of Berea sandstone", function()
  local distance = reference.berea():distance()
  t.near(distance:max(), 13.490738, 1e-6)
  t.equal(vox.map("rint(d * d)", { d = distance }):sum(), 74251875)
end)
