-- Flat arrays in device memory: counters, lookup tables, scratch, and the voxels of volumes.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")

local array = {}

---@class Array
---@field dtype string
---@field length integer
---@field [string] any its methods
---@operator len: integer

local Array = core.Array
Array.class, Array.advice = "array", "use set(index, value)"

---@param self Array
function Array.encode(self)
  return { self.dtype, array.read(self) }
end

function Array.decode(parts)
  return array.from_bytes(parts[2], parts[1])
end

class.define(Array)

---@param self Array
function Array.fields.dtype(self)
  return (core.array_info(self))
end

---@param self Array
function Array.fields.length(self)
  return (select(2, core.array_info(self)))
end

Array.__len = Array.fields.length

---@param self Array
function Array.__tostring(self)
  local name, length, is_freed = core.array_info(self)
  return ("array of %d %s%s"):format(length, name, is_freed and " (freed)" or "")
end

-- The contents are undefined.
---@type fun(dtype: string, length: integer): Array
array.empty = core.array_new

---@param name string
---@param length integer
---@return Array
function array.zeros(name, length)
  local result = core.array_new(name, length)
  core.array_zero(result)
  return result
end

---@param name string
---@param list number[]
---@return Array
function array.from_list(name, list)
  local result = core.array_new(name, #list)
  core.array_from_list(result, list)
  return result
end

-- Packed structs, for a kernel's pointer to them, or the elements of another type than u8.
---@param bytes string
---@param name? string
---@return Array
function array.from_bytes(bytes, name)
  local result = core.array_new(name or "u8", #bytes // dtype.info[name or "u8"].size)
  core.array_write(result, 0, bytes)
  return result
end

-- By default, all the bytes of an array or a volume.
---@param a Array|Volume
---@param offset? integer
---@param size? integer
---@return string
function array.read(a, offset, size)
  offset = offset or 0
  return core.array_read(a, offset, size or array.length(a) * dtype.info[a.dtype].size - offset)
end

---@param a Array|Volume
---@return integer
function array.length(a)
  return class.of(a) == "array" and #a or a.voxels
end

-- For a kernel's `float3 *`.
---@param vectors number[][]
---@return Array
function array.from_vectors(vectors)
  local floats = {}
  for i, v in ipairs(vectors) do
    table.move(v, 1, 3, 3 * i - 2, floats)
  end
  return array.from_list("f32", floats)
end

-- The bits of `value` as an element, for kernels that only move elements about.
---@param name string
---@param value number
---@return integer
function array.pattern(name, value)
  return (string.unpack("<i" .. dtype.info[name].size, core.encode(name, value)))
end

---@param a Array|Volume
---@return Array
function array.copy(a)
  local result = core.array_new(a.dtype, array.length(a))
  core.array_copy(result, 0, a, 0, #result * dtype.info[a.dtype].size)
  return result
end

-- The elements of several arrays of one type, one after another.
---@param list Array[]
---@return Array
function array.concat(list)
  if #list == 1 then
    return core.array_share(list[1])
  end
  local length, size = 0, dtype.info[list[1].dtype].size
  for _, a in ipairs(list) do
    length = length + #a
  end
  local result, at = core.array_new(list[1].dtype, length), 0
  for _, a in ipairs(list) do
    core.array_copy(result, at, a, 0, #a * size)
    at = at + #a * size
  end
  return result
end

return array
