-- The tables of `branches`. The device works out the columns, and a cell becomes a Lua value only
-- when it is read.
local graph = require("lib.graph")
local kit = require("voxkiln.kit")
local array = kit.array

local tables = {}

-- In the order of templates/structure/graph.cu.
local BRANCH = "kind from to voxels length chord from_x from_y from_z to_x to_y to_z"
local JUNCTION = "branches voxels x y z"
local THICKNESS = " thickness thickness_min thickness_max"
local KINDS = { [0] = "isolated", "spur", "link", "loop" }

local IS_WHOLE = { kind = true, from = true, to = true, voxels = true, branches = true }
local SURFACE = 100 -- voxels; curves alone make no junction so large

---@alias CellOfRow fun(row: integer): any

---@param g Grid
---@return table
local function world_of(g)
  local function fields(v)
    return { x = v[1], y = v[2], z = v[3] }
  end
  local x, y, z = table.unpack(kit.grid.edges(g))
  return { origin = fields(g.origin), edges = { fields(x), fields(y), fields(z) } }
end

-- Has a kernel write the columns that `listed` names, and fetches them.
---@param listed string
---@param kernel string
---@param count integer
---@param found Graph
---@param ... any the kernel's last arguments
---@return string[] names
---@return table<string, CellOfRow>
local function fetch(listed, kernel, count, found, ...)
  local names, cells = {}, {}
  for name in listed:gmatch("%S+") do
    names[#names + 1] = name
  end
  local columns <close> = array.empty("f64", #names * count)
  graph.launch(kernel, count, columns, count, found:fields(), world_of(found.grid), ...)
  local bytes = array.read(columns)
  for column, name in ipairs(names) do
    cells[name] = function(row)
      local value = string.unpack("<d", bytes, 8 * ((column - 1) * count + row - 1) + 1)
      return IS_WHOLE[name] and math.tointeger(value) or value
    end
  end
  return names, cells
end

-- Adds the rows' numbers under the name `key`, and the unit.
---@param key string
---@param names string[]
---@param cells table<string, CellOfRow>
---@param count integer
---@param unit string?
---@return DataTable
local function finish(key, names, cells, count, unit)
  table.insert(names, 1, key)
  table.insert(names, "unit")
  cells[key] = function(row)
    return row
  end
  function cells.unit()
    return unit or ""
  end
  local columns = {}
  for name, cell in pairs(cells) do
    columns[name] = kit.table.computed(cell)
  end
  return kit.table.new(names, columns, count)
end

-- Gives the rows of `found` their thickness.
---@param found Graph
---@param distance Volume
function tables.add_thickness(found, distance)
  local real <close> = distance:astype({ dtype = "f32" })
  local outside <close> = array.zeros("u32", 1)
  graph.launch("bound_thickness", found.count, found:fields(), real, real.size, outside)
  graph.launch("sum_thickness", found.count, found:fields(), real, real.size)
  if array.get(outside, 0) > 0 then
    kit.warn("%d voxels of the skeleton lie outside the object, and have the thickness 0; %s",
      array.get(outside, 0), "give the mask that the skeleton was made from, or its distance")
  end
end

---@param found Graph
---@param has_thickness boolean
---@param unit string?
---@return DataTable
function tables.branches(found, has_thickness, unit)
  local names, cells = fetch(BRANCH .. (has_thickness and THICKNESS or ""), "describe_branches",
    found.branch_count, found, found.unit, has_thickness)
  local kind = cells.kind
  function cells.kind(row)
    return KINDS[kind(row)]
  end
  function cells.tortuosity(row)
    if cells.kind(row) ~= "loop" and cells.chord(row) > 0 then
      return cells.length(row) / cells.chord(row)
    end
  end
  table.insert(names, 7, "tortuosity")
  return finish("branch", names, cells, found.branch_count, unit)
end

---@param found Graph
---@param has_thickness boolean
---@param unit string?
---@return DataTable
function tables.junctions(found, has_thickness, unit)
  local largest <close> = array.zeros("u32", 1)
  local names, cells = fetch(JUNCTION .. (has_thickness and THICKNESS or ""), "describe_junctions",
    found.junction_count, found, largest, has_thickness)
  if array.get(largest, 0) >= SURFACE then
    kit.warn_once("a junction has %d voxels, and no length is counted inside it; %s",
      array.get(largest, 0), "if it is the shell around a cavity, use fill_holes before skeleton")
  end
  return finish("junction", names, cells, found.junction_count, unit)
end

return tables
