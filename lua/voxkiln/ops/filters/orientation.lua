local derivatives = require("lib.derivatives")
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")

local TRUNCATE = 4
local GRADIENT_BYTES = 8 -- for each voxel of the volume

-- One number stands for a Gaussian that is round in the world: any other lets more noise through in
-- some directions, and fibres lean away from those. It must span a voxel of the coarsest axis too.
---@param v Volume
---@param sigma number|Vector
---@return Vector
local function sigmas_of(v, sigma)
  if type(sigma) ~= "number" then
    return sigma
  end
  local finest, coarsest = derivatives.spacings(v)
  return derivatives.round(v, math.max(sigma, math.min(sigma, 1) * coarsest / finest))
end

-- A gradient that is closer to a face than this leans toward it, whatever the border.
---@param sigma number
---@return integer
local function margin(sigma)
  return math.max(math.floor(2.5 * sigma + 0.5), 1)
end

-- The part of the volume whose gradients are used.
---@param v Volume
---@param sigma Vector
---@return RowRegion
local function interior(v, sigma)
  local region = { from = {}, size = {} }
  for axis, length in ipairs(v.size) do
    local wanted = axis == 3 and length == 1 and 0 or margin(sigma[axis])
    if length <= 2 * wanted then
      kit.warn_once(
        "the volume is too thin along %s for a sigma of %g, so directions lean that way; "
        .. "lower sigma, or take a slice", ("xyz"):sub(axis, axis), sigma[axis])
    end
    region.from[axis] = math.min(wanted, (length - 1) // 2)
    region.size[axis] = length - 2 * region.from[axis]
  end
  return region
end

-- What a window reads of `inner` for a region, with its reflection standing in for the rest.
---@param region RowRegion
---@param reach Vector
---@param inner RowRegion
---@return RowRegion
local function around(region, reach, inner)
  local wider = { from = {}, size = {} }
  for axis, low in ipairs(inner.from) do
    local high = low + inner.size[axis]
    local first = region.from[axis] - reach[axis]
    local past = first + region.size[axis] + 2 * reach[axis]
    wider.from[axis] = math.max(math.min(first, 2 * high - past), low)
    wider.size[axis] = math.min(math.max(past, 2 * low - first), high) - wider.from[axis]
  end
  return wider
end

-- Room for the gradient in a region. Rows are whole quads, which are stored at once.
---@param region RowRegion
---@param dtype string
---@return Field
local function gradient_field(region, dtype)
  local size, parts = region.size, {}
  local pitch = kit.launch.divide_up(size[1], 4) * 4
  for axis = 1, 3 do
    parts[axis] = kit.array.empty(dtype, pitch * size[2] * size[3])
  end
  return { parts = parts, dtype = dtype, from = region.from, size = size, pitch = pitch }
end

-- Regions are small enough for their gradient's memory, but not mostly overlap.
---@param v Volume
---@param reach Vector
---@return {least: integer[], fits: fun(size: integer[]): boolean}
local function limits(v, reach)
  local bytes, budget = derivatives.holding(3, 0)(v), regions.budget(v, GRADIENT_BYTES)
  local function fits(size)
    local wider = kit.vector.build(function(axis)
      return math.min(size[axis] + 2 * reach[axis], v.size[axis])
    end)
    return bytes * regions.voxels(wider) <= budget
  end
  return { least = { 1, 2 * reach[2], math.max(reach[3], 1) }, fits = fits }
end

---@param slab Slab
---@param v Volume the slab with its halo
---@param o {sigma: Vector, window: Vector, inner: RowRegion}
---@return Volume ...
local function of_slab(slab, v, o)
  local fine <close> = derivatives.scale(v, o.sigma, TRUNCATE, "sigma")
  local window <close> = derivatives.scale(v, o.window, TRUNCATE, "window")
  local results = derivatives.results(slab.grid, v.dtype, 4)
  local frame = derivatives.frame(v.grid, (derivatives.spacings(v)))
  local function derive(makes, scale, source, target, region)
    local job = { makes = makes, volume = v, source = source, target = target, scale = scale }
    job.finish, job.border = frame, "reflect"
    derivatives.run(job, region)
  end
  regions.each("orientation", { from = { 0, 0, slab.z }, size = slab.grid.size }, function(region)
    local gradient = gradient_field(around(region, window.reach, o.inner), results[1].dtype)
    local _ <close> = kit.memory.holding({ table.unpack(gradient.parts) })
    derive("GRADIENT", fine, derivatives.field({ v }, slab.z - slab.skip), gradient, gradient)
    derive("ORIENTATION", window, gradient, derivatives.field(results, slab.z), region)
  end, limits(v, window.reach))
  return table.unpack(results)
end

---@param v Volume
---@param o {sigma: number|Vector, window: Vector}
---@return Volume ...
local function orientation(v, o)
  local sigma = sigmas_of(v, o.sigma)
  local given = { sigma = sigma, window = o.window, inner = interior(v, sigma) }
  local reach = derivatives.reach(sigma, TRUNCATE).z + derivatives.reach(o.window, TRUNCATE).z
  return kit.map_slabs({
    label = "orientation",
    inputs = { v },
    halo = reach + 2 * margin(sigma.z),
    memory = derivatives.holding(7, 8)(v),
    arguments = o,
    run = function(slab, part)
      return of_slab(slab, part, given)
    end,
  })
end

vox.operation({
  name = "orientation",
  summary = "The direction of the fibre at each voxel, from the structure tensor.",
  description = [[
    It is the unit vector in the world along which the values change least, on any grid, with its
    largest component positive. Bright and dark fibres are alike. In 2D it lies in the plane.
    Gradients within 2.5 sigmas of a face are not used, so directions do not lean there.

    One `sigma` counts voxels along the axis of the finest spacing, and the Gaussian is as wide in
    the world along the others. If need be it is widened to one voxel of the coarsest axis. Three
    count voxels along each axis, and noise then pulls directions toward the most blurred one.

    The coherence is twice the gap between the tensor's two lowest eigenvalues, over the sum of all
    three. It is 1 in a bundle of straight fibres, and 0 in a plate and in noise, where the
    direction means nothing. In 2D it is the difference of the two over their sum. Where the values
    are constant, all four results are 0. A NaN spreads as far as the filters reach. Devices agree
    to about 1e-6 divided by the coherence.
  ]],
  options = {
    sigma = {
      type = "finite|vector",
      range = { 0, derivatives.MOST_SIGMA },
      default = 1,
      help = "of the Gaussian whose derivatives are taken, in voxels",
    },
    window = {
      type = "numbers",
      above = 0,
      range = { 0, derivatives.MOST_SIGMA },
      default = 4,
      help = "the sigma of the Gaussian over which they are averaged, in voxels",
    },
  },
  results = {
    { name = "dx", type = "volume", help = "the direction's component along the world's x" },
    { name = "dy", type = "volume", help = "that along y" },
    { name = "dz", type = "volume", help = "that along z" },
    { name = "coherence", type = "volume", help = "how clear the direction is, from 0 to 1" },
  },
  stream = true,
  example = [[
    local rods = vox.map("sin(x - z) + sin(y)", {}, {like=vox.grid{size={16, 16, 16}}})
    local dx, dy, dz = rods:orientation{sigma=1, window=3}
    assert(math.abs(dx:get(8, 8, 8) - math.sqrt(0.5)) < 1e-3 and math.abs(dy:get(8, 8, 8)) < 1e-3)
  ]],
  run = orientation,
})
