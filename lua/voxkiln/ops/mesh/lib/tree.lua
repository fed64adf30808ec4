-- A tree over a mesh's triangles, and what voxels ask of it; see templates/mesh/tree.cuh.
local affine = require("voxkiln.values.affine")
local array = require("voxkiln.values.array")
local batches = require("voxkiln.kit.batches")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local scan = require("voxkiln.kit.scan")
local vector = require("voxkiln.base.vector")
local volume = require("voxkiln.values.volume")

local tree = {}

local SORT_RUN, DIGIT_BITS = 64, 5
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
local Tree = {}
Tree.__index = Tree

function Tree:__close()
  for _, part in ipairs({ self.branches, self.discs, self.strengths, self.triangles }) do
    part:free()
  end
end

-- Runs a kernel of templates/mesh/queries.cu for each voxel of a window.
---@param entry string
---@param w Window
---@param dtype string
---@param ... any the kernel's further arguments
---@return Volume
function Tree:ask(entry, w, dtype, ...)
  local out = volume.empty(w.grid, dtype)
  local k, more = kernel.builtin("mesh/queries", {})[entry], { ... }
  local x, y, z = table.unpack(out.size)
  local head = affine.pack(affine.compose(self.to_tree, affine.to_world(w.whole)))
    .. ("<i4i4i4i4"):pack(x, y, z, self.root)
  local blocks = launch.divide_up(x, 8)
    * launch.divide_up(y, 8)
    * launch.divide_up(z, tree.BLOCK_DEPTH)
  batches("voxelize", blocks, BATCH_BLOCKS, function(first, count)
    local shape, batch = { grid = count, block = 128 }, head .. ("<i8i4xxxx"):pack(first, w.z)
    k:launch(shape, batch, self.branches, self.discs, self.triangles, out, table.unpack(more))
  end)
  return out
end

-- By their 30 bits of position. The passes are even in number, so the keys end where they began.
---@param keys Array
local function sort(keys)
  local pass, runs = kernel.builtin("mesh/tree", {}).sort_pass, launch.divide_up(#keys, SORT_RUN)
  local spare <close> = array.empty("u64", #keys)
  local from, to, shape = keys, spare, { over = runs, block = 32 }
  for shift = 32, 61, DIGIT_BITS do
    local places <close> = array.zeros("u32", runs << DIGIT_BITS)
    pass:launch(shape, false, from, places, #keys, shift)
    scan.exclusive(places, true)
    pass:launch(shape, to, from, places, #keys, shift)
    from, to = to, from
  end
end

---@param m Mesh
---@param measures Measures
---@return Tree
function tree.new(m, measures)
  local scale, count = 1 / measures.extent, m.face_count
  local to_tree = affine.scaling(
    { scale, scale, scale },
    vector.build(function(axis)
      return -scale * (measures.low[axis] + measures.high[axis]) / 2
    end)
  )
  local kernels, shape, map =
    kernel.builtin("mesh/tree", {}), { over = count }, affine.pack(to_tree)
  local vertices, faces = m._parts.vertices, m._parts.faces
  local keys <close> = array.empty("u64", count)
  kernels.make_keys:launch(shape, keys, vertices, faces, count, map)
  sort(keys)

  local branches, discs = array.empty("i32", 2 * count), array.empty("f32", 16 * count)
  local strengths, triangles = array.empty("f32", 2 * count), array.empty("f32", 16 * count)
  local sums <close> = array.empty("f32", 14 * count)
  local reached <close> = array.zeros("u32", count)
  kernels.link:launch(
    shape,
    branches,
    discs,
    strengths,
    triangles,
    sums,
    reached,
    keys,
    vertices,
    faces,
    count,
    map
  )
  kernels.fit_discs:launch(shape, discs, branches, keys, vertices, faces, count, map)
  return setmetatable({
    to_tree = to_tree,
    root = core.array_get(branches, 2 * (count - 1)),
    branches = branches,
    discs = discs,
    strengths = strengths,
    triangles = triangles,
  }, Tree)
end

return tree
