-- The polygons and triangle strips of VTK's PolyData, with what a mesh can keep of its arrays.
local arrays = require("voxkiln.io.formats.vti.arrays")
local core = require("voxkiln.core")
local document = require("voxkiln.io.formats.vti.document")
local dtype = require("voxkiln.base.dtype")
local files = require("voxkiln.io.meshes")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")

---@param piece VtkElement
---@param name string
---@return VtkElement[]
local function arrays_in(piece, name)
  return document.children(document.child(piece, name), "DataArray")
end

---@param numbers Numbers
---@return number
local function last_of(numbers)
  local size, kind = dtype.info[numbers.dtype].size, numbers.dtype:sub(1, 1)
  local layout = ({ f32 = "f", f64 = "d" })[numbers.dtype] or (kind == "u" and "I" or "i") .. size
  return (((numbers.big_endian and ">" or "<") .. layout):unpack(numbers.bytes, -size))
end

---@param doc VtkDocument
---@param piece VtkElement
---@param kind "Polys"|"Strips"
---@return Numbers? corners
---@return Numbers? ends
local function read_cells(doc, piece, kind)
  local count, list = document.count(doc, piece, "NumberOf" .. kind, "0"), arrays_in(piece, kind)
  if count == 0 then
    return nil, nil
  end
  local ends = arrays.numbers(doc, arrays.chosen(doc, list, "offsets"), count)
  local corners = last_of(ends)
  if not (corners >= 0 and math.tointeger(corners)) then
    formats.fail(doc.path, "the offsets of its %s end with %s", kind, corners)
  end
  return arrays.numbers(doc, arrays.chosen(doc, list, "connectivity"), corners), ends
end

-- Which array is which part of the mesh. For each part, VTK's active array comes first.
---@param doc VtkDocument
---@param piece VtkElement
---@param o table
---@return table<string, VtkElement>
local function choose_parts(doc, piece, o)
  local list = arrays_in(piece, "PointData")
  local active = (document.child(piece, "PointData") or {}).attributes or {}
  local parts = { values = o.array and arrays.chosen(doc, list, o.array) }
  for _, element in ipairs(list) do
    local name, width = arrays.name(element), arrays.components(doc, element)
    local kind = element.attributes.type or ""
    local part = width == 3 and name == active.Normals and "normals"
      or (width == 3 or width == 4) and kind == "UInt8" and "colors"
      or width == 1 and (kind:find("Int") or kind:find("Float")) and not o.array and "values"
    if part and (not parts[part] or name == active.Scalars) then
      parts[part] = element
    end
  end
  return parts
end

---@param doc VtkDocument
---@param piece VtkElement
---@param parts table<string, VtkElement>
---@param o table
local function report_left_out(doc, piece, parts, o)
  local others = {}
  for _, element in ipairs(arrays_in(piece, "PointData")) do
    if element ~= parts.values and element ~= parts.colors and element ~= parts.normals then
      others[#others + 1] = arrays.name(element)
    end
  end
  if #others > 0 and not o.array then
    formats.warn(doc.path, "has arrays that are left out: %s; array= chooses a mesh's values",
      table.concat(others, ", "))
  end
  local in_cells = arrays.names(arrays_in(piece, "CellData"))
  if #in_cells > 0 then
    formats.warn(doc.path, "has cell data, which is left out: %s", table.concat(in_cells, ", "))
  end
  for _, kind in ipairs({ "Verts", "Lines" }) do
    if document.count(doc, piece, "NumberOf" .. kind, "0") > 0 then
      formats.warn(doc.path, "has %s, which are left out", kind)
    end
  end
end

---@param doc VtkDocument
---@param piece VtkElement
---@param o table
---@return Cells
local function read_piece(doc, piece, o)
  local count, cells = document.count(doc, piece, "NumberOfPoints"), {}
  cells.polygons, cells.polygon_ends = read_cells(doc, piece, "Polys")
  cells.strips, cells.strip_ends = read_cells(doc, piece, "Strips")
  if count == 0 then
    return cells
  end
  local points, parts = arrays_in(piece, "Points")[1], choose_parts(doc, piece, o)
  if not points or arrays.components(doc, points) ~= 3 then
    formats.fail(doc.path, "it has no Points of 3 components")
  end
  report_left_out(doc, piece, parts, o)
  cells.points = arrays.numbers(doc, points, count)
  for part, element in pairs(parts) do
    cells[part] = arrays.numbers(doc, element, count)
  end
  local values = cells.values or { components = 1 }
  values.component = header.choose(doc.path, "channel", o.channel, values.components)
  return cells
end

---@param path string
---@param o table
---@return Mesh
return function(path, o)
  local doc, pieces = document.read(path, "PolyData"), {}
  for i, piece in ipairs(document.children(doc.data_set, "Piece")) do
    pieces[i] = read_piece(doc, piece, o)
  end
  return files.read(path, core.mesh_of_cells, pieces, arrays.unit(doc), o)
end
