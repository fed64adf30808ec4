-- Any value in one line.
local kit = require("voxkiln.kit")
local registry = require("voxkiln.declare.registry")

local MOST_ITEMS, DEEPEST, LONGEST_STRING = 24, 3, 200

---@param f function
---@return string
local function function_summary(f)
  local declaration = registry.of_function(f)
  if declaration then
    return "operation " .. require("voxkiln.front.help").usage(declaration)
  end
  local info = debug.getinfo(f, "S")
  return info.what == "C" and "function"
    or ("function of %s:%d"):format(info.short_src, info.linedefined)
end

---@param text string
---@return string
local function string_summary(text)
  local quoted = ("%q"):format(text:sub(1, LONGEST_STRING)):gsub("\\\n", "\\n")
  return #text > LONGEST_STRING and ("%s... %d bytes"):format(quoted, #text) or quoted
end

---@param value any
---@param depth? integer
---@return string
local function summary(value, depth)
  local meta = getmetatable(value)
  depth = depth or 0
  if type(value) == "string" then
    return string_summary(value)
  elseif type(value) == "function" then
    return function_summary(value)
  elseif kit.class.of(value) == "data table" then
    local names = table.concat(value.columns, ", "):gsub("%c", " ")
    return ("table of %d row%s: %s"):format(#value, #value == 1 and "" or "s", names)
  elseif rawequal(value, package.loaded.voxkiln) then
    return ("Voxkiln %s, with %d operations; help() lists them"):format(value.version,
      #registry.names())
  elseif type(meta) == "table" and meta.class and not meta.__tostring then
    return meta.class
  elseif type(value) ~= "table" or (type(meta) == "table" and meta.__tostring) then
    return (tostring(value):gsub("\n.*", " ..."))
  elseif depth >= DEEPEST then
    return "{...}"
  end
  local length, items, named = rawlen(value), {}, {}
  for i = 1, math.min(length, MOST_ITEMS) do
    items[i] = summary(value[i], depth + 1)
  end
  for key, item in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > length then
      local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$")
      named[is_name and key or "[" .. summary(key, DEEPEST) .. "]"] = item
    end
  end
  local names = kit.sorted_keys(named)
  for i = 1, math.min(#names, MOST_ITEMS - #items) do
    items[#items + 1] = names[i] .. " = " .. summary(named[names[i]], depth + 1)
  end
  local hidden = length + #names - #items
  items[#items + 1] = hidden > 0 and ("... %d more"):format(hidden) or nil
  return "{" .. table.concat(items, ", ") .. "}"
end

return summary
