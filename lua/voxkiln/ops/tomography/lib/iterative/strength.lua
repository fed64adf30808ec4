-- Chooses the weight of total variation for a scan. Errors of size s in the projections pull at a
-- voxel with about s times the norm of its column of A, and the weight just withstands that.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local OF_NOISE, OF_VOXEL = 0.8, 0.25 -- near the least error on bone, rock, a torso and phantoms
local NORMAL_MEDIAN = 0.6745 -- of the magnitude of a standard normal number

-- From fourth differences along the rows, where the object is: that is where the noise is greatest.
---@param p Volume
---@param typical number
---@return number
local function noise_of(p, typical)
  local bends <close> = vox.map([[
    bend = p[-2,0,0] - 4 * p[-1,0,0] + 6 * p - 4 * p[1,0,0] + p[2,0,0];
    abs(p) > least ? abs(bend) : nothing
  ]], { p = p, least = typical / 2, nothing = 0 / 0 })
  return bends:percentile({ q = 50 }) / (NORMAL_MEDIAN * math.sqrt(70))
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
