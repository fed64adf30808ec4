-- The table of a layer's objects, a page at a time, and where each object is.
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local query = require("voxkiln.front.view.query")
local slice = require("voxkiln.front.view.slice")

local objects = {}

local PAGE = 100 -- rows

-- What `measure` gives, with the values of the first image that lies on the same grid.
---@param scene ViewScene
---@param layer ViewLayer
---@return DataTable
local function measured(scene, layer)
  if layer.kind ~= "labels" and layer.kind ~= "mask" then
    query.refuse(400, "only labels and masks have objects")
  end
  return layer.voxels:keep("table", function()
    local labels, intensity = layer.voxels:level(0), nil
    for _, other in ipairs(scene.layers) do
      local v = other.kind == "image" and other.voxels:level(0)
      intensity = intensity or v and grid.same(v.grid, labels.grid) and v or nil
    end
    return labels:measure({ intensity = intensity })
  end)
end

---@param rows DataTable
---@param label number
---@return integer?
local function row_of(rows, label)
  local labels = kit.table.column(rows, "label")
  for i = 1, #rows do
    if labels[i] == label then
      return i
    end
  end
end

-- The last order is kept, so that turning a page does not sort again.
---@param layer ViewLayer
---@param rows DataTable
---@param q Query
---@return DataTable
local function in_order(layer, rows, q)
  local by = rows.columns[query.integer(q, "sort", 0, #rows.columns)]
  local descending, kept = query.flag(q, "descending"), layer.voxels.kept
  if by and not (kept.order and kept.order.by == by and kept.order.descending == descending) then
    local sorted = rows:sort({ by = by, descending = descending })
    kept.order = { by = by, descending = descending, rows = sorted }
  end
  return by and kept.order.rows or rows
end

---@param cell any
---@return string
local function as_text(cell)
  local is_fraction = math.type(cell) == "float" and not math.tointeger(cell)
  return is_fraction and ("%.6g"):format(cell)
    or type(cell) == "number" and kit.format_number(cell)
    or cell == nil and "" or tostring(cell)
end

-- The page that has the row of `label`, if that is given and has one, or else that of `first`.
---@param scene ViewScene
---@param q Query
---@return table
function objects.page(scene, q)
  local layer = query.layer(q, scene)
  local rows = in_order(layer, layer.voxels and layer.table or measured(scene, layer), q)
  local wanted = q.label and row_of(rows, query.numbers(q, "label", 1)[1])
  local first = wanted and wanted - 1 or query.integer(q, "first", 0, math.maxinteger >> 16)
  first = math.max(math.min(first, #rows - 1), 0) // PAGE * PAGE
  local columns, cells = rows.columns, {}
  for i = 1, math.min(PAGE, #rows - first) do
    cells[i] = {}
    for k, name in ipairs(columns) do
      cells[i][k] = as_text(kit.table.column(rows, name)[first + i])
    end
  end
  return { columns = columns, rows = cells, first = first, count = #rows, page = PAGE }
end

-- The voxel of a label that is nearest to `goal`, in one plane of its box.
---@param labels Volume
---@param row table<string, integer> of `measure`
---@param z integer
---@param goal Vector
---@return integer[]?
local function nearest_in_plane(labels, row, z, goal)
  local from = { row.min_x, row.min_y, z }
  local size = { row.max_x - row.min_x + 1, row.max_y - row.min_y + 1, 1 }
  local plane <close> = kit.volume.read_box(labels, from, size)
  local best <close> = kit.array.zeros("u64", 1)
  kit.kernels("view/slice").find_label:launch(kit.launch.elements(plane.voxels), best,
    slice.voxels(plane), row.label, { goal[1] - from[1], goal[2] - from[2] })
  local index, nearness = string.unpack("<I4I4", kit.array.read(best))
  return nearness > 0 and { from[1] + index % size[1], from[2] + index // size[1], z } or nil
end

-- A point in an object, near its centroid, which itself may lie outside.
---@param scene ViewScene
---@param q Query
---@return table
function objects.locate(scene, q)
  local layer = query.layer(q, scene)
  local rows = measured(scene, layer)
  local index = row_of(rows, query.numbers(q, "label", 1)[1])
  local row = rows[index or query.refuse(404, "no voxel has that label")] --[[@as any]]
  local labels = layer.voxels:level(0)
  local goal = kit.grid.to_voxel(labels.grid, { row.centroid_x, row.centroid_y, row.centroid_z })
  local voxel = nearest_in_plane(labels, row, math.floor(goal[3] + 0.5), goal)
    or assert(nearest_in_plane(labels, row, row.min_z, goal))
  local point = kit.grid.to_world(labels.grid, voxel)
  return { point = point, voxel = kit.grid.to_voxel(scene.grid, point) }
end

return objects
