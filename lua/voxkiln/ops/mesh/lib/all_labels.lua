-- The surfaces of many labels in one pass; see templates/mesh/surfaces.cu.
local cases = require("lib.cases")
local isosurface = require("lib.isosurface")
local kit = require("voxkiln.kit")
local affine, array, threads = kit.affine, kit.array, kit.launch.threads

local RUN = 16 -- cells along x, for a thread
local REGION_WORDS = 8
local ALIGNMENT = 256 -- bytes, at which kit.array.part shares
local BLOCK_BYTES = 1 << 21 -- small meshes share an allocation, which costs more than making one
-- An entry takes 20 bytes, so this many for each voxel keep to the memory that operations may use.
local ENTRIES_A_VOXEL, FEWEST_ENTRIES = 0.35, 1 << 15
local MOST_ENTRIES = 1 << 28 -- so that their faces are within the limit of a mesh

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

-- The bytes of a mesh's vertices, normals or faces, as the template's Parts has them.
---@param count integer
---@return integer
local function padded(count)
  return (12 * count + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT
end

-- Makes room for a mesh of each of the template's Extents.
---@param extents integer[]
---@param has_normals boolean
---@return Array[] blocks close them
---@return integer[] homes the template's Home of each
local function allocate(extents, has_normals)
  local blocks, homes, used = kit.memory.holding({}), {}, 0
  for i = 1, #extents // 3 do
    local vertices, faces = extents[3 * i - 1], extents[3 * i]
    local bytes = padded(vertices) * (has_normals and 2 or 1) + padded(faces)
    if used > 0 and used + bytes > BLOCK_BYTES then
      blocks[#blocks + 1], used = array.empty("u8", used), 0
    end
    homes[2 * i - 1], homes[2 * i], used = #blocks, used, used + bytes
  end
  blocks[#blocks + 1] = array.empty("u8", used)
  return blocks, homes
end

---@param meshes table<integer, Mesh>
---@param extents integer[]
---@param blocks Array[]
---@param homes integer[]
---@param unit string?
---@param has_normals boolean
local function hand_out(meshes, extents, blocks, homes, unit, has_normals)
  local part = array.part
  for i = 1, #extents // 3 do
    local vertices, faces = extents[3 * i - 1], extents[3 * i]
    local block, at = blocks[homes[2 * i - 1] + 1], homes[2 * i]
    local faces_at = at + padded(vertices)
    meshes[extents[3 * i - 2]] = kit.mesh.wrap({
      vertices = part(block, "f32", at, 3 * vertices),
      faces = part(block, "u32", faces_at, 3 * faces),
      normals = has_normals and part(block, "f32", faces_at + padded(faces), 3 * vertices),
      unit = unit,
    })
  end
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
  local sizes = array.to_list(extents)
  local blocks <close>, homes = allocate(sizes, has_normals)
  local placed <close> = array.from_list("u32", homes)
  local pointers = {}
  for i, block in ipairs(blocks) do
    pointers[i] = { block }
  end
  local found = { firsts, #firsts, regions, offsets, list, count, entries }
  kernels.emit_faces:launch(threads(count), found, pointers, placed, triangles)
  local emit = has_normals and kernels.emit_with_normals or kernels.emit_vertices
  emit:launch(threads(count), found, pointers, placed, labels, labels.size, placing)
  hand_out(meshes, sizes, blocks, homes, labels.unit, has_normals)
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
