-- The planes of a grid that are being voxelized. All arithmetic is the whole grid's, so a voxel has
-- the same value in any window.
local kit = require("voxkiln.kit")

---@class Window
---@field whole Grid
---@field z integer its first plane
---@field depth integer
---@field grid Grid of those planes

---@param g Grid
---@param slab? {z: integer, depth: integer} by default all planes
---@return Window
return function(g, slab)
  local z, depth = slab and slab.z or 0, slab and slab.depth or g.size.z
  local own = slab and kit.grid.box(g, { 0, 0, z }, { g.size.x, g.size.y, depth }) or g
  return { whole = g, z = z, depth = depth, grid = own }
end
