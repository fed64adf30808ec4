-- Values written as text: 3, true, bone, 1,2,3 or {{0, 0}, {90, 1}} or {preset="bone"}. They look
-- like Lua's tables, but are only ever data.
local kit = require("voxkiln.kit")

local literal = {}

local DEEPEST = 32
local CLOSERS = { ["{"] = "}", ["["] = "]" }
local CONSTANTS = {
  ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0,
}

-- A number or a truth if the word is one, and else the word.
---@param word string
---@return number|boolean|string
function literal.word(word)
  local constant = CONSTANTS[word]
  if constant ~= nil then
    return constant
  end
  return tonumber(word) or word
end

---@param text string
---@param at integer
---@return integer # past spaces and comments
local function skip(text, at)
  repeat
    local before = at
    at = text:match("^%s*#[^\n]*()", at) or text:match("^%s*()", at)
  until at == before
  return at
end

---@param text string
---@param at integer
---@param wanted string
local function stumble(text, at, wanted)
  local found = at > #text and "the end" or ("'%s'"):format(text:match("^%C?%C?%C?%C?%C?%C?", at))
  error({ ("expected %s at %s"):format(wanted, found) })
end

local read_items

---@param text string
---@param at integer
---@param depth integer
---@return any value
---@return integer after
local function read_value(text, at, depth)
  local closer = CLOSERS[text:sub(at, at)]
  if closer and depth < DEEPEST then
    return read_items(text, at + 1, closer, depth + 1)
  end
  local _, quoted, after = text:match("^([\"'])(.-)%1()", at)
  if quoted then
    return quoted, after
  end
  local word = text:match("^[^%s,={}%[%]\"']+", at) or stumble(text, at, "a value")
  return literal.word(word), at + #word
end

-- Commas or spaces part the items. `closer` is empty for the end of the text.
---@param text string
---@param at integer
---@param closer string
---@param depth integer
---@return table items
---@return integer after
function read_items(text, at, closer, depth)
  local items = {}
  at = skip(text, at)
  while text:sub(at, at) ~= closer do
    if at > #text then
      stumble(text, at, closer)
    end
    local name, after = text:match("^([%w_]+)%s*=%s*()", at)
    items[name and literal.word(name) or #items + 1], at = read_value(text, after or at, depth)
    at = skip(text, text:match("^%s*,?()", at))
  end
  return items, at + 1
end

-- The items of the text, whose outermost braces may be left out.
---@param text string
---@return table? items
---@return string? problem
function literal.items(text)
  local ok, items = pcall(read_items, text, 1, "", 0)
  if not ok then
    return nil, type(items) == "table" and items[1] or tostring(items)
  end
  local is_wrapped = type(items[1]) == "table" and next(items, next(items)) == nil
  return is_wrapped and items[1] or items
end

-- The same for a text file, where lines without braces are the rows of a list.
---@param text string
---@return table? items
---@return string? problem
function literal.rows(text)
  if text:gsub("#[^\n]*", ""):find("[{[=]") then
    return literal.items(text)
  end
  return require("voxkiln.io.formats.list.rows").parse(text)
end

-- The text that literal.items reads as this value. A long list has a line for each row.
---@param value any
---@return string? # nil if it holds anything but numbers, truths, words and tables
function literal.format(value)
  local kind, items = kit.class.of(value), {}
  if kind == "number" or kind == "boolean" then
    return kind == "number" and kit.format_number(value) or tostring(value)
  elseif kind == "string" then
    return (value:find('"') and "'%s'" or '"%s"'):format(value)
  elseif kind ~= "table" and kind ~= "vector" then
    return nil
  end
  for i, key in ipairs(#value > 0 and value or kit.sorted_keys(value)) do
    local text = literal.format(value[#value > 0 and i or key])
    if not text then
      return nil
    end
    items[i] = #value > 0 and text or key .. "=" .. text
  end
  local has_rows = #value > 3 and type(value[1]) == "table"
  return "{" .. table.concat(items, has_rows and ",\n  " or ", ") .. "}"
end

return literal
