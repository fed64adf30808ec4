-- Completes what is typed in the REPL: names, methods, options, choices and paths. It follows
-- names but never calls anything.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local registry = require("voxkiln.declare.registry")

---@param path string such as a.b.c
---@param scope table
---@return any
local function resolve(path, scope)
  local ok, found = pcall(function()
    local value = scope
    for name in path:gmatch("[^.]+") do
      value = value[name]
    end
    return value
  end)
  return ok and found or nil
end

---@param value any
---@return string[]
local function keys_of(value)
  local names = {}
  for key in pairs(type(value) == "table" and value or {}) do
    names[#names + 1] = type(key) == "string" and key:find("^%a[%w_]*$") and key or nil
  end
  return names
end

-- The result of a call is not known without making it, so it is taken for a volume.
---@return string[]
local function volume_methods()
  local names = {}
  for _, declaration in ipairs(registry.all()) do
    names[#names + 1] = declaration.method_of.volume and declaration.name or nil
  end
  return names
end

---@param value any
---@param separator string
---@return string[]
local function members(value, separator)
  local meta = getmetatable(value)
  if rawequal(value, require("voxkiln")) then
    return { "version", table.unpack(registry.names()) }
  elseif type(meta) == "table" and meta.fields then
    local fields, methods = class.members(value)
    return separator == "." and fields or methods
  elseif class.of(value) == "vector" then
    return { "x", "y", "z" }
  end
  return keys_of(type(value) == "string" and string or value)
end

-- The operation whose table of options is open at the end of `before`, and what it has so far.
---@param before string
---@return Declaration?
---@return string
local function open_call(before)
  local flat = before:gsub('"[^"]*"', "_"):gsub("'[^']*'", "_")
  repeat
    local previous = flat
    flat = flat:gsub("{[^{}]*}", "_"):gsub("%([^(){]*%)", "_")
  until flat == previous
  local head, given = flat:match("^(.*){([^{}]*)$")
  local name = head and (head:match("([%w_]+)%s*$") or head:match("([%w_]+)%s*%([^()]*$"))
  return name and registry.find(name), given
end

-- The values of the option whose `=` ends `before`, as Lua writes them.
---@param before string
---@param quote string that has been typed, if any
---@return string[]
local function choices_after(before, quote)
  local declaration, given = open_call(before)
  local option = declaration and declaration.options[given:match("([%w_]+)%s*=%s*$")]
  local names = {}
  for _, choice in ipairs(option and require("voxkiln.declare.types").choices(option) or {}) do
    local is_word = type(choice) == "string"
    names[#names + 1] = quote ~= "" and is_word and choice .. quote
      or quote == "" and (is_word and '"' .. choice .. '"' or tostring(choice))
      or nil
  end
  return names
end

---@param before string
---@param scope table
---@return string[]
local function names_after(before, scope)
  local path, separator = before:match("([%w_.]*)([.:])$")
  local declaration, given = open_call(before)
  if before:find("^%s*%?%s*$") or before:find("^%s*help%s+$") then
    return registry.names()
  elseif path == "" then
    return separator == ":" and volume_methods() or {}
  elseif path then
    return members(resolve(path, scope), separator)
  elseif not (declaration and ("," .. given):find(",%s*$")) then
    return keys_of(scope)
  end
  local options = {}
  for name in pairs(declaration.options) do
    options[#options + 1] = not given:find("%f[%w_]" .. name .. "%s*=") and name .. "=" or nil
  end
  return options
end

---@param typed string a path
---@return string word
---@return string[] names
local function files_for(typed)
  local folder, word = typed:match("^(.-)([^/]*)$")
  local names = {}
  for _, name in ipairs(core.list_folder(folder == "" and "." or folder) or {}) do
    if name:sub(1, #word) == word and (word ~= "" or name:sub(1, 1) ~= ".") then
      names[#names + 1] = name .. (core.file_info(folder .. name) == "folder" and "/" or "")
    end
  end
  return word, names
end

-- What has been typed of a string that is still open.
---@param typed string
---@return string?
local function open_string(typed)
  local at = 1
  while true do
    local quote, start = typed:match("([\"'])()", at)
    local close = quote and typed:find(quote, start, true)
    if not close then
      return quote and typed:sub(start)
    end
    at = close + 1
  end
end

-- Returns the text that all candidates continue with, and the candidates.
---@param typed string
---@param scope table the globals
---@return string insert
---@return string[] candidates
return function(typed, scope)
  local path = open_string(typed)
  local before, word = typed:match("^(.-)([%w_]*)$")
  local names
  if path and typed:find("help%s*%(?%s*.[%w_]*$") then
    names = registry.names()
  elseif path then
    names = choices_after(typed:sub(1, -2 - #path), typed:sub(-1 - #path, -1 - #path))
    word = path
    if not names[1] then
      word, names = files_for(path)
    end
  else
    names = choices_after(before, "")
    names = names[1] and (word == "" or names[1] == "true") and names or {}
    if word ~= "" or not names[1] then
      local others = names_after(before, scope)
      table.move(others, 1, #others, #names + 1, names)
    end
  end

  local candidates, common = {}, nil
  for _, name in ipairs(names) do
    if name:sub(1, #word) == word then
      candidates[#candidates + 1] = name
      common = common or name
      while name:sub(1, #common) ~= common do
        common = common:sub(1, (utf8.len(common) and utf8.offset(common, -1) or #common) - 1)
      end
    end
  end
  table.sort(candidates)
  return (common or ""):sub(#word + 1), candidates
end
