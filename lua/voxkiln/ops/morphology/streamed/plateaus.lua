-- The regional extrema of a streamed volume: the connected components of the candidates that have
-- no leak. Joining components takes the same few passes however a plateau winds through the slabs.
local kit = require("voxkiln.kit")
local regional = require("lib.regional")

local HALO = 2 -- a leak depends on whether the neighbours are candidates
local WORK_BYTES = 4 -- a voxel: three masks, and the bits

---@param f Volume
---@param extrema Extrema
---@param o {connectivity: integer, mask: Volume?}
---@return Volume candidates
---@return Volume sound those that are no leaks
---@return boolean has_slope on this rank
local function find_candidates(f, extrema, o)
  local job = { label = "plateaus", inputs = { f, o.mask }, halo = HALO, memory = WORK_BYTES }
  local has_slope, connectivity = false, o.connectivity
  function job.run(_, part, mask)
    local own = { connectivity = connectivity, mask = mask or nil }
    local found <close> = regional.candidates(part, extrema, own)
    has_slope = has_slope or kit.array.get(found.sloped, 0) ~= 0
    local sound = regional.unpack(part, found.bits, found.leaks, connectivity)
    kit.array.fill(found.leaks, 0)
    return regional.unpack(part, found.bits, found.leaks, connectivity), sound
  end
  local candidates, sound = kit.map_slabs(job)
  return candidates, sound, has_slope
end

---@param f Volume
---@param extrema Extrema
---@param o {connectivity: integer, mask: Volume?}
---@return Volume
---@return boolean has_slope
return function(f, extrema, o)
  local candidates <close>, sound, has_slope = find_candidates(f, extrema, o)
  local _ <close> = sound
  local slopes = kit.ranks.gather("plateaus", has_slope and 1 or 0)
  local result = candidates:clear_border({ mask = sound, connectivity = o.connectivity })
  return result, math.max(table.unpack(slopes)) > 0
end
