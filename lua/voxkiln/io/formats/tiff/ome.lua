-- OME-TIFF: XML in the first page says which page, of which file, each plane is.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local hyperstack = require("voxkiln.io.hyperstack")
local paths = require("voxkiln.base.paths")
local raw = require("voxkiln.io.raw")
local stack = require("voxkiln.io.formats.tiff.stack")
local texts = require("voxkiln.io.text")

local ome = {}

local MICRONS = "\u{b5}m" -- OME's default unit
local LONGEST_COMPANION = 1 << 28

---@class OmeImage
---@field name string
---@field pixels table<string, string>
---@field channels string[]
---@field runs table<string, string>[] each TiffData, with its file's UUID and FileName
---@field description string

---@param description string
---@return boolean
function ome.recognises(description)
  return description:find("^%W*<") ~= nil and description:find("[<:]OME[%s>]") ~= nil
end

-- The XML's elements, from the file that has them if this one only points there.
---@param path string
---@param text string
---@return XmlElement[] elements
---@return string? uuid of the file at `path`
local function parse(path, text)
  local function parse_text(file, xml)
    local elements, problem = core.parse_xml(xml)
    return elements or formats.fail(file, "its OME description is not XML: %s", problem)
  end
  local elements = parse_text(path, text)
  local uuid, second = elements[1].attributes.UUID, elements[2]
  local companion = second and second.name == "BinaryOnly" and second.attributes.MetadataFile
  if not companion then
    return elements, uuid
  end
  companion = paths.join(paths.folder(formats.origin(path)), companion)
  local file <close>, size = raw.open(companion)
  if companion:lower():find("%.ome$") then
    return parse_text(companion, file:read(math.min(size, LONGEST_COMPANION))), uuid
  end
  return parse_text(companion, stack.pages(companion)[1].description or ""), uuid
end

---@param path string
---@param elements XmlElement[]
---@return OmeImage[]
local function find_images(path, elements)
  local images, image = {}, nil
  for _, element in ipairs(elements) do
    local name, attributes = element.name, element.attributes
    if name == "Image" then
      image = { name = attributes.Name or "", pixels = {}, channels = {}, runs = {} }
      images[#images + 1] = image
    elseif image and name == "Description" then
      image.description = image.description or element.text
    elseif image and name == "Pixels" then
      image.pixels = attributes
    elseif image and name == "Channel" then
      table.insert(image.channels, attributes.Name or "")
    elseif image and name == "TiffData" then
      table.insert(image.runs, attributes)
    elseif name:find("^ModuloAlong") then
      formats.warn(path, "folds a further axis into %s, which is read as one", name:sub(-1))
    elseif image and name == "UUID" and #image.runs > 0 then
      local run = image.runs[#image.runs]
      run.FileName, run.UUID = attributes.FileName, element.text
    end
  end
  return images
end

-- A function that gives the pages of a run's file. The UUID finds this file if it was renamed.
---@param path string
---@param pages Page[]
---@param uuid string?
---@return fun(run: table<string, string>): Page[]
local function page_finder(path, pages, uuid)
  local by_name = { [paths.name((formats.inner(formats.origin(path))))] = pages }
  return function(run)
    if not run.FileName or (uuid and run.UUID == uuid) then
      return pages
    end
    if not by_name[run.FileName] then
      local others = stack.pages(paths.join(paths.folder(formats.origin(path)), run.FileName))
      others[1].description = nil -- each file may repeat the XML of the whole set
      by_name[run.FileName] = others
    end
    return by_name[run.FileName]
  end
end

---@param text string?
---@return integer
local function whole(text)
  return math.tointeger(tonumber(text) or 0) or 0
end

-- The image's pages in the given order.
---@param path string
---@param runs table<string, string>[]
---@param pages_of fun(run: table<string, string>): Page[]
---@param order string
---@param extent Extent
---@return Page[]
local function arrange(path, runs, pages_of, order, extent)
  local placed, total = {}, 1.0 * extent.c * extent.z * extent.t
  for _, run in ipairs(runs) do
    local pages, ifd = pages_of(run), whole(run.IFD)
    local place = { c = whole(run.FirstC), z = whole(run.FirstZ), t = whole(run.FirstT) }
    local first, count = stack.index(order, extent, place), whole(run.PlaneCount or run.NumPlanes)
    count = count > 0 and count or (run.IFD and 1 or #pages)
    for i = 1, math.min(count, #pages) do
      placed[first + i] = pages[ifd + i]
    end
  end
  local arranged = {}
  while #arranged < total do
    local problem = "its OME description promises %.0f planes, but plane %d is missing"
    arranged[#arranged + 1] = placed[#arranged + 1] or formats.fail(path, problem, total, #arranged)
  end
  return arranged
end

---@param h Header
---@param path string
---@param pixels table<string, string>
local function calibrate(h, path, pixels)
  local spacing, units = {}, {}
  for axis, letter in ipairs({ "X", "Y", "Z" }) do
    local step = tonumber(pixels["PhysicalSize" .. letter]) or 0
    spacing[axis] = step > 0 and step or nil
    units[axis] = pixels["PhysicalSize" .. letter .. "Unit"] or MICRONS
  end
  if spacing[1] and spacing[2] then
    stack.calibrate(h, path, spacing, units)
  elseif next(spacing) then
    formats.warn_of_spacing(path, "lacks a PhysicalSize for x or y, so it has no spacing")
  end
end

---@param path string
---@param pages Page[]
---@param series integer?
---@return Header
function ome.open(path, pages, series)
  local elements, uuid = parse(path, pages[1].description or "")
  local images, names = find_images(path, elements), {}
  for i, image in ipairs(images) do
    local p = image.pixels
    names[i] = ("%s x %s x %s %s"):format(p.SizeX, p.SizeY, p.SizeZ, image.name)
  end
  if #images == 0 then
    formats.fail(path, "its OME description has no image")
  end
  local image = images[1 + header.choose(path, "series", series, #images, names)]
  local pixels, pages_of = image.pixels, page_finder(path, pages, uuid)
  local order = stack.order((pixels.DimensionOrder or "XYZCT"):sub(3))
    or formats.fail(path, "its DimensionOrder, %q, is not one of OME's", pixels.DimensionOrder)
  local runs = #image.runs > 0 and image.runs or { {} }
  local samples = (pages_of(runs[1])[whole(runs[1].IFD) + 1] or pages[1]).samples
  local extent = {
    c = math.max((stack.count(path, pixels, "SizeC") or 1) // samples, 1),
    z = stack.count(path, pixels, "SizeZ") or 1,
    t = stack.count(path, pixels, "SizeT") or 1,
  }
  local h = stack.header(arrange(path, runs, pages_of, order, extent), order, extent)
  h.series = #images
  if #image.channels == h.channels and table.concat(image.channels) ~= "" then
    h.channel_names = image.channels
  end
  h.time_step = hyperstack.seconds(tonumber(pixels.TimeIncrement), pixels.TimeIncrementUnit or "s")
  calibrate(h, path, pixels)
  stack.take_grid_line(h, path, image.description or "")
  return h
end

local TYPES = {
  u8 = "uint8",
  i8 = "int8",
  u16 = "uint16",
  i16 = "int16",
  u32 = "uint32",
  i32 = "int32",
  f32 = "float",
  f64 = "double",
}
local UNITS = { um = "&#181;m", angstrom = "&#197;" } -- a description should be ASCII

local XML = [[
<?xml version="1.0" encoding="UTF-8"?>
<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="Voxkiln">
<Image ID="Image:0"><Description>%s</Description>
<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="%s" SizeC="%d" SizeT="%d"%s>
%s<TiffData IFD="0" PlaneCount="%d"/>
</Pixels></Image></OME>]]

-- A TIFF's description must be ASCII.
---@param text string
---@return string # for an attribute
local function escaped(text)
  return (texts.escaped(text):gsub("[\xc2-\xf4][\x80-\xbf]*", function(character)
    return ("&#%d;"):format(utf8.codepoint(character))
  end))
end

---@param s Hyperstack
---@return string
local function channel_elements(s)
  local elements = {}
  for i = 1, s.channels do
    local name = s.channel_names and (' Name="%s"'):format(escaped(s.channel_names[i])) or ""
    elements[i] = ('<Channel ID="Channel:0:%d"%s SamplesPerPixel="1"/>'):format(i - 1, name)
  end
  return table.concat(elements, "\n")
end

---@param s Hyperstack
---@return string
function ome.describe(s)
  if not TYPES[s.dtype] then
    errors.fail("OME-TIFF cannot hold %s; use astype, or a name that ends in plain .tif", s.dtype)
  end
  local g = s.grid
  local sizes, unit = "", UNITS[g.unit] or g.unit or "pixel"
  for axis, letter in ipairs({ "X", "Y", "Z" }) do
    local attributes = (' Size#="%d" PhysicalSize#="%s" PhysicalSize#Unit="%s"'):gsub("#", letter)
    sizes = sizes .. attributes:format(g.size[axis], core.format_number(g.spacing[axis]), unit)
  end
  if s.time_step then
    sizes = sizes
      .. (' TimeIncrement="%s" TimeIncrementUnit="s"'):format(core.format_number(s.time_step))
  end
  return XML:format(stack.grid_line(g), TYPES[s.dtype], s.channels, s.times, sizes,
    channel_elements(s), g.size.z * #s.volumes)
end

return ome
