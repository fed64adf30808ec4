-- A network as the one table that OpenPNM reads: the pores' columns beside the throats', under its
-- names, in metres, and with pores counted from 0.
local kit = require("voxkiln.kit")
local column, computed = kit.table.column, kit.table.computed

-- The power of length in each column that has one.
local POWERS = {
  centroid_x = 1,
  centroid_y = 1,
  centroid_z = 1,
  length = 1,
  equivalent_diameter = 1,
  inscribed_diameter = 1,
  diffusive_size_factor = 1,
  area = 2,
  surface_area = 2,
  volume = 3,
  hydraulic_size_factor = 3,
}
local NAMES = {
  pore = { centroid_x = "coords[0]", centroid_y = "coords[1]", centroid_z = "coords[2]" },
  throat = {
    a = "conns[0]",
    b = "conns[1]",
    area = "cross_sectional_area",
    length = "total_length",
    hydraulic_size_factor = "hydraulic_size_factors",
    diffusive_size_factor = "diffusive_size_factors",
  },
}

---@param t DataTable
---@return number
local function metres_in(t)
  local unit = t[1] and t[1].unit
  if unit == nil or unit == "" then
    return 1
  end
  local voxel = kit.grid.new({ size = { 1, 1, 1 }, unit = tostring(unit) })
  return kit.grid.convert(voxel, "m").spacing.x
end

-- The places of each throat's pores. OpenPNM wants the lower first.
---@param pores DataTable
---@param throats DataTable
---@return table<string, integer[]>
local function connections(pores, throats)
  local labels, place = column(pores, "label"), {}
  for row = 1, #pores do
    if labels[row] == nil or place[labels[row]] then
      kit.fail("each pore needs a label of its own, but that in row %d has none", row)
    end
    place[labels[row]] = row - 1
  end
  local a, b, ends = column(throats, "a"), column(throats, "b"), { a = {}, b = {} }
  for row = 1, #throats do
    local from, to = place[a[row]], place[b[row]]
    if not (from and to) then
      kit.fail("throat %d joins %s and %s, which are not both among the pores", row, a[row], b[row])
    end
    ends.a[row], ends.b[row] = math.min(from, to), math.max(from, to)
  end
  return ends
end

-- Adds the columns of `t`, or those that stand in for them. They are empty beyond its last row.
---@param draft Draft
---@param kind "pore"|"throat"
---@param t DataTable
---@param stand_ins table<string, Column>
local function add_columns(draft, kind, t, stand_ins)
  local metres, length = metres_in(t), #t
  for _, name in ipairs(t.columns) do
    local cells, scale = stand_ins[name] or column(t, name), POWERS[name] and metres ^ POWERS[name]
    local renamed = kind .. "." .. (NAMES[kind][name] or name)
    if name ~= "unit" then
      table.insert(draft.names, renamed)
      draft.columns[renamed] = computed(function(row)
        if row <= length then
          return scale and type(cells[row]) == "number" and scale * cells[row] or cells[row]
        end
      end)
    end
  end
end

---@param pores DataTable
---@param throats DataTable
---@return DataTable
return function(pores, throats)
  for _, name in ipairs(kit.sorted_keys(NAMES.pore)) do
    column(pores, name) -- which fails if it is missing
  end
  local draft = { names = {}, columns = {} }
  add_columns(draft, "pore", pores, {})
  add_columns(draft, "throat", throats, connections(pores, throats))
  return kit.table.new(draft.names, draft.columns, math.max(#pores, #throats))
end
