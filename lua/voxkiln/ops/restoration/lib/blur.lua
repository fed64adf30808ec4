-- A microscope's blur, from a measured point spread function or a Gaussian's widths.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local vector = kit.vector

local blur = {}

local TRUNCATE = 4 -- sigmas

---@class Blur beyond the volume it sees zeros
---@field radius Vector
---@field apply fun(v: Volume): Volume
---@field transposed fun(v: Volume): Volume

---@param sigma Vector
---@param v Volume
---@return Blur
local function gaussian(sigma, v)
  local widths = vector.new(sigma.x, sigma.y, v.size.z == 1 and 0 or sigma.z)
  local function apply(image)
    return image:gaussian({ sigma = widths, truncate = TRUNCATE, border = "constant" })
  end
  local radius = vector.build(function(axis)
    return math.floor(TRUNCATE * widths[axis] + 0.5)
  end)
  return { radius = radius, apply = apply, transposed = apply }
end

-- Programs that work by FFT often store a PSF with its peak in the corners.
---@param psf Volume
---@param peak number
local function check_centre(psf, peak)
  local from = vector.build(function(axis)
    return psf.size[axis] // 4
  end)
  local middle <close> = kit.volume.read_box(psf, from, vector.add(psf.size, from, -2))
  if middle:max() < peak / 2 then
    kit.warn("the PSF's peak is far from its middle, so the result will be shifted; crop the PSF "
      .. "around its peak")
  end
end

---@param psf Volume
---@param real string
---@return Volume # not negative, with a sum of 1
local function normalized(psf, real)
  local found = kit.summarize(psf)
  if found.valid < psf.voxels or math.max(found.max, -found.min) == math.huge then
    kit.fail("the PSF has NaN or infinity among its values")
  elseif found.sum <= 1e-6 * found.max or found.max <= 0 then
    kit.fail("the PSF sums to %g, but light needs a sum above 0", found.sum)
  elseif found.min < 0 then
    kit.warn("the PSF has values down to %g, which are taken as 0", found.min)
  end
  check_centre(psf, found.max)
  local positive <close> = vox.map("max(a, 0)", { a = psf }, { dtype = real })
  return (vox.map("a / total", { a = positive, total = positive:sum() }, { dtype = real }))
end

---@param psf Volume
---@param v Volume
---@return Blur
local function measured(psf, v)
  local weights <close> = normalized(psf, kit.dtype.real(v.dtype))
  local radius = vector.build(function(axis)
    return psf.size[axis] // 2
  end)
  -- With odd sides, flipping keeps the centre in its place.
  local odd = kit.grid.new({ size = vector.add({ 1, 1, 1 }, radius, 2) }, psf.grid)
  local function by(start, step)
    local kernel = kit.volume.window(weights, odd, start, step, 0)
    return function(image)
      return image:convolve({ kernel = kernel, border = "constant" })
    end
  end
  return {
    radius = radius,
    apply = by({ 0, 0, 0 }, { 1, 1, 1 }),
    transposed = by(vector.scale(radius, 2), { -1, -1, -1 }),
  }
end

---@param v Volume
---@param o {psf: Volume?, sigma: Vector?}
---@return Blur
function blur.new(v, o)
  if (o.psf == nil) == (o.sigma == nil) then
    kit.fail("needs either psf= or sigma=")
  end
  local found = o.psf and measured(o.psf, v) or gaussian(o.sigma, v)
  for axis, radius in ipairs(found.radius) do
    if radius > v.size[axis] or radius > 0 and v.size[axis] == 1 then
      kit.fail("the PSF reaches %d voxels along %s, where the volume has only %d; %s", radius,
        ("xyz"):sub(axis, axis), v.size[axis], o.psf and "crop the PSF" or "sigma is in voxels")
    end
  end
  return found
end

return blur
