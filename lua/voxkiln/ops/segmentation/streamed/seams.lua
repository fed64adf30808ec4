-- Joins the components of slabs, their pieces, into the objects of the whole volume. Neighbouring
-- slabs share a plane, the seam. Its own components are its sections, which both slabs number
-- alike.
--
-- A sweep from the last slab finds which pieces of each are joined through later ones, and adds up
-- their weights. So the slab where an object begins knows all about it, and a sweep from the first
-- hands that on. The device holds the tables of one slab at a time, and the host has the rest.
local components = require("lib.components")
local kit = require("voxkiln.kit")
local array = kit.array

local seams = {}

---@class Pieces
---@field count integer
---@field first string u32: the piece of each section of its first plane; later, that piece's root
---@field last string u32: the same for its last plane. Both are empty where there is no seam.
---@field roots? string u32: the lowest piece that each is joined to, here or in later slabs
---@field values? string u64: each piece's weight, and in the end its object's total or number

---@return table<string, Kernel>
function seams.kernels()
  return kit.kernels("segmentation/seams")
end

-- Launches a kernel whose last argument is `count`.
---@param entry string
---@param count integer
---@param ... any
local function each(entry, count, ...)
  local arguments = { ... }
  arguments[#arguments + 1] = count
  if count > 0 then
    seams.kernels()[entry]:launch(kit.launch.elements(count), table.unpack(arguments))
  end
end

-- The piece of each section of a plane.
---@param labels Volume a slab's pieces
---@param z integer
---@param connectivity integer
---@return string
function seams.sections(labels, z, connectivity)
  local plane <close> = kit.volume.read_planes(labels, z, 1)
  local sections <close>, count = components.label(plane, { connectivity = connectivity })
  local pieces <close> = array.empty("u32", count)
  each("list_sections", plane.voxels, pieces, sections, labels, z * plane.voxels)
  return array.read(pieces)
end

---@param parents Array
---@param count integer
---@param pieces Array|false
---@return string
local function roots_of(parents, count, pieces)
  local roots <close> = array.empty("u32", count)
  each("list_roots", count, roots, parents, pieces)
  return array.read(roots)
end

-- The sets of a slab's pieces, which are followed by those that the next has on their seam. Those
-- are its first, and no more than the sections.
---@param own Pieces
---@param next_slab Pieces?
---@return Array parents
local function unite(own, next_slab)
  local sections = #own.last // 4
  local parents = array.empty("u32", own.count + sections)
  each("separate", #parents, parents)
  local here <close> = array.from_bytes(own.last, "u32")
  local there <close> = array.from_bytes(next_slab and next_slab.first or "", "u32")
  each("unite_sections", sections, parents, here, there, own.count)
  return parents
end

---@param own Pieces
---@param next_slab Pieces?
local function look_ahead(own, next_slab)
  local parents <close> = unite(own, next_slab)
  do
    local first <close> = array.from_bytes(own.first, "u32")
    own.first, own.roots = roots_of(parents, #first, first), roots_of(parents, own.count, false)
  end
  if own.values then
    local carried = next_slab and next_slab.values:sub(1, 8 * (#parents - own.count)) or ""
    local weights <close> = array.zeros("u64", #parents)
    array.write(weights, 0, own.values .. carried)
    each("move_to_roots", #parents, weights, parents)
    own.values = array.read(weights, 0, 8 * own.count)
  end
end

-- Numbers the roots of the objects that begin in this slab, after the `before` of earlier ones.
---@param own Pieces
---@param before integer
---@return Array numbers
---@return integer count
local function number_roots(own, before)
  local roots <close> = array.from_bytes(own.roots, "u32")
  local inherited <close> = array.from_bytes(own.first, "u32")
  local numbers = array.empty("u64", own.count)
  each("mark_roots", own.count, numbers, roots)
  each("scatter", #inherited, numbers, inherited, false)
  local count = kit.prefix_sum(numbers)
  each("add", own.count, numbers, before + 1)
  return numbers, count
end

---@param values Array
---@param bytes string u32: places in `values`
---@return string
local function look_up(values, bytes)
  local places <close> = array.from_bytes(bytes, "u32")
  local found <close> = array.empty("u64", #places)
  each("gather", #places, found, places, values)
  return array.read(found)
end

---@param own Pieces
---@param values Array of each root that begins here
---@param handed string the value of each section of its first plane
---@return string # that of each section of its last
local function hand_on(own, values, handed)
  do
    local roots <close> = array.from_bytes(own.first, "u32")
    local inherited <close> = array.from_bytes(handed, "u64")
    each("scatter", #roots, values, roots, inherited)
  end
  own.values = look_up(values, own.roots)
  array.write(values, 0, own.values)
  handed = look_up(values, own.last)
  own.first, own.last, own.roots = "", "", nil
  return handed
end

-- Gives each piece the total weight of its object or, if there are no weights, its number.
---@param slabs Pieces[]
---@return integer count of the objects that were numbered
function seams.join(slabs)
  for i = #slabs, 1, -1 do
    look_ahead(slabs[i], slabs[i + 1])
  end
  local handed, total = "", 0
  for _, own in ipairs(slabs) do
    local values, count = own.values and array.from_bytes(own.values, "u64"), 0
    if not values then
      values, count = number_roots(own, total)
    end
    local _ <close> = values
    handed, total = hand_on(own, values, handed), total + count
  end
  return total
end

return seams
