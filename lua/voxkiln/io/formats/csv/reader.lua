-- Reads values that commas, semicolons or tabs separate into a table. What is in quotes stays text.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local formats = require("voxkiln.io.formats")
local records = require("voxkiln.io.formats.csv.records")
local text = require("voxkiln.io.text")

local WORDS = { ["true"] = true, ["false"] = false, inf = math.huge, ["-inf"] = -math.huge }
WORDS.nan, WORDS["-nan"] = 0 / 0, 0 / 0

local SURPLUS_HINT = "; remove any title above the names, and write decimals with a point"

-- A file while it is read.
---@class CsvFile
---@field path string
---@field separator string
---@field names string[]
---@field columns table<string, Cell[]>
---@field blank_row? integer the first with no values
---@field parted_row? integer the first that has a tab or a semicolon, if there is one column
---@field marks table<string, {word: string, row: integer, is_sure: boolean}> by decimal mark

---@param word string
---@return Cell
local function bare_cell(word)
  local known = WORDS[word:lower()]
  if known ~= nil then
    return known
  end
  return not word:find("[xX]") and tonumber(word) or word ~= "" and word or nil
end

-- Keeps a number with each decimal mark: the first that cannot be thousands, or else the first.
---@param f CsvFile
---@param word string
---@param row integer
local function note_mark(f, word, row)
  local mark = word:match("[,.]")
  local known = f.marks[mark]
  if mark and not (known and (known.is_sure or text.may_be_grouped(word))) then
    f.marks[mark] = { word = word, row = row, is_sure = not text.may_be_grouped(word) }
  end
end

-- Semicolons are a sign of decimal commas. Tabs are a sign of nothing.
---@param f CsvFile
local function check_marks(f)
  local comma, point = f.marks[","], f.marks["."]
  local unsure = comma and not comma.is_sure and (point or f.separator ~= ";") and comma
    or comma and point and not point.is_sure and point
  if unsure then
    local problem = "row %d has %s, which may be a decimal or thousands; save it with points for "
      .. "decimals, and nothing between thousands"
    formats.fail(f.path, problem, unsure.row, unsure.word)
  elseif point and not point.is_sure and f.separator == ";" then
    formats.warn(f.path, "has %s in row %d, which is read as a decimal, not as thousands",
      point.word, point.row)
  end
end

---@param f CsvFile
---@param column Cell[]
---@param row integer
---@param word string
local function put_bare(f, column, row, word)
  local spelled = f.separator ~= "," and text.with_point(word) or word
  local cell = bare_cell(spelled)
  column[row] = cell
  if type(cell) == "number" then
    if f.separator ~= "," then
      note_mark(f, word, row)
    end
    if core.format_number(cell) ~= spelled then
      datatable.spell(column, row, spelled)
    end
  end
end

---@param record CsvRecord
---@return boolean
local function is_blank(record)
  return record[1] == "" and #record > 1 and table.concat(record) == ""
    and not next(record.is_quoted)
end

---@param f CsvFile
---@param record CsvRecord?
---@param row integer
local function put_record(f, record, row)
  if not record then
    return formats.fail(f.path, "row %d has a stray quote", row)
  end
  while #record > #f.names and record[#record] == "" do
    record[#record] = nil
  end
  if #record ~= #f.names then
    formats.fail(f.path, "row %d has %d fields, but the first line names %d%s", row, #record,
      #f.names, #record > #f.names and SURPLUS_HINT or "")
  end
  if not f.blank_row and is_blank(record) then
    f.blank_row = row
  end
  if #f.names == 1 and not record.is_quoted[1] and record[1]:find("[\t;]") then
    f.parted_row = f.parted_row or row
  end
  for i, name in ipairs(f.names) do
    if record.is_quoted[i] then
      f.columns[name][row] = record[i]
    else
      put_bare(f, f.columns[name], row, record[i])
    end
  end
end

-- A spreadsheet adds columns that were once in use, with no names and no cells.
---@param f CsvFile
---@param record CsvRecord?
local function take_names(f, record)
  record = record or formats.fail(f.path, "its names have a stray quote")
  ---@cast record CsvRecord
  local has_spare_columns = #record > 2 and record[#record] == "" and record[#record - 1] == ""
  while has_spare_columns and #record > 1 and record[#record] == "" do
    record[#record] = nil
  end
  datatable.add_names(f.names, f.columns, record)
  if #f.names < #record then
    formats.fail(f.path, "two of its columns have the same name; the names must be its first line")
  end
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
    local word = cells[first.string] --[[@as string?]]
    has_numbers = has_numbers or first.number ~= nil
    numeral = numeral or word and tonumber(word) and name
    if first.number and first.string then
      local problem = "%s: the column %s has text among its numbers, first in row %d"
      core.warn(problem:format(path, name, first.string))
    elseif word and word:find("^[-+]?%d[%d.]*,[%d,.]*%d$") then
      core.warn(("%s: the numbers of %s, such as %s, stay text"):format(path, name, word))
    end
  end
  if numeral and not has_numbers then
    core.warn(("%s: the numbers of %s are in quotes, so they stay text"):format(path, numeral))
  end
end

---@param path string
---@return DataTable
return function(path)
  local content = text.read(path)
  if not content:find("%S") then
    formats.fail(path, "it is empty")
  elseif not utf8.len(content) then
    formats.warn(path, "is not UTF-8, so some of its letters will be wrong; save it as CSV UTF-8")
  end
  local separator, start = records.find_separator(content)
  ---@type CsvFile
  local f = { path = path, separator = separator, names = {}, columns = {}, marks = {} }
  local record, at = records.read(content, start, separator)
  take_names(f, record)
  local length = 0
  while content:find("%S", at) do
    length, record, at = length + 1, records.read(content, at, separator)
    put_record(f, record, length)
  end
  check_marks(f)
  if f.parted_row then
    formats.warn(path, "is read as one column, though row %d has several fields; remove any title "
      .. "above the names", f.parted_row)
  elseif f.blank_row then
    formats.warn(path, "has rows with no values, which are kept; the first is row %d", f.blank_row)
  end
  if #f.names > 1 and f.names[#f.names] == "" and next(f.columns[""]) == nil then
    f.columns[table.remove(f.names)] = nil -- each line ends in a separator
  end
  local t = datatable.new(f.names, f.columns, length)
  warn_of_stray_text(formats.origin(path), t)
  return t
end
