-- The marker watershed. Each stage runs to a fixed point of its own, so the result does not depend
-- on scheduling: see templates/segmentation/watershed.cu.
local kit = require("voxkiln.kit")
local launch, volume = kit.launch, kit.volume

local TILE = { 16, 16, 16 } -- as in templates/segmentation/inherit.cu
local GENERATIONS = 4 -- of the parents' ancestors that can break a tie

---@class Flood
---@field markers Volume u32
---@field mask? Volume
---@field connectivity integer
---@field lines? boolean
---@field is_inverted? boolean flood from the top

-- For each voxel, the lowest level at which a marker's flood reaches it.
---@param relief Volume
---@param o Flood
---@return Volume
local function flood_levels(relief, o)
  local level = kit.dtype.real(relief.dtype) == "f32" and "u32" or "u64"
  local mask <close> = volume.as_mask(o.mask)
  local floors <close> = volume.empty(relief.grid, level)
  local seeds <close> = volume.empty(relief.grid, level)
  local k = kit.kernels("segmentation/relief", { T = relief.dtype, LEVEL = level }).lay_floors
  local count = relief.voxels
  k:launch(launch.elements(count), floors, seeds, relief, o.markers, mask, count,
    o.is_inverted or false)
  return seeds:reconstruct({ limit = floors, method = "erosion", connectivity = o.connectivity })
end

---@param values Volume
---@param links Volume
---@param step integer
local function inherit(values, links, step)
  local k, size = kit.kernels("segmentation/inherit").inherit, values.size
  kit.converge(k, launch.count_tiles(size, TILE), values, links, size, step)
end

---@param relief Volume
---@param o Flood
---@return Volume
return function(relief, o)
  local levels <close> = flood_levels(relief, o)
  local params = { LEVEL = levels.dtype, CONN = o.connectivity }
  local kernels, size = kit.kernels("segmentation/watershed", params), relief.size
  local all = launch.elements(relief.voxels)
  local links <close> = volume.empty(relief.grid, "u32")
  local steps <close> = volume.empty(relief.grid, "u32")
  kernels.link_plateaus:launch(all, links, steps, levels, o.markers, size)
  inherit(steps, links, 1)

  local labels <close> = volume.empty(relief.grid, "u32")
  kernels.link_parents:launch(all, links, labels, levels, steps, o.markers, size)
  for generations = 1, GENERATIONS do
    kernels.break_ties:launch(all, links, levels, steps, size, generations)
  end
  inherit(labels, links, 0)
  if o.lines then
    kernels.draw_lines:launch(all, links, labels, levels, steps, size) -- the links are done with
  end
  return volume.share(o.lines and links or labels)
end
