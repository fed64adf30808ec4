local kit = require("voxkiln.kit")
local reference = require("support.filters")
local t = require("support.testing")
local vox = require("voxkiln")

local function noise(size, name)
  return t.volume(size, name or "f32", function()
    return math.random(0, 200)
  end)
end

-- The definition, along each of `axes` in turn.
local function dft(re, im, size, axes)
  local step = 1
  for axis, length in ipairs(size) do
    local new_re, new_im = {}, {}
    for i = 0, axes:find(("xyz"):sub(axis, axis)) and #re - 1 or -1 do
      local k, a, b = i // step % length, 0, 0
      for n = 0, length - 1 do
        local angle, j = -2 * math.pi * (n * k % length) / length, i + (n - k) * step + 1
        local c, s, q = math.cos(angle), math.sin(angle), im[j] or 0
        a, b = a + re[j] * c - q * s, b + re[j] * s + q * c
      end
      new_re[i + 1], new_im[i + 1] = a, b
    end
    if #new_re > 0 then
      re, im = new_re, new_im
    end
    step = step * length
  end
  return re, im
end

local function check_fft(size, axes, name, tolerance)
  local v, data = noise(size, name)
  local w, more = noise(size, name)
  local what, scale = table.concat(size, "x") .. " " .. axes, tolerance * 100 * v.voxels
  for _, imaginary in ipairs({ false, w }) do
    local re, im = v:fft({ axes = axes, imaginary = imaginary or nil })
    local expected_re, expected_im = dft(data, imaginary and more or {}, size, axes)
    t.near(re, expected_re, scale, what)
    t.near(im, expected_im, scale, what)
    local back, rest = vox.ifft(re, im, { axes = axes })
    t.near(back, data, 1000 * tolerance, what)
    t.near(rest, imaginary or w * 0, 1000 * tolerance, what)
  end
end

t.case("fft is the definition for every radix and for primes, and ifft undoes it", function()
  for _, size in ipairs({ { 1, 1, 1 }, { 2, 3, 4 }, { 16, 10, 9 }, { 8, 7, 30 }, { 11, 1, 13 } }) do
    check_fft(size, "xyz", "f32", 4e-7)
  end
  check_fft({ 360, 2, 1 }, "x", "u8", 4e-7)
  check_fft({ 3, 257, 2 }, "yz", "f32", 4e-7)
end)

t.large("fft in f64", function()
  check_fft({ 60, 17, 7 }, "xyz", "f64", 1e-14)
end)

t.large("a line too long for shared memory has a wave's two bins", function()
  for _, size in ipairs({ { 65536, 2, 1 }, { 3, 40009, 1 } }) do
    local axis, length = size[1] > 3 and "x" or "y", math.max(size[1], size[2])
    local like = { like = vox.grid({ size = size }) }
    local wave = vox.map(("cos(2 * pi * (%s * 37 %% n) / n)"):format(axis), { n = length }, like)
    local peaks = ("%s == 37 || %s == n - 37 ? n / 2 : 0"):format(axis, axis)
    t.near(wave:fft({ axes = axis }), vox.map(peaks, { n = length }, like), 0.05)
  end
end)

t.case("the kit's real transform has half the bins, and pads and crops as asked", function()
  for _, size in ipairs({ { 12, 5, 2 }, { 11, 4, 3 }, { 1, 3, 1 } }) do
    for _, axes in ipairs({ "x", "xy", "xyz" }) do
      local v = noise(size)
      local padded = v:pad({ width = { 2, 1, 0 }, border = "reflect" })
      local box = { from = { -2, -1, 0 }, size = padded.size, border = "reflect" }
      local re, im = dft(padded:totable(), {}, padded.size, axes)
      local half, spectrum = {}, kit.fft.real(v, axes, box)
      for i = 1, #re do
        if (i - 1) % padded.size.x <= padded.size.x // 2 then
          table.move({ re[i], im[i] }, 1, 2, #half + 1, half)
        end
      end
      t.near(spectrum:totable(), half, 0.02, axes)
      t.near(kit.fft.real_inverse(spectrum, v.grid, axes, box), v, 3e-4, axes)
    end
  end
end)

t.case("a NaN stays in its row when only rows are transformed", function()
  local v = noise({ 6, 2, 1 })
  v:set(0, 0, 0, 0 / 0)
  t.equal(kit.summarize(kit.fft.real_inverse(kit.fft.real(v, "x"), v.grid, "x")).valid, 6)
end)

t.once("a fast length is long enough, not much longer, and has only small factors", function()
  for _, least in ipairs({ 1, 11, 527, 1025, 4099, 1000003 }) do
    local length = kit.fft.length(least)
    assert(length >= least and length <= 1.2 * least, length)
    for _, prime in ipairs({ 2, 3, 5, 7 }) do
      while length % prime == 0 do
        length = length // prime
      end
    end
    t.equal(length, 1)
  end
end)

local function convolved(v, kernel, o)
  local offsets, weights, n = {}, kernel:totable(), kernel.size
  for i = 0, #weights - 1 do
    local at = { i % n.x, i // n.x % n.y, i // (n.x * n.y) }
    offsets[i + 1] = { n.x // 2 - at[1], n.y // 2 - at[2], n.z // 2 - at[3] }
  end
  return reference.filter(v:totable(), v.size, offsets, o, function(values)
    local sum = 0
    for i, value in ipairs(values) do
      sum = sum + (weights[i] ~= 0 and weights[i] * value or 0)
    end
    return sum
  end)
end

local function check_convolve(v, kernel, o)
  local expected = convolved(v, kernel, o)
  for _, method in ipairs({ "direct", "fft" }) do
    o.kernel, o.method = kernel, method
    t.near(v:convolve(o), expected, 3e-4, ("%s, %s, %s"):format(method, o.border, kernel))
  end
end

local function weights(size)
  return noise(size) / (100 * size[1] * size[2] * size[3])
end

t.case("convolve by both methods, with each border, even kernels and ones too large", function()
  local borders = { { border = "constant", value = 120 } }
  for _, border in ipairs(reference.BORDERS) do
    table.insert(borders, { border = border })
  end
  for _, o in ipairs(borders) do
    check_convolve(noise({ 13, 6, 5 }), weights({ 4, 3, 2 }), o)
    check_convolve(noise({ 3, 2, 4 }), weights({ 9, 4, 19 }), o)
  end
end)

t.case("convolve by FFT joins its runs of planes", function()
  check_convolve(noise({ 2, 2, 200 }), weights({ 2, 1, 5 }), { border = "mirror" })
end)

t.case("a NaN reaches only as far as the kernel, by either method", function()
  local v, kernel = noise({ 9, 8, 4 }), weights({ 3, 3, 2 })
  v:set(4, 4, 1, 0 / 0)
  kernel:set(0, 0, 0, 0)
  check_convolve(v, kernel, { border = "nearest" })
  check_convolve(v, kernel, { border = "constant", value = 0 / 0 })
end)

t.once("convolve says what is wrong with a kernel", function()
  local v, kernel = noise({ 4, 4, 4 }), weights({ 3, 3, 3 })
  t.contains(t.warnings(function()
    v:with({ unit = "um" }):convolve({ kernel = kernel:with({ unit = "nm", spacing = 500 }) })
  end)[1], "0.5 x 0.5 x 0.5 um", "resample")
  kernel:set(1, 1, 1, math.huge)
  t.fails(function()
    v:convolve({ kernel = kernel })
  end, "NaN or infinity")
end)
