-- Element types.
local dtype = {}

---@class DtypeInfo
---@field name string
---@field size integer bytes
---@field is_float boolean
---@field is_signed boolean
---@field pack string its letter in string.pack

---@type string[]
dtype.names = { "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64" }

-- By our name and by NumPy's.
---@type table<string, DtypeInfo>
dtype.info = {}

for _, name in ipairs(dtype.names) do
  local kind, bits = name:sub(1, 1), math.tointeger(name:sub(2)) or 0
  local size = bits // 8
  local pack = ({ u = "I" .. size, i = "i" .. size, f = size == 4 and "f" or "d" })[kind]
  local info = {
    name = name, size = size, is_float = kind == "f", is_signed = kind ~= "u", pack = pack,
  }
  dtype.info[name] = info
  dtype.info[({ u = "uint", i = "int", f = "float" })[kind] .. bits] = info
end
dtype.info.bool = dtype.info.u8

-- The float type that arithmetic on these types gives: f32 where that holds them all exactly.
---@param ... string
---@return "f32"|"f64"
function dtype.real(...)
  for _, name in ipairs({ ... }) do
    if dtype.info[name].size >= 4 and name ~= "f32" then
      return "f64"
    end
  end
  return "f32"
end

-- Whether `value`, rounded down, is one of an integer type's.
---@param name string
---@param value number
---@return boolean
function dtype.spans(name, value)
  local count = 2.0 ^ (8 * dtype.info[name].size)
  local lowest = dtype.info[name].is_signed and -count / 2 or 0
  return value >= lowest and value < lowest + count
end

-- Whether an element can take `value`. Floats may round it.
---@param name string
---@param value number
---@return boolean
function dtype.holds(name, value)
  if dtype.info[name].is_float then
    local stored = string.unpack(dtype.info[name].pack, string.pack(dtype.info[name].pack, value))
    return math.abs(stored) ~= math.huge or stored == value
  end
  return value % 1 == 0 and dtype.spans(name, value)
end

-- The narrowest type that holds both, as in NumPy.
---@param a string
---@param b string
---@return string
function dtype.common(a, b)
  local first, second = dtype.info[a], dtype.info[b]
  if first.is_float or second.is_float then
    return dtype.real(a, b)
  elseif first.is_signed == second.is_signed then
    return first.size > second.size and a or b
  end
  local size =
    math.max(first.size * (first.is_signed and 1 or 2), second.size * (second.is_signed and 1 or 2))
  return size > 8 and "f64" or "i" .. 8 * size
end

-- The inverse of to_key in templates/include/types.cuh.
---@param name string
---@param key integer
---@return number
function dtype.from_key(name, key)
  local info = dtype.info[name]
  local top = 1 << 8 * info.size - 1
  local bits = info.is_signed and key ~ top or key
  if info.is_float and key & top == 0 then
    bits = ~key & (top | top - 1)
  end
  local value = string.unpack("<" .. info.pack, ("<i8"):pack(bits))
  return value < 0 and not info.is_signed and value + 2.0 ^ 64 or value
end

return dtype
