local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function counts(size)
  return t.volume(size, "f32", function()
    return math.random(1, 100)
  end)
end

-- The method's definition along x: an object that is `reach` longer at each end.
local function richardson_lucy(data, psf, iterations)
  local centre, object = #psf // 2, {}
  local function each_pair(visit)
    for p = 1, #data do
      for j, weight in ipairs(psf) do
        visit(p, p + centre - (j - 1), weight)
      end
    end
  end
  for _ = 1, iterations do
    local blurred, gain, seen = {}, {}, {}
    each_pair(function(p, q, weight)
      blurred[p] = (blurred[p] or 0) + weight * (object[q] or 1)
    end)
    each_pair(function(p, q, weight)
      gain[q], seen[q] = (gain[q] or 0) + weight * data[p] / blurred[p], (seen[q] or 0) + weight
    end)
    for q in pairs(gain) do
      object[q] = (object[q] or 1) * gain[q] / seen[q]
    end
  end
  return table.move(object, 1, #data, 1, {})
end

t.case("deconvolve is the definition, for a lopsided PSF of even size along each axis", function()
  local psf = { 0.1, 0.2, 0.6, 0.1 }
  for axis = 1, 3 do
    local size, taps = { 1, 1, 1 }, { 1, 1, 1 }
    size[axis], taps[axis] = 20, #psf
    local v, data = counts(size)
    local kernel = vox.volume({ size = taps, data = psf }) * 7
    t.near(v:deconvolve({ psf = kernel, iterations = 8 }), richardson_lucy(data, psf, 8), 1e-3)
  end
end)

t.slow("a constant stays constant up to the borders, and around a NaN", function()
  local v = vox.volume({ size = { 12, 10, 6 }, fill = 0.5 })
  v:set(3, 3, 3, 0 / 0)
  for _, o in ipairs({ { sigma = 1 }, { psf = counts({ 5, 6, 9 }) } }) do
    t.near(v:deconvolve(o), v, 2e-5)
  end
  t.equal(vox.volume({ like = v }):deconvolve({ sigma = 1 }):count(), 0)
end)

t.slow("a point PSF only takes off the offset", function()
  local v, point = counts({ 6, 5, 4 }), vox.volume({ size = { 3, 3, 3 } })
  point:set(1, 1, 1, 9)
  t.near((v + 100):deconvolve({ psf = point, offset = 100 }), v, 1e-4)
end)

t.once("deconvolve says what is wrong with its input", function()
  local v = counts({ 6, 5, 1 })
  local function with(data, size)
    return function()
      v:deconvolve({ psf = vox.volume({ size = size or { #data, 1, 1 }, data = data }) })
    end
  end
  t.fails(with({ 0, 0, 0 }), "sums to 0")
  t.fails(with({ -1, 2, -1 }), "sums to 0")
  t.fails(with({ 1, 0 / 0, 1 }), "NaN")
  t.fails(with({ 1, 2, 1 }, { 1, 1, 3 }), "along z", "crop the PSF")
  t.fails(function()
    v:deconvolve({ sigma = 20 })
  end, "reaches 80 voxels along x")
  t.fails(function()
    v:deconvolve()
  end, "either psf= or sigma=")
  t.contains(t.warnings(with({ 9, 1, 0, 0, 1 }))[1], "far from its middle")
  t.contains(t.warnings(with({ -1, 9, 1 }))[1], "down to -1")
  t.contains(t.warnings(function()
    (v - 200):deconvolve({ sigma = 1 })
  end)[1], "for counts", "offset=")
end)

t.scan("streamed, convolve and deconvolve give the bits that they give in memory", function()
  stream.compare({
    inputs = { v = counts({ 24, 20, 400 }), psf = counts({ 5, 6, 4 }) },
    code = [[return {
      wrapped = v:convolve{kernel=psf, border="wrap"},
      mirrored = v:convolve{kernel=psf, border="mirror", method="direct"},
      sharp = v:deconvolve{psf=psf, iterations=2},
    }]],
    memory = 700000,
  })
end)
