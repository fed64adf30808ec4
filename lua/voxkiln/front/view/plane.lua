-- The pixels of a slice, in the world.
local kit = require("voxkiln.kit")
local query = require("voxkiln.front.view.query")
local affine, vector = kit.affine, kit.vector

local plane = {}

---@class Plane
---@field width integer
---@field height integer
---@field corner Vector the centre of the top left pixel
---@field right Vector from a pixel to the next
---@field down Vector
---@field across integer the axis of the scene's grid that it is most nearly across
local Plane = {}
Plane.__index = Plane

-- The request gives it in the voxels of the scene's grid.
---@param q Query
---@param g Grid
---@return Plane
function plane.read(q, g)
  local self, to_world = setmetatable({ across = 1 }, Plane), affine.to_world(g)
  local right, down = query.vector(q, "right"), query.vector(q, "down")
  local normal = vector.cross(right, down)
  query.within(vector.length(normal), "a pixel's area", 1e-18, 1e18)
  for axis = 2, 3 do
    self.across = math.abs(normal[axis]) > math.abs(normal[self.across]) and axis or self.across
  end
  self.width, self.height = query.size(q)
  self.corner = kit.grid.to_world(g, query.vector(q, "corner"))
  self.right, self.down = affine.turn(to_world, right), affine.turn(to_world, down)
  return self
end

-- The Plane of templates/view/slice.cu.
---@param g Grid
---@return {size: integer[], corner: Vector, right: Vector, down: Vector}
function Plane:within(g)
  local to_voxels = affine.to_voxels(g)
  return {
    size = { self.width, self.height, 1 },
    corner = kit.grid.to_voxel(g, self.corner),
    right = affine.turn(to_voxels, self.right),
    down = affine.turn(to_voxels, self.down),
  }
end

-- From the world to a column, a row, and a distance from the plane.
---@return Affine
function Plane:from_world()
  local normal = vector.unit(vector.cross(self.right, self.down), "normal")
  local edges = { self.right, self.down, normal }
  local map = affine.of_normals(affine.build(function(i, j)
    return edges[i][j] or 0
  end))
  for _, row in ipairs(map) do
    row[4] = -vector.dot(row, self.corner)
  end
  return map
end

-- The square of pixels within `reach` of one.
---@param x number
---@param y number
---@param reach integer
---@return Plane
function Plane:around(x, y, reach)
  local corner = vector.add(vector.add(self.corner, self.right, x - reach), self.down, y - reach)
  local side = 2 * reach + 1
  return setmetatable({
    width = side,
    height = side,
    corner = corner,
    right = self.right,
    down = self.down,
    across = self.across,
  }, Plane)
end

return plane
