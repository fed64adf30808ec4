-- Chooses the weight of total variation for a scan. Errors of size s in the projections pull at a
-- voxel with about s times the norm of its column of A, and the weight just withstands that.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local OF_NOISE, OF_VOXEL = 0.8, 0.25 -- near the least error on bone, rock, a torso and phantoms
local NORMAL_QUARTILE = 0.3186 -- of the magnitude of a standard normal number
local LEAST_AIR = 0.05 -- of the samples
local NOISIER = 2 -- than the air, that a usual object is: it passes a quarter of the photons

-- The noise of the samples whose magnitudes lie in a range, from fourth differences along the rows,
-- and the share of those samples.
---@param p Volume
---@param low number
---@param high number
---@return number
---@return number
local function noise_between(p, low, high)
  local bends <close> = vox.map([[
    bend = p[-2,0,0] - 4 * p[-1,0,0] + 6 * p - 4 * p[1,0,0] + p[2,0,0];
    abs(p) >= low && abs(p) < high ? abs(bend) : nan
  ]], { p = p, low = low, high = high })
  local share = kit.summarize(bends).valid / p.voxels
  return bends:percentile({ q = 25 }) / (NORMAL_QUARTILE * math.sqrt(70)), share
end

-- The noise is greatest where the object is. But there fine detail passes for noise too, so the air
-- sets a limit, if there is any.
---@param p Volume
---@param typical number
---@return number
local function noise_of(p, typical)
  local in_air, share = noise_between(p, 0, typical / 10)
  local in_object = noise_between(p, typical / 2, math.huge)
  return share < LEAST_AIR and in_object or math.min(in_object, NOISIER * in_air)
end

-- Even without noise, voxels cannot follow an edge, so a ray errs by part of one voxel's share.
---@param whole Subset
---@param is_streamed boolean
---@return number
return function(whole, is_streamed)
  local p, on = whole.measured, whole.on
  local sizes <close> = vox.map("abs(p)", { p = p })
  local total = sizes:sum()
  if total == 0 then
    return 0
  end
  local typical, across = kit.dot(p, p) / total, math.max(table.unpack(on.size))
  local noise, misfit = OF_NOISE * noise_of(p, typical), OF_VOXEL * typical / across
  -- A column's entries are about half a voxel's edge each.
  local ones <close> = vox.volume({ like = on, fill = 1, stream = is_streamed })
  local lengths <close> = whole:forward(ones)
  local edge = math.sqrt(on.spacing[1] * on.spacing[2])
  return math.sqrt((noise ^ 2 + misfit ^ 2) * edge / 2 * lengths:sum() / ones.voxels)
end
