local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

local function noisy_step(size, name, low, high, noise)
  return t.volume(size, name, function(x, y, z)
    local value = (x + y + z > (size[1] + size[2]) / 2 and high or low) + noise * normal()
    return name:find("^f") and value or math.floor(value + 0.5)
  end)
end

-- Non-local means ---------------------------------------------------------------------------------

local function mirrored(at, length)
  local period = math.max(2 * length - 2, 1)
  return math.min(at % period, period - at % period)
end

local function each_offset(radii, visit)
  for k = -radii[3], radii[3] do
    for j = -radii[2], radii[2] do
      for i = -radii[1], radii[1] do
        visit(i, j, k)
      end
    end
  end
end

local function brute_means(v, o, x, y, z)
  local size, values = v.size, v:totable()
  local nx, ny, nz, sum, weights = size.x, size.y, size.z, 0, 0
  local function at(i, j, k)
    return values[(mirrored(z + k, nz) * ny + mirrored(y + j, ny)) * nx + mirrored(x + i, nx) + 1]
  end
  each_offset(o.search, function(dx, dy, dz)
    local squares, count = 0, 0
    each_offset(o.patch, function(i, j, k)
      squares, count = squares + (at(i, j, k) - at(i + dx, j + dy, k + dz)) ^ 2, count + 1
    end)
    local weight = math.exp(-math.max(squares / count - 2 * (o.sigma or 0) ^ 2, 0) / o.h ^ 2)
    sum, weights = sum + weight * at(dx, dy, dz), weights + weight
  end)
  return sum / weights
end

local function check_means(v, o, tolerance)
  local result, size = v:nl_means(o), v.size
  for i = 0, 59 do -- every column, and the faces along y and z
    local x, y, z = i % size.x, i * 7 % size.y, i % size.z
    t.near(result:get(x, y, z), brute_means(v, o, x, y, z), tolerance)
  end
end

t.case("nl_means is its definition, across tiles, windows and borders", function()
  local v = noisy_step({ 33, 18, 5 }, "f32", 0, 1, 0.2)
  check_means(v, { h = 0.2, patch = { 1, 1, 1 }, search = { 2, 1, 2 } }, 2e-6)
  check_means(v, { h = 0.1, sigma = 0.2, patch = { 1, 1, 1 }, search = { 6, 0, 0 } }, 2e-6)
  check_means(v, { h = 0.3, patch = { 1, 1, 1 }, search = { 0, 7, 0 } }, 2e-6)
end)

t.slow("nl_means takes other types and patches, and images", function()
  local o = { h = 20, sigma = 10, patch = { 3, 2, 0 }, search = { 3, 3, 0 } }
  local image = noisy_step({ 30, 19, 1 }, "u16", 60000, 60100, 20)
  check_means(image, o, 0.01)
  local deep = { h = 20, sigma = 10, patch = { 3, 2, 4 }, search = 3 }
  t.equal(image:nl_means(deep), image:nl_means(o))
  local wide = noisy_step({ 31, 9, 3 }, "f64", 1e9, 1e9 + 1, 0.2)
  check_means(wide, { h = 0.2, patch = { 0, 1, 2 }, search = { 1, 1, 1 } }, 1e-6)
end)

t.case("nl_means keeps a constant and a NaN, and its extremes are the box mean and v", function()
  local flat = vox.volume({ size = { 5, 4, 3 }, fill = 0.1 })
  flat:set(2, 2, 1, 0 / 0)
  flat:set(0, 0, 0, math.huge)
  t.equal(flat:nl_means({ h = 1, search = 1 }), flat)
  local v = noisy_step({ 6, 4, 3 }, "f32", 0, 1, 0.2)
  t.equal(v:nl_means({ h = 1e-30, search = 1, border = "constant" }), v)
  local mean = v:nl_means({ h = 1e30, search = { 1, 0, 0 }, border = "constant", value = 3 })
  t.near(mean:get(0, 1, 1), (3 + v:get(0, 1, 1) + v:get(1, 1, 1)) / 3, 1e-6)
end)

-- Total variation ---------------------------------------------------------------------------------

-- Projected gradient ascent on the dual, in doubles, for as long as it takes.
local function slow_variation(v, weight, slopes, low)
  local f, size, u, p = v:totable(), v.size, {}, { {}, {}, {} }
  local strides, sides = { 1, size.x, size.x * size.y }, { size.x, size.y, size.z }
  for _ = 1, 1000 do
    for i = 1, #f do
      local pull = 0
      for a = 1, 3 do
        pull = pull + slopes[a] * ((p[a][i] or 0) - (p[a][i - strides[a]] or 0))
      end
      u[i] = math.max(f[i] + weight * pull, low)
    end
    for i = 1, #f do
      local square = 0
      for a = 1, 3 do
        local is_last = (i - 1) // strides[a] % sides[a] == sides[a] - 1
        local rise = is_last and 0 or slopes[a] * (u[i + strides[a]] - u[i])
        p[a][i] = (p[a][i] or 0) + rise / (6 * weight)
        square = square + p[a][i] ^ 2
      end
      for a = 1, 3 do
        p[a][i] = p[a][i] / math.max(math.sqrt(square), 1)
      end
    end
  end
  return u
end

t.case("tv_denoise moves each plateau of a step by the weight over its length", function()
  local step = t.volume({ 60, 1, 1 }, "f32", function(x)
    return x < 20 and 0 or 1
  end)
  local flat, gap = step:tv_denoise({ weight = 0.5 })
  assert(gap <= 1e-4)
  for x = 0, 59 do
    t.near(flat:get(x), x < 20 and 0.025 or 0.9875, 1e-3)
  end
  t.near(flat:mean(), step:mean(), 1e-6)
end)

t.case("tv_denoise finds the minimum, with anisotropic voxels and a bound", function()
  local v = noisy_step({ 5, 4, 3 }, "f32", 0, 1, 0.2):with({ spacing = { 0.4, 0.2, 0.8 } })
  local ours = v:tv_denoise({ weight = 0.1, min = 0.05, iterations = 1000 })
  t.near(ours, slow_variation(v, 0.1, { 0.5, 1, 0.25 }, 0.05), 1e-4)
end)

t.case("tv_denoise does not depend on where its tiles lie", function()
  local v = noisy_step({ 30, 3, 66 }, "f32", 0, 1, 0.2)
  local o = { weight = 0.2, iterations = 5 }
  for _, axes in ipairs({ "yxz", "zyx" }) do
    t.near(v:permute({ axes = axes }):tv_denoise(o), v:tv_denoise(o):permute({ axes = axes }), 1e-5)
  end
end)

t.case("tv_denoise says when it falls short, and goes on from a state", function()
  local v, state, gap = noisy_step({ 12, 9, 1 }, "f32", 0, 1, 0.2), {}, 0
  local o = { weight = 0.1, tolerance = 1e-9, iterations = 10, state = state }
  local gaps = {}
  for i = 1, 3 do
    t.contains(t.warnings(function()
      gap = select(2, v:tv_denoise(o))
    end)[1], "did not converge", "10 iterations")
    gaps[i] = gap
  end
  assert(gaps[3] < gaps[1] / 3)
  t.fails(function()
    vox.volume({ size = { 3, 3, 3 } }):tv_denoise(o)
  end, "state")
end)

t.case("tv_denoise keeps a constant, and treats NaN as a wall", function()
  local flat = vox.volume({ size = { 4, 3, 2 }, fill = 7.5 })
  t.equal({ flat:tv_denoise({ weight = 1 }) }, { flat, 0, 10 })
  local row = t.row({ 0, 1, 0 / 0, 5, 5, math.huge, 3 }, "f32")
  local result = row:tv_denoise({ weight = 0.25, iterations = 1000 }):totable()
  t.near({ result[1], result[2], result[4], result[5], result[7] }, { 0.25, 0.75, 5, 5, 3 }, 1e-4)
  assert(result[3] ~= result[3] and result[6] == math.huge)
end)

t.case("tv_denoise takes absurd weights and values", function()
  local row = t.row({ 0, 1, 5 }, "f32")
  t.near(row:tv_denoise({ weight = 1e20, iterations = 300 }), { 2, 2, 2 }, 1e-3)
  t.near(row:tv_denoise({ weight = 1e-20 }), row, 1e-18)
  t.equal(row:tv_denoise({ weight = 0, max = 4 }), { 0, 1, 4 })
  local marked = t.row({ -3e38, 0, 1 }, "f32"):tv_denoise({ weight = 0.25 })
  t.near({ marked:get(1), marked:get(2) }, { 0.25, 0.75 }, 0.01)
end)

t.slow("tv_denoise loses nothing to an offset, and stays within 24 bytes a voxel", function()
  local v = noisy_step({ 16, 16, 8 }, "u16", 60000, 60010, 2)
  local small = (v - 60000):tv_denoise({ weight = 2 })
  collectgarbage()
  local before = vox.stats({ reset_peak = true }).bytes_in_use
  local large = v:tv_denoise({ weight = 2 })
  assert(vox.stats().peak_bytes - before <= (4 + 24) * v.voxels)
  t.near(large - 60000, small, 0.01)
end)

-- The noise level ---------------------------------------------------------------------------------

t.case("noise_level sees past edges, shading, padding and NaN", function()
  local v = t.volume({ 48, 32, 24 }, "f32", function(x, y, z)
    return x < 12 and 0 or 1000 + 3 * y + (x + z > 50 and 40 or 0) + (y < 16 and 2 or 6) * normal()
  end)
  v:set(20, 3, 3, 0 / 0)
  t.near(v:noise_level(), 2, 0.06)
  local rough = t.volume({ 48, 32, 24 }, "u8", function(_, y)
    return y >= 14 and 1 or 0
  end)
  t.near(v:noise_level({ mask = rough }), 6, 0.2)
  t.equal(vox.volume({ size = { 9, 9, 9 }, fill = 4 }):noise_level(), 0)
  t.fails(function()
    v:noise_level({ mask = vox.volume({ like = v, dtype = "u8" }) })
  end, "inside the mask")
  t.fails(function()
    t.row({ 1, 2, 3 }, "f32"):noise_level()
  end, "too small")
end)

t.slow("noise_level measures correlated noise, and doubts a volume with nothing flat", function()
  local grainy = stream.field({ 40, 40, 40 }, 0.7)
  t.near(grainy:noise_level(), 1, 0.1)
  local varied = t.volume({ 64, 64, 8 }, "f32", function(x, y)
    return 1.2 ^ (x // 8 + y // 8 * 8) * normal()
  end)
  t.contains(t.warnings(function()
    varied:noise_level()
  end)[1], "uncertain")
end)

t.slow("streamed, all three give what they give in memory", function()
  stream.compare({
    inputs = { v = noisy_step({ 64, 48, 90 }, "f32", 0, 1, 0.2) },
    code = [[
      local flat, _, count = v:tv_denoise{weight=0.1, tolerance=1e-2}
      return {means=v:nl_means{h=0.2, search=1}, flat=flat, count=count, noise=v:noise_level()}
    ]],
    memory = 3 << 20,
    ranks = t.is_sanitized and { 1 } or { 1, 2 },
  })
end)
