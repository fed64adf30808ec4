-- Values that pass along links between neighbours: see templates/segmentation/inherit.cu.
local kit = require("voxkiln.kit")

local TILE = { 16, 16, 16 } -- as in the template

-- Lowers `values` in place. Both volumes are in memory, and links that lead out are ignored.
---@param values Volume
---@param links Volume
---@param step integer
return function(values, links, step)
  local k, size = kit.kernels("segmentation/inherit").inherit, values.size
  kit.converge(k, kit.launch.count_tiles(size, TILE), values, links, size, step)
end
