-- Tables as JSON (RFC 8259): a list with an object for each row.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")

-- JSON must be UTF-8, and a file's name need not be.
---@param text string
---@return string
local function quoted(text)
  local pieces = {}
  local from = 1 ---@type integer?
  repeat
    local _, bad = utf8.len(text, from)
    pieces[#pieces + 1] = text:sub(assert(from), bad and bad - 1)
    from = bad and bad + 1
  until not from
  local escaped = table.concat(pieces, "\u{fffd}"):gsub('[%c"\\]', function(character)
    return character:find("%c") and ("\\u%04x"):format(character:byte()) or "\\" .. character
  end)
  return '"' .. escaped .. '"'
end

---@param cell Cell
---@return string
local function value(cell)
  if type(cell) == "number" then
    return math.abs(cell) < math.huge and core.format_number(cell) or "null"
  elseif type(cell) == "string" then
    return quoted(cell)
  end
  return cell == nil and "null" or tostring(cell)
end

---@param t DataTable
---@param path string
---@param o {unit: string?}
local function write(t, path, o)
  datatable.refuse_unit(o)
  local output <close> = core.output_open(path)
  local keys = t.columns
  for i, name in ipairs(keys) do
    keys[i] = quoted(name) .. ": "
  end
  core.output_write(output, "[")
  for index, values in datatable.encoded_rows(t, value) do
    for i, key in ipairs(keys) do
      values[i] = key .. values[i]
    end
    core.output_write(output, (index > 1 and ",\n{" or "\n{") .. table.concat(values, ", ") .. "}")
  end
  core.output_write(output, "\n]\n")
  core.output_commit(output)
end

---@type Format
return { name = "JSON", extensions = { "json" }, write = { ["data table"] = write } }
