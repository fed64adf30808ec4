-- Grids whose axes are at right angles, and which hold all of another.
local kit = require("voxkiln.kit")
local grid, vector = kit.grid, kit.vector

local SLACK = 1e-3 -- voxels by which rounding may have lengthened a side
local WORLD = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

-- Gram and Schmidt's axes: x stays, and y stays in the slices' plane. The rows and the slices keep
-- their places, so voxels only slide along them.
---@param from Grid
---@return Vector[] axes
---@return Vector spacing
local function own_axes(from)
  local axes, spacing = from.direction, from.spacing
  for i = 2, 3 do
    for earlier = 1, i - 1 do
      axes[i] = vector.add(axes[i], axes[earlier], -vector.dot(axes[i], axes[earlier]))
    end
    spacing[i] = spacing[i] * vector.length(axes[i])
    axes[i] = vector.unit(axes[i], "an axis")
  end
  return axes, spacing
end

-- Each of the world's axes has the spacing of the old axis that is nearest to it.
---@param from Grid
---@return number[][] axes
---@return Vector spacing
local function world_axes(from)
  local old = from.direction
  return WORLD, vector.build(function(k)
    local nearest = 1
    for axis = 2, 3 do
      nearest = math.abs(old[axis][k]) > math.abs(old[nearest][k]) and axis or nearest
    end
    return from.spacing[nearest]
  end)
end

---@param from Grid
---@param kind true|"world"
---@return Grid
return function(from, kind)
  local axes, spacing = (kind == "world" and world_axes or own_axes)(from)
  local edges, last = grid.edges(from), vector.add(from.size, { 1, 1, 1 }, -1)
  local origin, size = grid.to_world(from, vector.scale(last, 0.5)), {}
  for k, axis in ipairs(axes) do
    local span = 0 -- from the first voxel's centre to the last one's
    for old, edge in ipairs(edges) do
      span = span + last[old] * math.abs(vector.dot(edge, axis))
    end
    size[k] = math.ceil(span / spacing[k] - SLACK) + 1
    origin = vector.add(origin, axis, -(size[k] - 1) / 2 * spacing[k])
  end
  return grid.new({ size = size, spacing = spacing, origin = origin, direction = axes }, from)
end
