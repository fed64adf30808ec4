-- What sirt and cgls share: their start, and the loop that reports on them.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local geometry = require("voxkiln.ops.tomography.lib.geometry")
local grid = require("voxkiln.values.grid")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

local iterate = {}

---@param v Volume
---@return number
function iterate.norm(v)
  local deviation, mean = v:std(), v:mean() -- summed in f64, with no volume of squares
  return math.sqrt(v.voxels * (deviation ^ 2 + mean ^ 2))
end

-- `v` as f32, and on disk if the method is streamed.
---@param v Volume
---@param o table
---@return Volume
local function working_copy(v, o)
  local kept <close> = o.stream and v:stream() or volume.share(v)
  return kept.dtype == "f32" and volume.share(kept) or kept:astype({ dtype = "f32" })
end

-- The projections as f32 on the grid that `project` gives, and the first estimate.
---@param projections Volume
---@param o table
---@return Volume measured
---@return Volume estimate
function iterate.start(projections, o)
  local on = geometry.target(
    projections,
    { geometry = o.geometry, like = o.like or o.initial and o.initial.grid }
  )
  if o.initial then
    grid.check_same(on, o.initial.grid, "like and initial")
  end
  local given <close> = working_copy(projections, o)
  local broken <close> = vox.map("!isfinite(p)", { p = given }, { dtype = "u8" })
  if broken:count() > 0 then
    errors.fail(
      "%d values of the projections are not finite; remove_rings fills them in",
      broken:count()
    )
  end
  local measured = volume.share(given, geometry.detector_grid(o.geometry, on.unit))
  return measured,
    o.initial and working_copy(o.initial, o) or vox.volume({ like = on, stream = o.stream })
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
  local progress <close> = core.progress(name, o.iterations)
  local scale, residuals = iterate.norm(measured), {}
  while true do
    local estimate, norm = step()
    local done, residual = #residuals + 1, scale > 0 and norm / scale or norm
    residuals[done] = residual
    core.progress_update(progress, done)
    -- The callback gets a volume of its own, which it may keep or change.
    local is_stopped = o.callback and o.callback(done, volume.share(estimate), residual) == true
    if is_stopped or done == o.iterations or residual <= o.tolerance then
      return estimate, residuals
    end
  end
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
