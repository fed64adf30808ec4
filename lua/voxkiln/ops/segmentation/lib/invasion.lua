-- The steps of drainage that are its own: see inlet.cu and tally.cu in templates/segmentation.
local distance = require("lib.distance")
local kit = require("voxkiln.kit")
local array, launch = kit.array, kit.launch

local invasion = {}

local FIRST_SLOTS, GROWTH = 1 << 10, 8 -- of the table of diameters

---@class Inlet
---@field axis integer
---@field side "low"|"high"|"all"

-- The planes across each axis that are the inlet, or -1. A 2D image has no faces across z.
---@param size Vector
---@param inlet Inlet
---@return Vector low
---@return Vector high
local function inlet_planes(size, inlet)
  local low, high = kit.vector.new(-1, -1, -1), kit.vector.new(-1, -1, -1)
  for axis = 1, size.z > 1 and 3 or 2 do
    if inlet.side == "all" or axis == inlet.axis then
      low[axis] = inlet.side ~= "high" and 0 or -1
      high[axis] = inlet.side ~= "low" and size[axis] - 1 or -1
    end
  end
  return low, high
end

-- The narrowest type that holds the squares exactly, which is the quickest to spread.
---@param squares Volume
---@return string
local function narrowest(squares)
  if not distance.may_skip_search(select(2, distance.metric(squares))) then
    return "f32" -- they are not whole
  end
  local largest = kit.summarize(squares).max
  return largest < 1 << 8 and "u8" or largest < 1 << 16 and "u16" or "f32"
end

-- For each voxel, the squared radius of the largest ball whose centre can travel there.
---@param squares Volume
---@param inlet Inlet
---@param connectivity integer
---@return Volume
function invasion.reach(squares, inlet, connectivity)
  local low, high = inlet_planes(squares.size, inlet)
  local limits <close> = squares:astype({ dtype = narrowest(squares) })
  local k = kit.kernels("segmentation/inlet", { T = limits.dtype }).seed
  local job = { label = "drainage", inputs = { limits }, memory = 4 }
  function job.run(slab, part)
    local seeds, shift = kit.volume.empty(part.grid, part.dtype), { 0, 0, -slab.z }
    k:launch(launch.elements(part.voxels), seeds, part, part.size, kit.vector.add(low, shift, 1),
      kit.vector.add(high, shift, 1))
    return seeds
  end
  local seeds <close> = kit.map_slabs(job)
  local reached <close> = seeds:reconstruct({ limit = limits, connectivity = connectivity })
  return reached:astype({ dtype = "f32" })
end

-- The highest of those on the face opposite the inlet.
---@param reached Volume
---@param inlet Inlet
---@return number
function invasion.at_outlet(reached, inlet)
  local from, size = { 0, 0, 0 }, kit.vector.copy(reached.size)
  from[inlet.axis], size[inlet.axis] = inlet.side == "low" and size[inlet.axis] - 1 or 0, 1
  local face <close> = kit.volume.read_box(reached, from, size)
  return kit.summarize(face).max
end

-- The values other than 0, and how often each occurs.
---@param v Volume
---@param slots integer
---@return number[][]
local function count_values(v, slots)
  local keys <close> = array.zeros("u32", slots)
  local counts <close> = array.zeros("u64", slots)
  local is_full <close> = array.zeros("u32", 1)
  local tally = { keys = keys, counts = counts, slots = slots, is_full = is_full }
  kit.kernels("segmentation/tally").count_values:launch(launch.reduction(v.voxels), tally, v,
    v.voxels)
  if array.get(is_full, 0) ~= 0 then
    return count_values(v, GROWTH * slots)
  end
  local values <close> = array.share(keys, "f32")
  return { array.to_list(values), array.to_list(counts) }
end

-- How many voxels have each diameter but 0.
---@param diameters Volume
---@return table<number, integer>
function invasion.tally(diameters)
  local job, voxels = { label = "drainage", inputs = { diameters }, memory = 1 }, {}
  function job.run(_, part)
    return count_values(part, FIRST_SLOTS)
  end
  for _, slab in ipairs(kit.gather_slabs(job)) do
    for slot, diameter in ipairs(slab[1]) do
      if diameter > 0 then
        voxels[diameter] = (voxels[diameter] or 0) + slab[2][slot]
      end
    end
  end
  return voxels
end

return invasion
