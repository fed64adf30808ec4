-- Filters that factor into one along each axis: the Gaussian, and the extremes over a box.
local kit = require("voxkiln.kit")
local window = require("lib.window")
local dtype, launch, volume = kit.dtype, kit.launch, kit.volume

local separable = {}

local TILE = 32
-- The radii, times the bytes of a value, that fit a thread's registers when all axes go together,
-- and shared memory when one goes alone.
local FUSED_BYTES, SINGLE_BYTES = 32, 160
local WORST_GAIN = 0.05 -- the relative error of a derivative that passes without a warning

---@class SeparableFilter: Border
---@field op Combination
---@field radius integer[]
---@field weights? number[][] for each axis, from -radius to radius
---@field gains? table<integer, number> the sum of an axis's weights, where that is not 1

-- Planes for each block: enough that its first few, which give no result, matter little.
---@param size integer[]
---@param radius integer
---@return integer depth
---@return integer blocks
local function slabs(size, radius)
  local tiles = launch.divide_up(size[1], TILE) * launch.divide_up(size[2], TILE)
  local tuned = kit.tuned("separable")
  local to_fill_device = size[3] * tiles // (tuned.blocks_per_processor * kit.device().processors)
  local enough = math.max(tuned.planes_per_radius * radius, 16)
  local depth = math.max(math.min(enough, to_fill_device), 2 * radius, 1)
  return depth, tiles * launch.divide_up(size[3], depth)
end

-- Which part of a filter a launch applies.
---@class Piece
---@field axis? integer the only one to filter along
---@field shift? integer of the window along it
---@field keeps_out? boolean add to what `out` holds

-- One launch of templates/filters/separable.cu.
---@param out Volume
---@param v Volume
---@param f SeparableFilter
---@param piece Piece
local function tiled(out, v, f, piece)
  local axes, whole = piece.axis == 3 and { 1, 3, 2 } or { 1, 2, 3 }, v.size
  local strides = { 1, whole.x, whole.x * whole.y }
  local size, radius, shift, taps = {}, {}, {}, {}
  for i, axis in ipairs(axes) do
    size[i], radius[i] = whole[axis], (piece.axis or axis) == axis and f.radius[axis] or 0
    shift[i] = piece.axis == axis and piece.shift or 0
    taps[i] = f.weights and radius[i] > 0 and f.weights[axis] or { 1 } -- extremes read none
  end
  local depth, blocks = slabs(size, radius[3])
  local pass = {
    y_stride = strides[axes[2]],
    z_stride = strides[axes[3]],
    shift = { shift[1], shift[2] },
    size = size,
    depth = depth,
    keeps_out = piece.keeps_out or false,
  }
  local weights = { x = taps[1], y = taps[2], z = taps[3] }
  local params = { T = v.dtype, OP = f.op, RX = radius[1], RY = radius[2], RZ = radius[3] }
  local k, shape =
    kit.kernels("filters/separable", params).separable, launch.threads(blocks * launch.THREADS)
  k:launch(shape, out, v, pass, weights, kit.border.arguments(f, out.dtype))
end

-- A sum along one axis, as windows of `radius` side by side. The last overlaps the one before, with
-- zeros, so that it reads nothing beyond the whole window.
---@param out Volume
---@param v Volume
---@param f SeparableFilter
---@param axis integer
---@param radius integer
local function sum_in_pieces(out, v, f, axis, radius)
  local all, width = assert(f.weights)[axis], 2 * radius + 1
  for first = 1, #all, width do
    local start, weights = math.min(first, #all - width + 1), {}
    for k = 1, width do
      weights[k] = start + k > first and all[start + k - 1] or 0
    end
    local part = { op = f.op, radius = { [axis] = radius }, weights = { [axis] = weights } }
    part.border, part.value = f.border, f.value
    tiled(out, v, part,
      { axis = axis, shift = start - 1 + radius - f.radius[axis], keeps_out = first > 1 })
  end
end

-- Taps beyond the axis's length see what a nearer one sees, so they add their weight to it.
---@param weights number[]
---@param length integer
---@param border string
---@return integer[] steps
---@return number[] weights
local function folded(weights, length, border)
  local periods = { wrap = length, reflect = 2 * length, mirror = math.max(2 * length - 2, 1) }
  local period = periods[border]
  local steps, sums, place = {}, {}, {}
  for k, weight in ipairs(weights) do
    local step = k - 1 - #weights // 2
    step = period and (step + period // 2) % period - period // 2
      or math.max(-length, math.min(step, length))
    place[step] = place[step] or #steps + 1
    steps[place[step]], sums[place[step]] = step, (sums[place[step]] or 0) + weight
  end
  return steps, sums
end

-- Replaces `chain.volume` by what fill(out, chain.volume, ...) makes of it.
---@param chain {volume: Volume, dtype: string}
---@param fill fun(out: Volume, v: Volume, ...: any)
---@param ... any
local function advance(chain, fill, ...)
  local previous <close> = chain.volume
  chain.volume = volume.empty(previous.grid, chain.dtype)
  fill(chain.volume, previous, ...)
end

-- Each pass puts up to nine copies of the window so far side by side.
---@param chain {volume: Volume, dtype: string}
---@param f SeparableFilter
---@param axis integer
local function widen(chain, f, axis)
  local reached, radius = 0, f.radius[axis]
  while reached < radius do
    local steps, width = { 0 }, 2 * reached + 1
    for copy = 1, math.min(4, launch.divide_up(radius - reached, width)) do
      local step = math.min(copy * width, radius - reached)
      table.move({ -step, step }, 1, 2, #steps + 1, steps)
    end
    -- The first pass has brought the constant in, and a window beyond the end still covers the end.
    local o = reached > 0 and f.border == "constant" and { border = "nearest" } or f
    advance(chain, window.apply, f.op, window.along(axis, steps), o)
    reached = reached + steps[#steps]
  end
end

---@param v Volume
---@param f SeparableFilter
---@return Volume
local function run(v, f)
  local name, size = window.result_type(v, f.op), v.size
  local bytes, has_tiles = math.max(dtype.info[name].size, 4), kit.device().like_gpu
  local widest = math.max(table.unpack(f.radius))
  kit.border.arguments(f, name)
  if widest == 0 then
    return v:astype({ dtype = name })
  end
  local chain = { volume = volume.share(v), dtype = name }
  if has_tiles and widest * bytes <= FUSED_BYTES and size.x * size.y < 1 << 31 then
    advance(chain, tiled, f, {})
    return chain.volume
  end
  for axis, radius in ipairs(f.radius) do
    if radius > 0 and has_tiles and radius * bytes <= SINGLE_BYTES then
      advance(chain, tiled, f, { axis = axis })
    elseif radius == 0 or not f.weights then
      widen(chain, f, axis)
    elseif has_tiles and radius < 2 * size[axis] then
      advance(chain, sum_in_pieces, f, axis, SINGLE_BYTES // bytes)
    else
      advance(chain, window.apply, f.op,
        window.along(axis, folded(f.weights[axis], size[axis], f.border)), f)
    end
    if f.value and f.gains then -- the constant beyond the faces has been filtered too
      f.value = f.value * (f.gains[axis] or 1)
    end
  end
  return chain.volume
end

-- As SciPy cuts it off.
---@param sigma number
---@param truncate number
---@return integer
function separable.gaussian_radius(sigma, truncate)
  return math.floor(truncate * sigma + 0.5)
end

-- The weights of a Gaussian's derivative, from -radius on. They are the bell times a Hermite
-- polynomial.
---@param sigma number
---@param radius integer
---@param order integer
---@return number[]
local function gaussian_weights(sigma, radius, order)
  local weights, sum = {}, 0
  for step = -radius, radius do
    weights[#weights + 1] = step == 0 and 1 or math.exp(-0.5 * (step / sigma) ^ 2)
    sum = sum + weights[#weights]
  end
  for k, weight in ipairs(weights) do
    local before, factor = 0, 1
    for n = 0, order - 1 do
      before, factor = factor, ((k - 1 - radius) * factor - n * before) / sigma ^ 2
    end
    weights[k] = weight / sum * factor
  end
  return weights
end

-- A bell that is sampled too coarsely, or cut off too soon, gets the derivative of x^order wrong.
---@param weights number[]
---@param order integer
---@param axis integer
local function check_derivative(weights, order, axis)
  local name, gain = ("xyz"):sub(axis, axis), 0
  if #weights == 1 then
    kit.fail("a derivative along %s needs a sigma of 0.7 or so along it; or use gradient", name)
  end
  for k, weight in ipairs(weights) do
    for n = 1, order do
      weight = weight * (k - 1 - #weights // 2) / n
    end
    gain = gain + weight
  end
  if math.abs(gain - 1) > WORST_GAIN then
    kit.warn_once("the derivative along %s is off by %.0f%%; raise sigma or truncate", name,
      100 * math.abs(gain - 1))
  end
end

-- Divides the weights in place, and returns their sum.
---@param weights number[]
---@param length number
---@return number
local function per_length(weights, length)
  local sum = 0
  for k, weight in ipairs(weights) do
    weights[k], sum = weight / length, sum + weight / length
  end
  return sum
end

---@param v Volume
---@param o {sigma: Vector, order: Vector, truncate: number, border: string, value: number?}
---@return Volume
function separable.gaussian(v, o)
  local f = { op = "SUM", radius = {}, weights = {}, border = o.border, value = o.value }
  if v.size.z == 1 and o.order[3] > 0 then
    kit.fail("a 2D image has no derivative along z; give order as {x, y, 0}")
  end
  for axis, sigma in ipairs(window.within(v, o.sigma)) do
    local radius, order = separable.gaussian_radius(sigma, o.truncate), o.order[axis]
    f.radius[axis], f.weights[axis] = radius, gaussian_weights(sigma, radius, order)
    if order > 0 then
      check_derivative(f.weights[axis], order, axis)
      f.gains = f.gains or {}
      f.gains[axis] = per_length(f.weights[axis], v.spacing[axis] ^ order)
    end
  end
  if f.gains then
    kit.check_limits({ shear = "warn" }, { v })
  end
  return run(v, f)
end

---@param v Volume
---@param op Combination
---@param radius integer[]
---@param o Border
---@return Volume
function separable.box(v, op, radius, o)
  local clipped = kit.vector.build(function(axis)
    return math.min(radius[axis], v.size[axis]) -- a wider box sees nothing more
  end)
  return run(v, { op = op, radius = clipped, border = o.border, value = o.value })
end

return separable
