-- Connected components: see templates/segmentation/label.cu.
local kit = require("voxkiln.kit")
local packed = require("lib.packed")
local array, launch, volume = kit.array, kit.launch, kit.volume

local components = {}

---@class ComponentOptions
---@field connectivity integer
---@field inverted? boolean label the voxels that are not set
---@field is_planar? boolean slice by slice
---@field above_one? Array as packed.bits takes it

---@param m Volume
---@param o ComponentOptions
---@return Volume labels
---@return integer count
function components.label(m, o)
  local kernels, size = kit.kernels("segmentation/label", { CONN = o.connectivity }), m.size
  local bits <close>, words = packed.bits(m, o.inverted or false, o.above_one)
  local before <close> = array.empty("u32", #bits)
  kernels.count_runs:launch(words, before, bits, size)
  local runs = kit.prefix_sum(before)
  if runs == 0 then
    return volume.zeros(m.grid, "u32"), 0
  elseif runs >= 1 << 32 then
    kit.fail("the mask has %d runs along x, beyond the limit of 2^32 - 1; crop it", runs)
  end

  local parents <close> = array.empty("u32", runs)
  local numbers <close> = array.empty("u32", runs)
  kernels.separate:launch(launch.elements(runs), parents, runs)
  kernels.join:launch(words, parents, bits, before, size, o.is_planar or false)
  kernels.mark_roots:launch(launch.elements(runs), numbers, parents, runs)
  local count = kit.prefix_sum(numbers)
  kernels.number_runs:launch(launch.threads(runs), numbers, parents, runs)
  local labels = volume.empty(m.grid, "u32")
  kernels.write_labels:launch(words, labels, numbers, bits, before, size)
  return labels, count
end

return components
