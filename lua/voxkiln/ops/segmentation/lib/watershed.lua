-- The marker watershed. Each stage runs to a fixed point of its own, so the result does not depend
-- on scheduling or on slabs: see templates/segmentation/watershed.cu.
local inherit = require("lib.inherit")
local kit = require("voxkiln.kit")
local launch, volume = kit.launch, kit.volume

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
  local k = kit.kernels("segmentation/relief", { T = relief.dtype, LEVEL = level }).lay_floors
  local job = { label = "watershed", inputs = { relief, o.markers, o.mask or false } }
  job.memory = 2 * kit.dtype.info[level].size + 1
  function job.run(_, part, markers, mask)
    local bytes <close> = volume.as_mask(mask or nil)
    local floors, seeds = volume.empty(part.grid, level), volume.empty(part.grid, level)
    k:launch(launch.elements(part.voxels), floors, seeds, part, markers, bytes, part.voxels,
      o.is_inverted or false)
    return floors, seeds
  end
  local floors, seeds = kit.map_slabs(job)
  local _ <close> = kit.memory.holding({ floors, seeds })
  return seeds:reconstruct({ limit = floors, method = "erosion", connectivity = o.connectivity })
end

-- Makes links and first values with link(links, values, inputs...), and passes the values on.
---@param inputs Volume[]
---@param halo integer
---@param step integer that a value grows by along a link
---@param link fun(links: Volume, values: Volume, ...: Volume)
---@return Volume values
local function spread(inputs, halo, step, link)
  local job = { label = "watershed", inputs = inputs, halo = halo, memory = 8 }
  function job.run(_, first, ...)
    local links, values = volume.empty(first.grid, "u32"), volume.empty(first.grid, "u32")
    link(links, values, first, ...)
    return links, values
  end
  local links, values = kit.map_slabs(job)
  local _ <close> = kit.memory.holding({ links, values })
  if values.streamed then
    return require("streamed.inherit")(values, links, step)
  end
  inherit(values, links, step)
  return volume.share(values)
end

---@param kernels table<string, Kernel>
---@param inputs Volume[] the levels and the markers
---@return Volume
local function count_steps(kernels, inputs)
  return spread(inputs, 1, 1, function(links, steps, levels, markers)
    kernels.link_plateaus:launch(launch.elements(links.voxels), links, steps, levels, markers,
      links.size)
  end)
end

-- A voxel's parents depend on the places of their ancestors, and on nothing further away.
---@param kernels table<string, Kernel>
---@param inputs Volume[] the levels, the steps and the markers
---@return Volume
local function hand_down_labels(kernels, inputs)
  return spread(inputs, 1 + GENERATIONS, 0, function(links, labels, levels, steps, markers)
    local all, size = launch.elements(links.voxels), links.size
    kernels.link_parents:launch(all, links, labels, levels, steps, markers, size)
    for generations = 1, GENERATIONS do
      kernels.break_ties:launch(all, links, levels, steps, size, generations)
    end
  end)
end

---@param kernels table<string, Kernel>
---@param inputs Volume[] the labels, the levels and the steps
---@return Volume
local function draw_lines(kernels, inputs)
  local job = { label = "watershed", inputs = inputs, halo = 1, memory = 4 }
  function job.run(_, labels, levels, steps)
    local out = volume.empty(labels.grid, "u32")
    kernels.draw_lines:launch(launch.elements(out.voxels), out, labels, levels, steps, out.size)
    return out
  end
  return (kit.map_slabs(job))
end

---@param relief Volume
---@param o Flood
---@return Volume
return function(relief, o)
  local levels <close> = flood_levels(relief, o)
  local params = { LEVEL = levels.dtype, CONN = o.connectivity }
  local kernels = kit.kernels("segmentation/watershed", params)
  local steps <close> = count_steps(kernels, { levels, o.markers })
  local labels <close> = hand_down_labels(kernels, { levels, steps, o.markers })
  return o.lines and draw_lines(kernels, { labels, levels, steps }) or volume.share(labels)
end
