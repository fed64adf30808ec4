-- Masks as bits: see templates/include/bits.cuh.
local kit = require("voxkiln.kit")

local packed = {}

-- The bits of the voxels that are set or, with `inverted`, of those that are not.
---@param m Volume
---@param inverted boolean
---@param above_one? Array a u32, which is set if a voxel of u8 is above 1
---@return Array words
---@return Shape shape a thread for each word
function packed.bits(m, inverted, above_one)
  local size = m.size
  local mask <close> = kit.volume.as_mask(m)
  local words = kit.array.empty("u64", kit.launch.divide_up(size.x, 64) * size.y * size.z)
  local shape = kit.launch.threads(#words)
  local kernels = kit.kernels("segmentation/pack")
  if above_one then
    kernels.pack_and_watch:launch(shape, words, mask, size, inverted, above_one)
  else
    kernels.pack:launch(shape, words, mask, size, inverted)
  end
  return words, shape
end

return packed
