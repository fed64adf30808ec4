-- Flat arrays in device memory: counters, lookup tables, scratch, and the voxels of volumes.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")

local array = {}

---@class Array
---@field dtype string
---@field length integer
---@field [string] any its methods
---@operator len: integer

local Array = core.Array
Array.class, Array.advice = "array", "use set(index, value)"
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

-- Packed structs, for a kernel's pointer to them.
---@param bytes string
---@return Array
function array.from_bytes(bytes)
  local result = core.array_new("u8", #bytes)
  core.array_write(result, 0, bytes)
  return result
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

---@param a Array
---@param value number
function array.fill(a, value)
  local pattern = array.pattern(a.dtype, value)
  if pattern == 0 then
    return core.array_zero(a)
  end
  local kernels = kernel.builtin("core/fill", { BYTES = dtype.info[a.dtype].size })
  kernels.fill:launch(launch.elements(#a), a, #a, pattern)
end

---@param a Array
---@return Array
function array.copy(a)
  local result = core.array_new(a.dtype, #a)
  core.array_copy(result, 0, a, 0, #a * dtype.info[a.dtype].size)
  return result
end

return array
