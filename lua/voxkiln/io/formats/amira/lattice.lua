-- The header of a field on an AmiraMesh file's lattice.
local data_of = require("voxkiln.io.formats.amira.blocks")
local fields = require("voxkiln.io.formats.amira.fields")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")
local text = require("voxkiln.io.text")
local vector = require("voxkiln.base.vector")

local MOST_LISTED = 24

---@param f AmiraFields
---@return integer[]
local function size_of(f)
  local given = f.sizes.Lattice
    or formats.fail(f.path, "it defines no Lattice; meshes, graphs and landmarks are not read")
  local kind = fields.value(f, f.parameters, "CoordType") or "uniform"
  if not kind:lower():find("^uniform") then
    formats.fail(f.path, "its coordinates are %s; resample it to uniform ones", kind)
  end
  return lengths.parse_whole(given, 3) or lengths.parse_whole(given .. " 1", 3)
    or formats.fail(f.path, "its Lattice must be 2 or 3 whole numbers, not %q", given:sub(2, 80))
end

---@param f AmiraFields
---@param name string
---@param count integer
---@return number[]?
local function numbers(f, name, count)
  local value = fields.value(f, f.parameters, name)
  return value and (lengths.parse(value, count)
    or count == 6 and lengths.parse(value .. " 0 0", count) -- the box of a 2D lattice
    or formats.fail(f.path, "its %s must be %d numbers, not %q", name, count, value:sub(1, 80)))
end

-- The box runs from the first voxel's centre to the last one's.
---@param h Header
---@param f AmiraFields
---@param factor number
local function place(h, f, factor)
  local box = numbers(f, "BoundingBox", 6) or {}
  h.origin, h.spacing, h.direction = {}, {}, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
  for axis, count in ipairs(h.size) do
    local low, high = box[2 * axis - 1] or 0, box[2 * axis] or 0
    local step = count > 1 and (high - low) / (count - 1) or 0
    if step == 0 and count > 1 then
      formats.warn_of_spacing(f.path, "has no BoundingBox, or a flat one, so its spacing is 1")
    end
    h.origin[axis] = low * factor
    h.spacing[axis] = step == 0 and 1 or lengths.tidy(math.abs(step) * factor, 15)
    h.direction[axis][axis] = step < 0 and -1 or 1
  end
end

-- The matrix has the images of x, y and z and then a translation, each with a fourth number.
---@param h Header
---@param f AmiraFields
---@param factor number
local function transform(h, f, factor)
  local matrix = numbers(f, "TransformationMatrix", 16)
  if not matrix then
    return
  end
  local origin = vector.new(matrix[13] * factor, matrix[14] * factor, matrix[15] * factor)
  for axis = 1, 3 do
    local image = vector.new(table.unpack(matrix, 4 * axis - 3, 4 * axis - 1))
    origin = vector.add(origin, image, h.origin[axis])
    h.spacing[axis] = h.spacing[axis] * lengths.tidy(vector.length(image), 6)
    h.direction[axis] = vector.add({ 0, 0, 0 }, image, h.direction[axis][axis])
  end
  h.origin = origin
end

-- A label is its material's place in the list, whatever Id that has.
---@param f AmiraFields
local function tell_materials(f)
  local materials, listed = fields.groups(fields.group(f.parameters, "Materials")), {}
  for i = 1, math.min(#materials, MOST_LISTED) do
    local name = fields.value(f, materials[i].text, "Name") or materials[i].name
    listed[i] = ("%d %s"):format(i - 1, (text.as_utf8(name):gsub("[\0-\31]", " ")))
  end
  if #listed > 0 then
    local more = #materials > #listed and (" and %d more"):format(#materials - #listed) or ""
    formats.note(f.path, "has the materials %s%s", table.concat(listed, ", "), more)
  end
end

---@param path string
---@param o table
---@return Header
return function(path, o)
  local f, blocks, names = fields.read(path), {}, {}
  local size = size_of(f)
  for _, block in ipairs(f.blocks) do
    if block.place == "Lattice" then
      blocks[#blocks + 1], names[#names + 1] = block, block.name
    end
  end
  if #blocks == 0 then
    formats.fail(path, "it declares no data on its Lattice")
  end
  local block = blocks[1 + header.choose(path, "series", o.series, #blocks, names)]
  local data = data_of(f, block)
  data.axes = raw.axes(size, block.components)
  local h = raw.header(data)
  local unit_name = fields.value(f, fields.group(f.parameters, "Units"), "Coordinates")
  local unit, factors = lengths.common_unit(path, { unit_name })
  h.series, h.unit = #blocks, unit
  place(h, f, factors[1])
  transform(h, f, factors[1])
  if block.name == "Labels" then
    tell_materials(f)
  end
  return h
end
