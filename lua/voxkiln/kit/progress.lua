-- Loops that take long: they show their progress, and leave gaps for Ctrl-C.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local volume = require("voxkiln.values.volume")

local progress = {}

core.Progress.__index = { update = core.progress_update }

-- Calls `run` for each batch of `step` items, and waits for the device in between.
---@param label string
---@param total integer
---@param step integer
---@param run fun(first: integer, count: integer)
function progress.in_batches(label, total, step, run)
  local bar <close> = core.progress(label, total)
  for first = 0, total - 1, step do
    if first > 0 then
      core.sync()
      bar:update(first)
    end
    run(first, math.min(step, total - first))
  end
end

---@class Solving
---@field iterations integer
---@field tolerance? number
---@field callback? fun(done: integer, estimate: any, residual: number): any
---@field may_fall_short? boolean no warning, for a method that is meant to be stopped early

-- The iterations that it will take at the rate of the latter half so far.
---@param residuals number[]
---@param tolerance number
---@param most integer
---@return integer
local function likely_total(residuals, tolerance, most)
  local done, middle = #residuals, (#residuals + 1) // 2
  local fall = math.log(residuals[done] / residuals[middle])
  local left = (done - middle) * math.log(tolerance / residuals[done]) / fall
  return fall < 0 and left < most - done and done + math.ceil(math.max(left, 0)) or most
end

-- Calls `step`, which returns the new estimate and its residual, until it is time to stop.
---@generic T
---@param label string
---@param o Solving
---@param step fun(done: integer): T, number
---@return T estimate
---@return number[] residuals
function progress.solve(label, o, step)
  local bar <close>, residuals, tolerance = core.progress(label, o.iterations), {}, o.tolerance or 0
  while true do
    local estimate, residual = step(#residuals)
    local done = #residuals + 1
    if not (math.abs(residual) < math.huge or o.may_fall_short) then
      errors.fail("%s diverged: its residual is not finite in iteration %d", label, done)
    end
    residuals[done] = residual
    bar:update(done, likely_total(residuals, tolerance, o.iterations))
    -- The callback gets a volume of its own, which it may keep or change.
    local shown = o.callback and class.of(estimate) == "volume" and volume.share(estimate)
    if
      o.callback and o.callback(done, shown or estimate, residual) == true
      or residual <= tolerance
    then
      return estimate, residuals
    elseif done >= o.iterations then
      if tolerance > 0 and not o.may_fall_short then
        local problem = "the residual is %.3g after %d iterations, above the tolerance %g; allow "
          .. "more"
        core.warn(errors.locate(problem:format(residual, done, tolerance), true))
      end
      return estimate, residuals
    end
  end
end

return progress
