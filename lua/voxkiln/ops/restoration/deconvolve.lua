local blur = require("lib.blur")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

-- A voxel that sends less of its light than this into the data keeps its first value.
local LEAST_SEEN = 1e-4
-- Of the brightest voxel. Below it, a blur by FFT is only rounding.
local NOISE_FLOOR = { f32 = 1e-7, f64 = 1e-15 }

-- The counts, with NaN wherever nothing was measured: there, and in a margin all round.
---@param v Volume
---@param offset number
---@param margin Vector
---@return Volume
local function measurements(v, offset, margin)
  local counts <close> = vox.map("isfinite(a) ? max(a - dark, 0) : nan", { a = v, dark = offset },
    { dtype = kit.dtype.real(v.dtype) })
  return counts:pad({ width = margin, value = 0 / 0 })
end

-- The share of each voxel's light that falls on measurements.
---@param data Volume
---@param psf Blur
---@return Volume
local function visibility(data, psf)
  local measured <close> = vox.map("!isnan(d)", { d = data }, { dtype = data.dtype })
  return psf.transposed(measured)
end

---@param data Volume
---@param estimate Volume
---@param psf Blur
---@param floor number
---@return Volume
local function ratio_to(data, estimate, psf, floor)
  local blurred <close> = psf.apply(estimate)
  return (vox.map("d > 0 ? d / max(b, least) : 0", { d = data, b = blurred, least = floor },
    { dtype = data.dtype }))
end

---@param data Volume
---@param psf Blur
---@param iterations integer
---@return Volume
local function richardson_lucy(data, psf, iterations)
  local found, as_data = kit.summarize(data), { dtype = data.dtype }
  local seen <close> = visibility(data, psf)
  local estimate = vox.map("mean", { mean = found.sum / math.max(found.valid, 1) },
    { like = data, dtype = data.dtype })
  kit.in_batches("deconvolve", iterations, 1, function()
    local previous <close> = estimate
    local ratio <close> = ratio_to(data, previous, psf, NOISE_FLOOR[data.dtype] * found.max)
    local gain <close> = psf.transposed(ratio)
    ratio:free()
    estimate = vox.map("w > least ? e * max(g, 0) / w : e",
      { e = previous, g = gain, w = seen, least = LEAST_SEEN }, as_data)
  end)
  return estimate
end

vox.operation({
  name = "deconvolve",
  summary = "Undoes a known blur, by Richardson and Lucy's method.",
  description = [[
    The object is estimated beyond the volume too, as far as the PSF reaches, so the borders do not
    ring and a constant stays constant. The PSF is scaled to a sum of 1, and its centre is its voxel
    size // 2. More iterations sharpen more, and bring out more noise. NaN and infinity count as not
    measured, and stay as they are. It needs six volumes of floats with that margin, or streams.
    Devices agree to about 1e-5 of the largest value.
  ]],
  options = {
    psf = {
      type = "volume",
      whole = true,
      optional = true,
      help = "the image of a point, with the volume's spacing and without its background",
    },
    sigma = {
      type = "numbers",
      range = { 0, 1e5 },
      optional = true,
      help = "or a Gaussian PSF's standard deviation, in voxels",
    },
    iterations = { type = "integer", range = { 1, 1000000 }, default = 20, help = "how many" },
    offset = {
      type = "finite",
      optional = true,
      help = "what the camera reads in the dark; it is subtracted, and lower values become 0",
    },
  },
  results = {
    {
      type = "volume",
      help = "a volume of f32, or of f64 from f64 and integers of 32 bits or more",
    },
  },
  stream = true,
  example = [[
    local spot = vox.volume{size={15, 15, 1}}
    spot:set(7, 7, 0, 100)
    local blurred = spot:gaussian{sigma=1}
    assert(blurred:deconvolve{sigma=1}:max() > 3 * blurred:max())
  ]],
  run = function(v, o)
    local psf, lowest = blur.new(v, o), kit.summarize(v).min
    if lowest < 0 and not o.offset then
      kit.warn("the method is for counts, but the volume has values down to %g, which are taken "
        .. "as 0; give offset= to shift them", lowest)
    end
    local data <close> = measurements(v, o.offset or 0, psf.radius)
    local estimate <close> = richardson_lucy(data, psf, o.iterations)
    local inside <close> = kit.volume.window(estimate, v.grid, psf.radius, { 1, 1, 1 }, 0)
    return (vox.map("isfinite(a) ? e : a", { a = v, e = inside }, { dtype = data.dtype }))
  end,
})
