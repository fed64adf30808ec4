-- What the filters share: their options, and the launch of templates/filters/taps.cu.
local kit = require("voxkiln.kit")
local array, dtype, launch = kit.array, kit.dtype, kit.launch

local window = {}

---@alias Combination "SUM"|"MAX"|"MIN"

---@class Taps
---@field offsets integer[] x, y and z of each
---@field weights? number[]

local STRETCH, ROWS = 256, 8

---@type Parameter
window.radius = {
  type = "integers",
  range = { 0, 1 << 24 },
  help = "voxels to each side of the centre",
}

-- A 2D image is filtered in its plane only.
---@param v Volume
---@param widths number[]
---@return Vector
function window.within(v, widths)
  return kit.vector.new(widths[1], widths[2], v.size.z == 1 and 0 or widths[3])
end

---@param v Volume
---@param op Combination
---@return string
function window.result_type(v, op)
  return op == "SUM" and dtype.real(v.dtype) or v.dtype
end

-- Taps along one axis.
---@param axis integer
---@param steps integer[]
---@param weights? number[]
---@return Taps
function window.along(axis, steps, weights)
  local offsets = {}
  for _, step in ipairs(steps) do
    for k = 1, 3 do
      offsets[#offsets + 1] = k == axis and step or 0
    end
  end
  return { offsets = offsets, weights = weights }
end

-- Filters `v` into `out`. With `keeps_out`, what `out` holds takes part too.
---@param out Volume
---@param v Volume
---@param op Combination
---@param taps Taps
---@param o Border
---@param keeps_out? boolean
function window.apply(out, v, op, taps, o, keeps_out)
  local size, mode, constant = v.size, kit.border.arguments(o, out.dtype)
  local offsets <close> = array.from_list("i32", taps.offsets)
  local weights <close> = taps.weights and array.from_list("f64", taps.weights) or false
  local blocks = launch.divide_up(size.x, STRETCH) * launch.divide_up(size.y * size.z, ROWS)
  local shape, count = { grid = blocks, block = launch.THREADS }, #taps.offsets // 3
  local k = kit.kernels("filters/taps", { T = v.dtype, OP = op }).taps
  k:launch(shape, out, v, size, offsets, weights, count, mode, constant, keeps_out or false)
end

---@param o {radius: Vector, border: string}
---@return Vector
---@return boolean
function window.halo(o)
  return o.radius, o.border == "wrap"
end

-- A declaration's `memory`, for a filter that holds so many volumes of its input's type.
---@param count integer
---@return fun(v: Volume): integer
function window.holding(count)
  return function(v)
    return count * dtype.info[v.dtype].size
  end
end

return window
