-- The XML around the arrays of a VTK file, which are appended to it as raw bytes.
local texts = require("voxkiln.io.text")

local writing = {}

writing.UNIT = "length_unit" -- the name of a field of the data set
writing.NAME = "values" -- of an array, unless the user gives one

writing.TYPE_NAMES = {
  u8 = "UInt8",
  i8 = "Int8",
  u16 = "UInt16",
  i16 = "Int16",
  u32 = "UInt32",
  i32 = "Int32",
  u64 = "UInt64",
  i64 = "Int64",
  f32 = "Float32",
  f64 = "Float64",
}

---@type Parameter
writing.array = { type = "string", optional = true, help = "the name of the array to read" }

---@param name string
---@param dtype string
---@param components integer
---@param offset integer
---@return string
function writing.array_tag(name, dtype, components, offset)
  local tag = '<DataArray type="%s" Name="%s" NumberOfComponents="%d" format="appended" '
    .. 'offset="%d"/>\n'
  return tag:format(writing.TYPE_NAMES[dtype], texts.escaped(name), components, offset)
end

local UNIT_FIELD = [[
<FieldData>
<Array type="String" Name="%s" NumberOfTuples="1" format="ascii">%s 0</Array>
</FieldData>
]]

local OPENING = [[
<?xml version="1.0"?>
<VTKFile type="%s" version="1.0" byte_order="LittleEndian" header_type="UInt64"%s>
<%s%s>
%s%s</%s>
<AppendedData encoding="raw">
_]]

---@class VtkOpening
---@field kind "ImageData"|"PolyData"
---@field attributes? string of the element of that name
---@field piece string
---@field unit? string
---@field compress? boolean

-- All that comes before the first array.
---@param fields VtkOpening
---@return string
function writing.opening(fields)
  local kind, unit = fields.kind, fields.unit
  local compressor = fields.compress and ' compressor="vtkZLibDataCompressor"' or ""
  local field = unit and UNIT_FIELD:format(writing.UNIT, table.concat({ unit:byte(1, -1) }, " "))
  return OPENING:format(kind, compressor, kind, fields.attributes or "", field or "", fields.piece,
    kind)
end

writing.CLOSING = "\n</AppendedData>\n</VTKFile>\n"

return writing
