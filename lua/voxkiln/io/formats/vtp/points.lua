-- A table as VTK's PolyData: a point for each row, and perhaps lines between them from another.
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local writing = require("voxkiln.io.formats.vti.writing")

---@class Packed an array of the file
---@field name string
---@field dtype "u8"|"i64"|"f64"
---@field components integer
---@field bytes string

local FORMATS = { u8 = "<B", i64 = "<i8", f64 = "<d" }
local PLACES = { { "centroid_x", "centroid_y", "centroid_z" }, { "x", "y", "z" } }

local PIECE = [[
<Piece NumberOfPoints="%d" NumberOf%s="%d">
<Points>
%s</Points>
<%s>
%s</%s>
<PointData>
%s</PointData>
<CellData>
%s</CellData>
</Piece>
]]

---@param name string
---@param dtype "u8"|"i64"|"f64"
---@param numbers number[]
---@param components? integer
---@return Packed
local function packed(name, dtype, numbers, components)
  local format, pieces = FORMATS[dtype], {}
  for i, number in ipairs(numbers) do
    pieces[i] = format:pack(number)
  end
  return { name = name, dtype = dtype, components = components or 1, bytes = table.concat(pieces) }
end

---@param t DataTable
---@param name string
---@return boolean
local function has(t, name)
  for _, own in ipairs(t.columns) do
    if own == name then
      return true
    end
  end
  return false
end

-- In the narrowest type that holds it, with NaN for a missing cell. Nil if it has text.
---@param t DataTable
---@param name string
---@return Packed?
local function of_column(t, name)
  local column, numbers, dtype = datatable.column(t, name), {}, "u8"
  for row = 1, #t do
    local cell = column[row]
    if type(cell) == "string" then
      return nil
    elseif type(cell) == "boolean" then
      numbers[row] = cell and 1 or 0
    else
      numbers[row] = cell or (0 / 0)
      dtype = dtype ~= "f64" and math.type(cell) == "integer" and "i64" or "f64"
    end
  end
  return packed(name, dtype, numbers)
end

---@param t DataTable
---@return Packed[]
local function of_columns(t)
  local arrays = {}
  for _, name in ipairs(t.columns) do
    local found = name ~= "unit" and name ~= "" and of_column(t, name)
    if found then
      table.insert(arrays, found)
    elseif name ~= "unit" then
      core.warn(("the column '%s' is left out, since it has text or no name"):format(name))
    end
  end
  return arrays
end

---@param t DataTable
---@return Packed
local function positions(t)
  local names, numbers = has(t, PLACES[1][1]) and PLACES[1] or PLACES[2], {}
  if not has(t, names[1]) then
    errors.fail("for a .vtp file a table needs the columns x, y and z, or centroid_x to centroid_z")
  end
  local columns = {}
  for axis, name in ipairs(names) do
    columns[axis] = datatable.column(t, name)
  end
  for i = 1, 3 * #t do
    local row, axis = (i + 2) // 3, (i - 1) % 3 + 1
    numbers[i] = columns[axis][row]
    if type(numbers[i]) ~= "number" then
      errors.fail("%s in row %d must be a number", names[axis], row)
    end
  end
  return packed("Points", "f64", numbers, 3)
end

-- The points at the ends of each line. They are known by their labels, or else by their rows.
---@param t DataTable
---@param lines DataTable
---@return integer[]
local function line_ends(t, lines)
  local labels = has(t, "label") and datatable.column(t, "label")
  local place, ends = {}, {}
  for row = 1, #t do
    local label = row --[[@as any]]
    if labels then
      label = labels[row]
    end
    if label == nil or place[label] then
      errors.fail("each point needs a label of its own, but that in row %d has none", row)
    end
    place[label] = row - 1
  end
  local a, b = datatable.column(lines, "a"), datatable.column(lines, "b")
  for row = 1, #lines do
    ends[2 * row - 1], ends[2 * row] = place[a[row]], place[b[row]]
    if not (place[a[row]] and place[b[row]]) then
      errors.fail("line %d joins %s and %s, which are not both among the points", row, a[row],
        b[row])
    end
  end
  return ends
end

---@param count integer
---@param first integer
---@param step integer
---@return integer[]
local function counting(count, first, step)
  local numbers = {}
  for i = 1, count do
    numbers[i] = first + (i - 1) * step
  end
  return numbers
end

-- The unit that all rows have, if it is one of length.
---@param t DataTable
---@return string?
local function unit_of(t)
  local units = has(t, "unit") and datatable.column(t, "unit") or {}
  for row = 2, #t do
    if units[row] ~= units[1] then
      errors.fail("the rows have different units, %s and %s", units[1], units[row])
    end
  end
  return #t > 0 and grid.metres[units[1]] and units[1] --[[@as string]] or nil
end

---@param t DataTable
---@param path string
---@param o {lines: DataTable?, unit: string?, values: table?, name: string}
return function(t, path, o)
  datatable.refuse_unit(o)
  if o.values or o.name ~= writing.NAME then
    errors.fail("name= and values= are for a mesh; a table's arrays are its columns")
  end
  local kind, cells, corners = o.lines and "Lines" or "Verts", #(o.lines or t), o.lines and 2 or 1
  local groups = {
    { positions(t) },
    {
      packed("connectivity", "i64", o.lines and line_ends(t, o.lines) or counting(#t, 0, 1)),
      packed("offsets", "i64", counting(cells, corners, corners)),
    },
    of_columns(t),
    o.lines and of_columns(o.lines) or {},
  }
  local tags, data, offset = { "", "", "", "" }, {}, 0
  for i, group in ipairs(groups) do
    for _, one in ipairs(group) do
      tags[i] = tags[i] .. writing.array_tag(one.name, one.dtype, one.components, offset)
      table.insert(data, ("<s8"):pack(one.bytes))
      offset = offset + #data[#data]
    end
  end
  local piece = PIECE:format(#t, kind, cells, tags[1], kind, tags[2], kind, tags[3], tags[4])
  local opening = writing.opening({ kind = "PolyData", piece = piece, unit = unit_of(t) })
  core.write_file(path, opening .. table.concat(data) .. writing.CLOSING)
end
