-- The kinds of value that operations take and return: volume, array, grid and so on. A value's
-- methods are its class's own, and every operation whose first input is of its class.
local errors = require("voxkiln.base.errors")

local class = {}

-- Where methods come from. The registry of operations puts itself here.
---@type {find: (fun(name: any): Declaration?), all: (fun(): Declaration[])}
class.operations = nil

-- Each class's `decode`, by its name.
---@type table<string, fun(parts: table): any>
class.decoders = {}

---@class Class: table
---@field class string
---@field fields? table<string, fun(self: any): any> read-only
---@field shown? string[] fields that give the private ones of their names
---@field methods? table<string, function>
---@field item? fun(self: any, index: number): any
---@field advice? string how to get a changed value
---@field encode? fun(self: any): table simpler values, which travel between ranks in its place
---@field decode? fun(parts: table): any
---@field is_lasting? boolean users store what `encode` gives, so its meaning never changes
---@field [string] any its metamethods

-- The class's name, or else Lua's name for the type.
---@param value any
---@return string
function class.of(value)
  local meta = getmetatable(value)
  return type(meta) == "table" and rawget(meta, "class") or type(value)
end

-- The value in a few words, for a message.
---@param value any
---@return string
function class.describe(value)
  local kind = class.of(value)
  if kind == "string" then
    return #value > 40 and ("'%s...'"):format(value:sub(1, 40)) or ("'%s'"):format(value)
  elseif kind == "nil" or kind == "number" or kind == "boolean" or kind == "vector" then
    return tostring(value)
  elseif kind == "table" and #value > 0 and #value <= 4 and type(value[1]) ~= "table" then
    local items = {}
    for i, item in ipairs(value) do
      items[i] = type(item) == "table" and "{...}" or class.describe(item)
    end
    for key in next, value do
      items[#items + 1] = type(key) == "string" and #items < 6 and key .. "=..." or nil
    end
    return "{" .. table.concat(items, ", ") .. "}"
  elseif kind == "table" and #value > 0 then
    return ("a list of %d"):format(#value)
  end
  return (kind:find("^[aeiou]") and "an " or "a ") .. kind
end

-- The names that may follow `value.` and `value:`.
---@param value any
---@return string[] fields
---@return string[] methods
function class.members(value)
  local meta = getmetatable(value)
  local methods = {}
  for name in pairs(meta.methods) do
    methods[name] = true
  end
  for _, declaration in ipairs(class.operations.all()) do
    methods[declaration.name] = declaration.method_of[meta.class] or methods[declaration.name]
  end
  return errors.sorted_keys(meta.fields), errors.sorted_keys(methods)
end

-- What other tools call things.
local OUR_NAMES = { save = "write", shape = "size", type = "dtype" }

---@param value any
---@param key any
local function no_such_member(value, key)
  local elsewhere = errors.sorted_keys((class.operations.find(key) or {}).method_of or {})
  if elsewhere[1] then
    local problem = "%s has no method %s, which is for a %s"
    errors.fail(problem, class.describe(value), key, table.concat(elsewhere, " or a "))
  end
  local fields, methods = class.members(value)
  local names = table.move(fields, 1, #fields, #methods + 1, methods)
  local nearest = errors.nearest(OUR_NAMES[key] or key, names)
  local hint = nearest and ("did you mean %s?"):format(nearest)
    or ("its fields are %s, and vox.help() lists the operations"):format(table.concat(fields, ", "))
  errors.fail("%s has no field or method %s; %s", class.describe(value), tostring(key), hint)
end

-- Completes a metatable. Keys that start with an underscore are the class's private state.
---@param meta Class
---@return Class
function class.define(meta)
  local fields, methods = meta.fields or {}, meta.methods or {}
  meta.fields, meta.methods, class.decoders[meta.class] = fields, methods, meta.decode
  for _, name in ipairs(meta.shown or {}) do
    local key = "_" .. name
    fields[name] = function(self)
      return self[key]
    end
  end

  function meta.__index(self, key)
    if methods[key] then
      return methods[key]
    elseif fields[key] then
      return fields[key](self)
    elseif meta.item and type(key) == "number" then
      return meta.item(self, key)
    elseif type(key) == "string" and key:sub(1, 1) == "_" then
      return nil
    end
    local declaration = class.operations.find(key)
    if not (declaration and declaration.method_of[meta.class]) then
      no_such_member(self, key)
    end
    return declaration and declaration.call
  end

  function meta.__newindex(self, key)
    local advice = meta.advice and "; " .. meta.advice or ""
    errors.fail("cannot set the field %s of %s%s", tostring(key), class.describe(self), advice)
  end

  return meta
end

return class
