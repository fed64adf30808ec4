-- What the filters share: their options, and the launch of templates/filters/taps.cu.
local kit = require("voxkiln.kit")
local array, dtype, launch = kit.array, kit.dtype, kit.launch

local window = {}

---@alias Combination "SUM"|"MAX"|"MIN"

---@class Border
---@field border string
---@field value? number

---@class Taps
---@field offsets integer[] x, y and z of each
---@field weights? number[]

local BORDERS = { nearest = 0, reflect = 1, mirror = 2, wrap = 3, constant = 4 } -- as in border.cuh
local STRETCH, ROWS = 256, 8

---@type Parameter
window.radius = {
  type = "integers",
  range = { 0, 1 << 24 },
  help = "voxels to each side of the centre",
}

-- Adds the options that say what lies beyond the volume.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function window.options(others)
  others.border = {
    choices = { "nearest", "reflect", "mirror", "wrap", "constant" },
    default = "nearest",
    help = "what lies beyond the volume, as in SciPy",
  }
  others.value = { type = "value", optional = true, help = "for a constant border; 0 if left out" }
  return others
end

-- The border's two kernel arguments. The constant must fit the type `name`.
---@param o Border
---@param name string
---@return integer mode
---@return number constant
function window.border(o, name)
  local value = o.value or 0
  if o.value and o.border ~= "constant" then
    kit.fail('value is for border="constant", but the border is %s', o.border)
  elseif not dtype.holds(name, value) then
    kit.fail("the border's value %s does not fit the volume's type %s; use astype", value, name)
  end
  return BORDERS[o.border], value
end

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
  local size, mode, constant = v.size, window.border(o, out.dtype)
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
