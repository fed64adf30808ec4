-- A mesh as VTK's PolyData, with any number of named values at its vertices.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.io.meshes")
local texts = require("voxkiln.io.text")
local types = require("voxkiln.declare.types")
local writing = require("voxkiln.io.formats.vti.writing")

---@class VtpColumn an array of the file
---@field name string
---@field dtype string
---@field components integer
---@field count integer of its numbers
---@field write fun(output: Output)

local PIECE = [[
<Piece NumberOfPoints="%d" NumberOfPolys="%d">
<Points>
%s</Points>
<Polys>
%s%s</Polys>
<PointData%s>
%s</PointData>
</Piece>
]]

---@param m Mesh
---@param part string the name of its writer
---@param name string
---@param type_name string
---@param components integer
---@param count? integer
---@return VtpColumn
local function of_part(m, part, name, type_name, components, count)
  return {
    name = name,
    dtype = type_name,
    components = components,
    count = count or components * m.vertex_count,
    write = function(output)
      files.append(output, m, part)
    end,
  }
end

---@param name string
---@param list any[]
---@return Array
local function list_as_array(name, list)
  for i = 1, #list do
    if type(list[i]) ~= "number" then
      errors.fail("item %d of values.%s must be a number, not %s", i, name, class.describe(list[i]))
    end
  end
  return array.from_list("f64", list)
end

-- A volume is sampled only when its turn comes, so that one set of samples is held at a time.
---@param m Mesh in its own unit
---@param name string
---@param given any
---@return VtpColumn
local function of_given(m, name, given)
  given = types.check(given, { type = "volume|array|list" }, "values." .. name)
  local column = { name = name, dtype = "f32", components = 1, count = m.vertex_count }
  if class.of(given) == "volume" then
    function column.write(output)
      local sampled <close> = m:sample({ volume = given })
      files.append(output, sampled, "values")
    end

    return column
  elseif #given ~= m.vertex_count then
    errors.fail("values.%s has %d numbers, but the mesh has %d vertices", name, #given,
      m.vertex_count)
  end
  local numbers = class.of(given) == "array" and given or list_as_array(name, given)
  column.dtype = numbers.dtype
  function column.write(output)
    core.output_array(output, numbers)
  end

  return column
end

---@param given table
---@return string[]
local function names_in(given)
  for name in pairs(given) do
    if type(name) ~= "string" then
      errors.fail("values must be a table by name, such as {thickness=v}, and not a list")
    end
  end
  return errors.sorted_keys(given)
end

---@param columns VtpColumn[]
local function check_names(columns)
  local seen = {}
  for _, column in ipairs(columns) do
    if column.name == "" then
      errors.fail("the name of an array must not be empty")
    elseif seen[column.name] then
      errors.fail("two arrays would have the name %s", column.name)
    end
    seen[column.name] = true
  end
end

-- The arrays at the vertices, and the attributes that say which of them VTK is to show.
---@param m Mesh
---@param o {name: string, values: table?}
---@return VtpColumn[]
---@return string
local function point_data(m, o)
  local columns = {}
  if files.has(m, "values") then
    columns[1] = of_part(m, "values", o.name, "f32", 1)
  elseif o.name ~= writing.NAME then
    core.warn("name= is not used, since the mesh has no values; sample gives it some")
  end
  for _, name in ipairs(names_in(o.values or {})) do
    columns[#columns + 1] = of_given(m, name, o.values[name])
  end
  if files.has(m, "colors") then
    columns[#columns + 1] = of_part(m, "colors", "colors", "u8", 3)
  end
  local roles = columns[1] and (' Scalars="%s"'):format(texts.escaped(columns[1].name)) or ""
  if files.has(m, "normals") then
    columns[#columns + 1] = of_part(m, "normals", "Normals", "f32", 3)
    roles = roles .. ' Normals="Normals"'
  end
  check_names(columns)
  return columns, roles
end

---@param column VtpColumn
---@return integer
local function bytes_in(column)
  return column.count * dtype.info[column.dtype].size
end

---@param m Mesh
---@param columns VtpColumn[]
---@param roles string
---@return string
local function opening(m, columns, roles)
  local tags, offset = {}, 0
  for i, column in ipairs(columns) do
    tags[i] = writing.array_tag(column.name, column.dtype, column.components, offset)
    offset = offset + 8 + bytes_in(column)
  end
  local piece = PIECE:format(m.vertex_count, m.face_count, tags[1], tags[2], tags[3], roles,
    table.concat(tags, "", 4))
  return writing.opening({ kind = "PolyData", piece = piece, unit = m.unit })
end

---@param m Mesh
---@param path string
---@param o {name: string, values: table?, unit: string?, lines: DataTable?}
return function(m, path, o)
  if o.lines then
    errors.fail("lines= is for a table of points, and not for a mesh")
  end
  local at_vertices, roles = point_data(m, o)
  local scaled <close> = files.converted(m, o.unit)
  local columns = {
    of_part(scaled, "vertices", "Points", "f32", 3),
    of_part(m, "faces", "connectivity", "i32", 1, 3 * m.face_count),
    of_part(m, "ends", "offsets", "i64", 1, m.face_count),
    table.unpack(at_vertices),
  }
  local output <close> = files.open(m, path)
  core.output_write(output, opening(scaled, columns, roles))
  for _, column in ipairs(columns) do
    core.output_write(output, ("<I8"):pack(bytes_in(column)))
    column.write(output)
  end
  core.output_write(output, writing.CLOSING)
  core.output_commit(output)
end
