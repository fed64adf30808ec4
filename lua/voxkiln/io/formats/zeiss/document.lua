-- A Zeiss file is an OLE container: a tree of streams, each with a setting or an image.
local c_module = require("voxkiln.base.c_module")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local SIGNATURE = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
local TYPES = { [3] = "u8", [5] = "u16", [10] = "f32" }
local IMAGES_IN_FOLDER = 100

---@class ZeissItem
---@field name string as the file spells it
---@field size integer

---@class ZeissDocument
---@field path string
---@field bytes integer
---@field ole OleModule
---@field file OleFile
---@field folders table<string, table<string, ZeissItem>> those listed so far, in lower case
local Document = {}
Document.__index = Document

---@param path string
---@return ZeissDocument
function Document.open(path)
  local start <close>, bytes = raw.open(path)
  if start:read(#SIGNATURE) ~= SIGNATURE then
    formats.fail(path, "it does not begin as a Zeiss file does, with the mark of an OLE container")
  end
  local ole = c_module("ole")
  local file = ole.open(path)
    or formats.fail(path, "it is damaged or cut short: its table of contents cannot be read")
  local fields = { path = path, bytes = bytes, ole = ole, file = file, folders = {} }
  return setmetatable(fields, Document)
end

-- Versions of Zeiss's software differ in the case of their names.
---@param name string such as ImageInfo/Angles
---@return ZeissItem?
function Document:find(name)
  local folder, last = name:lower():match("^(.-)/?([^/]*)$")
  if not self.folders[folder] then
    local parent, items = folder == "" and { name = "" } or self:find(folder), {}
    local path = parent and parent.name
    for own, size in pairs(path and self.ole.list(self.file, path) or {}) do
      local whole = folder == "" and own or path .. "\\" .. own
      items[own:lower()] = { name = whole, size = size }
    end
    self.folders[folder] = items
  end
  return self.folders[folder][last]
end

-- The first `count` numbers of a stream, or nil if there is no such stream.
---@param name string
---@param format "<f"|"<i4"
---@param count integer
---@return number[]?
function Document:numbers(name, format, count)
  local item, list = self:find(name), {}
  if not item then
    return nil
  elseif item.size < 4 * count then
    formats.fail(self.path, "its %s has %d numbers, but needs %d", name, item.size // 4, count)
  end
  local bytes = self.ole.read(self.file, item.name, 4 * count)
    or formats.fail(self.path, "it is damaged or cut short, in %s", name)
  for i = 1, count do
    list[i] = format:unpack(bytes, 4 * i - 3)
    if list[i] ~= list[i] or math.abs(list[i]) == math.huge then
      formats.fail(self.path, "its %s must hold finite numbers, not %g", name, list[i])
    end
  end
  return list
end

---@param name string
---@return number?
function Document:float(name)
  return (self:numbers(name, "<f", 1) or {})[1]
end

---@param name string
---@return integer?
function Document:integer(name)
  return math.tointeger((self:numbers(name, "<i4", 1) or {})[1])
end

---@param name string
---@return integer
function Document:count(name)
  local count = self:integer(name) or formats.fail(self.path, "it has no %s", name)
  return count > 0 and count
    or formats.fail(self.path, "its %s must be above 0, not %d", name, count)
end

-- The size of a pixel at the sample, in micrometres.
---@return number?
function Document:pixel()
  local size = self:float("ImageInfo/PixelSize") or 0
  return size > 0 and lengths.tidy(size, lengths.FLOAT_DIGITS) or nil
end

-- The header of images of the detector's size.
---@param type_name string the stream that says their type
---@param count integer
---@param name_of fun(number: integer): string the stream of each, from 1
---@return Header
function Document:stack(type_name, count, name_of)
  local width, height = self:count("ImageInfo/ImageWidth"), self:count("ImageInfo/ImageHeight")
  local code, names = self:count(type_name), {}
  local kind = TYPES[code]
    or formats.fail(self.path, "its %s is %d, but only 3, 5 and 10 are known", type_name, code)
  local bytes = 1.0 * width * height * dtype.info[kind].size
  if bytes * count > self.bytes then
    formats.fail(self.path, "it is too short for %d images of %d x %d", count, width, height)
  end
  for i = 1, count do
    local item = self:find(name_of(i)) or formats.fail(self.path, "it lacks %s", name_of(i))
    if item.size ~= bytes then
      formats.fail(self.path, "its %s has %d bytes, but %d x %d pixels of %s take %.0f",
        name_of(i), item.size, width, height, kind, bytes)
    end
    names[i] = item.name
  end
  local function queue(loader, planes)
    for k = 0, planes.count - 1 do
      self.ole.queue(loader, self.file, self.path, names[1 + planes.first + k * planes.step], width)
    end
  end
  return { size = { width, height, count }, dtype = kind, queue = queue }
end

---@param number integer
---@return string
local function image_name(number)
  return ("ImageData%d/Image%d"):format((number - 1) // IMAGES_IN_FOLDER + 1, number)
end

-- Its projections or slices.
---@return Header
function Document:images()
  local count = self:count("ImageInfo/NoOfImages")
  local taken = self:integer("ImageInfo/ImagesTaken") or 0
  if taken > 0 and taken < count and not self:find(image_name(count)) then
    formats.warn(self.path, "was stopped after %d of its %d images", taken, count)
    count = taken
  end
  return self:stack("ImageInfo/DataType", count, image_name)
end

return Document
