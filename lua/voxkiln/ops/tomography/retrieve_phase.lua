local frames = require("lib.frames")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local vox = require("voxkiln")
local array, launch, vector = kit.array, kit.launch, kit.vector

local METRES = { m = 1, mm = 1e-3, um = 1e-6, nm = 1e-9, angstrom = 1e-10 }
local WAVELENGTH_AT_1_KEV = 1.239841984e-9 -- metres
local PADDING = 8 -- blur lengths, over which the filter falls to a 3,000th
local BATCH_VALUES = 1 << 26 -- in one spectrum: enough to fill a GPU
local LEAST_TRANSMISSION = 1e-6

---@class PhaseOptions
---@field geometry Geometry
---@field delta_beta number
---@field energy number
---@field distance number?
---@field method "original"|"generalized"

---@class PhaseFilter
---@field size integer[] of a padded view
---@field terms number[][] alpha k^2 for each bin, along x and along y

-- The distances from the source to the axis and to the detector, along the detector's normal.
---@param view ScanView
---@return number
---@return number
local function distances(view)
  local normal = vector.unit(vector.cross(view.u, view.v), "the detector's normal")
  return math.abs(vector.dot(view.source, normal)),
    math.abs(vector.dot(vector.add(view.centre, view.source, -1), normal))
end

-- The mean magnification of a cone beam, and its mean distance from the axis to the detector.
---@param g Geometry
---@return number
---@return number
local function magnify(g)
  local sum, beyond, least, most = 0, 0, math.huge, 0
  for _, view in ipairs(geometry.scan(g).views) do
    local near, far = distances(view)
    sum, beyond = sum + far / near, beyond + far - near
    least, most = math.min(least, far / near), math.max(most, far / near)
  end
  if most == math.huge then
    kit.fail("the source is level with the axis, so the scan has no magnification")
  elseif most > 1.05 * least then
    kit.warn("the magnification varies from %.3g to %.3g; every view gets the mean", least, most)
  end
  return sum / g.views, beyond / g.views
end

-- The square root of alpha, in the detector's pixels along x and y. A cone beam acts as a parallel
-- one whose pixels and distance are both divided by the magnification.
---@param o PhaseOptions
---@return number[]
local function blur_lengths(o)
  local g, magnification, distance = o.geometry, 1, o.distance
  if g.beam == "cone" then
    local beyond
    magnification, beyond = magnify(g)
    distance = distance or beyond > 1e-9 * g.pixel[1] and beyond or nil
  end
  if not distance then
    kit.fail("the geometry does not say how far the detector is from the object; give distance=")
  elseif not g.unit then
    kit.fail("the geometry has no unit, which the wavelength needs; give it one with unit=")
  end
  local wavelength = WAVELENGTH_AT_1_KEV / o.energy / METRES[g.unit]
  local blur = math.sqrt(wavelength * distance / magnification * o.delta_beta / (4 * math.pi))
  return { blur * magnification / g.pixel[1], blur * magnification / g.pixel[2] }
end

---@param length integer
---@param blur number
---@param method string
---@return number[]
local function terms_along(length, blur, method)
  local terms = {}
  for bin = 0, length - 1 do
    local k = 2 * math.pi * math.min(bin, length - bin) / length
    terms[bin + 1] = blur ^ 2 * (method == "original" and k ^ 2 or 4 * math.sin(k / 2) ^ 2)
  end
  return terms
end

---@param size Vector
---@param blur number[]
---@param method string
---@return PhaseFilter
local function design(size, blur, method)
  if math.max(blur[1], blur[2]) > math.max(size.x, size.y, 64) then
    kit.fail("the filter would blur over %.3g pixels, far more than a view has; is energy in keV, "
      .. "and distance in the geometry's unit?", math.max(blur[1], blur[2]))
  end
  local filter = { size = {}, terms = {} }
  for axis = 1, 2 do
    local padded = size[axis] + 2 * math.ceil(PADDING * math.max(blur[axis], 1))
    filter.size[axis] = size[axis] == 1 and 1 or kit.fft.length(padded)
    filter.terms[axis] = terms_along(filter.size[axis], blur[axis], method)
  end
  return filter
end

-- Filters transmissions in place, a batch of views at a time.
---@param views Volume
---@param filter PhaseFilter
---@param damp Kernel
local function smooth(views, filter, damp)
  local size, width, height = views.size, filter.size[1], filter.size[2]
  local across <close> = array.from_list("f32", filter.terms[1])
  local down <close> = array.from_list("f32", filter.terms[2])
  local most = math.min(BATCH_VALUES, 2 * views.voxels, kit.memory.room() // 8)
  local batch = math.max(math.floor(most // (width * height)), 1)
  kit.in_batches("retrieve_phase", size.z, batch, function(first, count)
    local from = { (size.x - width) // 2, (size.y - height) // 2, first }
    local box = { from = from, size = { width, height, count }, border = "nearest" }
    local spectrum <close> = kit.fft.real(views, "xy", box)
    local bins = { width // 2 + 1, height, count }
    damp:launch(launch.elements(#spectrum // 2), spectrum, bins, across, down)
    kit.fft.real_inverse(spectrum, views, "xy", box)
  end)
end

---@param views Volume
---@param filter PhaseFilter
---@return Volume
local function retrieve(views, filter)
  local k, shape = kit.kernels("tomography/phase", { T = views.dtype }),
    launch.elements(views.voxels)
  local out <close> = kit.volume.empty(views.grid, "f32")
  local count <close> = array.zeros("u64", 1)
  k.transmit:launch(shape, out, count, views, views.voxels)
  if count:get(0) > 0 then
    kit.fail("some values are NaN or below -88, so they are no line integrals; remove_rings fills "
      .. "in NaN")
  end
  smooth(out, filter, k.damp)
  k.take_logarithm:launch(shape, out, count, out.voxels, LEAST_TRANSMISSION)
  if count:get(0) > 0 then
    kit.warn_once("some line integrals are above 13.8, and were cut off there; it takes what "
      .. "normalize gives, and not counts")
  end
  return kit.volume.share(out)
end

vox.operation({
  name = "retrieve_phase",
  summary = "Paganin's phase retrieval, which turns the fringes of propagation into contrast.",
  description = [[
    It takes and returns line integrals, of an object of one material. The spectrum of each view's
    transmission is divided by 1 + alpha k^2, where alpha is wavelength * distance * delta_beta /
    (4 pi). A cone beam's pixel and distance are divided by its magnification. Views are extended
    with their edge values. The method `generalized` is the form of 2020, which keeps more of the
    finest detail. Devices agree to 1e-5 in transmission.
  ]],
  options = {
    geometry = options.geometry,
    delta_beta = { type = "finite", above = 0, help = "the material's delta over its beta" },
    energy = { type = "finite", above = 0, help = "of the beam, in keV" },
    distance = {
      type = "finite",
      above = 0,
      optional = true,
      help = "from the object to the detector, in the geometry's unit; a cone beam has its own",
    },
    method = { choices = { "original", "generalized" }, default = "original", help = "see above" },
  },
  results = { { type = "volume", help = "an f32 volume" } },
  stream = true,
  example = [[
    local g = vox.parallel{views=2, detector={32, 8}, pixel=0.01, unit="mm"}
    local p = vox.map("x == 16", {}, {like=vox.grid{size={32, 8, 2}}})
    local q = p:retrieve_phase{geometry=g, delta_beta=100, energy=20, distance=500}
    assert(q:get(16, 4, 0) < 0.3 and q:get(18, 4, 0) > 0.03)
  ]],
  ---@param o PhaseOptions
  run = function(projections, o)
    geometry.check_fit(o.geometry, projections)
    local filter = design(projections.size, blur_lengths(o), o.method)
    return frames.by_views("retrieve_phase", projections, function(views)
      return retrieve(views, filter)
    end)
  end,
})
