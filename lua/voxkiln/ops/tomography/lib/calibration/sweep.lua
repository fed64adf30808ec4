-- The angles at which a scan has a view, or two that can be blended into one.
local coverage_of = require("lib.coverage")

local sweep = {}

local BRIDGED, BRIDGED_STEPS = math.rad(10), 4 -- the widest gap that is blended across
local LEAST_REACH = math.rad(0.5) -- beyond the last view, which fbp also lets fall short

---@class Interval as in templates/tomography/rebin.cu
---@field low number
---@field high number
---@field start number the angle of the view `before`
---@field gap number from there to `after`
---@field before integer
---@field after integer

---@class Sweep
---@field intervals Interval[] in order
---@field period number
---@field step number the usual gap
---@field is_full boolean whether it goes all round a circle

-- A helix never returns to an angle, so its period is longer than the scan.
---@param angles number[]
---@param is_helix boolean
---@return number
local function period_of(angles, is_helix)
  return 2 * math.pi + (is_helix and 2 * math.abs(angles[#angles] - angles[1]) or 0)
end

-- The ends of a run of views are extrapolated by a step: over 180 degrees they are all there is to
-- compare.
---@param intervals Interval[]
---@param reach number
local function extend_ends(intervals, reach)
  for i, own in ipairs(intervals) do
    local previous, following = intervals[(i - 2) % #intervals + 1], intervals[i % #intervals + 1]
    local beyond = math.min(reach, 8 * own.gap)
    own.low = own.start - (previous.after == own.before and 0 or beyond)
    own.high = own.start + own.gap + (following.before == own.after and own.gap or beyond)
  end
end

---@param angles number[] radians
---@param is_helix boolean
---@return Sweep
function sweep.new(angles, is_helix)
  local period = period_of(angles, is_helix)
  local covered, intervals = coverage_of(angles, period), {}
  local stops, first = covered.stops, angles[covered.stops[1].views[1]]
  for i, stop in ipairs(stops) do
    local is_last = i == #stops and not covered.is_full
    if not is_last and stop.gap <= math.max(BRIDGED, BRIDGED_STEPS * covered.step) then
      intervals[#intervals + 1] = {
        start = first + stop.angle - stops[1].angle,
        gap = stop.gap,
        before = stop.views[1] - 1,
        after = stops[i % #stops + 1].views[1] - 1,
      }
    end
  end
  extend_ends(intervals, math.max(covered.step, 1.01 * LEAST_REACH))
  return {
    intervals = intervals,
    period = period,
    step = covered.step,
    is_full = #intervals == #stops,
  }
end

-- The number of the last interval that begins by `angle`, and that angle in their period.
---@param s Sweep
---@param angle number
---@return integer
---@return number
function sweep.find(s, angle)
  local intervals = s.intervals
  local low, high = 1, #intervals
  angle = intervals[1].low + (angle - intervals[1].low) % s.period
  while low < high do
    local middle = (low + high + 1) // 2
    if intervals[middle].low <= angle then
      low = middle
    else
      high = middle - 1
    end
  end
  return low, angle
end

-- By how much `angle` lies beyond the views: 0 between two, and infinite if they do not reach it.
---@param s Sweep
---@param angle number
---@return number
function sweep.beyond(s, angle)
  local at, folded = sweep.find(s, angle)
  local own = s.intervals[at]
  if folded > own.high then
    return math.huge
  end
  return math.max(own.start - folded, folded - own.start - own.gap, 0)
end

-- Calls `visit` with each view that the angles within `reach` of `angle` may be blended from.
---@param s Sweep
---@param angle number
---@param reach number
---@param visit fun(view: integer)
function sweep.each_view(s, angle, reach, visit)
  local margin = reach + s.step / 100
  local at, last = sweep.find(s, angle - margin), sweep.find(s, angle + margin)
  for i = at, last < at and last + #s.intervals or last do
    local own = s.intervals[(i - 1) % #s.intervals + 1]
    visit(own.before)
    visit(own.after)
  end
end

return sweep
