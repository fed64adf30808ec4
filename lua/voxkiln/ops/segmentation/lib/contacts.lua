-- The table of `contacts`: see templates/segmentation/contacts.cu.
local kit = require("voxkiln.kit")
local array, launch, vector = kit.array, kit.launch, kit.vector

local CONTACT_WORDS = 16 -- the u64 of the template's Contact
local VOXELS_A_PAIR = 64 -- a first guess at the room for the list; a longer one costs a second pass
local SLAB_BYTES = 10 -- a voxel: its label and intensity in their own types, and that list

-- In the template's order. The first three are integers.
local COLUMNS = {
  "a",
  "b",
  "faces",
  "area",
  "projected_area",
  "centroid_x",
  "centroid_y",
  "centroid_z",
  "normal_x",
  "normal_y",
  "normal_z",
  "saddle",
}
local WHOLE_COLUMNS = 3

-- The template's Table.
---@alias ContactSums {pairs: Array, rows: Array, count: integer}

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("segmentation/contacts")
end

-- Each pair of a slab, at least once.
---@param labels table the template's Labels
---@param voxels integer
---@param room integer
---@return Array
local function list_pairs(labels, voxels, room)
  local listed <close> = array.empty("u64", room)
  local counter <close> = array.zeros("u64", 1)
  kernels().list_pairs:launch(launch.elements(voxels), listed, room, counter, labels)
  local count = math.floor(array.get(counter, 0))
  if count <= room then
    return array.part(listed, "u64", 0, count)
  end
  listed:free()
  return list_pairs(labels, voxels, count)
end

-- A zeroed table with a row for each distinct pair. It frees the list.
---@param listed Array
---@return ContactSums
local function table_for(listed)
  local _ <close> = listed
  kit.sort(listed)
  local is_first <close> = array.empty("u8", #listed)
  kernels().mark_distinct:launch(launch.elements(#listed), is_first, listed, #listed)
  local _ <close>, distinct = kit.compact(is_first, listed)
  local rows = array.zeros("u64", CONTACT_WORDS * #distinct)
  return { pairs = distinct, rows = rows, count = #distinct }
end

---@param v Volume
---@param o {intensity: Volume?, background: boolean}
---@return ContactSums[]
local function sum_slabs(v, o)
  local job = { label = "contacts", inputs = { v, o.intensity or false }, halo = { 0, 1 } }
  job.memory = SLAB_BYTES
  function job.run(slab, part, intensity)
    local own <close> = part:astype({ dtype = "u32" })
    local values <close> = intensity and intensity:astype({ dtype = "f32" })
    local labels =
    { voxels = own, extent = own.size, depth = slab.depth, with_background = o.background }
    local sums = table_for(list_pairs(labels, own.voxels, own.voxels // VOXELS_A_PAIR + 1))
    kernels().sum_faces:launch(launch.reduction(own.voxels), sums, labels, slab.z, values)
    if not (v.streamed or o.intensity and o.intensity.streamed) then
      return sums
    end
    -- The tables wait on the host, so that they leave the device to the slabs.
    local _ <close> = kit.memory.holding({ sums.pairs, sums.rows })
    return { pairs = array.read(sums.pairs), rows = array.read(sums.rows), count = sums.count }
  end
  return kit.gather_slabs(job)
end

---@param parts {pairs: string, rows: string, count: integer}[]
---@return ContactSums
local function merge(parts)
  local lists = {}
  for i, part in ipairs(parts) do
    lists[i] = part.pairs
  end
  local whole = table_for(array.from_bytes(table.concat(lists), "u64"))
  for _, part in ipairs(parts) do
    local listed <close> = array.from_bytes(part.pairs, "u64")
    local rows <close> = array.from_bytes(part.rows, "u64")
    local own = { pairs = listed, rows = rows, count = part.count }
    kernels().merge:launch(launch.elements(part.count), whole, own)
  end
  return whole
end

-- The template's Placement.
---@param g Grid
---@return table
local function placement(g)
  local edges, faces = kit.grid.edges(g), {}
  for axis = 1, 3 do
    local face = vector.cross(edges[axis % 3 + 1], edges[(axis + 1) % 3 + 1])
    faces[axis] = vector.scale(face, vector.dot(face, edges[axis]) < 0 and -1 or 1)
  end
  return { origin = g.origin, edges = edges, faces = faces }
end

-- The cells as f64, a column after another. It frees the sums.
---@param sums ContactSums
---@param g Grid
---@return string
local function describe(sums, g)
  local _ <close> = kit.memory.holding({ sums.pairs, sums.rows })
  local cells <close> = array.empty("f64", #COLUMNS * sums.count)
  kernels().describe:launch(launch.elements(sums.count), cells, sums, placement(g))
  return array.read(cells)
end

---@param v Volume labels that have been checked
---@param o {intensity: Volume?, background: boolean}
---@return DataTable
return function(v, o)
  local parts = sum_slabs(v, o)
  local sums = type(parts[1].pairs) == "string" and merge(parts) or parts[1]
  local bytes, count, columns = describe(sums, v.grid), sums.count, {}
  local names = table.move(COLUMNS, 1, o.intensity and #COLUMNS or #COLUMNS - 1, 1, {})
  for column, name in ipairs(names) do
    columns[name] = kit.table.computed(function(row)
      local value = string.unpack("<d", bytes, 8 * ((column - 1) * count + row - 1) + 1)
      return column <= WHOLE_COLUMNS and math.tointeger(value) or value
    end)
  end
  local unit = v.unit or o.intensity and o.intensity.unit or ""
  table.insert(names, 5, "unit")
  columns.unit = kit.table.computed(function()
    return unit
  end)
  return kit.table.new(names, columns, count)
end
