-- Regional extrema: see templates/morphology/regional_maxima.cu.
local kit = require("voxkiln.kit")
local reconstruction = require("lib.reconstruction")
local array, launch, volume = kit.array, kit.launch, kit.volume

local regional = {}

local WARP_JOB = { 1, 4, 8 } -- half-words, rows and planes
local FLOOD_TILE = { 1, 16, 16 } -- words, rows and planes

-- The voxels that have no better neighbour, as bits.
---@class Summits
---@field bits Array
---@field leaks Array the runs of them that touch an equal voxel which has one
---@field sloped Array not 0 if any voxel has one
local Summits = kit.memory.owner("bits", "leaks", "sloped")

---@param f Volume
---@return integer[]
local function words_of(f)
  return { launch.divide_up(f.size.x, 64), f.size.y, f.size.z }
end

---@param f Volume
---@param connectivity integer
---@return table<string, Kernel>
local function flood(f, connectivity)
  return kit.kernels("morphology/flood", volume.sized(f, { CONN = connectivity }))
end

-- Close the result when done.
---@param f Volume
---@param extrema Extrema
---@param o {connectivity: integer, mask: Volume?}
---@return Summits
function regional.candidates(f, extrema, o)
  local params = volume.sized(f, { T = f.dtype, CONN = o.connectivity, EXTREMA = extrema })
  local kernels, words = kit.kernels("morphology/regional_maxima", params), words_of(f)
  local count = words[1] * words[2] * words[3]
  local mask <close> = volume.as_mask(o.mask)
  local candidates, leaks = array.empty("u64", count), array.empty("u64", count)
  local sloped, warps = array.zeros("u32", 1), 2 * launch.count_tiles(words, WARP_JOB)
  kernels.find_candidates:launch(launch.threads(32 * warps), candidates, sloped, f, mask)
  kernels.find_leaks:launch(launch.threads(count), leaks, candidates, f, mask)
  return setmetatable({ bits = candidates, leaks = leaks, sloped = sloped }, Summits)
end

-- A mask like `f` of the bits of `candidates` that `leaks` does not have.
---@param f Volume
---@param candidates Array
---@param leaks Array
---@param connectivity integer
---@return Volume
function regional.unpack(f, candidates, leaks, connectivity)
  local result = volume.empty(f.grid, "u8")
  local stores = f.size.x % 16 == 0 and f.voxels // 16 or f.voxels
  flood(f, connectivity).unreached:launch(launch.elements(stores), result, leaks, candidates)
  return result
end

-- A mask of the plateaus that have no better neighbour, and whether any voxel has one.
---@param f Volume
---@param extrema Extrema
---@param o {connectivity: integer, mask: Volume?}
---@return Volume
---@return boolean has_slope
local function plateaus(f, extrema, o)
  if f.streamed or (o.mask and o.mask.streamed) then
    return require("streamed.plateaus")(f, extrema, o)
  end
  local found <close> = regional.candidates(f, extrema, o)
  local tiles = launch.count_tiles(words_of(f), FLOOD_TILE)
  kit.converge(flood(f, o.connectivity).spread, tiles, found.leaks, found.bits)
  local has_slope = array.get(found.sloped, 0) ~= 0
  return regional.unpack(f, found.bits, found.leaks, o.connectivity), has_slope
end

-- As `plateaus`, but a flat image has none.
---@param extrema Extrema
---@return fun(f: Volume, o: table): Volume
function regional.extrema(extrema)
  return function(f, o)
    local result, has_slope = plateaus(f, extrema, o)
    -- Parts of a mask that do not touch can differ without any slope.
    local summary = not has_slope and kit.summarize(f, o.mask)
    return summary and summary.min == summary.max and result:fill({ value = 0 }) or result
  end
end

---@param extrema Extrema
---@return fun(f: Volume, o: table): Volume
function regional.extended(extrema)
  return function(f, o)
    local suppressed <close> = reconstruction.h_transform(extrema, "order")(f, o)
    return (plateaus(suppressed, extrema, o))
  end
end

return regional
