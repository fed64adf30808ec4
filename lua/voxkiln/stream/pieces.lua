-- Meshes that stay in scratch files, as a list of pieces. Each piece is a mesh by itself: after its
-- own vertices come copies of the next piece's first ones, which its faces use too.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local mesh = require("voxkiln.values.mesh")
local ranks = require("voxkiln.stream.ranks")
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
---@field pieces MeshPiece[]? at least one, until the mesh is freed
---@field vertex_count integer
---@field face_count integer
---@field unit string?

-- The bytes that a piece should not exceed.
---@return integer
function pieces.limit()
  return math.min(slabs.room() // SHARE, LARGEST)
end

---@param name string of a part
---@param count integer vertices or faces
---@return integer
local function bytes_of(name, count)
  local part = mesh.PARTS[name]
  return count * part.width * dtype.info[part.dtype].size
end

-- Starts to write the parts, so the caller must hold scratch.pass.
---@param parts table
---@param files table<string, ScratchFile> gets their files, and loses those that are `false`
---@return table<string, ScratchFile> files
local function save(parts, files)
  for name, part in pairs(mesh.PARTS) do
    local size = parts[name] and #parts[name] * dtype.info[part.dtype].size or 0
    if parts[name] ~= nil then
      files[name] = size > 0 and scratch.save(parts[name], 0, size, size)[1] or nil
    end
  end
  return files
end

-- The caller must hold scratch.pass.
---@param m Mesh in memory
---@param own integer how many of its vertices are not borrowed
---@return MeshPiece
function pieces.save(m, own)
  local files, borrowed = save(m._parts, {}), m.vertex_count - own
  return { vertex_count = own, borrowed = borrowed, face_count = m.face_count, files = files }
end

-- False if there are none.
---@param list MeshPiece[]
---@param unit string?
---@return Mesh|false
function pieces.wrap(list, unit)
  local stored = { pieces = list, vertex_count = 0, face_count = 0, unit = unit }
  for _, piece in ipairs(list) do
    stored.vertex_count = stored.vertex_count + piece.vertex_count
    stored.face_count = stored.face_count + piece.face_count
  end
  mesh.check_counts(stored.vertex_count, stored.face_count)
  return #list > 0 and mesh.on_disk(stored)
end

---@param m Mesh
---@return MeshPiece[]
function pieces.of(m)
  return m._stored.pieces or errors.fail("the mesh was freed") or {}
end

-- One mesh of the pieces of several, in their order.
---@param meshes (Mesh|false)[]
---@param unit string?
---@return Mesh|false
function pieces.join(meshes, unit)
  local all = {}
  for _, m in ipairs(meshes) do
    local list = m and pieces.of(m) or {}
    table.move(list, 1, #list, #all + 1, all)
  end
  return pieces.wrap(all, unit)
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
      errors.fail("cannot read the scratch file %s", problem or file.path .. ": it is cut short")
    end
    core.array_write(to, at + done, bytes)
  end
end

-- One part of a run of pieces. Only the last keeps what it has borrowed.
---@param list MeshPiece[]
---@param name string
---@return Array?
function pieces.read_part(list, name)
  if name ~= "faces" and not list[1].files[name] then
    return nil
  end
  local counts, total, part = {}, 0, mesh.PARTS[name]
  for i, piece in ipairs(list) do
    local vertices = piece.vertex_count + (i == #list and piece.borrowed or 0)
    counts[i] = name == "faces" and piece.face_count or vertices
    total = total + counts[i]
  end
  local result, done, first_vertex = array.empty(part.dtype, total * part.width), 0, 0
  for i, piece in ipairs(list) do
    read_file(result, bytes_of(name, done), piece.files[name], bytes_of(name, counts[i]))
    if name == "faces" and first_vertex > 0 then
      local shift = kernel.builtin("mesh/vertices", {}).shift_corners
      shift:launch({ over = 3 * counts[i] }, result, 3 * done, 3 * counts[i], first_vertex)
    end
    done, first_vertex = done + counts[i], first_vertex + piece.vertex_count
  end
  return result
end

---@param list MeshPiece[]
---@param unit string?
---@return Mesh
function pieces.read(list, unit)
  ---@type table<string, any>
  local parts = { unit = unit }
  for name in pairs(mesh.PARTS) do
    parts[name] = pieces.read_part(list, name)
  end
  return mesh.wrap(parts)
end

-- What the whole mesh takes in memory.
---@param m Mesh
---@return integer
function pieces.bytes(m)
  local bytes = bytes_of("faces", m.face_count)
  for name in pairs(pieces.of(m)[1].files) do
    bytes = bytes + (name == "faces" and 0 or bytes_of(name, m.vertex_count))
  end
  return bytes
end

-- The list of run(i) for i from 1 to `total`, which the ranks share out. `run` may save pieces.
---@generic T
---@param label string
---@param total integer
---@param run fun(i: integer): T
---@return T[]
function pieces.share_out(label, total, run)
  scratch.collect()
  local all, parts =
    {}, ranks.gather(label, function(rank, count)
      local own, _ <close> = {}, scratch.pass
      local progress <close> = core.progress(label, total)
      for i = rank + 1, total, count do
        ranks.stop_if_another_failed(count)
        own[i] = run(i)
        core.progress_update(progress, i)
      end
      return own
    end)
  for i = 1, total do
    all[i] = parts[(i - 1) % #parts + 1][i]
  end
  return all
end

-- The list of what `run` returns for each piece, which it gets as a mesh in memory.
---@generic T
---@param m Mesh
---@param label string
---@param run fun(loaded: Mesh, piece: MeshPiece): T
---@return T[]
function pieces.gather(m, label, run)
  local list = pieces.of(m)
  return pieces.share_out(label, #list, function(i)
    local loaded <close> = pieces.read({ list[i] }, m.unit)
    return (run(loaded, list[i]))
  end)
end

---@param piece MeshPiece
---@param convert fun(file: any): any
---@return MeshPiece
local function copy(piece, convert)
  local files = {}
  for name, file in pairs(piece.files) do
    files[name] = convert(file)
  end
  local own, faces = piece.vertex_count, piece.face_count
  return { vertex_count = own, borrowed = piece.borrowed, face_count = faces, files = files }
end

-- See mesh.change.
---@param m Mesh
---@param label string
---@param new_parts fun(m: Mesh): table
---@return Mesh
function pieces.change(m, label, new_parts)
  local changed = pieces.gather(m, label, function(loaded, piece)
    local made <close> = mesh.wrap(new_parts(loaded))
    local successor = copy(piece, function(file)
      return file
    end)
    save(made._parts, successor.files)
    return pieces.wrap({ successor })
  end)
  return pieces.join(changed, m.unit) --[[@as Mesh]]
end

-- What another rank needs to use the mesh.
---@param m Mesh
---@return table
function pieces.describe(m)
  local described = { unit = m.unit, pieces = {} }
  for i, piece in ipairs(pieces.of(m)) do
    described.pieces[i] = copy(piece, scratch.share)
  end
  return described
end

---@param described table
---@return Mesh
function pieces.adopt(described)
  local list = {}
  for i, piece in ipairs(described.pieces) do
    list[i] = copy(piece, scratch.adopt)
  end
  return pieces.wrap(list, described.unit) --[[@as Mesh]]
end

return pieces
