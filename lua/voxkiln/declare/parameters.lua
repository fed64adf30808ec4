-- The declaration of one input or option.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")
local types = require("voxkiln.declare.types")

local parameters = {}

---@class Checked: Parameter
---@field check fun(value: any): any

parameters.FIELDS = {
  "name",
  "type",
  "default",
  "optional",
  "range",
  "above",
  "choices",
  "help",
  "of",
  "named_by",
  "whole",
}

-- These would otherwise be taken for classes that no value has.
parameters.OTHER_NAMES = {
  float = "number", double = "number", int = "integer", bool = "boolean", str = "string",
}

---@param given table
---@param known string[]
---@param what string
---@return table
function parameters.copy_fields(given, known, what)
  if class.of(given) ~= "table" then
    errors.fail("%s must be declared by a table, not %s", what, class.describe(given))
  end
  local copy = {}
  for _, key in ipairs(known) do
    copy[key] = given[key]
  end
  for key in pairs(given) do
    if copy[key] == nil then
      errors.fail("%s has the unknown field %s; %s", what, tostring(key), errors.hint(key, known))
    end
  end
  return copy
end

---@param given Parameter|string
---@param label string
---@param owner string
---@return Checked
function parameters.declare(given, label, owner)
  local what = ("%s of %s"):format(label, owner)
  if type(given) == "string" then
    given = { type = given }
  end
  local parameter = parameters.copy_fields(given, parameters.FIELDS, what)
  local kind = parameter.type
  if parameter.choices and (kind or "string") == "string" then
    parameter.type = "choice"
  elseif type(kind) ~= "string" or (kind == "choice" and not parameter.choices) then
    local names = table.concat(types.names(), ", ")
    errors.fail("%s needs choices, or a type: a class such as volume, or %s", what, names)
  elseif parameters.OTHER_NAMES[kind] then
    errors.fail("%s has the type %s; write %s", what, kind, parameters.OTHER_NAMES[kind])
  end
  parameter.check = types.checker(parameter, label)
  if parameter.default ~= nil then
    types.check(parameter.default, parameter, "the default of " .. what)
  end
  return parameter
end

return parameters
