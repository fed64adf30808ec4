-- The lines of a text as a list. A line of several items is a row, and # starts a comment.
local core = require("voxkiln.core")
local text = require("voxkiln.io.text")

local rows = {}

rows.LONGEST = 64 << 20

local CONSTANTS = {
  ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0,
}

local MISSING = { nan = true, na = true, ["n/a"] = true, null = true, none = true, inf = true }

---@class Line
---@field number integer
---@field text string without its comment
---@field bare string the same, with q for all that is in quotes

---@param line Line
---@param problem string
---@param ... any
local function refuse(line, problem, ...)
  error({ ("line %d %s"):format(line.number, problem:format(...)) })
end

---@param content string
---@return Line[] # those that are not blank
local function split_lines(content)
  local lines, number = {}, 0
  for whole in content:gsub("\r\n?", "\n"):gmatch("([^\n]*)\n?") do
    number = number + 1
    local bare = whole:gsub("([\"'])(.-)%1", function(_, inner)
      return ("q"):rep(#inner + 2)
    end)
    local comment = bare:find("%f[^%s,;\0]#") or #bare + 1
    local line = { number = number, text = whole:sub(1, comment - 1) }
    local failed = bare:match("^#%u+[/!?][%u%d/!?]*%f[%s,;\0]", comment) or bare:match("^#NV$")
    if failed then
      refuse(line, "has %s, a spreadsheet's mark of a missing value", failed)
    end
    line.bare = text.trimmed(bare:sub(1, comment - 1))
    lines[#lines + 1] = line.bare:find("[^%s,;]") and line or nil
  end
  return lines
end

-- One number on each line, as in 0 and 22,5 and 45. Were all of them like 22,5, they could be
-- pairs, unless one has a zero that no whole number starts with.
---@param lines Line[]
---@return boolean
local function is_column_of_decimals(lines)
  local has_sign = false
  for i, line in ipairs(lines) do
    local is_whole = line.bare:find("^[-+]?%d+$")
    if not (is_whole or text.with_point(line.bare) or (i == 1 and not line.bare:find("%d"))) then
      return false
    end
    has_sign = has_sign or (is_whole or line.bare:find(",0%d")) ~= nil
  end
  return has_sign
end

-- A comma between digits is a decimal one where tabs or semicolons part the items.
---@param lines Line[]
---@return boolean
local function has_decimal_commas(lines)
  local first, is_parted, spaced = nil, false, nil
  for _, line in ipairs(lines) do
    if line.bare:find("%d,%d") then
      first = first or line
      if line.bare:find(",%d+,") or line.bare:find("%d%.%d") or line.bare:find(",%s") then
        return false
      end
      spaced = spaced or line.bare:find("%d +[-+]?%d") and line
    end
    is_parted = is_parted or line.bare:find("[\t;]") ~= nil
  end
  if spaced and not is_parted then
    refuse(spaced, "has both spaces and commas between digits; write decimals with a point")
  end
  return first ~= nil and (is_parted or is_column_of_decimals(lines))
end

---@param word string
---@param is_quoted boolean
---@param has_commas boolean
---@return number|boolean|string
local function item_of(word, is_quoted, has_commas)
  if not is_quoted and CONSTANTS[word] ~= nil then
    return CONSTANTS[word]
  end
  return tonumber((is_quoted or has_commas) and text.with_point(word) or word) or word
end

---@param line Line
---@param has_commas boolean
---@return any[]
local function items_in(line, has_commas)
  local gaps, items = has_commas and "%s;" or "%s;,", {}
  if line.bare:find("^[,;]") or line.bare:find("[,;] *[,;]%s*[^%s,;]") then
    refuse(line, "has an empty field")
  end
  local at = line.text:find("[^" .. gaps .. "]")
  while at do
    local _, quoted, after = line.text:match("^([\"'])(.-)%1()", at)
    local word = quoted or line.text:match("^[^" .. gaps .. "]+", at)
    if not quoted and word:find("[\"']") then
      refuse(line, "has a stray quote")
    end
    items[#items + 1] = item_of(word, quoted ~= nil, has_commas)
    at = line.text:find("[^" .. gaps .. "]", after or at + #word)
  end
  return items
end

---@param items any[]
---@return integer
local function count_numbers(items)
  local count = 0
  for _, item in ipairs(items) do
    count = count + (type(item) == "number" and 1 or 0)
  end
  return count
end

-- A first line of words above mostly numbers names their columns, unless it stands for a missing
-- one. Any other word is then what an error points at.
---@param found any[][]
---@return boolean
local function has_heading(found)
  local numeric = 0
  for i = 2, #found do
    numeric = numeric + (count_numbers(found[i]) == #found[i] and 1 or 0)
  end
  local first = 2 * numeric >= #found and numeric > 0 and count_numbers(found[1]) == 0 and
    found[1][1]
  return type(first) == "string" and first:find("^%a") ~= nil and not MISSING[first:lower()]
end

---@param content string
---@return any[] items
---@return string? heading
local function parse(content)
  local lines, found = split_lines(content), {}
  local has_commas = has_decimal_commas(lines)
  for i, line in ipairs(lines) do
    found[i] = items_in(line, has_commas)
  end
  local heading = has_heading(found) and table.remove(found, 1)[1] or nil
  if #found == 1 then
    return found[1], heading
  end
  for i, row in ipairs(found) do
    found[i] = #row > 1 and row or row[1]
  end
  return found, heading
end

---@param content string
---@return any[]? items
---@return string? problem
function rows.parse(content)
  local ok, items, heading = pcall(parse, content)
  if not ok and type(items) ~= "table" then
    error(items, 0)
  elseif heading then
    core.note(("the line that starts with %q is taken as the heading of its list"):format(heading))
  end
  return ok and items or nil, not ok and items[1] or nil
end

return rows
