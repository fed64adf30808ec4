-- MetaImage. Either extension may have its data after the header or in other files.
local detached = require("voxkiln.io.detached")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local paths = require("voxkiln.base.paths")
local raw = require("voxkiln.io.raw")
local read_fields = require("voxkiln.io.formats.metaimage.fields")

local AXES = { "x", "y", "z", "time" }

local TYPE_NAMES = {
  u8 = "MET_UCHAR",
  i8 = "MET_CHAR",
  u16 = "MET_USHORT",
  i16 = "MET_SHORT",
  u32 = "MET_UINT",
  i32 = "MET_INT",
  u64 = "MET_ULONG_LONG",
  i64 = "MET_LONG_LONG",
  f32 = "MET_FLOAT",
  f64 = "MET_DOUBLE",
}
local TYPES = { MET_ULONG = "u32", MET_LONG = "i32" }
for name, word in pairs(TYPE_NAMES) do
  TYPES[word] = name
end

---@param f MetaFields
---@param key string
---@param wanted string
---@return any
local function refuse(f, key, wanted)
  local value = f.values[key:lower()]
  local found = value and ("not %q"):format(value:sub(1, 80)) or "but is missing"
  return formats.fail(f.path, "its %s must be %s, %s", key, wanted, found)
end

---@param f MetaFields
---@param key string
---@param count integer
---@return number[]?
local function numbers(f, key, count)
  local value = f.values[key:lower()]
  return value and (lengths.parse(value, count) or refuse(f, key, count .. " numbers"))
end

---@param f MetaFields
---@param key string
---@param least integer
---@param default? integer
---@return integer
local function integer(f, key, least, default)
  local number = math.tointeger(tonumber(f.values[key:lower()] or default or ""))
  return number and number >= least and number or refuse(f, key, "a whole number from " .. least)
end

---@param f MetaFields
---@param key string
---@param default string
---@return boolean
local function flag(f, key, default)
  return (f.values[key:lower()] or default):find("^[Tt1]") ~= nil
end

---@param f MetaFields
---@param count integer
---@return RawAxis[]
local function axes_of(f, count)
  local axes = { { name = "channel", length = integer(f, "ElementNumberOfChannels", 1, 1) } }
  for i, length in ipairs(numbers(f, "DimSize", count) or refuse(f, "DimSize", "given")) do
    length = math.tointeger(length) or refuse(f, "DimSize", "whole numbers")
    axes[i + 1] = { name = AXES[i], length = length }
  end
  return axes
end

-- Each row of the matrix is one axis.
---@param h Header
---@param f MetaFields
---@param count integer
local function place(h, f, count)
  local steps = numbers(f, "ElementSpacing", count) or numbers(f, "ElementSize", count) or {}
  local offset = numbers(f, "Offset", count) or {}
  local matrix = numbers(f, "TransformMatrix", count * count)
  local unit, factors = lengths.common_unit(f.path, { f.values.distanceunits })
  h.unit, h.spacing, h.origin = unit, { 1, 1 }, { 0, 0, 0 }
  h.direction = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
  for axis = 1, math.min(count, 3) do
    local step = (steps[axis] or 1) * factors[1]
    h.spacing[axis], h.origin[axis] = math.abs(step), (offset[axis] or 0) * factors[1]
    for k = 1, math.min(count, 3) do
      local part = matrix and matrix[(axis - 1) * count + k] or h.direction[axis][k]
      h.direction[axis][k] = step < 0 and 0 - part or part
    end
  end
end

-- ITK passes over these too, but whoever wrote them meant something by them.
---@param f MetaFields
local function check_unapplied(f)
  local slope = tonumber(f.values.elementtointensityfunctionslope) or 1
  local offset = tonumber(f.values.elementtointensityfunctionoffset) or 0
  if slope ~= 1 or offset ~= 0 then
    formats.warn(f.path, "has an ElementToIntensityFunction, %g * value + %g, which is not applied",
      slope, offset)
  end
  local letters = (f.values.anatomicalorientation or ""):upper():match("^[RLAPSI]+")
  if letters and letters ~= ("RAI"):sub(1, #letters) and not f.values.transformmatrix then
    formats.warn(f.path, "has the AnatomicalOrientation %s, which is not applied; a "
      .. "TransformMatrix would be", letters)
  end
end

---@param path string
---@return Header
local function open(path)
  local f = read_fields(path)
  local count = integer(f, "NDims", 1)
  if count > #AXES then
    refuse(f, "NDims", "at most " .. #AXES)
  end
  local word = (f.values.elementtype or ""):upper():gsub("_ARRAY$", "")
  local name = TYPES[word] or refuse(f, "ElementType", "a number type such as MET_USHORT")
  local is_compressed = flag(f, "CompressedData", "False")
  local codec = not flag(f, "BinaryData", "True") and "text" or is_compressed and "deflate" or "raw"
  local axes, skip = axes_of(f, count), integer(f, "HeaderSize", -1, 0)
  local function open_data(file, offset)
    return raw.header({
      path = file,
      offset = skip > 0 and skip or offset or 0,
      is_at_end = skip < 0 and codec == "raw",
      codec = codec,
      dtype = name,
      big_endian = flag(f, "BinaryDataByteOrderMSB", "False"),
      axes = axes,
      is_last = true,
    })
  end
  local data_file = f.values.elementdatafile
  local h = data_file:upper() == "LOCAL" and open_data(path, f.size)
    or detached.header(path, data_file, f.listed, axes, open_data)
  check_unapplied(f)
  place(h, f, count)
  return h
end

local HEADER = [[
ObjectType = Image
NDims = 3
BinaryData = True
BinaryDataByteOrderMSB = False
CompressedData = False
TransformMatrix = %s %s %s
Offset = %s
ElementSpacing = %s
%sDimSize = %d %d %d
ElementType = %s
ElementDataFile = %s
]]

---@param path string
---@return string?, string?
local function companion(path)
  if path:lower():find("%.mhd$") then
    return detached.data_file(path, "raw")
  end
end

---@param v Volume
---@param path string
local function write(v, path)
  local _, data_path = companion(path)
  local size, axes = v.size, v.direction
  local text = HEADER:format(
    lengths.join(axes[1], " "),
    lengths.join(axes[2], " "),
    lengths.join(axes[3], " "),
    lengths.join(v.origin, " "),
    lengths.join(v.spacing, " "),
    v.unit and ("DistanceUnits = %s\n"):format(v.unit) or "",
    size.x,
    size.y,
    size.z,
    TYPE_NAMES[v.dtype],
    data_path and "./" .. paths.name(data_path) or "LOCAL" -- "./" keeps LIST or LOCAL a name
  )
  detached.write(v, path, text, data_path)
end

---@type Format
return {
  name = "MetaImage",
  extensions = { "mha", "mhd" },
  open = open,
  write = { volume = write },
  companion = companion,
}
