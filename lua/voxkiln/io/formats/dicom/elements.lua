-- The elements of a DICOM file, by the names that engine/modules/dicom/protocol.h gives them.
local c_module = require("voxkiln.base.c_module")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")

local elements = {}

---@alias Values table<string, string>

---@param path string
---@return Values
function elements.read(path)
  local packed, values, at = c_module("dicom").elements(path), {}, 1
  while at <= #packed do
    local name, value
    name, value, at = ("s4s4"):unpack(packed, at)
    values[name] = value
  end
  return values
end

---@param value string?
---@return string
function elements.text(value)
  return (value or ""):match("^.*[^%s\0]") or ""
end

---@param value string?
---@return integer?
function elements.short(value)
  return value and #value == 2 and ("I2"):unpack(value) or nil
end

---@param path string
---@param value string?
---@param count integer
---@return number[]?
function elements.decimals(path, value, count)
  value = elements.text(value)
  local numbers = lengths.parse(value:gsub("\\", " "), count)
  for i = 1, value ~= "" and count or 0 do
    if not (numbers and math.abs(numbers[i]) < math.huge) then
      formats.fail(path, "it has %q where there should be %d number%s",
        value:sub(1, 80), count, count > 1 and "s" or "")
    end
  end
  return numbers
end

return elements
