-- Marching cubes: classify, count, scan, emit.
local cases = require("lib.cases")
local kit = require("voxkiln.kit")
local affine, array, launch, mesh = kit.affine, kit.array, kit.launch, kit.mesh

local isosurface = {}

local TILE = 1024 -- words of 32 voxels, for each block
local CLASSIFY_VOXELS = 8192 -- for each block

-- The largest coordinate that a vertex may get. It fails if that does not fit.
---@param g Grid
---@param to_world Affine
---@return number
function isosurface.farthest(g, to_world)
  local farthest = 0
  for _, row in ipairs(to_world) do
    farthest = math.max(farthest, affine.farthest(row, { -1, -1, -1 }, g.size))
  end
  if farthest > 1e38 then
    kit.fail("the grid reaches %g from the origin, which a mesh's f32 cannot hold", farthest)
  end
  return farthest
end

-- The share of its edge that a vertex keeps from either end. Vertices round a voxel must stay apart
-- as f32, which far from the origin takes more than a thousandth.
---@param g Grid
---@param to_world Affine
---@return number
local function margin(g, to_world)
  local farthest = isosurface.farthest(g, to_world)
  return math.min(math.max(0.001, farthest * 2 ^ -22 / math.min(table.unpack(g.spacing))), 0.5)
end

---@param value integer
---@return table
local function divisor(value)
  local shift = 31
  while 1 << shift - 31 < value do
    shift = shift + 1
  end
  return { value = value, factor = (1 << shift) // value + 1, shift = shift }
end

-- The Lattice of templates/mesh/lattice.cuh.
---@param size integer[]
---@param pad integer
---@param first_z integer
---@param planes integer
---@return table
local function lattice_of(size, pad, first_z, planes)
  local row_words, rows = launch.divide_up(size[1] + 2 * pad, 32), size[2] + 2 * pad
  local words = row_words * rows * planes
  if words > mesh.MOST then
    kit.fail("the volume is beyond the limit of 2^31 runs of 32 voxels along x")
  end
  return {
    size = size,
    pad = pad,
    first_z = first_z,
    row_words = divisor(row_words),
    rows = divisor(rows),
    words = words,
  }
end

-- Voxels that have been classified. Planes are counted in the whole grid.
---@class Marching
---@field voxels Volume
---@field z integer their first plane
---@field first integer the grid's first plane, which is -1 for a cap
---@field stop integer the one after its last
---@field has_normals boolean?
---@field bits Array
---@field edges Array
---@field triangles Array
---@field placing table the template's Placing
---@field reading table<string, Kernel>
---@field cubes table<string, Kernel>
local Marching = kit.memory.owner("bits", "edges")

-- What a run of planes has, and where each of its tiles writes.
---@class Tally
---@field vertices integer
---@field faces integer
---@field lattice table
---@field shape Shape
---@field offsets Array
---@field active Array
local Tally = kit.memory.owner("offsets", "active")

-- Close the result.
---@param first integer
---@param stop integer
---@return Tally
function Marching:count(first, stop)
  local size, pad = self.voxels.size, -self.first
  local lattice = lattice_of(size, pad, first - self.z, stop - first)
  local tiles = launch.divide_up(lattice.words, TILE)
  local tally = setmetatable({
    lattice = lattice,
    shape = { grid = tiles, block = launch.THREADS },
    offsets = array.zeros("u64", 2 * tiles + 1),
    active = array.empty("u32", tiles * TILE // 32),
  }, Tally)
  self.cubes.count:launch(tally.shape, tally.offsets, tally.active, self.bits, lattice,
    self.triangles)
  local total = kit.prefix_sum(tally.offsets)
  tally.vertices = array.get(tally.offsets, tiles) --[[@as integer]]
  tally.faces = total - tally.vertices
  return tally
end

-- The vertices of one run of planes, and the faces of another that starts at the same plane.
---@param points Tally
---@param cells Tally
---@return Mesh
function Marching:emit(points, cells)
  local result = mesh.empty(points.vertices, cells.faces, self.voxels.unit, self.has_normals)
  local parts, bits, edges = mesh.parts(result), self.bits, self.edges
  local emit = self.has_normals and self.reading.emit_with_normals or self.reading.emit_vertices
  emit:launch(points.shape, parts.vertices, parts.normals, edges, points.offsets, points.active,
    bits, points.lattice, self.voxels, self.placing)
  self.cubes.emit_faces:launch(cells.shape, parts.faces, cells.offsets, cells.active, bits, edges,
    cells.lattice, self.triangles)
  return result
end

-- Close the result. All that can be is done here, before the scan waits for the device.
---@param v Volume the planes of `g` from `z` on
---@param g Grid
---@param z integer
---@param o {level: number, closed: boolean?, inside: string?, normals: boolean?}
---@return Marching
function isosurface.start(v, g, z, o)
  local above, pad, size = o.inside ~= "below", o.closed and 1 or 0, v.size
  if not o.closed and math.min(table.unpack(g.size)) == 1 then
    kit.fail("a volume that is one voxel thick has no cells; closed=true gives it a surface")
  end
  local words = lattice_of(size, pad, -pad, size[3] + 2 * pad).words
  local reading = kit.kernels("mesh/isosurface", { T = v.dtype })
  local bits = array.empty("u32", v.voxels // 32 + 4)
  local flat = { grid = launch.divide_up(v.voxels, CLASSIFY_VOXELS), block = launch.THREADS }
  reading.classify:launch(flat, bits, v, v.voxels, o.level, above)
  local to_world = affine.to_world(g)
  return setmetatable({
    voxels = v,
    z = z,
    first = -pad,
    stop = g.size[3] + pad,
    has_normals = o.normals,
    bits = bits,
    edges = array.empty("u32", 4 * words),
    triangles = cases.table(affine.determinant(to_world) < 0),
    placing = {
      to_world = affine.fields(to_world),
      of_normals = affine.fields(affine.of_normals(to_world)),
      level = o.level,
      margin = margin(g, to_world),
      outward = above and -1 or 1,
      z = z,
    },
    reading = reading,
    cubes = kit.kernels("mesh/cubes"),
  }, Marching)
end

---@param v Volume
---@param o table the options of isosurface
---@return Mesh
function isosurface.run(v, o)
  local marching <close> = isosurface.start(v, v.grid, 0, o)
  local all <close> = marching:count(marching.first, marching.stop)
  return marching:emit(all, all)
end

return isosurface
