-- The sizes of a grid's voxels.
local spacings = {}

-- An axis of one voxel does not count, unless all are such.
---@param g Grid
---@return number finest
---@return number coarsest
function spacings.range(g)
  local finest, coarsest = math.huge, 0
  for axis = 1, 3 do
    if g.size[axis] > 1 or g.voxels == 1 then
      finest, coarsest = math.min(finest, g.spacing[axis]), math.max(coarsest, g.spacing[axis])
    end
  end
  return finest, coarsest
end

return spacings
