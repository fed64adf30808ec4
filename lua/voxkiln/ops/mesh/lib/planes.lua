-- The planes of a grid that are being voxelized. All arithmetic is the whole grid's, so a voxel has
-- the same value in any window.
local grid = require("voxkiln.values.grid")

---@class Window
---@field whole Grid
---@field z integer its first plane
---@field depth integer
---@field grid Grid of those planes

---@param g Grid
---@param slab? {z: integer, depth: integer} by default all planes
---@return Window
return function(g, slab)
  if not slab then
    return { whole = g, z = 0, depth = g._size[3], grid = g }
  end
  return { whole = g, z = slab.z, depth = slab.depth, grid = grid.planes(g, slab.z, slab.depth) }
end
