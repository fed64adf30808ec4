-- The surfaces of many labels in one pass; see templates/mesh/surfaces.cu.
local cases = require("lib.cases")
local isosurface = require("lib.isosurface")
local kit = require("voxkiln.kit")
local affine, array, threads = kit.affine, kit.array, kit.launch.threads

local RUN = 16 -- cells along x, for a thread
local REGION_WORDS = 8
-- An entry takes 20 bytes, so this many for each voxel keep to the memory that operations may use.
local ENTRIES_A_VOXEL, FEWEST_ENTRIES = 0.35, 1 << 15
local MOST_ENTRIES = 1 << 29 -- their faces are counted in 32 bits

---@param value integer
---@return integer
local function bits_of(value)
  local bits = 1
  while value >> bits > 0 do
    bits = bits + 1
  end
  return bits
end

-- The template's Entries.
---@param size Vector
---@param lowest integer
---@param highest integer
---@return table
local function entries_of(size, lowest, highest)
  local entries = { lowest = lowest, highest = highest, y_shift = 8 + bits_of(size[1]) }
  entries.z_shift = entries.y_shift + bits_of(size[2])
  entries.label_shift = entries.z_shift + bits_of(size[3])
  return entries
end

-- The sorted entries, unless they are too many or their labels too far apart. Close them.
---@param labels Volume
---@param entries table
---@return Array?
local function list_cells(labels, entries)
  local size, k = labels.size, kit.kernels("mesh/surfaces").list_cells
  local top_bit = entries.label_shift + bits_of(entries.highest - entries.lowest) - 1
  if top_bit > 63 then
    return nil
  end
  local runs = (size[1] // RUN + 1) * (size[2] + 1) * (size[3] + 1)
  local starts <close> = array.zeros("u64", runs + 1)
  k:launch(threads(runs), false, starts, runs, labels, size, entries)
  local count = kit.prefix_sum(starts)
  if count > math.min(math.max(ENTRIES_A_VOXEL * labels.voxels, FEWEST_ENTRIES), MOST_ENTRIES) then
    return nil
  end
  local list = array.empty("u64", count)
  if count > 0 then
    k:launch(threads(runs), list, starts, runs, labels, size, entries)
    kit.sort(list, { bits = { entries.label_shift, top_bit } })
  end
  return list
end

-- The template's Placing.
---@param g Grid
---@return table
local function placing_of(g)
  local to_world = affine.to_world(g)
  isosurface.farthest(g, to_world)
  return {
    to_world = affine.fields(to_world),
    of_normals = affine.fields(affine.of_normals(to_world)),
    spacing = g.spacing,
    direction = g.direction,
  }
end

-- Adds an empty mesh for each of the template's Extents, and returns the list of their Parts.
---@param meshes table<integer, Mesh>
---@param extents integer[]
---@param unit string?
---@param has_normals boolean
---@return table[]
local function allocate(meshes, extents, unit, has_normals)
  local all = {}
  for i = 1, #extents, 3 do
    local m = kit.mesh.empty(extents[i + 1], extents[i + 2], unit, has_normals)
    local parts = kit.mesh.parts(m)
    meshes[extents[i]], all[#all + 1] = m, { parts.vertices, parts.normals, parts.faces }
  end
  return all
end

---@param meshes table<integer, Mesh>
---@param labels Volume
---@param list Array
---@param entries table
---@param has_normals boolean
local function add_meshes(meshes, labels, list, entries, has_normals)
  local kernels, count, placing = kit.kernels("mesh/surfaces"), #list, placing_of(labels.grid)
  local triangles = cases.table(affine.determinant(affine.to_world(labels.grid)) < 0)
  local offsets <close> = array.empty("u64", count + 1)
  local is_first <close> = array.empty("u32", count)
  kernels.tally:launch(threads(count + 1), offsets, is_first, list, count, entries, triangles)
  kit.prefix_sum(offsets, true)
  local firsts <close> = kit.compact(is_first)
  local regions <close> = array.empty("u32", REGION_WORDS * #firsts)
  local extents <close> = array.empty("u32", 3 * #firsts)
  kernels.describe:launch(threads(#firsts), regions, extents, firsts, #firsts, offsets, list, count,
    entries)
  kernels.find_boxes:launch(threads(count), regions, firsts, #firsts, list, count, entries)
  local parts = allocate(meshes, array.to_list(extents), labels.unit, has_normals)
  kernels.emit:launch(threads(count), parts, regions, firsts, #firsts, offsets, list, count,
    entries, triangles, labels, labels.size, placing)
end

-- The labels up to `highest` are taken together, or else half of them at a time.
---@param labels Volume of u32
---@param highest integer
---@param has_normals boolean
---@param alone fun(label: integer): Mesh for a label that is too much even by itself
---@return table<integer, Mesh>
return function(labels, highest, has_normals, alone)
  local meshes = {}
  local function add(low, high)
    local entries = entries_of(labels.size, low, high)
    local list <close> = list_cells(labels, entries)
    if list and #list > 0 then
      add_meshes(meshes, labels, list, entries, has_normals)
    elseif not list and low == high then
      meshes[low] = alone(low)
    elseif not list then
      add(low, (low + high) // 2)
      add((low + high) // 2 + 1, high)
    end
  end
  add(1, highest)
  return meshes
end
