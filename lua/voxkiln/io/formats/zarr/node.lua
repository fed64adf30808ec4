-- The metadata of a group or an array, which each version of Zarr keeps in other files.
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local ledger = require("voxkiln.base.ledger")
local paths = require("voxkiln.base.paths")

local node = {}

local LONGEST_JSON = 1 << 28

node.FILES = { "zarr.json", ".zarray", ".zgroup", ".zattrs" }

---@class ZarrNode
---@field path string
---@field version 2|3
---@field is_array boolean
---@field fields table Zarr's own
---@field text string the JSON of those
---@field attributes table
---@field ome table the attributes that are OME's

---@return ZarrModule
function node.module()
  return c_module("zarr")
end

-- What the keys lead to, if it is of the Lua type `kind`. A store may have anything anywhere.
---@param kind type
---@param value any
---@param ... string|integer
---@return any
function node.get(kind, value, ...)
  for _, key in ipairs({ ... }) do
    if type(value) ~= "table" then
      return nil
    end
    value = value[key]
  end
  if type(value) == kind then
    return value
  end
end

-- The list or the object that the keys lead to, or an empty one.
---@param value any
---@param ... string|integer
---@return table
function node.list(value, ...)
  return node.get("table", value, ...) or {}
end

-- `value`, if it is a list of `count` numbers.
---@param value any
---@param count integer
---@return number[]?
function node.numbers(value, count)
  for i = 1, count do
    if not node.get("number", value, i) then
      return nil
    end
  end
  return #node.list(value) == count and value or nil
end

---@param path string
---@return boolean
function node.exists(path)
  for _, name in ipairs(node.FILES) do
    if core.file_info(paths.join(path, name)) == "file" then
      return true
    end
  end
  return false
end

-- Python writes these bare, though JSON has no such numbers.
---@param text string
---@return string
local function quote_non_finite(text)
  for _, word in ipairs({ "NaN", "%-?Infinity" }) do
    text = text:gsub("([:,[]%s*)(" .. word .. ")%f[%s,%]}]", '%1"%2"')
  end
  return text
end

---@param path string
---@return table? # nil if there is no such file
---@return string? text
local function read_json(path)
  local kind, size = core.file_info(path)
  if kind ~= "file" then
    return nil
  elseif size > LONGEST_JSON then
    formats.fail(path, "it is too long for metadata; the limit is 256 MiB")
  end
  local file <close>, refusal = io.open(path, "rb")
  local text = file and file:read("a") or formats.fail(path, "%s", tostring(refusal):sub(#path + 3))
  local decode = node.module().decode_json
  local value, problem = decode(text)
  value = value or decode(quote_non_finite(text))
  return node.get("table", value) or formats.fail(path, "it is not JSON: %s", problem), text
end

---@param path string
---@return ZarrNode?
function node.read(path)
  if not node.exists(path) then
    return nil
  end
  local n = { path = path, version = 3 }
  n.fields, n.text = read_json(paths.join(path, "zarr.json"))
  if n.fields then
    n.is_array, n.attributes = n.fields.node_type == "array", node.list(n.fields, "attributes")
  else
    local fields, text = read_json(paths.join(path, ".zarray"))
    n.version, n.is_array, n.fields, n.text = 2, fields ~= nil, fields or {}, text or ""
    n.attributes = read_json(paths.join(path, ".zattrs")) or {}
  end
  if (n.fields.zarr_format or n.version) ~= n.version then
    formats.fail(path, "its zarr_format is %s, where %d belongs", n.fields.zarr_format, n.version)
  end
  n.ome = node.get("table", n.attributes, "ome") or n.attributes
  return n
end

-- For a node that is an input, and is not only looked at before it is replaced.
---@param n ZarrNode
function node.note_read(n)
  if n.is_array then
    ledger.note_read(n.path) -- which stands for its chunks
  end
  for _, name in ipairs(node.FILES) do
    if core.file_info(paths.join(n.path, name)) then
      ledger.note_read(paths.join(n.path, name))
    end
  end
end

-- Makes the folder too.
---@param path string
---@param version 2|3
---@param attributes table
---@param array? table Zarr's fields, if it is no group
function node.write(path, version, attributes, array)
  local function save(name, value)
    core.write_file(paths.join(path, name), node.module().encode_json(value) .. "\n")
  end
  local fields = array or {}
  fields.zarr_format = version
  core.make_folders(path)
  if version == 3 then
    fields.node_type, fields.attributes = array and "array" or "group", attributes
    save("zarr.json", fields)
  else
    save(".zattrs", attributes)
    save(array and ".zarray" or ".zgroup", fields)
  end
end

return node
