-- Tables as JSON (RFC 8259): a list with an object for each row.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local errors = require("voxkiln.base.errors")

-- JSON and HTML must be UTF-8, and a file's name need not be.
---@param text string
---@return string
local function as_utf8(text)
  local pieces, from = {}, 1
  while true do
    local _, bad = utf8.len(text, from)
    pieces[#pieces + 1] = text:sub(from, bad and bad - 1)
    if not bad then
      return table.concat(pieces, "\u{fffd}")
    end
    from = bad + 1
  end
end

---@param text string
---@return string
local function quoted(text)
  return '"' .. as_utf8(text):gsub('[%c"\\]', function(character)
    return character:find("%c") and ("\\u%04x"):format(character:byte()) or "\\" .. character
  end) .. '"'
end

-- A table is a list, unless it has names or is marked by this metatable.
local OBJECT = {}

---@param item any
---@param infinity? string what stands for it; by default null
---@return string
local function value(item, infinity)
  if type(item) == "number" then
    local endless = item == item and infinity and (item < 0 and "-" or "") .. infinity or "null"
    return math.abs(item) < math.huge and core.format_number(item) or endless
  elseif type(item) ~= "table" then
    return item == nil and "null"
      or type(item) == "boolean" and tostring(item)
      or quoted(tostring(item))
  end
  local is_list, parts = #item > 0 or next(item) == nil and getmetatable(item) ~= OBJECT, {}
  for i, key in ipairs(is_list and item or errors.sorted_keys(item)) do
    parts[i] = is_list and value(key, infinity)
      or quoted(tostring(key)) .. ": " .. value(item[key], infinity)
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(parts, ", "))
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

---@class JsonFormat: Format
local json = { name = "JSON", extensions = { "json" }, write = { ["data table"] = write } }
json.encode, json.as_utf8, json.OBJECT = value, as_utf8, OBJECT
return json
