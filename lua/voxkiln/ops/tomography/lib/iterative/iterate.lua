-- What the iterative methods share: their start, and the loop that reports on them.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local region = require("lib.region")
local vox = require("voxkiln")

local iterate = {}

iterate.norm = kit.norm

-- `v` as f32, and on disk if the method is streamed.
---@param v Volume
---@param o table
---@return Volume
local function working_copy(v, o)
  local kept <close> = o.stream and v:stream() or kit.volume.share(v)
  return kept.dtype == "f32" and kit.volume.share(kept) or kept:astype({ dtype = "f32" })
end

-- The projections as f32 on the grid that `project` gives, and the first estimate.
---@param projections Volume
---@param o table
---@return Volume measured
---@return Volume estimate
function iterate.start(projections, o)
  local on = region.target(projections,
    { geometry = o.geometry, like = o.like or o.initial and o.initial.grid })
  if o.initial then
    on = kit.grid.common(on, o.initial.grid, "like and initial")
  end
  local given <close> = working_copy(projections, o)
  local broken <close> = vox.map("!isfinite(p)", { p = given }, { dtype = "u8" })
  if broken:count() > 0 then
    kit.fail("%d values of the projections are not finite; remove_rings fills them in",
      broken:count())
  end
  local measured = kit.volume.share(given, geometry.detector_grid(o.geometry, on.unit))
  local first <close> = o.initial and working_copy(o.initial, o)
    or vox.volume({ like = on, stream = o.stream })
  return measured, kit.volume.share(first, on)
end

-- Calls `step`, which returns the new estimate and the norm of its residual, until it is time to
-- stop.
---@param name string
---@param measured Volume
---@param o table
---@param step fun(): Volume, number
---@return Volume estimate
---@return number[] residuals relative to the projections
function iterate.run(name, measured, o, step)
  local scale, stops = kit.norm(measured), setmetatable({ may_fall_short = true }, { __index = o })
  return kit.solve(name, stops, function()
    local estimate, norm = step()
    return estimate, scale > 0 and norm / scale or norm
  end)
end

-- Frees `old`, so that a loop holds no more than it needs.
---@param old Volume
---@param new Volume
---@return Volume new
function iterate.replace(old, new)
  old:free()
  return new
end

return iterate
