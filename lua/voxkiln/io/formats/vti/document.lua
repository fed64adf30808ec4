-- The XML of a VTK file, .vti or .vtp, without the numbers in it, which may not fit in memory.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local document = {}

local LONGEST_TAG, MOST_TAGS, LONGEST_XML = 1 << 16, 1 << 18, 1 << 25
local HOLDS_DATA = { DataArray = true, Array = true, AppendedData = true }

---@class VtkElement: XmlElement
---@field children VtkElement[]

---@class VtkDocument
---@field path string
---@field root VtkElement
---@field data_set VtkElement
---@field appended? VtkElement

-- The start tag that `text` begins with. An attribute may hold a ">".
---@param text string
---@return string
local function first_tag(text)
  local at = text:find("[\"'>]")
  while at and text:sub(at, at) ~= ">" do
    local closing = text:find(text:sub(at, at), at + 1, true)
    at = closing and text:find("[\"'>]", closing + 1)
  end
  return text:sub(1, at)
end

-- In the place of its data, an element gets the attribute `data_at`: where that starts in the file.
---@param text string a tag and what follows it
---@param at integer
---@param name string
---@return string
local function without_data(text, at, name)
  local tag = first_tag(text)
  local start = text:match(name == "AppendedData" and "^%s*_?()" or "^%s*()", #tag + 1)
  return ('<%s data_at="%d"%s'):format(name, at + start - 1, tag:sub(#name + 2))
end

---@param path string
---@return string
local function outline(path)
  local file <close>, size = raw.open(path)
  local parts, at, length = {}, 0, 0
  while at < size do
    local after = raw.find(file, at + 1, "<")
    file:seek("set", at)
    local text = file:read(math.min(after - at, LONGEST_TAG)) or ""
    local name = text:match("^<(%a+)[%s>]")
    parts[#parts + 1] = HOLDS_DATA[name] and without_data(text, at, name) or text
    at, length = after, length + #parts[#parts]
    if name == "AppendedData" then -- which is not XML
      return table.concat(parts) .. "</AppendedData></VTKFile>"
    elseif parts[1]:find("^# vtk DataFile") then
      formats.fail(path, "it is in VTK's legacy format, and only the XML formats are read")
    elseif #parts > MOST_TAGS or length > LONGEST_XML then
      formats.fail(path, "it is not a VTK file, or has more than 2^18 tags or 32 MiB of them")
    end
  end
  return table.concat(parts)
end

---@param elements any[]
---@return VtkElement root
local function as_tree(elements)
  local open = {}
  for _, element in ipairs(elements) do
    element.children, open[element.depth] = {}, element
    if element.depth > 1 then
      table.insert(open[element.depth - 1].children, element)
    end
  end
  return elements[1]
end

---@param parent VtkElement?
---@param name string
---@return VtkElement[]
function document.children(parent, name)
  local found = {}
  for _, child in ipairs(parent and parent.children or {}) do
    if child.name == name or (name == "DataArray" and child.name == "Array") then
      found[#found + 1] = child
    end
  end
  return found
end

---@param parent VtkElement?
---@param name string
---@return VtkElement?
function document.child(parent, name)
  return document.children(parent, name)[1]
end

---@param path string
---@param kind "ImageData"|"PolyData"
---@return VtkDocument
function document.read(path, kind)
  local elements, problem = core.parse_xml(outline(path))
  elements = elements or formats.fail(path, "its XML is damaged or cut short: %s", problem)
  local root = as_tree(elements)
  local data_set = root.name == "VTKFile" and document.child(root, kind)
  if not data_set then
    formats.fail(path, "it holds %s, and not VTK's %s", root.attributes.type or root.name, kind)
  end
  local appended = document.child(root, "AppendedData")
  return { path = path, root = root, data_set = assert(data_set), appended = appended }
end

---@param doc VtkDocument
---@param element VtkElement
---@param key string
---@param wanted string
---@return any
function document.refuse(doc, element, key, wanted)
  local value = element.attributes[key]
  local found = value and ("not %q"):format(value:sub(1, 80)) or "but is missing"
  return formats.fail(doc.path, "the %s of its %s must be %s, %s", key, element.name, wanted, found)
end

-- An attribute that is a count or an offset.
---@param doc VtkDocument
---@param element VtkElement
---@param key string
---@param default? string
---@return integer
function document.count(doc, element, key, default)
  local number = (lengths.parse_whole(element.attributes[key] or default, 1) or { -1 })[1]
  return number >= 0 and number or document.refuse(doc, element, key, "a whole number from 0")
end

return document
