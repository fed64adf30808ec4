-- A mesh: triangles over shared vertices, on the device. Meshes never change, so they share arrays.
-- A streamed one lies in scratch files instead: see pieces.lua.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local types = require("voxkiln.declare.types")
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
---@field _parts MeshParts a streamed mesh has none,
---@field _stored StoredMesh but this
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

-- It is loaded on first use, with all of streaming.
local function pieces()
  return require("voxkiln.stream.pieces")
end

local Mesh = class.define({ class = "mesh", advice = "use transform, or make one with vox.mesh" })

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
  return (self._stored or self._parts).unit
end

---@param self Mesh
function Mesh.fields.streamed(self)
  return self._stored ~= nil
end

-- For users' kernels. Writing to one of these copies it first, so the mesh stays as it is.
for name in pairs(mesh.PARTS) do
  Mesh.fields[name] = function(self)
    if self._stored then
      return pieces().read_part(pieces().of(self), name)
    end
    return self._parts[name] and core.array_share(self._parts[name]) or nil
  end
end

function Mesh.__close(self)
  if self._stored then
    self._stored.pieces = nil -- the collector removes the files that no other mesh shares
    return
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

-- Refuses unless there is room for a streamed mesh, and `work` bytes a face beside it.
---@param m Mesh
---@param work number
---@param what string
---@return number bytes
local function check_room(m, work, what)
  local slabs, bytes = require("voxkiln.stream.slabs"), pieces().bytes(m) + work * m.face_count
  collectgarbage()
  if bytes > slabs.room() then
    slabs.fail_for_memory(what, bytes)
  end
  return bytes
end

-- All of a streamed mesh, in device memory.
---@param self Mesh
---@return Mesh
function Mesh.methods.load(self)
  if not self._stored then
    return self:copy()
  end
  check_room(self, 0, "the whole mesh")
  return pieces().read(pieces().of(self), self.unit)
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
    local bytes = check_room(m, work, "cannot stream, and on the whole mesh it")
    local note = "cannot stream, so it loads the whole mesh; that takes about %s"
    core.note(errors.locate(note:format(core.format_size(bytes))))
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
  for name in pairs(types.checker({ type = "table" }, "the options of with")(o)) do
    if name ~= "unit" then
      errors.fail("a mesh's with takes only unit=, not %s; transform moves it", name)
    end
  end
  return mesh.with(self, { unit = o.unit and types.checker({ type = "unit" }, "unit")(o.unit) })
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
---@param parts MeshParts
---@return Mesh
function mesh.wrap(parts)
  return setmetatable({ _parts = parts }, Mesh)
end

---@param stored StoredMesh
---@return Mesh
function mesh.on_disk(stored)
  return setmetatable({ _stored = stored }, Mesh)
end

-- A mesh with the given parts, and the others of `m`. `false` leaves a part out. A streamed mesh
-- takes only a unit.
---@param m Mesh
---@param parts table
---@return Mesh
function mesh.with(m, parts)
  if m._stored then
    return pieces().wrap(pieces().of(m), parts.unit or m.unit) --[[@as Mesh]]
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
  return m._stored and pieces().change(m, label, new_parts) or mesh.with(m, new_parts(m))
end

-- The list of what `run` returns for the mesh, or for each piece of a streamed one.
---@generic T
---@param m Mesh
---@param label string
---@param run fun(m: Mesh): T
---@return T[]
function mesh.gather(m, label, run)
  return m._stored and pieces().gather(m, label, run) or { (run(m)) }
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

---@class Measures
---@field low Vector of the vertices that faces use
---@field high Vector
---@field extent number the longest side of the bounds
---@field area number
---@field volume number
---@field is_closed boolean

local MEASURES = "<ffffffddi8"

---@param m Mesh
---@return string
local function measure_packed(m)
  local count, bytes = m.face_count, ("\0"):rep(MEASURES:packsize())
  if count > 0 then
    local stretch = math.max(launch.divide_up(count, 1024), 1024)
    local blocks = launch.divide_up(count, stretch)
    local kernels, parts = kernel.builtin("mesh/measure", {}), m._parts
    local partial <close> = array.empty("u8", #bytes * blocks)
    local shape = { grid = blocks, block = launch.THREADS }
    kernels.measure:launch(shape, partial, parts.vertices, parts.faces, count, stretch)
    kernels.merge_measures:launch({ grid = 1, block = launch.THREADS }, partial, blocks)
    bytes = core.array_read(partial, 0, #bytes)
  end
  return bytes
end

-- Those of the pieces are merged as the blocks' are.
---@param m Mesh
---@return string
local function measure_pieces(m)
  local each = mesh.gather(m, "measuring", function(piece)
    return piece.face_count > 0 and measure_packed(piece) or ""
  end)
  local partial <close> = array.from_bytes(table.concat(each))
  local merge, size = kernel.builtin("mesh/measure", {}).merge_measures, MEASURES:packsize()
  merge:launch({ grid = 1, block = launch.THREADS }, partial, #partial // size)
  return core.array_read(partial, 0, size)
end

---@param m Mesh
---@return Measures
function mesh.measure(m)
  local bytes = m._stored and measure_pieces(m) or measure_packed(m)
  local x0, y0, z0, x1, y1, z1, area, volume, unmatched = MEASURES:unpack(bytes)
  return {
    low = vector.new(x0, y0, z0),
    high = vector.new(x1, y1, z1),
    extent = math.max(x1 - x0, y1 - y0, z1 - z0),
    area = area,
    volume = volume,
    is_closed = unmatched == 0,
  }
end

return mesh
