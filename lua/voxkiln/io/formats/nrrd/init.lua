-- NRRD, with its data after the header (.nrrd) or in files that the header names (.nhdr).
local detached = require("voxkiln.io.detached")
local dtype = require("voxkiln.base.dtype")
local fields = require("voxkiln.io.formats.nrrd.fields")
local formats = require("voxkiln.io.formats")
local packed = require("voxkiln.io.packed")
local paths = require("voxkiln.base.paths")
local raw = require("voxkiln.io.raw")
local space = require("voxkiln.io.formats.nrrd.space")

local MOST_AXES = 16

-- We write the first name of each.
local TYPE_NAMES = {
  u8 = "uint8,uint8_t,uchar,unsigned char",
  i8 = "int8,int8_t,signed char",
  u16 = "uint16,uint16_t,ushort,unsigned short,unsigned short int",
  i16 = "int16,int16_t,short,short int,signed short,signed short int",
  u32 = "uint32,uint32_t,uint,unsigned int",
  i32 = "int32,int32_t,int,signed int",
  u64 = "uint64,uint64_t,ulonglong,unsigned long long,unsigned long long int",
  i64 = "int64,int64_t,longlong,long long,long long int,signed long long,signed long long int",
  f32 = "float",
  f64 = "double",
}
local CODEC_NAMES = {
  raw = "raw", deflate = "gzip,gz", bzip2 = "bzip2,bz2", hex = "hex", text = "ascii,text,txt",
}

---@param names table<string, string>
---@return table<string, string>
local function by_name(names)
  local meanings = {}
  for meaning, list in pairs(names) do
    for name in list:gmatch("[^,]+") do
      meanings[name] = meaning
    end
  end
  return meanings
end

local TYPES, CODECS = by_name(TYPE_NAMES), by_name(CODEC_NAMES)
local ENDIANS = by_name({ little = "little", big = "big" })

---@param path string
---@param offset integer
---@param count integer
---@return integer
local function skip_lines(path, offset, count)
  local file <close> = raw.open(path)
  file:seek("set", offset)
  while count > 0 do
    local block = file:read(1 << 16) or formats.fail(path, "it ends within its line skip")
    local after = #block + 1
    for line_end in block:gmatch("\n()") do
      count = count - 1
      if count == 0 then
        after = line_end
        break
      end
    end
    offset = offset + after - 1
  end
  return offset
end

-- Lines are skipped in the file as it is, and bytes once it has been decompressed.
---@param f NrrdFields
---@param path string
---@param offset integer
---@param axes RawAxis[]
---@return Header
local function open_data(f, path, offset, axes)
  local name = fields.choice(f, "type", TYPES, "an integer type, float or double")
  local codec = fields.choice(f, "encoding", CODECS, "raw, gzip, bzip2, ascii or hex")
  local has_order = dtype.info[name].size > 1 and codec ~= "text"
  local is_compressed = codec == "deflate" or codec == "bzip2"
  local least = (is_compressed or codec == "raw") and -1 or 0
  local skip = fields.integers(f, "byte skip", 1, least, { 0 })[1]
  offset = skip_lines(path, offset, fields.integers(f, "line skip", 1, 0, { 0 })[1])
  local copy = is_compressed and skip < 0 and packed.unpack(path, codec, offset) -- to find its end
  if copy then
    path, offset, codec, is_compressed = copy.path, 0, "raw", false
  end
  local h = raw.header({
    path = path,
    offset = offset + (is_compressed and 0 or math.min(math.max(skip, 0), 1 << 62)),
    is_at_end = skip < 0,
    skip = is_compressed and skip or 0,
    codec = codec,
    dtype = name,
    big_endian = has_order and fields.choice(f, "endian", ENDIANS, "little or big") == "big",
    axes = axes,
    is_last = true,
  })
  return copy and packed.keep(h, { copy }) or h
end

---@param path string
---@return Header
local function open(path)
  local f = fields.read(path)
  local dimension = fields.integers(f, "dimension", 1, 1)[1]
  if dimension > MOST_AXES then
    fields.refuse(f, "dimension", "at most " .. MOST_AXES)
  end
  local axes, spatial = space.axes(f, fields.integers(f, "sizes", dimension, 1))
  local data_file = fields.get(f, "data file")
  local h = not data_file and open_data(f, path, f.size, axes)
    or detached.header(path, assert(data_file), f.listed, axes, function(file)
      return open_data(f, file, 0, axes)
    end)
  space.place(h, f, spatial, dimension)
  return h
end

local HEADER = [[
NRRD0004
type: %s
dimension: 3
sizes: %d %d %d
kinds: domain domain domain
endian: little
encoding: %s
]]

---@param path string
---@param o table
---@return string?, string?
local function companion(path, o)
  if path:lower():find("%.nhdr$") then
    return detached.data_file(path, o.compress and "raw.gz" or "raw")
  end
end

---@param v Volume
---@param path string
---@param o table
local function write(v, path, o)
  local size, encoding = v.size, o.compress and "gzip" or "raw"
  local text = HEADER:format(TYPE_NAMES[v.dtype]:match("[^,]+"), size.x, size.y, size.z, encoding)
    .. space.describe(v.grid)
  local _, data_path = companion(path, o)
  -- "./" keeps a name that starts with a space, or with LIST, a name.
  local ending = data_path and ("data file: ./%s\n"):format(paths.name(data_path)) or "\n"
  detached.write(v, path, text .. ending, data_path, o.compress)
end

---@type Format
return {
  name = "NRRD",
  extensions = { "nrrd", "nhdr" },
  open = open,
  write = { volume = write },
  companion = companion,
  write_options = { compress = { type = "boolean", default = false, help = "true for gzip" } },
}
