-- The values of the layers at a point of the world.
local kit = require("voxkiln.kit")

local probe = {}

-- The value of the nearest voxel as text, which holds NaN and 64 bits. False outside the volume.
---@param v Volume
---@param point Vector
---@return string|false
local function value_at(v, point)
  local voxel = kit.grid.to_voxel(v.grid, point)
  for axis, length in ipairs(v.size) do
    if not (voxel[axis] >= -0.5 and voxel[axis] < length - 0.5) then
      return false
    end
    voxel[axis] = math.min(math.floor(voxel[axis] + 0.5), length - 1)
  end
  return kit.format_number(v:get(voxel[1], voxel[2], voxel[3]), v.dtype == "f32")
end

-- What the page shows for a point. `values` has an item for each of the scene's layers.
---@param scene ViewScene
---@param styles Style[]
---@param point Vector
---@param of_mesh fun(style: Style): number? a mesh's value there
---@return table
function probe.at(scene, styles, point, of_mesh)
  local values = {}
  for i = 1, #scene.layers do
    values[i] = false
  end
  for _, style in ipairs(styles) do
    local layer = style.layer
    local value = layer.mesh and layer.survey and of_mesh(style)
    values[style.number + 1] = layer.voxels and value_at(layer.voxels:level(0), point)
      or value and ("%.5g"):format(value) or false
  end
  return { point = point, voxel = kit.grid.to_voxel(scene.grid, point), values = values }
end

return probe
