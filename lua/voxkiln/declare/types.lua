-- The types that an operation's inputs and options may have. Any other type is the name of a
-- class, such as volume or array, and "a|b" takes either.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local vector = require("voxkiln.base.vector")

local types = {}

---@class Parameter
---@field name? string
---@field type? string
---@field default? any
---@field optional? boolean may be left out although it has no default
---@field range? number[] inclusive; for vectors, of each component
---@field above? number an exclusive lower bound
---@field choices? any[]
---@field help? string
---@field of? string the type of the items of a list or a table, or of what a function returns
---@field main? string for a table result: the field that the shell writes to the output file
---@field whole? boolean for a volume among the options, such as a kernel: it is not cut into slabs
---@field is_names? boolean for a list of strings: in the shell, only commas part them
---@field fields? table<string, string> the types of a table's fields, for a result
---@field named_by? string for a table of inputs, the input whose text has the names that it needs
---@field chosen_by? string an option: a result "a|b" is a b if that is given, and else an a
---@field each? string a list among the options, for each of whose items the last result comes once

---@class Type
---@field wants string
---@field convert fun(value: any, parameter: Parameter): any nil if the value does not suit

---@param value any
---@return number?
local function finite(value)
  return type(value) == "number" and math.abs(value) < math.huge and value or nil
end

---@param value any
---@return integer?
local function whole(value)
  return type(value) == "number" and math.tointeger(value) or nil
end

-- `missing` is what z is for a 2D image, and `spreads` lets one number stand for three.
---@param component fun(value: any): number?
---@param missing? number
---@param spreads? boolean
---@return fun(value: any): Vector?
local function three(component, missing, spreads)
  return function(value)
    if spreads and type(value) == "number" then
      value = { value, value, value }
    end
    local kind = class.of(value)
    if (kind ~= "table" and kind ~= "vector") or #value > 3 then
      return nil
    end
    local x, y, z = value[1] or value.x, value[2] or value.y, value[3] or value.z or missing
    x, y, z = component(x), component(y), component(z)
    return x and y and z and vector.new(x, y, z) or nil
  end
end

---@param meanings table<any, any>
---@return fun(value: any): any
local function lookup(meanings)
  return function(value)
    return meanings[value]
  end
end

---@param name string
---@return fun(value: any): any
local function of_class(name)
  return function(value)
    if class.of(value) == name then
      return value
    end
  end
end

local as_vector = three(finite)

---@type table<string, Type>
local TYPES = {
  any = {
    wants = "any value",
    convert = function(value)
      return value
    end,
  },
  number = {
    wants = "a number",
    convert = function(value)
      return type(value) == "number" and value == value and value or nil
    end,
  },
  finite = { wants = "a finite number", convert = finite },
  value = { wants = "a number", convert = of_class("number") }, -- a voxel's, so NaN too
  integer = { wants = "a whole number", convert = whole },
  boolean = { wants = "true or false", convert = of_class("boolean") },
  path = {
    wants = "a path",
    convert = function(value)
      return type(value) == "string" and value ~= "" and not value:find("\0") and value or nil
    end,
  },
  list = {
    wants = "a list",
    convert = function(value)
      local is_table = class.of(value) == "table" or class.of(value) == "vector"
      for key in next, is_table and value or {} do -- a named item would be passed over in silence
        is_table = is_table and math.type(key) == "integer"
      end
      return is_table and (#value > 0 or next(value) == nil) and value or nil
    end,
  },
  choice = {
    wants = "one of its choices",
    convert = function(value, parameter)
      for _, choice in ipairs(parameter.choices) do
        if value == choice then
          return choice
        end
      end
    end,
  },
  dtype = {
    wants = "one of " .. table.concat(dtype.names, ", "),
    convert = function(value)
      return dtype.info[value] and dtype.info[value].name
    end,
  },
  axis = { wants = "x, y or z", convert = lookup({ x = "x", y = "y", z = "z" }) },
  connectivity = {
    wants = "1, 2 or 3 (or 6, 18 or 26)",
    convert = lookup({ 1, 2, 3, [6] = 1, [18] = 2, [26] = 3 }),
  },
  unit = { wants = "m, mm, um, nm or angstrom", convert = lookup(grid.UNITS) },
  vector = { wants = "three numbers, {x, y, z}", convert = as_vector },
  numbers = { wants = "one number or three", convert = three(finite, nil, true) },
  integers = { wants = "one whole number or three", convert = three(whole, nil, true) },
  size = { wants = "whole numbers, {x, y, z}", convert = three(whole, 1) },
  voxel = { wants = "whole numbers, {x, y, z}", convert = three(whole, 0) },
  interval = {
    wants = "two numbers, {low, high}",
    convert = function(value)
      local is_pair = class.of(value) == "table"
        and #value == 2
        and finite(value[1])
        and finite(value[2])
      return is_pair and value[1] <= value[2] and { value[1], value[2] } or nil
    end,
  },
  axes = {
    wants = "three vectors, one for each axis",
    convert = function(value)
      local axes = class.of(value) == "table"
        and #value == 3
        and { as_vector(value[1]), as_vector(value[2]), as_vector(value[3]) }
      return axes and axes[1] and axes[2] and axes[3] and axes or nil
    end,
  },
  grid = {
    wants = "a volume or a grid",
    convert = function(value)
      return class.of(value) == "volume" and value.grid or of_class("grid")(value)
    end,
  },
  -- operation.lua checks that it shares the first input's grid.
  aligned = { wants = "a volume on the same grid", convert = of_class("volume") },
}

---@param parameter Parameter
---@return string
local function bounds(parameter)
  local low, high = table.unpack(parameter.range or {})
  local parts = {}
  parts[1] = parameter.above and "above " .. core.format_number(parameter.above)
  if low and high and low > -math.huge and high < math.huge then
    return (" from %s to %s"):format(core.format_number(low), core.format_number(high))
  elseif low and low > -math.huge then
    parts[#parts + 1] = "of at least " .. core.format_number(low)
  elseif high and high < math.huge then
    parts[#parts + 1] = "of at most " .. core.format_number(high)
  end
  return (#parts > 0 and " " or "") .. table.concat(parts, " and ")
end

-- What a parameter takes, in words.
---@param parameter Parameter
---@return string
function types.wants(parameter)
  local parts = {}
  for name in parameter.type:gmatch("[^|]+") do
    local wants = TYPES[name] and TYPES[name].wants
      or (name:find("^[aeiou]") and "an " or "a ") .. name
    parts[#parts + 1] = name == "choice" and "one of " .. table.concat(parameter.choices, ", ")
      or wants
  end
  return table.concat(parts, " or ") .. bounds(parameter)
end

---@param value any
---@param parameter Parameter
---@return boolean
local function in_bounds(value, parameter)
  if class.of(value) == "vector" then
    return in_bounds(value[1], parameter)
      and in_bounds(value[2], parameter)
      and in_bounds(value[3], parameter)
  elseif type(value) ~= "number" then
    return true
  end
  local range = parameter.range or {}
  return value >= (range[1] or value)
    and value <= (range[2] or value)
    and (not parameter.above or value > parameter.above)
end

-- A function that returns a value in the form that `run` gets, or raises an error about `label`.
---@param parameter Parameter
---@param label string
---@return fun(value: any): any
function types.checker(parameter, label)
  local converters = {}
  for name in parameter.type:gmatch("[^|]+") do
    converters[#converters + 1] = TYPES[name] and TYPES[name].convert or of_class(name)
  end
  local is_bounded = parameter.range or parameter.above
  return function(value)
    for _, convert in ipairs(converters) do
      local converted = convert(value, parameter)
      if converted ~= nil and (not is_bounded or in_bounds(converted, parameter)) then
        return converted
      end
    end
    errors.fail("%s must be %s, not %s", label, types.wants(parameter), class.describe(value))
  end
end

-- The value in the form that `run` would get, for what a declaration cannot check.
---@param value any
---@param parameter Parameter
---@param label string
---@return any
function types.check(value, parameter, label)
  return types.checker(parameter, label)(value)
end

local FEW_VALUES = {
  axis = { "x", "y", "z" },
  boolean = { true, false },
  connectivity = { 1, 2, 3 },
  dtype = dtype.names,
  unit = { "m", "mm", "um", "nm", "angstrom" },
}

-- The values that a parameter may have, if they are few. Completion offers them.
---@param parameter Parameter
---@return any[]
function types.choices(parameter)
  local found = {}
  for kind in parameter.type:gmatch("[^|]+") do
    local list = kind == "choice" and parameter.choices or FEW_VALUES[kind] or {}
    table.move(list, 1, #list, #found + 1, found)
  end
  return found
end

-- The names of the types that are not classes.
---@return string[]
function types.names()
  return errors.sorted_keys(TYPES)
end

return types
