-- Where the numbers of a VTK file's arrays are, and how they are encoded. Binary ones follow a
-- header: their size, or if they are compressed, a table of their blocks. Those are zlib streams,
-- one after another. In base64, the table is padded by itself, but a size may not be.
local document = require("voxkiln.io.formats.vti.document")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")
local writing = require("voxkiln.io.formats.vti.writing")

local arrays = {}

local TYPES = {}
for name, word in pairs(writing.TYPE_NAMES) do
  TYPES[word] = name
end

local WORD_SIZES = { UInt32 = 4, UInt64 = 8 }
local GLIMPSE = 256 -- bytes; more than a line of base64 that has been wrapped

---@param element VtkElement
---@return string
function arrays.name(element)
  return element.attributes.Name or "without a name"
end

---@param doc VtkDocument
---@param element VtkElement
---@param problem string
---@param ... any
---@return any
local function fail(doc, element, problem, ...)
  return formats.fail(doc.path, "its array %s %s", arrays.name(element), problem:format(...))
end

---@param doc VtkDocument
---@param element VtkElement
---@return integer
function arrays.components(doc, element)
  local count = document.count(doc, element, "NumberOfComponents", "1")
  return count > 0 and count or fail(doc, element, "has no components")
end

---@param path string
---@param offset integer
---@return string
local function glimpse(path, offset)
  local file <close> = raw.open(path)
  return file:seek("set", offset) and file:read(GLIMPSE) or ""
end

-- Where the array starts, with any header.
---@param doc VtkDocument
---@param element VtkElement
---@return integer offset
---@return "text"|"base64"|"raw"
local function find(doc, element)
  local format = element.attributes.format
  if format == "ascii" or format == "binary" then
    return document.count(doc, element, "data_at"), format == "ascii" and "text" or "base64"
  elseif format ~= "appended" then
    document.refuse(doc, element, "format", "ascii, binary or appended")
  end
  local appended = doc.appended or fail(doc, element, "is appended, but there is no AppendedData")
  local encoding = appended.attributes.encoding
  if encoding ~= "raw" and encoding ~= "base64" then
    document.refuse(doc, appended, "encoding", "raw or base64")
  end
  return document.count(doc, appended, "data_at") + document.count(doc, element, "offset"), encoding
end

---@param doc VtkDocument
---@return integer
local function word_size(doc)
  return WORD_SIZES[doc.root.attributes.header_type or "UInt32"]
    or document.refuse(doc, doc.root, "header_type", "UInt32 or UInt64")
end

-- The first numbers of a header, as floats, which cannot wrap round.
---@param data RawData
---@param word integer
---@param count number
---@return number[]
local function read_words(data, word, count)
  local bytes, words = raw.bytes(data, count * word), {}
  local layout = (data.big_endian and ">I" or "<I") .. word
  for i = 1, #bytes // word do
    words[i] = layout:unpack(bytes, 1 + (i - 1) * word) % 2.0 ^ 64
  end
  return words
end

---@param data RawData
---@param bytes integer
---@return integer # what they take in the file
local function encoded_size(data, bytes)
  return data.codec == "base64" and (bytes + 2) // 3 * 4 or bytes
end

-- These two move `data` past its header, and return the size that that states.
---@param data RawData
---@param word integer
---@return number
local function pass_size(data, word)
  local size, length = read_words(data, word, 1)[1], encoded_size(data, word)
  if data.codec == "base64" and glimpse(data.path, data.offset):sub(length, length) ~= "=" then
    data.skip = word
  else
    data.offset = data.offset + length
  end
  return size
end

---@param data RawData
---@param word integer
---@return number
local function pass_table(data, word)
  local blocks, usual, last = table.unpack(read_words(data, word, 3))
  local words, packed = read_words(data, word, 3 + blocks), 0
  for i = 4, #words do
    packed = packed + words[i]
  end
  local _ <close>, file_size = raw.open(data.path)
  data.offset = data.offset + encoded_size(data, #words * word)
  if packed > (file_size - data.offset) * raw.EXPANSION[data.codec] then
    formats.fail(data.path, "it is cut short: an array's %.0f compressed bytes are not all there",
      packed)
  end
  data.codec = data.codec == "raw" and "deflate" or "base64 deflate"
  return last > 0 and (blocks - 1) * usual + last or blocks * usual
end

---@param doc VtkDocument
---@param element VtkElement
---@param name string its type
---@return RawData
---@return number? size in bytes, unless it is text
local function locate(doc, element, name)
  local offset, codec = find(doc, element)
  local data = { path = doc.path, offset = offset, codec = codec, dtype = name }
  local compressor = doc.root.attributes.compressor or ""
  if codec == "text" then
    data.is_last = true
    return data
  elseif codec == "base64" and glimpse(doc.path, offset):find("^[%w+/=]+%s+[%w+/]") then
    fail(doc, element, "is base64 that is broken into lines, which VTK does not allow")
  elseif compressor ~= "" and compressor ~= "vtkZLibDataCompressor" then
    formats.fail(doc.path, "it is compressed by %s; save it with ZLib, or none", compressor)
  end
  data.big_endian = doc.root.attributes.byte_order == "BigEndian"
  return data, (compressor == "" and pass_size or pass_table)(data, word_size(doc))
end

-- The array must have `count` numbers.
---@param doc VtkDocument
---@param element VtkElement
---@param count number
---@return RawData
function arrays.data(doc, element, count)
  local name = TYPES[element.attributes.type]
    or fail(doc, element, "has the type %s, which is not read", element.attributes.type)
  local data, size = locate(doc, element, name)
  local needed = 1.0 * count * dtype.info[name].size
  if size and size ~= needed then
    fail(doc, element, "has %.0f bytes, but should have %.0f", size, needed)
  end
  return data
end

-- All of an array, for the engine.
---@param doc VtkDocument
---@param element VtkElement
---@param items number
---@return Numbers
function arrays.numbers(doc, element, items)
  local components = arrays.components(doc, element)
  local count = 1.0 * items * components
  local data = arrays.data(doc, element, count)
  return {
    bytes = raw.bytes(data, count * dtype.info[data.dtype].size),
    dtype = data.dtype,
    big_endian = data.big_endian or false,
    components = components,
    component = 0,
  }
end

-- The first of an array of strings. In ASCII they are character codes.
---@param doc VtkDocument
---@param element VtkElement
---@return string
local function first_string(doc, element)
  local data, size = locate(doc, element, "u8")
  local bytes = size and raw.bytes(data, size)
    or glimpse(doc.path, data.offset):match("^[%d%s]*"):gsub("%s*(%d+)%s*", function(code)
      return string.char((math.tointeger(code) or 0) % 256)
    end)
  return bytes:match("^[^\0]*")
end

-- VTK has no units, but it carries along the field that we write.
---@param doc VtkDocument
---@return string?
function arrays.unit(doc)
  local fields = document.child(doc.data_set, "FieldData")
  for _, element in ipairs(document.children(fields, "DataArray")) do
    if element.attributes.Name == writing.UNIT and element.attributes.type == "String" then
      local name = first_string(doc, element)
      local unit, factors = lengths.common_unit(doc.path, { name })
      if factors[1] == 1 then
        return unit
      end
      formats.warn(doc.path, "has the %s %s, which is not applied", writing.UNIT, name)
    end
  end
end

---@param list VtkElement[]
---@return string[]
function arrays.names(list)
  local names = {}
  for i, element in ipairs(list) do
    names[i] = arrays.name(element)
  end
  return names
end

---@param list VtkElement[]
---@param name string?
---@return VtkElement?
function arrays.named(list, name)
  for _, element in ipairs(list) do
    if name and element.attributes.Name == name then
      return element
    end
  end
end

-- The one that the user has asked for.
---@param doc VtkDocument
---@param list VtkElement[]
---@param name string
---@return VtkElement
function arrays.chosen(doc, list, name)
  local others = #list > 0 and "only " .. table.concat(arrays.names(list), ", ") or "nor any other"
  return arrays.named(list, name) or formats.fail(doc.path, "it has no array %s, %s", name, others)
end

return arrays
