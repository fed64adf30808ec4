-- The two ways to convolve. A kernel's centre is its voxel size // 2, as in SciPy.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local window = require("lib.window")
local fft, launch, vector = kit.fft, kit.launch, kit.vector

local convolution = {}

local BINS, PLANES = 64, { f32 = 64, f64 = 32 } -- of a block of templates/filters/mix_planes.cu
-- Planes are transformed in runs, to save memory. Each run repeats the kernel's depth of the last.
local RUN, RUN_IN_KERNELS = 192, 4

---@param kernel Volume
---@return Vector
function convolution.centre(kernel)
  return vector.build(function(axis)
    return kernel.size[axis] // 2
  end)
end

---@param v Volume
---@param kernel Volume
---@param o Border
---@return Volume
function convolution.direct(v, kernel, o)
  local taps, size, centre = { offsets = {}, weights = {} }, kernel.size, convolution.centre(kernel)
  for i, weight in ipairs(kernel:totable()) do
    local x, y, z = (i - 1) % size.x, (i - 1) // size.x % size.y, (i - 1) // (size.x * size.y)
    if weight ~= 0 then
      table.move(vector.add(centre, { x, y, z }, -1), 1, 3, #taps.offsets + 1, taps.offsets)
      table.insert(taps.weights, weight)
    end
  end
  local out = kit.volume.empty(v.grid, kit.dtype.real(v.dtype))
  window.apply(out, v, "SUM", taps, o)
  return out
end

-- How an axis is padded so that nothing wraps into the result. Zeros can serve both of its ends.
---@param length integer
---@param taps integer
---@param has_zeros boolean
---@return {from: integer, size: integer, result_from: integer}
local function padding(length, taps, has_zeros)
  local before = has_zeros and 0 or (taps - 1) // 2
  local size = fft.length(math.max(before + length + taps // 2, taps))
  return { from = -before, size = size, result_from = -before - taps // 2 }
end

---@param spectra Array
---@param response Array the kernel's
---@param depth integer of the result
---@param taps integer
---@return Array
local function mix_planes(spectra, response, depth, taps)
  local real, bins = spectra.dtype, kit.array.length(response) // (2 * taps)
  local mixed = kit.array.empty(real, 2 * bins * depth)
  local shape = { grid = launch.divide_up(bins, BINS) * launch.divide_up(depth, PLANES[real]) }
  local k = kit.kernels("filters/mix_planes", { T = real }).mix_planes
  k:launch(shape, mixed, spectra, response, bins, depth, taps)
  return mixed
end

---@param v Volume of finite floats
---@param kernel Volume
---@param o Border
---@return Volume
local function by_fft(v, kernel, o)
  local has_zeros, taps = o.border == "constant" and (o.value or 0) == 0, kernel.size
  local x, y = padding(v.size.x, taps.x, has_zeros), padding(v.size.y, taps.y, has_zeros)
  local weights <close> = kernel:astype({ dtype = v.dtype })
  local response <close> = fft.real(weights, "xy", { size = { x.size, y.size, taps.z } })
  local out = kit.volume.empty(v.grid, v.dtype)
  local runs = launch.divide_up(v.size.z, math.max(RUN, RUN_IN_KERNELS * taps.z))
  for run = 0, runs - 1 do
    local z = v.size.z * run // runs
    local depth = v.size.z * (run + 1) // runs - z
    local spectra <close> = fft.real(v, "xy", {
      from = { x.from, y.from, z - (taps.z - 1) // 2 },
      size = { x.size, y.size, depth + taps.z - 1 },
      border = o.border,
      value = o.value,
    })
    local mixed <close> = mix_planes(spectra, response, depth, taps.z)
    local box = { from = { x.result_from, y.result_from, z }, size = { x.size, y.size, depth } }
    fft.real_inverse(mixed, out, "xy", box)
  end
  return out
end

---@param x number
---@return boolean
local function is_finite(x)
  return math.abs(x) < math.huge
end

---@param v Volume
---@param found Summary
---@return boolean
function convolution.is_finite(v, found)
  return found.valid == v.voxels and is_finite(found.min) and is_finite(found.max)
end

-- A NaN would reach its whole plane. So it counts as 0, and a second convolution finds the voxels
-- whose kernel covers it.
---@param v Volume of floats
---@param kernel Volume
---@param o Border
---@return Volume
local function around_gaps(v, kernel, o)
  local as_v, has_finite_border = { dtype = v.dtype }, is_finite(o.value or 0)
  local filled <close> = vox.map("isfinite(a) ? a : 0", { a = v }, as_v)
  local result <close> =
    by_fft(filled, kernel, { border = o.border, value = has_finite_border and o.value or nil })
  filled:free()
  local gaps <close> = vox.map("!isfinite(a)", { a = v }, as_v)
  local cover <close> = vox.map("a != 0", { a = kernel }, as_v)
  local reached <close> =
    by_fft(gaps, cover, { border = o.border, value = not has_finite_border and 1 or nil })
  gaps:free()
  return (vox.map("n > 0.5 ? nan : a", { a = result, n = reached }, as_v))
end

---@param v Volume
---@param kernel Volume
---@param o Border
---@return Volume
function convolution.fft(v, kernel, o)
  local real <close> = v:astype({ dtype = kit.dtype.real(v.dtype) })
  local has_gaps = not is_finite(o.value or 0)
    or kit.dtype.info[v.dtype].is_float and not convolution.is_finite(v, kit.summarize(v))
  return (has_gaps and around_gaps or by_fft)(real, kernel, o)
end

return convolution
