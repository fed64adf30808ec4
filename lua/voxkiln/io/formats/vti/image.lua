-- The header of one of the arrays in VTK's ImageData.
local arrays = require("voxkiln.io.formats.vti.arrays")
local document = require("voxkiln.io.formats.vti.document")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

---@class ImageArray: VtkElement
---@field is_in_cells boolean
---@field is_active boolean it is the one that VTK's filters take

-- An active one comes first.
---@param piece VtkElement
---@return ImageArray[]
local function arrays_of(piece)
  local list = {}
  for _, kind in ipairs({ "PointData", "CellData" }) do
    local parent = document.child(piece, kind)
    for _, element in ipairs(document.children(parent, "DataArray")) do
      ---@cast element ImageArray
      element.is_in_cells = kind == "CellData"
      element.is_active = arrays.name(element) == assert(parent).attributes.Scalars
        and not (list[1] and list[1].is_active)
      table.insert(list, element.is_active and 1 or #list + 1, element)
    end
  end
  return list
end

---@param doc VtkDocument
---@param list ImageArray[]
---@param o table
---@return ImageArray
local function choose(doc, list, o)
  local names = arrays.names(list)
  if #list == 0 then
    formats.fail(doc.path, "it has no point data and no cell data")
  elseif o.array then
    return arrays.chosen(doc, list, o.array) --[[@as ImageArray]]
  elseif #list > 1 and list[1].is_active and not o.series then
    formats.note(doc.path, "has the arrays %s; the first is read, and array= chooses another",
      table.concat(names, ", "))
    return list[1]
  end
  return list[1 + header.choose(doc.path, "series", o.series, #list, names)]
end

---@param doc VtkDocument
---@param key string
---@param count integer
---@param default string
---@return number[]
local function numbers(doc, key, count, default)
  return lengths.parse(doc.data_set.attributes[key] or default, count)
    or document.refuse(doc, doc.data_set, key, count .. " numbers")
end

-- The origin is that of index 0, which the extent need not include. Each column of the matrix is
-- one axis.
---@param h Header
---@param doc VtkDocument
---@param first number[] the index of the first voxel's centre
local function place(h, doc, first)
  local steps = numbers(doc, "Spacing", 3, "1 1 1")
  local matrix = numbers(doc, "Direction", 9, "1 0 0 0 1 0 0 0 1")
  h.origin, h.spacing, h.direction = numbers(doc, "Origin", 3, "0 0 0"), {}, {}
  for axis, step in ipairs(steps) do
    local along = {}
    for k = 1, 3 do
      along[k] = matrix[3 * (k - 1) + axis] * (step < 0 and -1.0 or 1.0) + 0
      h.origin[k] = h.origin[k] + along[k] * math.abs(step) * first[axis]
    end
    local length = math.sqrt(along[1] ^ 2 + along[2] ^ 2 + along[3] ^ 2)
    local spacing = math.abs(step) * (math.abs(length - 1) > 1e-5 and length or 1)
    h.spacing[axis], h.direction[axis] = step == 0 and h.size[axis] == 1 and 1 or spacing, along
  end
end

-- Cells lie between the points, except along an axis that has only one.
---@param doc VtkDocument
---@param piece VtkElement
---@param is_in_cells boolean
---@return integer[] size
---@return number[] first
local function voxels_of(doc, piece, is_in_cells)
  local extent = lengths.parse_whole(piece.attributes.Extent, 6)
    or document.refuse(doc, piece, "Extent", "6 whole numbers")
  local size, first = {}, {}
  for axis = 1, 3 do
    local low, high = extent[2 * axis - 1], extent[2 * axis]
    local has_cells = is_in_cells and high > low
    size[axis], first[axis] = high - low + (has_cells and 0 or 1), low + (has_cells and 0.5 or 0)
  end
  return size, first
end

---@param element VtkElement
---@param count integer
---@return string[]?
local function component_names(element, count)
  local names = {}
  while #names < count and element.attributes["ComponentName" .. #names] do
    names[#names + 1] = element.attributes["ComponentName" .. #names]
  end
  return #names == count and names or nil
end

---@param path string
---@param o table
---@return Header
return function(path, o)
  local doc = document.read(path, "ImageData")
  local pieces = document.children(doc.data_set, "Piece")
  if #pieces ~= 1 then
    formats.fail(path, "it is in %d pieces; save it as one", #pieces)
  end
  local list = arrays_of(pieces[1])
  local element = choose(doc, list, o)
  local size, first = voxels_of(doc, pieces[1], element.is_in_cells)
  local channels = arrays.components(doc, element)
  local data = arrays.data(doc, element, 1.0 * channels * size[1] * size[2] * size[3])
  data.axes = raw.axes(size, channels)
  local h = raw.header(data)
  h.series = o.series and #list -- it need not be given, since there are other ways to choose
  h.unit, h.channel_names = arrays.unit(doc), component_names(element, channels)
  place(h, doc, first)
  return h
end
