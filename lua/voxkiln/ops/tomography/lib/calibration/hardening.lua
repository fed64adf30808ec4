-- Empirical cupping correction (Kachelriess, Sourbelle and Kalender, 2006). Reconstruction is
-- linear, so the image of c1 p + c2 p^2 + ... is that mixture of the images of p, p^2 and so on,
-- and least squares finds the mixture that is 1 in the material and 0 in the air.
local kit = require("voxkiln.kit")
local polynomial = require("lib.calibration.polynomial")
local launch, volume = kit.launch, kit.volume

local hardening = {}

local POWERS = 6 -- as in hardening.cu
local ONE = POWERS + 1 -- in a list of moments, the image that is 1 everywhere
local ROUGHNESS = 8 -- the variance of a second difference, over that of the noise
local MARGIN = 4 -- voxels beside an edge, which its blur reaches
local SIGMA = 1.5 -- voxels; noise in the images would itself bend the fit
local LEAST_VOXELS = 150 -- of material, in a slice
local AIR = 0.05 -- of the greatest line integral
local UNEVEN = 0.015 -- of the material's value: the most that may be left, beside the noise
local DIP = { least = 0.04, noises = 8 } -- of a pore; the noise is that of the air in one slice
local NOISIER = 12 -- than the air that the material may be, as a variance
local NEGLIGIBLE = 0.004 -- cupping
local WORTH = 5e-4 -- the least error, as a root mean square, that further terms must remove
local CHANCE = 200 -- and so many times the noise's variance over the number of voxels
local STIFFNESS = { 0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4 }
local HEADROOM = 1.5 -- other slices may have longer paths

---@class Hardening
---@field coefficients number[]?
---@field cupping number?
---@field reason string? why there are none

---@alias Products number[][] the mean products of the powers' images and of ONE, in a region

---@class Segmented
---@field material Products
---@field air Products
---@field material_noise Products
---@field air_noise Products
---@field voxels number of material

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("tomography/hardening")
end

-- Whether the object reaches an edge of the detector in more than a few views.
---@param slab ThinScan
---@param highest number
---@return boolean
local function is_too_wide(slab, highest)
  local p = slab.projections
  local ends <close> = kit.array.empty("f32", 2 * p.size.z)
  kernels().ends:launch(launch.threads(#ends), ends, p, p.size)
  local values, covered = kit.array.to_list(ends), 0
  for view = 0, p.size.z - 1 do
    for _, side in ipairs(slab.sides) do
      covered = covered + (values[2 * view + (side + 3) // 2] > AIR * highest and 1 or 0)
    end
  end
  return covered > p.size.z / 20
end

-- The smoothed reconstructions of the powers of p / highest. Close the list.
---@param slab ThinScan
---@param highest number
---@return Volume[]
local function reconstruct_powers(slab, highest)
  local p, images = slab.projections, kit.memory.holding({})
  for power = 1, POWERS do
    local raised <close> = volume.empty(p.grid, "f32")
    kernels().raise_to:launch(launch.elements(p.voxels), raised, p, p.size, 1 / highest, power)
    local image <close> =
      raised:fbp({ geometry = slab.geometry, like = slab.grid, filter = "hann", extend = false })
    images[power] = image:gaussian({ sigma = { SIGMA, SIGMA, 0 } })
  end
  return images
end

---@param sums number[]
---@param which integer
---@param scale number
---@return Products
---@return number count
local function moments_at(sums, which, scale)
  local first = which * ONE * ONE
  local moments, count = {}, sums[first + ONE * ONE]
  for i = 1, ONE do
    moments[i] = {}
    for j = 1, ONE do
      moments[i][j] = scale * sums[first + (i - 1) * ONE + j] / math.max(count, 1)
    end
  end
  return moments, count
end

-- The voxels that lie well inside the material, or the air, by a mixture of the images.
---@param slab ThinScan
---@param images Volume[]
---@param mixture number[]
---@param level number
---@param dip number the share by which a pore is darker, at least
---@return Segmented
local function regions_of(slab, images, mixture, level, dip)
  local size, each = slab.grid.size, 4 * ONE * ONE
  local classes <close> = volume.empty(slab.grid, "u8")
  local stack = { powers = table.move(images, 1, POWERS, 1, {}), size = size }
  kernels().classify:launch(launch.elements(classes.voxels), classes, stack, mixture, #mixture,
    level, dip, slab.radius)
  local deep <close> = kit.array.empty("u8", size.x * size.y)
  kernels().erode:launch(launch.elements(#deep), deep, classes, size, MARGIN)
  local rows <close> = kit.array.empty("f64", each * size.y)
  kernels().moments:launch(launch.threads(2 * size.y), rows, stack, deep)
  local sums = {}
  for i, value in ipairs(kit.array.to_list(rows)) do
    sums[(i - 1) % each + 1] = (sums[(i - 1) % each + 1] or 0) + value
  end
  local material, voxels = moments_at(sums, 2, 1)
  return {
    air = moments_at(sums, 0, 1),
    air_noise = moments_at(sums, 1, 1 / ROUGHNESS),
    material = material,
    material_noise = moments_at(sums, 3, 1 / ROUGHNESS),
    voxels = voxels,
  }
end

-- The mean square of a mixture less `target`.
---@param moments Products
---@param mixture number[]
---@param target number
---@return number
local function mean_square(moments, mixture, target)
  local weights, sum = table.move(mixture, 1, POWERS, 1, {}), 0
  weights[ONE] = -target
  for i = 1, ONE do
    for j = 1, ONE do
      sum = sum + (weights[i] or 0) * (weights[j] or 0) * moments[i][j]
    end
  end
  return math.max(sum, 0)
end

-- The least-squares mixture of so many powers. The noise is taken out of the sums, or the fit would
-- lower it at the cost of some cupping. `stiffness` straightens it beyond the measured paths.
---@param r Segmented
---@param terms integer
---@param stiffness number
---@return number[]?
local function solve(r, terms, stiffness)
  local matrix, means = {}, {}
  for i = 1, terms do
    matrix[i], means[i] = {}, r.material[i][ONE]
    for j = 1, terms do
      matrix[i][j] = r.material[i][j] + r.air[i][j] - r.material_noise[i][j] - r.air_noise[i][j]
        + stiffness * polynomial.bending(i, j, 1, HEADROOM) / r.material[1][1]
    end
  end
  return kit.linear.solve(matrix, means)
end

-- A hardened beam's correction steepens, and then runs nearly straight.
---@param mixture number[]
---@return boolean
local function is_plausible(mixture)
  local growth = polynomial.slope(mixture, HEADROOM) / polynomial.slope(mixture, 1)
  local steepens = #mixture < 3 or mixture[2] >= 0
  return steepens and polynomial.rises_until(mixture) > HEADROOM
    and growth > 0.8 and growth < HEADROOM
end

---@param r Segmented
---@param terms integer
---@return number[]?
local function plausible_mixture(r, terms)
  for _, stiffness in ipairs(STIFFNESS) do
    local mixture = solve(r, terms, stiffness)
    if mixture and is_plausible(mixture) then
      return mixture
    end
  end
end

-- The mean squares that a mixture leaves: of what is not noise, and of the noise.
---@param r Segmented
---@param mixture number[]
---@return number
---@return number
local function errors_of(r, mixture)
  local noise = mean_square(r.material_noise, mixture, 0) + mean_square(r.air_noise, mixture, 0)
  return mean_square(r.material, mixture, 1) + mean_square(r.air, mixture, 0) - noise, noise
end

-- The mixture with the fewest terms that does about as well as any.
---@param r Segmented
---@return number[]
local function best_mixture(r)
  local best, least = { 1 / r.material[1][ONE] }, math.huge
  for terms = 1, POWERS do
    local mixture = plausible_mixture(r, terms)
    if mixture then
      local squares, noise = errors_of(r, mixture)
      if least - squares > WORTH ^ 2 + CHANCE * noise / r.voxels then
        best, least = mixture, squares
      end
    end
  end
  return best
end

-- How far the correction changes the material's values about their mean. The figure is that of a
-- disc's middle against its rim, which is about this many times the root mean square.
---@param r Segmented
---@param mixture number[]
---@return number
local function cupping_of(r, mixture)
  local change = table.move(mixture, 1, #mixture, 1, {})
  change[1] = change[1] - 1 / r.material[1][ONE]
  return 4 * math.sqrt(mean_square(r.material, change, 0))
end

---@param r Segmented
---@param mixture number[]
---@param highest number
---@return Hardening
local function judge(r, mixture, highest)
  -- An edge between materials is rough too, so the air sets a limit to the noise.
  local squares, noise = errors_of(r, mixture)
  local allowed = math.min(2 * noise, NOISIER * mean_square(r.air_noise, mixture, 0))
  if squares + noise > UNEVEN ^ 2 + allowed then
    return { reason = "mixed" }
  end
  local cupping, coefficients = cupping_of(r, mixture), { 1 }
  -- Hardening only ever lowers the long paths.
  if cupping < NEGLIGIBLE or polynomial.slope(mixture, 1) <= mixture[1] then
    return { coefficients = coefficients, cupping = 0 }
  end
  for power = 2, #mixture do
    coefficients[power] = mixture[power] / mixture[1] / highest ^ (power - 1)
  end
  return { coefficients = coefficients, cupping = cupping }
end

-- Leaving out small pores also loses some of the rim, which tells most about short paths.
---@param slab ThinScan
---@param images Volume[]
---@param highest number
---@param has_pores boolean
---@return Hardening
local function fit_images(slab, images, highest, has_pores)
  local r = regions_of(slab, images, { 1 }, images[1]:otsu(), 1)
  for _ = 1, has_pores and 3 or 2 do
    if r.voxels < LEAST_VOXELS then
      return { reason = "thin" }
    end
    local mixture = best_mixture(r)
    local noise = math.sqrt(mean_square(r.air_noise, mixture, 0) * slab.grid.size.z)
    r = regions_of(slab, images, mixture, 0.5, has_pores and DIP.least + DIP.noises * noise or 1)
  end
  return r.voxels < LEAST_VOXELS and { reason = "thin" } or judge(r, best_mixture(r), highest)
end

---@param slab ThinScan
---@return Hardening
function hardening.fit(slab)
  local summary = kit.summarize(slab.projections)
  local highest = summary.valid > 0 and summary.max or 0
  if not (highest > 1e-6 and highest < math.huge and highest > -2 * summary.min) then
    return { reason = "air" }
  elseif is_too_wide(slab, highest) then
    return { reason = "wide" }
  end
  local images <close> = reconstruct_powers(slab, highest)
  local found = fit_images(slab, images, highest, false)
  return found.reason == "mixed" and fit_images(slab, images, highest, true) or found
end

return hardening
