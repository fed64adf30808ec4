-- Tables as comma-separated values (RFC 4180), with the names in the first line.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")

-- A spreadsheet runs what starts like a formula even in quotes, but not after an apostrophe.
---@param text string
---@param guards boolean
---@return string
local function quoted(text, guards)
  local is_formula = guards and (text:find("^%s*[=+@-]") or text:find("^[\t\r]"))
  return '"' .. (is_formula and "'" or "") .. text:gsub('"', '""') .. '"'
end

---@param cell Cell
---@param guards boolean
---@return string
local function field(cell, guards)
  if type(cell) == "number" then
    return core.format_number(cell)
  elseif type(cell) == "string" then
    return quoted(cell, guards)
  end
  return cell == nil and "" or tostring(cell)
end

---@param t DataTable
---@param guards boolean
---@param put fun(line: string)
local function encode(t, guards, put)
  local names = t.columns
  for i, name in ipairs(names) do
    names[i] = name:find("^[%a_][%w_]*$") and name or quoted(name, guards)
  end
  put(table.concat(names, ",") .. "\n")
  local function encoded(cell)
    return field(cell, guards)
  end
  for _, fields in datatable.encoded_rows(t, encoded, true) do
    local line = table.concat(fields, ",")
    put(line == "" and '""\n' or line .. "\n") -- readers skip blank lines
  end
end

---@param t DataTable
---@param path string
---@param o {guard: boolean, unit: string?}
local function write(t, path, o)
  datatable.refuse_unit(o)
  local output <close> = core.output_open(path)
  encode(t, o.guard, function(line)
    core.output_write(output, line)
  end)
  core.output_commit(output)
end

---@class CsvFormat: Format
---@field encode fun(t: DataTable, guards: boolean, put: fun(line: string))

---@type CsvFormat
return {
  name = "CSV",
  extensions = { "csv" },
  encode = encode,
  read = function(path, o)
    datatable.refuse_unit(o)
    return require("voxkiln.io.formats.csv.reader")(path)
  end,
  write = { ["data table"] = write },
  write_options = {
    guard = {
      type = "boolean",
      default = true,
      help = "puts ' before text that a spreadsheet would take for a formula",
    },
  },
}
