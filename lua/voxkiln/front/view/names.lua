-- What a script calls the values that it shows, and how Lua would read the files.
local errors = require("voxkiln.base.errors")
local json = require("voxkiln.io.formats.json")
local kit = require("voxkiln.kit")

local names = {}

---@param name any
---@return boolean
function names.is_variable(name)
  return type(name) == "string" and name:find("^%a[%w_]*$") and load("local " .. name) and true
    or false
end

-- The name of the outermost variable of the user's that holds `value`, if there is one.
---@param value any
---@return string?
function names.variable_of(value)
  local found
  local function consider(name, held)
    found = rawequal(held, value) and names.is_variable(name) and name or found
    return name
  end
  local level, frame = 1, debug.getinfo(1, "S")
  while frame do
    local index = 1
    while errors.is_users(frame) and consider(debug.getlocal(level, index)) do
      index = index + 1
    end
    level, frame = level + 1, debug.getinfo(level + 1, "S")
  end
  for name, held in next, _G do
    consider(name, held)
  end
  return found
end

-- A value as Lua, on one line and in valid UTF-8.
---@param value any
---@return string
function names.literal(value)
  if type(value) == "string" then
    local unsafe = json.as_utf8(value) == value and '[%c"\\]' or '[%c"\\\128-\255]'
    return '"' .. value:gsub(unsafe, function(character)
      return ("\\%03d"):format(character:byte())
    end) .. '"'
  elseif type(value) ~= "table" then
    return type(value) == "number" and kit.format_number(value) or tostring(value)
  end
  local items = {}
  for i, key in ipairs(#value > 0 and value or kit.sorted_keys(value)) do
    items[i] = #value > 0 and names.literal(key) or key .. "=" .. names.literal(value[key])
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

return names
