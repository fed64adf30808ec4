-- Which part of a circle a scan's angles cover, and how much of it each view stands for.
local SAME = 1e-6 -- radians between views that count as repeats
local SMALL_GAP = math.rad(10) -- the views beside one can stand in for it

---@class Stop the views at one angle
---@field angle number from the start of the arc
---@field gap number to the next
---@field views integer[]

---@class Coverage
---@field is_full boolean
---@field arc number with half a step beyond the views at each end
---@field step number the usual gap
---@field hole number? a gap inside the arc that is too wide to bridge
---@field stops Stop[] in order
---@field angles number[] of each view, from the start of the arc
---@field shares number[] of the arc, for each view

---@param angles number[]
---@param period number
---@return Stop[]
local function find_stops(angles, period)
  local order, folded = {}, {}
  for i, angle in ipairs(angles) do
    order[i], folded[i] = i, (angle - angles[1] + SAME / 2) % period
  end
  table.sort(order, function(a, b)
    return folded[a] < folded[b]
  end)
  local stops = {}
  for _, view in ipairs(order) do
    if #stops == 0 or folded[view] - stops[#stops].angle > SAME then
      stops[#stops + 1] = { angle = folded[view], views = {} }
    end
    table.insert(stops[#stops].views, view)
  end
  for i, stop in ipairs(stops) do
    stop.gap = (stops[i + 1] and stops[i + 1].angle or stops[1].angle + period) - stop.angle
  end
  return stops
end

-- The gap that half of the arc lies in gaps no wider than, which near repeats do not sway.
---@param gaps number[] in rising order
---@return number
local function usual_gap(gaps)
  local total, sum = 0, 0
  for _, gap in ipairs(gaps) do
    total = total + gap
  end
  for _, gap in ipairs(gaps) do
    sum = sum + gap
    if 2 * sum >= total then
      return gap
    end
  end
  return 0
end

-- Angles are in radians, and those a period apart are the same.
---@param angles number[]
---@param period number
---@return Coverage
return function(angles, period)
  local found, last, gaps = find_stops(angles, period), 1, {}
  for i, stop in ipairs(found) do
    gaps[i], last = stop.gap, stop.gap > found[last].gap and i or last
  end
  table.sort(gaps)
  local widest, second = table.remove(gaps), table.remove(gaps) or 0
  local step = #gaps > 0 and usual_gap(gaps) or second
  local is_full = widest <= math.max(1.9 * second, SMALL_GAP)
  local inner = is_full and widest or second

  local stops =
    table.move(found, 1, last, #found - last + 1, table.move(found, last + 1, #found, 1, {}))
  local before = is_full and widest or step
  stops[#stops].gap = before
  local result = { is_full = is_full, step = step, stops = stops, angles = {}, shares = {} }
  result.hole = inner > math.max(2 * SMALL_GAP, 8 * step) and inner or nil
  local reached = -before / 2
  for _, stop in ipairs(stops) do
    reached = reached + before
    for _, view in ipairs(stop.views) do
      result.angles[view], result.shares[view] = reached, (before + stop.gap) / 2 / #stop.views
    end
    stop.angle, before = reached, stop.gap
  end
  result.arc = reached + before / 2
  return result
end
