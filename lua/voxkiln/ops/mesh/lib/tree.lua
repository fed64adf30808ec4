-- A tree over a mesh's triangles, and what voxels ask of it; see templates/mesh/tree.cuh.
local kit = require("voxkiln.kit")
local affine, array, launch, mesh = kit.affine, kit.array, kit.launch, kit.mesh

local tree = {}

local BATCH_BLOCKS = 1 << 14

-- The planes that a block takes. A distance's last bit may depend on the other voxels of its block.
tree.BLOCK_DEPTH = 16

---@class Tree
---@field to_tree Affine from the world
---@field root integer
---@field branches Array
---@field discs Array
---@field strengths Array
---@field triangles Array
local Tree = kit.memory.owner("branches", "discs", "strengths", "triangles")

-- Runs a kernel of templates/mesh/queries.cu for each voxel of a window.
---@param entry string
---@param w Window
---@param dtype string
---@param ... any the kernel's further arguments
---@return Volume
function Tree:ask(entry, w, dtype, ...)
  local out = kit.volume.empty(w.grid, dtype)
  local k, more = kit.kernels("mesh/queries")[entry], { ... }
  local to_tree = affine.fields(affine.compose(self.to_tree, affine.to_world(w.whole)))
  local batch = { to_tree = to_tree, size = out.size, root = self.root, first_z = w.z }
  local blocks = launch.count_tiles(out.size, { 8, 8, tree.BLOCK_DEPTH })
  kit.in_batches("voxelize", blocks, BATCH_BLOCKS, function(first, count)
    batch.first_block = first
    local shape = { grid = count, block = 128 }
    k:launch(shape, batch, self.branches, self.discs, self.triangles, out, table.unpack(more))
  end)
  return out
end

-- The Tree of tree.cuh.
---@return table
function Tree:fields()
  return {
    branches = self.branches, discs = self.discs, triangles = self.triangles, root = self.root,
  }
end

---@param m Mesh
---@param measures Measures
---@return Tree
function tree.new(m, measures)
  local scale, count = 1 / measures.extent, m.face_count
  local shift = kit.vector.scale(kit.vector.add(measures.low, measures.high), -scale / 2)
  local to_tree = affine.scaling({ scale, scale, scale }, shift)
  local kernels, shape, map = kit.kernels("mesh/tree"), { over = count }, affine.fields(to_tree)
  local vertices, faces = mesh.parts(m).vertices, mesh.parts(m).faces
  local keys <close> = array.empty("u64", count)
  kernels.make_keys:launch(shape, keys, vertices, faces, count, map)
  kit.sort(keys, { bits = { 32, 61 } }) -- their positions

  local branches, discs = array.empty("i32", 2 * count), array.empty("f32", 16 * count)
  local strengths, triangles = array.empty("f32", 2 * count), array.empty("f32", 16 * count)
  local sums <close> = array.empty("f32", 14 * count)
  local reached <close> = array.zeros("u32", count)
  kernels.link:launch(shape, branches, discs, strengths, triangles, sums, reached, keys, vertices,
    faces, count, map)
  kernels.fit_discs:launch(shape, discs, branches, keys, vertices, faces, count, map)
  return setmetatable({
    to_tree = to_tree,
    root = array.get(branches, 2 * (count - 1)),
    branches = branches,
    discs = discs,
    strengths = strengths,
    triangles = triangles,
  }, Tree)
end

return tree
