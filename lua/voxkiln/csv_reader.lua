-- Reads comma-separated values (RFC 4180) into a table. What is in quotes stays text.
local datatable = require("voxkiln.datatable")
local formats = require("voxkiln.io.formats")

local WORDS = { ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge }
WORDS.nan, WORDS["-nan"] = 0 / 0, 0 / 0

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
    if text:sub(at, at) == '"' then
      cells[cells.n], at = quoted_cell(text, at)
    else
      local word = text:match("^[^,\r\n]*", at)
      cells[cells.n], at = convert(word), at + #word
    end
    local ending = at and text:sub(at, at)
    if not (ending and ending:find("^[,\r\n]?$")) then
      return nil, at
    end
    at = at + 1
  until ending ~= ","
  return cells, text:match("^[\r\n]*()", at) or at
end

---@param path string
---@return DataTable
return function(path)
  local file <close>, problem = io.open(path, "rb")
  local text = (file or formats.fail(path, "%s", problem)):read("a"):gsub("^\u{feff}", "")
  if text:find("\0") or not text:find("%S") then
    formats.fail(path, text:find("\0") and "it is not UTF-8 text" or "it is empty")
  end
  local header, at = read_record(text, text:match("^[\r\n]*()"), tostring)
  local names, columns, length = {}, {}, 0
  datatable.add_names(names, columns, header or formats.fail(path, "its names have a stray quote"))
  if header and #names < header.n then
    formats.fail(path, "two of its columns have the same name")
  end
  while at <= #text do
    local cells
    length, cells, at = length + 1, read_record(text, at, bare_cell)
    if not cells or cells.n ~= #names then
      local fault = cells and ("%d fields, not %d"):format(cells.n, #names) or "a stray quote"
      formats.fail(path, "row %d has %s", length, fault)
    end
    ---@cast cells table
    for i, name in ipairs(names) do
      columns[name][length] = cells[i]
    end
  end
  return datatable.new(names, columns, length)
end
