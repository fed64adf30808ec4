-- Cuts a volume into regions of whole rows, so that a filter's scratch memory stays small.
local kit = require("voxkiln.kit")

local regions = {}

---@class RowRegion
---@field from integer[]
---@field size integer[]

local SMALL_BYTES = 1 << 21 -- of scratch, for which it is not worth cutting

---@param v Volume
---@return RowRegion
function regions.whole(v)
  return { from = { 0, 0, 0 }, size = v.size }
end

---@param size integer[]
---@return number
function regions.voxels(size)
  return 1.0 * size[1] * size[2] * size[3]
end

-- The bytes that scratch may take: so many for each voxel, and no more than half of what is left.
---@param v Volume
---@param per_voxel number
---@return number
function regions.budget(v, per_voxel)
  return math.min(math.max(per_voxel * v.voxels, SMALL_BYTES), kit.memory.room() / 2)
end

-- Halves whichever of y and z is further above its least, until the size fits.
---@param whole integer[]
---@param least integer[]
---@param fits fun(size: integer[]): boolean
---@return integer[]
local function shrink(whole, least, fits)
  local size = { whole[1], whole[2], whole[3] }
  while not fits(size) and (size[2] > least[2] or size[3] > least[3]) do
    local axis = size[3] / least[3] >= size[2] / least[2] and 3 or 2
    size[axis] = math.max(kit.launch.divide_up(size[axis], 2), least[axis])
  end
  return size
end

-- The parts of a region, each of a size that fits or else of the least.
---@param region RowRegion
---@param least integer[] along y and z
---@param fits fun(size: integer[]): boolean
---@return RowRegion[]
function regions.divide(region, least, fits)
  local from, whole, parts = region.from, region.size, {}
  local step = shrink(whole, least, fits)
  for z = 0, whole[3] - 1, step[3] do
    for y = 0, whole[2] - 1, step[2] do
      parts[#parts + 1] = {
        from = { from[1], from[2] + y, from[3] + z },
        size = { whole[1], math.min(step[2], whole[2] - y), math.min(step[3], whole[3] - z) },
      }
    end
  end
  return parts
end

-- Calls `run` for parts that are soon done, with progress and a chance for Ctrl-C in between.
---@param label string
---@param region RowRegion
---@param run fun(part: RowRegion)
---@param limits? {least: integer[], fits: fun(size: integer[]): boolean} further ones
function regions.each(label, region, run, limits)
  local device = kit.device()
  local most = device.kind == "cuda" and 1 << 26 or device.processors << 21
  local parts = regions.divide(region, limits and limits.least or { 1, 256, 8 }, function(size)
    return regions.voxels(size) <= most and (not limits or limits.fits(size))
  end)
  kit.in_batches(label, #parts, 1, function(done)
    run(parts[done + 1])
  end)
end

return regions
