-- A mesh: triangles over shared vertices, on the device. Meshes never change, so they share arrays.
-- A streamed one lies in scratch files instead.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local vector = require("voxkiln.base.vector")

local mesh = {}

---@class MeshParts
---@field vertices Array f32 x, y, z, all finite
---@field faces Array u32, three to a face, counterclockwise from outside
---@field normals? Array|false f32 x, y, z for each vertex
---@field values? Array|false f32 for each vertex
---@field colors? Array|false u8 red, green, blue for each vertex
---@field unit? string

---@class Mesh
---@field vertex_count integer
---@field face_count integer
---@field unit string?
---@field streamed boolean
---@field vertices Array
---@field faces Array
---@field normals Array?
---@field values Array?
---@field colors Array?
---@field _parts MeshParts of a streamed mesh, only the unit;
---@field _stored StoredMesh? the rest is here
---@field [string] function

mesh.MOST = (1 << 31) - 1 -- vertices, and faces

-- `width` is the elements for a vertex or a face.
---@type table<string, {dtype: string, width: integer}>
mesh.PARTS = {
  vertices = { dtype = "f32", width = 3 },
  faces = { dtype = "u32", width = 3 },
  normals = { dtype = "f32", width = 3 },
  values = { dtype = "f32", width = 1 },
  colors = { dtype = "u8", width = 3 },
}

local Mesh = class.define({
  class = "mesh",
  advice = "use transform, or make one with vox.mesh",
  encode = function(self)
    return { self._parts, mesh.stored(self) }
  end,
  decode = function(parts)
    return mesh.wrap(parts[1], parts[2])
  end,
})

---@param self Mesh
function Mesh.fields.vertex_count(self)
  return self._stored and self._stored.vertex_count or #self._parts.vertices // 3
end

---@param self Mesh
function Mesh.fields.face_count(self)
  return self._stored and self._stored.face_count or #self._parts.faces // 3
end

---@param self Mesh
function Mesh.fields.unit(self)
  return self._parts.unit
end

---@param self Mesh
function Mesh.fields.streamed(self)
  return self._stored ~= nil
end

-- For users' kernels. Writing to one of these copies it first, so the mesh stays as it is.
for name in pairs(mesh.PARTS) do
  Mesh.fields[name] = function(self)
    if self._stored then
      return mesh.stored(self):read_part(name)
    end
    return self._parts[name] and core.array_share(self._parts[name]) or nil
  end
end

function Mesh.__close(self)
  if self._stored then
    -- The collector removes the files that no other mesh shares.
    self._stored = { vertex_count = self.vertex_count, face_count = self.face_count }
  end
  for name in pairs(mesh.PARTS) do
    if self._parts[name] then
      core.array_free(self._parts[name])
    end
  end
end
Mesh.methods.free = Mesh.__close

function Mesh.__tostring(self)
  local unit = self.unit and ", in " .. self.unit or ""
  local counts = ("%d vertices and %d faces"):format(self.vertex_count, self.face_count)
  return ("mesh of %s%s%s"):format(counts, unit, self._stored and ", streamed" or "")
end

-- All of a streamed mesh, in device memory.
---@param self Mesh
---@return Mesh
function Mesh.methods.load(self)
  if not self._stored then
    return self:copy()
  end
  mesh.stored(self):check_room(0, "the whole mesh")
  return mesh.stored(self):read(self.unit)
end

-- Lets an operation that needs all of its mesh take a streamed one, if there is room.
---@param work number bytes a face, for its results and scratch
---@param run fun(m: Mesh, o: table): any
---@return fun(m: Mesh, o: table): any
function mesh.whole(work, run)
  return function(m, o)
    if not m._stored then
      return run(m, o)
    end
    local bytes = mesh.stored(m):check_room(work, "cannot stream, and on the whole mesh it")
    local note = "cannot stream, so it loads the whole mesh; that takes about %s"
    core.note(errors.locate(note:format(core.format_size(bytes)), true))
    local loaded <close> = m:load()
    return (run(loaded, o))
  end
end

---@param self Mesh
function Mesh.methods.copy(self)
  return mesh.with(self, {})
end

-- Names the unit, and converts nothing.
---@param self Mesh
function Mesh.methods.with(self, o)
  if class.of(o) ~= "table" then
    errors.fail("the options of with must be a table, not %s", class.describe(o))
  end
  for name, unit in pairs(o) do
    if name ~= "unit" then
      errors.fail("a mesh's with takes only unit=, not %s; transform moves it", name)
    elseif not grid.UNITS[unit] then
      errors.fail("unit must be m, mm, um, nm or angstrom, not %s", class.describe(unit))
    end
  end
  return mesh.with(self, { unit = grid.UNITS[o.unit] })
end

-- What vox.mesh takes.
---@param self Mesh
function Mesh.methods.totable(self)
  ---@type table<string, any>
  local lists = { unit = self.unit }
  local loaded <close> = self:load()
  for name, part in pairs(mesh.PARTS) do
    local flat, width = loaded._parts[name] and core.array_to_list(loaded._parts[name]), part.width
    lists[name] = flat and (width == 1 and flat or {}) or nil
    for i = 1, flat and width == 3 and #flat // 3 or 0 do
      lists[name][i] = vector.new(flat[3 * i - 2], flat[3 * i - 1], flat[3 * i])
    end
  end
  return lists
end

-- The mesh takes over the arrays.
---@param parts MeshParts|{unit: string?}
---@param stored? StoredMesh
---@return Mesh
function mesh.wrap(parts, stored)
  return setmetatable({ _parts = parts, _stored = stored }, Mesh)
end

-- The arrays themselves of a mesh in memory, which must not be changed.
---@param m Mesh
---@return MeshParts
function mesh.parts(m)
  return m._parts
end

---@param m Mesh
---@return StoredMesh # nil for a mesh in memory
function mesh.stored(m)
  return m._stored and not m._stored.pieces and errors.fail("the mesh was freed") or m._stored
end

-- A mesh with the given parts, and the others of `m`. `false` leaves a part out. A streamed mesh
-- takes only a unit.
---@param m Mesh
---@param parts table
---@return Mesh
function mesh.with(m, parts)
  if m._stored then
    return mesh.wrap({ unit = parts.unit or m.unit }, mesh.stored(m))
  end
  for name in pairs(mesh.PARTS) do
    if parts[name] == nil then
      parts[name] = m[name]
    end
  end
  parts.unit = parts.unit or m.unit
  return mesh.wrap(parts)
end

-- mesh.with(m, new_parts(m)), for work on each vertex or face by itself. For a streamed mesh
-- `new_parts` gets each piece in turn.
---@param m Mesh
---@param label string
---@param new_parts fun(m: Mesh): table
---@return Mesh
function mesh.change(m, label, new_parts)
  local own = mesh.stored(m)
  return own and own:change(label, m.unit, new_parts) or mesh.with(m, new_parts(m))
end

-- The list of what `run` returns for the mesh, or for each piece of a streamed one.
---@generic T
---@param m Mesh
---@param label string
---@param run fun(m: Mesh): T
---@return T[]
function mesh.gather(m, label, run)
  return m._stored and mesh.stored(m):gather(label, m.unit, run) or { (run(m)) }
end

-- Calls `run` with the mesh, or on every rank with each piece of a streamed one in turn.
---@param m Mesh
---@param run fun(piece: Mesh, faces_before: integer)
function mesh.each_piece(m, run)
  local stored, before = mesh.stored(m), 0
  for i = 1, stored and #stored.pieces or 1 do
    local piece <close> = stored and stored:read_piece(i) or m:copy()
    run(piece, before)
    before = before + piece.face_count
  end
end

---@param vertices integer
---@param faces integer
function mesh.check_counts(vertices, faces)
  if math.max(vertices, faces) > mesh.MOST then
    errors.fail("%d vertices and %d faces are beyond the limit of 2^31 - 1 each", vertices, faces)
  end
end

-- Its parts are undefined.
---@param vertices integer
---@param faces integer
---@param unit? string
---@param has_normals? boolean
---@return Mesh
function mesh.empty(vertices, faces, unit, has_normals)
  mesh.check_counts(vertices, faces)
  return mesh.wrap({
    vertices = array.empty("f32", 3 * vertices),
    faces = array.empty("u32", 3 * faces),
    normals = has_normals and array.empty("f32", 3 * vertices) or false,
    unit = unit,
  })
end

return mesh
