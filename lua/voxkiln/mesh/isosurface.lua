-- Marching cubes: classify, count, scan, emit.
local affine = require("voxkiln.mesh.affine")
local array = require("voxkiln.array")
local cases = require("voxkiln.mesh.cases")
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local mesh = require("voxkiln.mesh")
local scan = require("voxkiln.scan")

local TILE = 256 -- words of 32 voxels, for each block
local CLASSIFY_VOXELS = 8192 -- for each block

-- The share of its edge that a vertex keeps from either end. Vertices round a voxel must stay apart
-- as f32, which far from the origin takes more than a thousandth.
---@param g Grid
---@param to_world Affine
---@return number
local function margin(g, to_world)
  local farthest = 0
  for _, row in ipairs(to_world) do
    local low, high = row[4], row[4]
    for axis = 1, 3 do
      local span = row[axis] * g._size[axis]
      low, high = low + math.min(span, 0), high + math.max(span, 0)
    end
    farthest = math.max(farthest, -low, high)
  end
  if farthest > 1e38 then
    errors.fail("the grid reaches %g from the origin, which a mesh's f32 cannot hold", farthest)
  end
  return math.min(math.max(0.001, farthest * 2 ^ -22 / math.min(table.unpack(g._spacing))), 0.5)
end

-- The Lattice of templates/mesh/lattice.cuh.
---@param size integer[]
---@param pad integer
---@return string packed
---@return integer words
local function lattice_of(size, pad)
  local row_words, rows = launch.divide_up(size[1] + 2 * pad, 32), size[2] + 2 * pad
  local words = row_words * rows * (size[3] + 2 * pad)
  if words > mesh.MOST then
    errors.fail("the volume is beyond the limit of 2^31 runs of 32 voxels along x")
  end
  return ("<i4i4i4i4I4I4I4"):pack(size[1], size[2], size[3], pad, row_words, rows, words), words
end

---@param v Volume
---@param o {level: number, closed: boolean?, inside: string?, normals: boolean?}
---@return Mesh
return function(v, o)
  local g, above = v._grid, o.inside ~= "below"
  if not o.closed and math.min(table.unpack(g._size)) == 1 then
    errors.fail("a volume that is one voxel thick has no cells; closed=true gives it a surface")
  end
  local lattice, words = lattice_of(g._size, o.closed and 1 or 0)
  local tiles = launch.divide_up(words, TILE)
  local shape = { grid = tiles, block = launch.THREADS }
  local reading = kernel.builtin("mesh/isosurface", { T = v.dtype })
  local cubes = kernel.builtin("mesh/cubes", {})

  local bits <close> = array.empty("u32", v.voxels // 32 + 4)
  local flat = { grid = launch.divide_up(v.voxels, CLASSIFY_VOXELS), block = launch.THREADS }
  reading.classify:launch(flat, bits, v, v.voxels, o.level, above)
  local offsets <close> = array.zeros("u64", 2 * tiles + 1)
  cubes.count:launch(shape, offsets, bits, lattice, cases.table())

  local to_world = affine.to_world(g)
  local placing = affine.pack(to_world)
    .. affine.pack(affine.of_normals(to_world))
    .. ("<ddd"):pack(o.level, margin(g, to_world), above and -1 or 1)
  local edges <close> = array.empty("u32", 4 * words)
  local emit, emit_faces =
    o.normals and reading.emit_with_normals or reading.emit_vertices, cubes.emit_faces
  local total = scan.exclusive(offsets)
  local vertex_count = core.array_get(offsets, tiles) --[[@as integer]]

  local result = mesh.empty(vertex_count, total - vertex_count, g._unit)
  local parts, is_mirrored = result._parts, affine.determinant(to_world) < 0
  parts.normals = o.normals and array.empty("f32", 3 * vertex_count) or false
  emit:launch(shape, parts.vertices, parts.normals, edges, offsets, bits, lattice, v, placing)
  emit_faces:launch(shape, parts.faces, offsets, bits, edges, lattice, cases.table(), is_mirrored)
  return result
end
