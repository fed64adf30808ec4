-- The tables of a pore network, from those of `measure` and `contacts`. Cells are worked out when
-- they are read.
local conduits = require("lib.conduits")
local kit = require("voxkiln.kit")
local column, computed = kit.table.column, kit.table.computed

local tables = {}

local AXES = { "x", "y", "z" }

---@class Draft
---@field names string[]
---@field columns table<string, Column>

---@param draft Draft
---@param name string
---@param cell fun(row: integer): Cell
local function add(draft, name, cell)
  table.insert(draft.names, name)
  draft.columns[name] = computed(cell)
end

-- A table's beginning, with some columns of another.
---@param t DataTable
---@param names string[]
---@return Draft
local function starting_with(t, names)
  local columns = {}
  for _, name in ipairs(names) do
    columns[name] = column(t, name)
  end
  return { names = names, columns = columns }
end

---@param radii Column
---@return fun(row: integer): number
local function doubled(radii)
  return function(row)
    return 2 * radii[row]
  end
end

-- The number of a pore's throats.
---@param contacts DataTable
---@return fun(pore: integer): integer
local function coordination(contacts)
  local counts
  return function(pore)
    if not counts then
      counts = {}
      for _, ends in ipairs({ column(contacts, "a"), column(contacts, "b") }) do
        for row = 1, #contacts do
          counts[ends[row]] = (counts[ends[row]] or 0) + 1
        end
      end
    end
    return counts[pore] or 0
  end
end

---@param regions DataTable with the distance as its intensity
---@param contacts DataTable
---@param g Grid
---@return DataTable
function tables.pores(regions, contacts, g)
  local draft = starting_with(regions, {
    "label",
    "volume",
    "unit",
    "centroid_x",
    "centroid_y",
    "centroid_z",
    "surface_area",
    "equivalent_diameter",
  })
  add(draft, "inscribed_diameter", doubled(column(regions, "max")))
  add(draft, "coordination", coordination(contacts))
  for axis, name in ipairs(AXES) do
    local has_faces = axis < 3 or g.size.z > 1
    for i, side in ipairs({ "min", "max" }) do
      local bounds, face = column(regions, side .. "_" .. name), (i - 1) * (g.size[axis] - 1)
      add(draft, name .. side, function(row)
        return has_faces and bounds[row] == face
      end)
    end
  end
  return kit.table.new(draft.names, draft.columns, #regions)
end

---@param t DataTable
---@return fun(row: integer): any, any, any
local function centroids(t)
  local x, y, z = column(t, "centroid_x"), column(t, "centroid_y"), column(t, "centroid_z")
  return function(row)
    return x[row], y[row], z[row]
  end
end

-- The projection is too small for a bent contact, and then the faces give a better lower bound.
---@param contacts DataTable
---@param dimensions integer
---@return fun(row: integer): number
local function cross_sections(contacts, dimensions)
  ---@type any, any
  local of_faces, projected = column(contacts, "area"), column(contacts, "projected_area")
  return function(row)
    return math.max(projected[row], of_faces[row] / math.sqrt(dimensions))
  end
end

-- The halves of a throat's conduit, towards `a` and towards `b`. Only the last row's are kept:
-- large allocations run the collector, so a table for each throat would slow all later work.
---@param throats table<string, Column>
---@param middle fun(row: integer): any, any, any its centroid
---@param pores DataTable
---@param g Grid
---@return fun(row: integer): Half[]
local function halves_of(throats, middle, pores, g)
  local centre, widths, halves, held = centroids(pores), column(pores, "inscribed_diameter"), {}, 0
  -- A bent pore's centroid may lie on its throat.
  local shortest = math.min(g.spacing.x, g.spacing.y, g.size.z > 1 and g.spacing.z or math.huge) / 2
  return function(row)
    if row == held then
      return halves
    end
    local x, y, z = middle(row)
    local inner, equivalent = throats.inscribed_diameter[row], throats.equivalent_diameter[row]
    for i, pore in ipairs({ throats.a[row], throats.b[row] }) do
      local u, v, w = centre(pore --[[@as integer]])
      local length = math.max(math.sqrt((x - u) ^ 2 + (y - v) ^ 2 + (z - w) ^ 2), shortest)
      halves[i] = { length = length, pore = widths[pore], throat = inner, equivalent = equivalent }
    end
    held = row
    return halves
  end
end

---@param contacts DataTable with the distance as its intensity
---@param pores DataTable
---@param g Grid
---@return DataTable
function tables.throats(contacts, pores, g)
  local draft =
    starting_with(contacts, { "a", "b", "unit", "centroid_x", "centroid_y", "centroid_z" })
  local shape, halves = conduits.shape(g), halves_of(draft.columns, centroids(contacts), pores, g)
  local area = cross_sections(contacts, shape.dimensions)
  add(draft, "area", area)
  add(draft, "equivalent_diameter", function(row)
    return shape.diameter(area(row))
  end)
  add(draft, "inscribed_diameter", doubled(column(contacts, "saddle")))
  add(draft, "length", function(row)
    return halves(row)[1].length + halves(row)[2].length
  end)
  local function in_series(resistance)
    return function(row)
      return 1 / (resistance(halves(row)[1]) + resistance(halves(row)[2]))
    end
  end
  add(draft, "hydraulic_size_factor", in_series(shape.flow_resistance))
  add(draft, "diffusive_size_factor", in_series(shape.diffusion_resistance))
  return kit.table.new(draft.names, draft.columns, #contacts)
end

return tables
