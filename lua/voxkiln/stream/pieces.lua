-- Meshes that stay in scratch files, as a list of pieces. Each piece is a mesh by itself: after its
-- own vertices come copies of the next piece's first ones, which its faces use too.
local class = require("voxkiln.base.class")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")
local memory = require("voxkiln.kit.memory")
local mesh = require("voxkiln.values.mesh")
local scratch = require("voxkiln.stream.scratch")
local slabs = require("voxkiln.stream.slabs")

local pieces = {}

local LARGEST, READ_BYTES = 1 << 28, 1 << 22
local SHARE = 6 -- of the room; a piece must fit beside its successor, and beside a slab

---@class MeshPiece
---@field vertex_count integer its own, at least one
---@field borrowed integer
---@field face_count integer
---@field files table<string, ScratchFile> for each part that is not empty

---@class StoredMesh
---@field pieces MeshPiece[] at least one
---@field vertex_count integer
---@field face_count integer
local Stored = { class = "stored mesh" }
Stored.__index = Stored

---@param list MeshPiece[]
---@return StoredMesh
local function stored(list)
  local self = setmetatable({ pieces = list, vertex_count = 0, face_count = 0 }, Stored)
  for _, piece in ipairs(list) do
    self.vertex_count = self.vertex_count + piece.vertex_count
    self.face_count = self.face_count + piece.face_count
  end
  mesh.check_counts(self.vertex_count, self.face_count)
  return self
end

function Stored:encode()
  return self.pieces
end
class.decoders[Stored.class] = stored

-- The bytes that a piece should not exceed.
---@return integer
function pieces.limit()
  return math.min(memory.room() // SHARE, LARGEST)
end

---@param name string of a part
---@param count integer vertices or faces
---@return integer
local function bytes_of(name, count)
  local part = mesh.PARTS[name]
  return count * part.width * kit.dtype.info[part.dtype].size
end

-- Starts to write the parts, so it belongs in a pass.
---@param piece MeshPiece
---@param parts table replace the piece's own; `false` leaves one out
---@return Mesh
local function save(piece, parts)
  local files = {}
  for name, part in pairs(mesh.PARTS) do
    local size = parts[name] and #parts[name] * kit.dtype.info[part.dtype].size or 0
    files[name] = size > 0 and scratch.save(parts[name], 0, size, size)[1]
      or parts[name] == nil and piece.files[name]
      or nil
  end
  local own, faces = piece.vertex_count, piece.face_count
  local saved = { vertex_count = own, borrowed = piece.borrowed, face_count = faces, files = files }
  return mesh.wrap({}, stored({ saved }))
end

-- A streamed mesh of one piece, to be joined with others. It belongs in a pass.
---@param m Mesh in memory
---@param own integer how many of its vertices are not the next piece's
---@return Mesh
function pieces.save(m, own)
  local borrowed, faces = m.vertex_count - own, m.face_count
  return save({ vertex_count = own, borrowed = borrowed, face_count = faces, files = {} },
    mesh.parts(m))
end

-- One mesh of the pieces of several, in their order. False if there are none.
---@param meshes (Mesh|false)[]
---@param unit string?
---@return Mesh|false
function pieces.join(meshes, unit)
  local all = {}
  for _, m in ipairs(meshes) do
    local list = m and mesh.stored(m).pieces or {}
    table.move(list, 1, #list, #all + 1, all)
  end
  return #all > 0 and mesh.wrap({ unit = unit }, stored(all))
end

---@param to Array
---@param at integer
---@param file ScratchFile?
---@param size integer
local function read_file(to, at, file, size)
  if not file then
    return
  end
  local input <close>, problem = io.open(file.path, "rb")
  for done = 0, size - 1, READ_BYTES do
    local wanted = math.min(READ_BYTES, size - done)
    local bytes = input and input:read(wanted) or ""
    if #bytes < wanted then
      kit.fail("cannot read the scratch file %s", problem or file.path .. ": it is cut short")
    end
    kit.array.write(to, at + done, bytes)
  end
end

-- Only the last piece keeps what it has borrowed.
---@param name string
---@return Array?
function Stored:read_part(name)
  local list = self.pieces
  if name ~= "faces" and not list[1].files[name] then
    return nil
  end
  local counts, total, part = {}, 0, mesh.PARTS[name]
  for i, piece in ipairs(list) do
    local vertices = piece.vertex_count + (i == #list and piece.borrowed or 0)
    counts[i] = name == "faces" and piece.face_count or vertices
    total = total + counts[i]
  end
  local result, done, first_vertex = kit.array.empty(part.dtype, total * part.width), 0, 0
  for i, piece in ipairs(list) do
    read_file(result, bytes_of(name, done), piece.files[name], bytes_of(name, counts[i]))
    if name == "faces" and first_vertex > 0 then
      local shift = kernel.builtin("mesh/vertices").shift_corners
      shift:launch({ over = 3 * counts[i] }, result, 3 * done, 3 * counts[i], first_vertex)
    end
    done, first_vertex = done + counts[i], first_vertex + piece.vertex_count
  end
  return result
end

---@param unit string?
---@return Mesh
function Stored:read(unit)
  ---@type table<string, any>
  local parts = { unit = unit }
  for name in pairs(mesh.PARTS) do
    parts[name] = self:read_part(name)
  end
  return mesh.wrap(parts)
end

---@param i integer
---@param unit string?
---@return Mesh
function Stored:read_piece(i, unit)
  return stored({ self.pieces[i] }):read(unit)
end

-- Refuses unless there is room for the whole mesh, and `work` bytes a face beside it.
---@param work number
---@param what string
---@return number bytes
function Stored:check_room(work, what)
  local bytes = work * self.face_count + bytes_of("faces", self.face_count)
  for name in pairs(self.pieces[1].files) do
    bytes = bytes + (name == "faces" and 0 or bytes_of(name, self.vertex_count))
  end
  memory.need(bytes, what)
  return bytes
end

-- See mesh.gather.
---@generic T
---@param label string
---@param unit string?
---@param run fun(loaded: Mesh, piece: MeshPiece): T
---@return T[]
function Stored:gather(label, unit, run)
  return slabs.share_out(label, #self.pieces, function(i)
    local loaded <close> = self:read_piece(i, unit)
    return (run(loaded, self.pieces[i]))
  end)
end

-- See mesh.change.
---@param label string
---@param unit string?
---@param new_parts fun(m: Mesh): table
---@return Mesh
function Stored:change(label, unit, new_parts)
  local changed = self:gather(label, unit, function(loaded, piece)
    local made <close> = mesh.wrap(new_parts(loaded))
    return save(piece, mesh.parts(made))
  end)
  return pieces.join(changed, unit) --[[@as Mesh]]
end

return pieces
