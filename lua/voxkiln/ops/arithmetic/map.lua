local kit = require("voxkiln.kit")
local plan_of = require("lib.translation")
local run_plan = require("lib.run")
local slips = require("lib.slips")
local vox = require("voxkiln")
local class = kit.class

local MOST_INPUTS, MOST_OUTPUTS = 32, 16

---@class MapInputs
---@field names string[] of the volumes, and then of the numbers
---@field volumes Volume[]
---@field numbers number[] the last, which has no name, may be the value of a constant border
---@field dtypes string[] of the volumes, and then of the outputs
---@field grid Grid
---@field real string the type that it computes in

---@class MapOptions: Border
---@field dtype string|string[]
---@field dtypes string[] one for each output
---@field outputs? string[]
---@field like? Grid
---@field stream? boolean

---@param inputs table<string, any>
local function check_inputs(inputs)
  for name, value in pairs(inputs) do
    if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") then
      kit.fail("inputs must be named, as in {a=v, t=0.5}")
    elseif name:find("^[xyz]$") then
      kit.fail("an input cannot be called %s: x, y and z are the voxel's indices", name)
    elseif class.of(value) ~= "volume" and type(value) ~= "number" and type(value) ~= "boolean" then
      kit.fail("the input %s must be a volume or a number, not %s", name, class.describe(value))
    end
  end
end

---@param given table<string, any>
---@param like Grid?
---@return MapInputs
local function sort_inputs(given, like)
  check_inputs(given)
  local inputs = { names = {}, volumes = {}, dtypes = {}, numbers = {}, grid = like }
  local first = "like"
  for _, name in ipairs(kit.sorted_keys(given)) do
    local value = given[name]
    if class.of(value) == "volume" then
      if not inputs.grid then
        inputs.grid, first = value.grid, name
      end
      inputs.grid = kit.grid.common(inputs.grid, value.grid, first .. " and " .. name)
      table.insert(inputs.volumes, value)
      table.insert(inputs.dtypes, value.dtype)
      table.insert(inputs.names, #inputs.volumes, name)
    else
      table.insert(inputs.numbers, value == true and 1 or value or 0)
      table.insert(inputs.names, name)
    end
  end
  if not inputs.grid then
    kit.fail("needs a volume among its inputs, or like=")
  elseif #inputs.names > MOST_INPUTS then
    kit.fail("takes at most %d inputs", MOST_INPUTS)
  end
  return inputs
end

---@param o MapOptions
---@return string[]
local function output_types(o)
  local count, given, dtypes = o.outputs and #o.outputs or 1, o.dtype, {}
  if count < 1 or count > MOST_OUTPUTS then
    kit.fail("outputs must have from 1 to %d names, not %d", MOST_OUTPUTS, count)
  elseif type(given) == "table" and #given ~= count then
    kit.fail("dtype must be one type, or one for each of the %d outputs, not %d", count, #given)
  end
  for i = 1, count do
    if o.outputs then
      kit.check(o.outputs[i], { type = "string" }, "each of outputs")
    end
    dtypes[i] = type(given) == "table" and kit.check(given[i], { type = "dtype" }, "each dtype")
      or given
  end
  return dtypes
end

vox.operation({
  name = "map",
  summary = "Evaluates an expression at every voxel, in one fused kernel.",
  description = [[
    The syntax is C's, with real division and no ^. x, y and z are the voxel's indices, and
    `a[1, 0, -1]` is the neighbour at those offsets. Statements such as `t = a * 2;` may come first.
    With `outputs` there are only such statements, and it returns the variables that it names.

    It computes in f32, or in f64 if an input or a result is f64 or an integer of 32 bits or more,
    and a result is rounded and saturated to `dtype`. Whole numbers stay exact in comparisons,
    bitwise operators, remainders and integer results. Pass numbers among the inputs, so that one
    kernel serves for many values.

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
      named_by = "expression",
      help = "volumes on one grid, and numbers, by name",
    },
  },
  options = kit.options.border({
    dtype = { type = "dtype|list", of = "dtype", default = "f32", help = "of the results" },
    outputs = { type = "list", of = "string", optional = true, help = "the variables to return" },
    like = {
      type = "grid",
      optional = true,
      help = "the result's grid, where no input is a volume",
    },
    stream = kit.options.stream,
  }),
  results = { { type = "volume", each = "outputs", help = "a volume, or one for each output" } },
  stream = true,
  example = [[
    local ramp = vox.map("x + y / 2", {}, {like=vox.grid{size={8, 8, 8}}})
    local mask = vox.map("a * 2 > t", {a=ramp, t=20}, {dtype="u8"})
    local dx, dy = vox.map("p = a[1,0,0] - a; q = a[0,1,0] - a", {a=ramp}, {outputs={"p", "q"}})
    assert(mask:count() == 8 and dx:max() == 1 and dy:max() == 0.5)
  ]],
  ---@param text string
  ---@param given table<string, any>
  ---@param o MapOptions
  run = function(text, given, o)
    local inputs = sort_inputs(given, o.like)
    o.dtypes = output_types(o)
    table.move(o.dtypes, 1, #o.dtypes, #inputs.dtypes + 1, inputs.dtypes)
    inputs.real = kit.dtype.real(table.unpack(inputs.dtypes))
    local _, constant = kit.border.arguments(o, inputs.real)
    if o.border == "constant" then
      table.insert(inputs.numbers, constant)
    end
    local plan = plan_of(text, inputs, o)
    slips.check_masks(plan, inputs.volumes)
    return run_plan(plan, inputs, o)
  end,
})
