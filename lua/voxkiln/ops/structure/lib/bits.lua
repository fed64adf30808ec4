-- Masks as bits: see templates/include/bits.cuh.
local kit = require("voxkiln.kit")
local array, launch, volume = kit.array, kit.launch, kit.volume

local bits = {}

---@param size integer[]
---@return integer
local function count_words(size)
  return launch.divide_up(size[1], 64) * size[2] * size[3]
end

-- A thread for each 32 voxels, as the Words of templates/structure/window.cuh want.
---@param size integer[]
---@return Shape
function bits.shape(size)
  return launch.threads(2 * count_words(size))
end

-- The voxels that are not 0.
---@param m Volume
---@return Array
function bits.pack(m)
  local mask <close> = volume.as_mask(m)
  local words = array.empty("u64", count_words(m.size))
  kit.kernels("segmentation/pack").pack:launch(launch.threads(#words), words, mask, m.size, false)
  return words
end

---@param words Array
---@param g Grid
---@return Volume
function bits.unpack(words, g)
  local out = volume.zeros(g, "u8")
  kit.kernels("structure/thin").unpack:launch(bits.shape(g.size), out, words, g.size)
  return out
end

return bits
