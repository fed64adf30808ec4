-- Newton's method for the axis's column and roll, on mismatches from many places on the detector.
-- The scatter among those places gives the standard errors, so they include what no model of the
-- noise would, such as bad pixels and an object that moved.
local newton = {}

newton.FIELDS = 6 -- of a Mismatch in templates/tomography/mismatch.cuh
local ITERATIONS, SETTLED = 12, 0.005 -- steps
local FARTHEST = 2 -- steps in one iteration
local SIGNIFICANT = 5 -- how far a curvature must stand above its own noise
local ASIDE, LASTING = 4, 0.1 -- steps of roll, and the share of its curvature that holds that far

---@alias Unknowns "column"|"roll"|"both"

---@class AxisTrial
---@field start AxisLine
---@field steps number[] of the column and the roll
---@field places integer
---@field measure fun(at: AxisLine): number[] the fields of the Mismatches, place by place

---@class AxisFit
---@field line AxisLine
---@field column_error number? these two for what was fitted
---@field roll_error number?

---@alias Sums number[] the slopes by column and roll, then the curvatures: column, mixed and roll

-- The variances that are not NaN, in rising order, and their mean.
---@param items number[]
---@return number[]
---@return number
function newton.variances(items)
  local values, sum = {}, 0
  for i = 1, #items, newton.FIELDS do
    if items[i] < math.huge then
      values[#values + 1], sum = items[i], sum + items[i]
    end
  end
  table.sort(values)
  return values, sum / math.max(#values, 1)
end

-- A mismatch counts for less the worse it is, but empty space for no more than a usual place.
---@param items number[]
---@return table<integer, number> by the index of its first field
local function weights_of(items)
  local values, mean = newton.variances(items)
  local floor, weights = (values[#values // 2 + 1] or 0) + 0.1 * mean, {}
  for i = 1, floor > 0 and #items or 0, newton.FIELDS do
    weights[i] = items[i] < math.huge and 1 / (items[i] + floor) or nil
  end
  return weights
end

---@param items number[]
---@param weights table<integer, number>
---@param count integer
---@return Sums[] places
---@return Sums total
local function sum_places(items, weights, count)
  local each, places, total = #items // count, {}, { 0, 0, 0, 0, 0 }
  for first = 1, #items, each do
    local sums = { 0, 0, 0, 0, 0 }
    for i = first, first + each - 1, newton.FIELDS do
      for k = 1, weights[i] and items[i] < math.huge and #sums or 0 do
        local term = weights[i] * items[i + k]
        sums[k], total[k] = sums[k] + term, total[k] + term
      end
    end
    places[#places + 1] = sums
  end
  return places, total
end

-- The steps to the minimum, if there is one.
---@param s Sums
---@param unknowns Unknowns
---@return number[]?
local function minimum(s, unknowns)
  local determinant = s[3] * s[5] - s[4] ^ 2
  if unknowns == "column" then
    return s[3] > 0 and { -s[1] / s[3], 0 } or nil
  elseif unknowns == "roll" then
    return s[5] > 0 and { 0, -s[2] / s[5] } or nil
  elseif s[3] > 0 and determinant > 0 then
    return { (s[4] * s[2] - s[5] * s[1]) / determinant, (s[4] * s[1] - s[3] * s[2]) / determinant }
  end
end

-- Where the mismatch has no minimum in sight, this goes down its slope.
---@param total Sums
---@param unknowns Unknowns
---@return number[]
local function next_steps(total, unknowns)
  local steps = minimum(total, unknowns)
  local way = steps
    or { unknowns == "roll" and 0 or -total[1], unknowns == "column" and 0 or -total[2] }
  local length = math.sqrt(way[1] ^ 2 + way[2] ^ 2) + 1e-30
  local scale = steps and math.min(FARTHEST / length, 1) or 1 / length
  return { way[1] * scale, way[2] * scale }
end

-- The jackknife: how the minimum moves as each place is left out.
---@param places Sums[]
---@param total Sums
---@param unknowns Unknowns
---@return number[]? standard errors in steps
local function errors_of(places, total, unknowns)
  local all, squares = minimum(total, unknowns), { 0, 0 }
  for _, own in ipairs(places) do
    local rest = {}
    for k = 1, #total do
      rest[k] = total[k] - own[k]
    end
    local without = minimum(rest, unknowns)
    if not (all and without) then
      return nil
    end
    squares = { squares[1] + (without[1] - all[1]) ^ 2, squares[2] + (without[2] - all[2]) ^ 2 }
  end
  return { math.sqrt(squares[1]), math.sqrt(squares[2]) }
end

---@param s Sums
---@param way number[] steps of the column and the roll
---@return number
local function curvature(s, way)
  return s[3] * way[1] ^ 2 + 2 * s[4] * way[1] * way[2] + s[5] * way[2] ^ 2
end

-- Whether the mismatch truly rises that way. Noise alone curves it down as often as up.
---@param places Sums[]
---@param way number[]
---@return boolean
local function rises(places, way)
  local sum, noise = 0, 0
  for _, own in ipairs(places) do
    sum, noise = sum + curvature(own, way), noise + 2 * math.min(curvature(own, way), 0) ^ 2
  end
  return sum > SIGNIFICANT * math.sqrt(noise)
end

---@param trial AxisTrial
---@param line AxisLine
---@param steps number[]
---@return AxisLine
local function moved(trial, line, steps)
  return {
    column = line.column + steps[1] * trial.steps[1],
    row = line.row,
    roll = line.roll + steps[2] * trial.steps[2],
  }
end

-- Whether the mismatch still rises some way to each side. That of a ball has a dip where the
-- mirror takes pixels to pixels, which ends within a pixel.
---@param trial AxisTrial
---@param line AxisLine
---@param weights table<integer, number>
---@param way number[]
---@param expected number the curvature at `line`
---@return boolean
local function keeps_rising(trial, line, weights, way, expected)
  for _, distance in ipairs({ ASIDE, -ASIDE }) do
    local aside = moved(trial, line, { distance * way[1], distance * way[2] })
    local _, total = sum_places(trial.measure(aside), weights, trial.places)
    local slope = total[1] * way[1] + total[2] * way[2]
    if slope / distance < LASTING * expected then
      return false
    end
  end
  return true
end

-- Whether a minimum comes from the object.
---@param trial AxisTrial
---@param line AxisLine
---@param items number[]
---@param unknowns Unknowns
---@return boolean
local function is_clear(trial, line, items, unknowns)
  local weights = weights_of(items)
  local places, total = sum_places(items, weights, trial.places)
  if unknowns ~= "roll" and not rises(places, { 1, 0 }) then
    return false
  end
  local rolling = { unknowns == "both" and -total[4] / total[3] or 0, 1 } -- the column follows
  return unknowns == "column" or rises(places, rolling)
    and keeps_rising(trial, line, weights, rolling, curvature(total, rolling))
end

---@param step number
---@param standard_error number
---@return boolean
local function is_settled(step, standard_error)
  return math.abs(step) <= math.max(SETTLED, math.min(standard_error / 2, 0.1))
end

-- Nil if the mismatches cannot tell.
---@param trial AxisTrial
---@param unknowns Unknowns
---@return AxisFit?
function newton.fit(trial, unknowns)
  local line = trial.start
  for _ = 1, ITERATIONS do
    local items = trial.measure(line)
    local places, total = sum_places(items, weights_of(items), trial.places)
    local steps, errors = next_steps(total, unknowns), errors_of(places, total, unknowns)
    line = moved(trial, line, steps)
    if is_settled(steps[1], errors and errors[1] or 0)
      and is_settled(steps[2], errors and errors[2] or 0) then
      return errors and is_clear(trial, line, items, unknowns) and {
        line = line,
        column_error = unknowns ~= "roll" and errors[1] * trial.steps[1] or nil,
        roll_error = unknowns ~= "column" and errors[2] * trial.steps[2] or nil,
      } or nil
    end
  end
end

-- The fit with the least error of that name. An earlier one must be `margin` times as sure.
---@param fits AxisFit[]
---@param name "column_error"|"roll_error"
---@param margin number
---@return AxisFit?
function newton.surest(fits, name, margin)
  local best
  for _, fit in ipairs(fits) do
    if fit[name] and not (best and margin * best[name] < fit[name]) then
      best = fit
    end
  end
  return best
end

return newton
