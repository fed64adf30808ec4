-- Reads comma-separated values (RFC 4180) into a table. What is in quotes stays text.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local formats = require("voxkiln.io.formats")

local WORDS = { ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge }
WORDS.nan, WORDS["-nan"] = 0 / 0, 0 / 0

local SEPARATORS = { [";"] = "semicolons", ["\t"] = "tabs" }

---@param word string
---@return string
local function trimmed(word)
  return word:find("%S") and word:match(".*%S", word:find("%S")) or ""
end

---@param word string
---@return Cell
local function bare_cell(word)
  local known = WORDS[word:lower()]
  if known ~= nil then
    return known
  end
  return not word:find("[xX]") and tonumber(word) or word ~= "" and word or nil
end

-- Undoes the apostrophe that the writer puts before what looks like a formula.
---@param text string
---@param at integer of the opening quote
---@return string? cell
---@return integer after
local function quoted_cell(text, at)
  local after = at
  repeat
    after = text:match('^"[^"]*"()', after)
  until not after or text:sub(after, after) ~= '"'
  local cell = after and text:sub(at + 1, after - 2):gsub('""', '"')
  local is_guarded = cell and (cell:find("^'%s*[=+@-]") or cell:find("^'[\t\r]"))
  return is_guarded and cell:sub(2) or cell, after
end

-- Returns the cells, their count in `n`, and where the next record starts.
---@param text string
---@param at integer
---@param convert fun(word: string): Cell
---@return table? cells nil if a quote is out of place
---@return integer after
local function read_record(text, at, convert)
  local cells = { n = 0 }
  repeat
    cells.n = cells.n + 1
    local quote = text:match('^ *()"', at)
    if quote then
      cells[cells.n], at = quoted_cell(text, quote)
    else
      local word = text:match("^[^,\r\n]*", at)
      cells[cells.n], at = convert(trimmed(word)), at + #word
    end
    local ending = at and text:sub(at, at)
    if not (ending and ending:find("^[,\r\n]?$")) then
      return nil, at
    end
    at = at + 1
  until ending ~= ","
  return cells, text:match("^%s*[\r\n]()", at) or at
end

---@param path string
---@param text string
---@return string[] names
---@return table<string, Cell[]> columns
---@return integer after
local function read_names(path, text)
  local header, at = read_record(text, assert(text:find("%S")), tostring)
  local other = text:match("%S[^\r\n]*"):gsub('"[^"]*"', ""):match("^[^,]-([;\t])[^,]*$")
  if other then
    local advice = "save it with commas, and with points for decimals"
    formats.fail(path, "it has %s between its fields; %s", SEPARATORS[other], advice)
  end
  local names, columns = {}, {}
  datatable.add_names(names, columns, header or formats.fail(path, "its names have a stray quote"))
  if header and #names < header.n then
    formats.fail(path, "two of its columns have the same name; the names must be its first line")
  end
  return names, columns, at
end

-- Such text would sort and compare as text, which is seldom what was meant.
---@param path string
---@param t DataTable
local function warn_of_stray_text(path, t)
  local has_numbers, numeral = false, nil
  for _, name in ipairs(t.columns) do
    local cells, first = datatable.column(t, name), {}
    for row = #t, 1, -1 do
      first[type(cells[row])] = row
    end
    has_numbers = has_numbers or first.number ~= nil
    numeral = numeral or first.string and tonumber(cells[first.string]) and name
    if first.number and first.string then
      local problem = "%s: the column %s has text among its numbers, first in row %d"
      core.warn(problem:format(path, name, first.string))
    end
  end
  if numeral and not has_numbers then
    core.warn(("%s: the numbers of %s are in quotes, so they stay text"):format(path, numeral))
  end
end

---@param path string
---@return DataTable
return function(path)
  local file <close>, problem = io.open(path, "rb")
  local text = (file or formats.fail(path, "%s", problem)):read("a"):gsub("^\u{feff}", "")
  if text:find("\0") or not text:find("%S") then
    formats.fail(path, text:find("\0") and "it is not UTF-8 text" or "it is empty")
  end
  local names, columns, at = read_names(path, text)
  local length = 0
  while text:find("%S", at) do
    local cells
    length, cells, at = length + 1, read_record(text, at, bare_cell)
    if not cells or cells.n ~= #names then
      local fault = cells and ("%d fields, but the first line names %d"):format(cells.n, #names)
      formats.fail(path, "row %d has %s", length, fault or "a stray quote")
    end
    ---@cast cells table
    for i, name in ipairs(names) do
      columns[name][length] = cells[i]
    end
  end
  local t = datatable.new(names, columns, length)
  warn_of_stray_text(path, t)
  return t
end
