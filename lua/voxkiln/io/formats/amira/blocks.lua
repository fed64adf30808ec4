-- Where a block of an AmiraMesh file's data is, and how it is encoded.
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local raw = require("voxkiln.io.raw")

local TYPES = {
  byte = "u8",
  sbyte = "i8",
  short = "i16",
  ushort = "u16",
  int = "i32",
  uint = "u32",
  long = "i64",
  ulong = "u64",
  int64 = "i64",
  uint64 = "u64",
  float = "f32",
  double = "f64",
}
local CODECS = { HxZip = "deflate", HxByteRLE = "runs" }

---@param f AmiraFields
---@param block AmiraBlock
---@return string
local function type_of(f, block)
  return TYPES[block.type:lower()]
    or formats.fail(f.path, "its %s has the type %q, which is not read", block.name, block.type)
end

-- In a binary file.
---@param f AmiraFields
---@param block AmiraBlock
---@return number
local function stored_size(f, block)
  if block.encoding then
    return block.length or formats.fail(f.path, "its %s has no length", block.encoding)
  end
  local size = 1.0 * block.components * dtype.info[type_of(f, block)].size
  for digits in (f.sizes[block.place] or ""):gmatch("%d+") do
    size = size * tonumber(digits)
  end
  return size
end

-- The block whose line comes next, after any blank ones, and where its data starts.
---@param f AmiraFields
---@param file file*
---@param at integer
---@return AmiraBlock
---@return integer
local function next_block(f, file, at)
  file:seek("set", at)
  local number, after = (file:read(256) or ""):match("^%s*@(%d+)[^\n]*\n()")
  for _, block in ipairs(f.blocks) do
    if block.number == number then
      return block, at + after - 1
    end
  end
  return formats.fail(f.path, "it is cut short or damaged: no block starts at byte %d", at), at
end

---@param f AmiraFields
---@param wanted AmiraBlock
---@return integer offset
---@return integer held the bytes from there on
local function find(f, wanted)
  local file <close>, size = raw.open(f.path)
  local block, at = next_block(f, file, f.data_at)
  while block ~= wanted do
    local after = f.form == "ASCII" and raw.find(file, at, "@") or at + 0.0 + stored_size(f, block)
    block, at = next_block(f, file, after < size and math.floor(after) or size)
  end
  return at, size - at
end

---@param f AmiraFields
---@param block AmiraBlock
---@param data RawData
---@param held integer
local function check_length(f, block, data, held)
  local length, size = stored_size(f, block), dtype.info[data.dtype].size
  if length > held then
    formats.fail(f.path, "it is cut short: its %s data has %d of %d bytes", block.encoding, held,
      length)
  elseif data.codec == "runs" and size > 1 and data.is_last and held >= 1.0 * length * size then
    formats.fail(f.path, "its HxByteRLE has runs of %s and not of bytes; save it uncompressed",
      block.type)
  end
end

-- The caller adds the axes.
---@param f AmiraFields
---@param block AmiraBlock
---@return RawData
return function(f, block)
  local offset, held = find(f, block)
  local is_alone = #f.blocks == 1
  local data = { path = f.path, offset = offset, dtype = type_of(f, block), is_last = is_alone }
  if f.form == "ASCII" then
    data.codec = "text"
    return data
  end
  data.big_endian = not f.form:find("LITTLE")
  if block.encoding then
    data.codec = CODECS[block.encoding]
      or formats.fail(f.path, "its encoding is %s, and not HxZip or HxByteRLE", block.encoding)
    check_length(f, block, data, held)
  end
  return data
end
