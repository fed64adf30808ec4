-- Regional extrema: see templates/morphology/regional_maxima.cu.
local array = require("voxkiln.array")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local statistics = require("voxkiln.statistics")
local volume = require("voxkiln.volume")
local worklist = require("voxkiln.worklist")

local regional = {}

local WARP_JOB = { 1, 4, 8 } -- half-words, rows and planes
local FLOOD_TILE = { 1, 16, 16 } -- words, rows and planes

-- A mask of the plateaus that have no better neighbour, and whether any voxel has one.
---@param f Volume
---@param extrema Extrema
---@param o {connectivity: integer, mask: Volume?}
---@return Volume
---@return boolean has_slope
function regional.plateaus(f, extrema, o)
  local params = volume.sized(f, { T = f.dtype, CONN = o.connectivity, EXTREMA = extrema })
  local kernels = kernel.builtin("morphology/regional_maxima", params)
  local flood = kernel.builtin("morphology/flood", volume.sized(f, { CONN = o.connectivity }))
  local size = f.size
  local words = { launch.divide_up(size.x, 64), size.y, size.z }
  local word_count = words[1] * words[2] * words[3]

  local mask <close> = volume.as_mask(o.mask)
  local candidates <close> = array.empty("u64", word_count)
  local leaks <close> = array.empty("u64", word_count)
  local sloped <close> = array.zeros("u32", 1)
  local warps = 2 * worklist.count_tiles(words, WARP_JOB)
  kernels.find_candidates:launch(launch.threads(32 * warps), candidates, sloped, f, mask)
  kernels.find_leaks:launch(launch.threads(word_count), leaks, candidates, f, mask)
  worklist.converge(flood.spread, worklist.count_tiles(words, FLOOD_TILE), leaks, candidates)
  local has_slope = core.array_get(sloped, 0) ~= 0
  local result = volume.empty(f.grid, "u8")
  local stores = size.x % 16 == 0 and f.voxels // 16 or f.voxels
  flood.unreached:launch(launch.elements(stores), result, leaks, candidates)
  return result, has_slope
end

-- As `plateaus`, but a flat image has none.
---@param f Volume
---@param extrema Extrema
---@param o {connectivity: integer, mask: Volume?}
---@return Volume
function regional.extrema(f, extrema, o)
  local result, has_slope = regional.plateaus(f, extrema, o)
  -- Parts of a mask that do not touch can differ without any slope.
  local summary = not has_slope and statistics.summarize(f, o.mask)
  if summary and summary.min == summary.max then
    array.fill(result._array, 0)
  end
  return result
end

return regional
