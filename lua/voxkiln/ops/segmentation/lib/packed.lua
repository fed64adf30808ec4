-- Masks as bits: see templates/include/bits.cuh.
local kit = require("voxkiln.kit")

local packed = {}

-- The bits of the voxels that are set or, with `inverted`, of those that are not.
---@param m Volume
---@param inverted boolean
---@return Array words
---@return Shape shape a thread for each word
function packed.bits(m, inverted)
  local size = m.size
  local mask <close> = kit.volume.as_mask(m)
  local words = kit.array.empty("u64", kit.launch.divide_up(size.x, 64) * size.y * size.z)
  local shape = kit.launch.threads(#words)
  kit.kernels("segmentation/pack").pack:launch(shape, words, mask, size, inverted)
  return words, shape
end

return packed
