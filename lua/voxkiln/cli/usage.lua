-- The --help of a script or of an operation, from its declaration.
local class = require("voxkiln.class")
local core = require("voxkiln.core")
local help = require("voxkiln.help")
local values = require("voxkiln.cli.values")

local usage = {}

---@param parameter Parameter
---@return boolean
local function is_required(parameter)
  return parameter.default == nil and not parameter.optional
end

-- A value as it would be typed.
---@param value any
---@return string
local function typed(value)
  if type(value) == "number" then
    return core.format_number(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local items = {}
  for i, item in ipairs(value) do
    items[i] = class.of(item) == "table" and "{" .. typed(item) .. "}" or typed(item)
  end
  return table.concat(items, ",")
end

---@param parameter Parameter
---@param name string
---@return string
local function meaning(parameter, name)
  return (parameter.help and parameter.help .. ": " or "") .. values.how(parameter, name)
end

-- A row for each option that can be typed, with its default.
---@param options table<string, Parameter>
---@return string[][]
function usage.option_rows(options)
  local rows = {}
  for _, name in ipairs(help.option_names({ options = options })) do
    local option = options[name]
    local default = option.default ~= nil and typed(option.default) or ""
    local note = is_required(option) and "; required" or ""
    rows[#rows + 1] = values.can_type(option)
        and { name .. "=" .. default, meaning(option, name) .. note }
      or nil
  end
  return rows
end

-- Such as `INPUT [OUTPUT] h=VALUE [NAME=VALUE...]`.
---@param declaration ScriptDeclaration
---@return string
local function synopsis(declaration)
  local parts, has_more = {}, false
  for i, input in ipairs(declaration.inputs) do
    parts[i] = (is_required(input) and "%s" or "[%s]"):format(input.name:upper())
  end
  for _, name in ipairs(help.option_names(declaration)) do
    local required = is_required(declaration.options[name])
    parts[#parts + 1], has_more = required and name .. "=VALUE" or nil, not required
  end
  parts[#parts + 1] = has_more and "[NAME=VALUE...]" or nil
  return table.concat(parts, " ")
end

---@param command string
---@param declaration ScriptDeclaration
---@return string
function usage.page(command, declaration)
  local parts = { (("Usage: %s %s"):format(command, synopsis(declaration)):gsub(" $", "")) }
  parts[2] = help.prose(declaration)
  local rows = {}
  for i, input in ipairs(declaration.inputs) do
    local is_plain_path = input.type == "path" and input.help
    local default = input.default ~= nil and "; by default " .. typed(input.default) or ""
    rows[i] = { input.name:upper(), (is_plain_path or meaning(input, input.name)) .. default }
  end
  local options = usage.option_rows(declaration.options)
  table.move(options, 1, #options, #rows + 1, rows)
  parts[#parts + 1] = #rows > 0 and help.two_columns(rows) or nil
  return table.concat(parts, "\n\n")
end

return usage
