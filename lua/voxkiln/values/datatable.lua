-- A table of results: named columns of numbers, text and booleans. It never changes, so tables
-- share their columns freely.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")

local datatable = {}

---@alias Cell number|string|boolean|nil
---@alias Column table<integer, Cell> may work out its cells on demand, so only index it
---@alias Row table<string, Cell>

---@class DataTable
---@field columns string[]
---@field _names string[]
---@field _columns table<string, Column>
---@field _length integer
---@field _row table the metatable of its rows
---@field [string] function
---@field [integer] Row
---@operator len: integer

local SHOWN_ROWS, LINE_WIDTH = 20, 100
local IS_CELL = { number = true, string = true, boolean = true, ["nil"] = true }

-- For a column that was read from a file, the text of those numbers that it wrote otherwise than
-- we would, such as 007, by row. They may be names, so they are written back as they were.
---@type table<Column, table<integer, string>>
local spellings = setmetatable({}, { __mode = "k" })

local DataTable = class.define({
  class = "data table",
  advice = "use with{name=value}",
  is_lasting = true,
  encode = function(self)
    local columns = {}
    for name, column in pairs(self._columns) do
      columns[name] = table.move(column, 1, #self, 1, {})
    end
    return { self._names, columns, #self }
  end,
  decode = function(parts)
    return datatable.new(parts[1], parts[2], parts[3])
  end,
})

---@param cell Cell
---@return string
local function show(cell)
  if math.type(cell) == "float" then
    return cell ~= cell and "nan" or ("%.6g"):format(cell)
  end
  return cell == nil and "" or (tostring(cell):gsub("%c", " "))
end

---@param row Row
---@return string
local function show_row(row)
  local parts = {}
  for _, name in ipairs(getmetatable(row).names) do
    parts[#parts + 1] = row[name] ~= nil and ("%s = %s"):format(name, show(row[name])) or nil
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

---@param names string[]
---@param columns table<string, Column>
---@param length integer
---@return DataTable
function datatable.new(names, columns, length)
  local row = { names = names, __tostring = show_row }
  return setmetatable({ _names = names, _columns = columns, _length = length, _row = row },
    DataTable)
end

---@param column Column
---@param index integer
---@param text string?
function datatable.spell(column, index, text)
  spellings[column] = spellings[column] or {}
  spellings[column][index] = text
end

-- A column whose cells are worked out when they are read.
---@param cell fun(index: integer): Cell
---@return Column
function datatable.computed(cell)
  return setmetatable({}, {
    __index = function(_, index)
      return cell(index)
    end,
  })
end

---@param name any
local function check_name(name)
  if type(name) ~= "string" then
    errors.fail("columns must be named, as in {label=1, volume=2.5}, but one is called %s", name)
  end
end

---@param cell any
---@param name string
---@param index integer
---@return Cell
local function checked(cell, name, index)
  if not IS_CELL[type(cell)] then
    errors.fail("%s in row %d must be a number, text or a boolean, not %s",
      name, index, class.describe(cell))
  end
  return cell
end

-- A row from a table keeps that table's order of columns. Other names follow alphabetically.
---@param row Row
---@return string[]
local function names_in(row)
  for name in pairs(row) do
    check_name(name)
  end
  local known, own = (getmetatable(row) or {}).names or {}, errors.sorted_keys(row)
  local names = {}
  for _, name in ipairs(known) do
    names[#names + 1] = row[name] ~= nil and name or nil
  end
  return table.move(own, 1, #own, #names + 1, names)
end

-- Gives each new name an empty column.
---@param names string[]
---@param columns table<string, Column>
---@param more string[]
function datatable.add_names(names, columns, more)
  for _, name in ipairs(more) do
    check_name(name)
    if not columns[name] then
      names[#names + 1], columns[name] = name, {}
    end
  end
end

---@param rows Row[]
---@param first_names string[]
---@return DataTable
function datatable.from_rows(rows, first_names)
  local names, columns = {}, {}
  datatable.add_names(names, columns, first_names)
  for index, row in ipairs(rows) do
    if class.of(row) ~= "table" then
      errors.fail("row %d must be like {label=1, volume=2.5}, not %s", index, class.describe(row))
    end
    for name, cell in pairs(row) do
      if not columns[name] then
        datatable.add_names(names, columns, names_in(row))
      end
      columns[name][index] = checked(cell, name, index)
    end
  end
  return datatable.new(names, columns, #rows)
end

---@param t DataTable
---@param name string
---@return Column
function datatable.column(t, name)
  if not t._columns[name] then
    errors.fail("the table has no column %s; %s", name, errors.hint(name, t._names))
  end
  return t._columns[name]
end

-- The rows at `indices`, in that order. 0 stands for a row of missing cells.
---@param t DataTable
---@param indices integer[]
---@return DataTable
function datatable.pick(t, indices)
  local columns = {}
  for name, column in pairs(t._columns) do
    local cells = {}
    for i, index in ipairs(indices) do
      if index > 0 then
        cells[i] = column[index]
        if spellings[column] then
          datatable.spell(cells, i, spellings[column][index])
        end
      end
    end
    columns[name] = cells
  end
  return datatable.new(t._names, columns, #indices)
end

-- `write` offers unit= for every value, but a table cannot know which of its columns are lengths.
---@param o {unit: string?}
function datatable.refuse_unit(o)
  if o.unit then
    errors.fail("unit= does not apply to a table; read the scan with unit= before measuring it")
  end
end

-- Iterates over each row's number and a list of encode(cell), in the order of the columns.
---@param t DataTable
---@param encode fun(cell: Cell): string
---@param as_spelled? boolean numbers that were read from a file keep their text
---@return fun(): integer?, string[]
function datatable.encoded_rows(t, encode, as_spelled)
  local index = 0
  return function()
    index = index + 1
    local texts = {}
    for i = 1, index <= #t and #t._names or 0 do
      local column = t._columns[t._names[i]]
      local spelled = as_spelled and spellings[column]
      texts[i] = spelled and spelled[index] or encode(column[index])
    end
    return index <= #t and index or nil, texts
  end
end

---@param self DataTable
---@return string[]
function DataTable.fields.columns(self)
  return table.move(self._names, 1, #self._names, 1, {})
end

function DataTable.__len(self)
  return self._length
end

-- Each reading gives a copy. Beyond the last row it is nil, so that ipairs works.
function DataTable.item(self, index)
  index = math.tointeger(index)
  if not index or index < 1 or index > self._length then
    return nil
  end
  local row = {}
  for name, column in pairs(self._columns) do
    row[name] = column[index]
  end
  return setmetatable(row, self._row)
end

---@param t DataTable
---@param name string
---@param given any
---@return Column
local function make_column(t, name, given)
  local is_list, cells = class.of(given) == "table", {}
  if is_list and #given ~= #t then
    errors.fail("with: %s has %d values, but the table has %d rows", name, #given, #t)
  end
  for index = 1, #t do
    local cell = given
    if is_list then
      cell = given[index]
    elseif type(given) == "function" then
      cell = given(t[index])
    end
    cells[index] = checked(cell, name, index)
  end
  return cells
end

-- Adds or replaces columns. Each is one value for all rows, a list, or a function of the row.
---@param self DataTable
---@param given table<string, any>
---@return DataTable
function DataTable.methods.with(self, given)
  if class.of(self) ~= DataTable.class or class.of(given) ~= "table" then
    errors.fail("with: a table takes its new columns by name, as in t:with{file=path}")
  end
  local names, columns = {}, {}
  datatable.add_names(names, columns, self._names)
  datatable.add_names(names, columns, names_in(given))
  for _, name in ipairs(names) do
    columns[name] = given[name] == nil and self._columns[name]
      or make_column(self, name, given[name])
  end
  return datatable.new(names, columns, #self)
end

-- The heading and the shown cells of a column, all of one width. Numbers line up on the right.
---@param t DataTable
---@param name string
---@return string[]
---@return integer width
local function printed_column(t, name)
  local lines, column, is_text = { show(name) }, t._columns[name], false
  local is_cut = #t > SHOWN_ROWS
  for line = 1, math.min(#t, SHOWN_ROWS + 1) do
    local cell = column[is_cut and line > SHOWN_ROWS // 2 and #t - SHOWN_ROWS - 1 + line or line]
    is_text = is_text or type(cell) == "string"
    lines[line + 1] = show(cell)
  end
  if #t > SHOWN_ROWS + 1 then
    lines[SHOWN_ROWS // 2 + 2] = "..."
  end
  local width = 0
  for _, text in ipairs(lines) do
    width = math.max(width, utf8.len(text) or #text)
  end
  for line, text in ipairs(lines) do
    local padding = (" "):rep(width - (utf8.len(text) or #text))
    lines[line] = is_text and text .. padding or padding .. text
  end
  return lines, width
end

-- Columns that do not fit a line go on in another block below.
function DataTable.__tostring(self)
  local blocks, used = {}, math.huge
  for _, name in ipairs(self._names) do
    local lines, width = printed_column(self, name)
    used = used + 2 + width
    if used > LINE_WIDTH then
      blocks[#blocks + 1], used = lines, width
    else
      for line, text in ipairs(lines) do
        blocks[#blocks][line] = blocks[#blocks][line] .. "  " .. text
      end
    end
  end
  for i, lines in ipairs(blocks) do
    blocks[i] = (table.concat(lines, "\n") .. "\n"):gsub(" +\n", "\n")
  end
  return ("%s%d row%s"):format(table.concat(blocks, "\n"), #self, #self == 1 and "" or "s")
end

return datatable
