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

local TILE = 1024 -- words of 32 voxels, for each block
local CLASSIFY_VOXELS = 8192 -- for each block

-- The share of its edge that a vertex keeps from either end. Vertices round a voxel must stay apart
-- as f32, which far from the origin takes more than a thousandth.
---@param g Grid
---@param to_world Affine
---@return number
local function margin(g, to_world)
  local farthest = 0
  for _, row in ipairs(to_world) do
    farthest = math.max(farthest, affine.farthest(row, { -1, -1, -1 }, g._size))
  end
  if farthest > 1e38 then
    errors.fail("the grid reaches %g from the origin, which a mesh's f32 cannot hold", farthest)
  end
  return math.min(math.max(0.001, farthest * 2 ^ -22 / math.min(table.unpack(g._spacing))), 0.5)
end

---@param value integer
---@return string
local function divisor(value)
  local shift = 31
  while 1 << shift - 31 < value do
    shift = shift + 1
  end
  return ("<I4I4I4"):pack(value, (1 << shift) // value + 1, shift)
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
  local packed = ("<i4i4i4i4"):pack(size[1], size[2], size[3], pad)
  return packed .. divisor(row_words) .. divisor(rows) .. ("<I4"):pack(words), words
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
  local to_world = affine.to_world(g)
  local triangles = cases.table(affine.determinant(to_world) < 0)
  local offsets <close> = array.zeros("u64", 2 * tiles + 1)
  local active <close> = array.empty("u32", tiles * TILE // 32)
  cubes.count:launch(shape, offsets, active, bits, lattice, triangles)

  -- All that can be is done before the scan, which waits for the device.
  local placing = affine.pack(to_world)
    .. affine.pack(affine.of_normals(to_world))
    .. ("<ddd"):pack(o.level, margin(g, to_world), above and -1 or 1)
  local edges <close> = array.empty("u32", 4 * words)
  local emit = o.normals and reading.emit_with_normals or reading.emit_vertices
  local total = scan.exclusive(offsets)
  local vertex_count = core.array_get(offsets, tiles) --[[@as integer]]

  local result = mesh.empty(vertex_count, total - vertex_count, g._unit)
  local parts = result._parts
  parts.normals = o.normals and array.empty("f32", 3 * vertex_count) or false
  emit:launch(
    shape,
    parts.vertices,
    parts.normals,
    edges,
    offsets,
    active,
    bits,
    lattice,
    v,
    placing
  )
  cubes.emit_faces:launch(shape, parts.faces, offsets, active, bits, edges, lattice, triangles)
  return result
end
