local expression = require("lib.expression")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local class, dtype, volume = kit.class, kit.dtype, kit.volume

local MOST_INPUTS = 32

---@class MapInputs
---@field names table<string, string> each input's name in the kernel
---@field volumes Volume[]
---@field numbers number[]
---@field grid Grid?

-- Inputs are renamed by their place, so that no name of the user's can clash with the kernel's.
---@param inputs table<string, any>
---@param like Grid?
---@return MapInputs
local function sort_inputs(inputs, like)
  local sorted, first = { names = {}, volumes = {}, numbers = {}, grid = like }, "like"
  for name in pairs(inputs) do
    if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") then
      kit.fail("inputs must be named, as in {a=v, t=0.5}")
    elseif name:find("^[xyz]$") then
      kit.fail("an input cannot be called %s: x, y and z are the voxel's indices", name)
    end
  end
  for _, name in ipairs(kit.sorted_keys(inputs)) do
    local value = inputs[name]
    if class.of(value) == "volume" then
      if not sorted.grid then
        sorted.grid, first = value.grid, name
      end
      kit.grid.check_same(sorted.grid, value.grid, first .. " and " .. name)
      table.insert(sorted.volumes, value)
      sorted.names[name] = "v" .. #sorted.volumes
    elseif type(value) == "number" or type(value) == "boolean" then
      table.insert(sorted.numbers, value)
      sorted.names[name] = "s" .. #sorted.numbers
    else
      kit.fail("the input %s must be a volume or a number, not %s", name, class.describe(value))
    end
  end
  if not sorted.grid then
    kit.fail("needs a volume among its inputs, or like=")
  elseif #sorted.volumes + #sorted.numbers > MOST_INPUTS then
    kit.fail("takes at most %d inputs", MOST_INPUTS)
  end
  return sorted
end

---@param text string
---@param inputs MapInputs
---@param out string
---@return table<string, any>
local function parameters(text, inputs, out)
  local code, is_indexed = expression.translate(text, inputs.names)
  local arguments, pointers, values, dtypes = "", "", "", { out }
  for i, v in ipairs(inputs.volumes) do
    arguments = ("%s, const %s *in%d"):format(arguments, v.dtype, i)
    pointers, values = ("%s, in%d"):format(pointers, i), ("%s, real v%d"):format(values, i)
    dtypes[i + 1] = v.dtype
  end
  for i = 1, #inputs.numbers do
    arguments = ("%s, real s%d"):format(arguments, i)
  end
  return {
    OUT = out,
    REAL = dtype.real(table.unpack(dtypes)),
    INDEXED = is_indexed and 1 or 0,
    ARGUMENTS = arguments,
    INPUTS = pointers,
    FUNCTION = ("(real x, real y, real z%s) { return %s; }"):format(values, code),
  }
end

vox.operation({
  name = "map",
  summary = "Evaluates an expression at every voxel, in one fused kernel.",
  description = [[
    The syntax is C's, with real division and no ^. x, y and z are the voxel's indices. It computes
    in f32, or in f64 if an input or the result is f64 or an integer of 32 bits or more, and the
    result is rounded and saturated to `dtype`. Changing a number among the inputs compiles nothing.

    It has pi, inf, nan, (int), abs, min, max, clamp, fmin, fmax, pow, sqrt, rsqrt, cbrt, hypot,
    exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan and their inverses, atan2, sinh, cosh,
    tanh, erf, erfc, floor, ceil, trunc, round, rint, fmod, fma, copysign, isnan, isinf and
    isfinite. Devices agree exactly on arithmetic and sqrt, and to a few units in the last place
    otherwise.
  ]],
  inputs = {
    { name = "expression", type = "string" },
    {
      name = "inputs",
      type = "table",
      default = {},
      help = "volumes on one grid, and numbers, by name",
    },
  },
  options = {
    dtype = { type = "dtype", default = "f32", help = "of the result" },
    like = {
      type = "grid",
      optional = true,
      help = "the result's grid, where no input is a volume",
    },
    stream = kit.options.stream,
  },
  results = { "volume" },
  stream = true,
  example = [[
    local ramp = vox.map("x + y / 2", {}, {like=vox.grid{size={8, 8, 8}}})
    local mask = vox.map("a * 2 > t", {a=ramp, t=20}, {dtype="u8"})
    assert(mask:count() == 8)
  ]],
  ---@param text string
  ---@param given table<string, any>
  ---@param o {dtype: string, like: Grid?, stream: boolean?}
  run = function(text, given, o)
    local inputs = sort_inputs(given, o.like)
    local params = parameters(text, inputs, o.dtype)
    local job = { label = "map", inputs = inputs.volumes, grid = inputs.grid, stream = o.stream }
    job.memory = dtype.info[o.dtype].size
    function job.run(slab, ...)
      local map = kit.kernels("core/map", volume.sized(slab.grid, params)).map
      local out, arguments = volume.empty(slab.grid, o.dtype), { ... }
      table.move(inputs.numbers, 1, #inputs.numbers, #arguments + 1, arguments)
      map:launch(kit.launch.elements(out.voxels), out, slab.z, table.unpack(arguments))
      return out
    end
    return (kit.map_slabs(job))
  end,
})
