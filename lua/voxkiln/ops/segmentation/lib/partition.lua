-- The division of a histogram into classes that has the most variance between them. It is found by
-- dynamic programming. A class's best start never moves back as its end moves on, so each further
-- class takes n log n steps for n bins.

-- The bins that are not empty, with sums up to and including each.
---@class Cumulated
---@field bins integer[]
---@field voxels number[]
---@field moments number[] about `centre`, which keeps their squares small
---@field centre number

---@param counts integer[]
---@return Cumulated
local function cumulate(counts)
  local total, moment = 0, 0.0
  for bin, count in ipairs(counts) do
    total, moment = total + count, moment + bin * count
  end
  local bins, voxels, moments, centre = {}, { [0] = 0.0 }, { [0] = 0.0 }, moment // total
  for bin, count in ipairs(counts) do
    if count > 0 then
      local i = #bins + 1
      bins[i], voxels[i] = bin, voxels[i - 1] + count
      moments[i] = moments[i - 1] + (bin - centre) * count
    end
  end
  return { bins = bins, voxels = voxels, moments = moments, centre = centre }
end

-- From the best scores of the first i bins in `classes` classes, those with one class more, for
-- each i from `first` on.
---@param sums Cumulated
---@param earlier number[]
---@param classes integer
---@param first integer
---@return number[] scores
---@return integer[] cuts the last bin before the new class
local function add_class(sums, earlier, classes, first)
  local voxels, moments, scores, cuts = sums.voxels, sums.moments, {}, {}
  local function solve(low, high, from, to)
    if low > high then
      return
    end
    local stop, most, best = (low + high) // 2, -1.0, from
    for cut = from, math.min(to, stop - 1) do
      local moment = moments[stop] - moments[cut]
      local score = earlier[cut] + moment * moment / (voxels[stop] - voxels[cut])
      if score > most then
        most, best = score, cut
      end
    end
    scores[stop], cuts[stop] = most, best
    solve(low, stop - 1, from, best)
    solve(stop + 1, high, best, to)
  end
  solve(first, #sums.bins, classes, classes == 0 and 0 or #sums.bins)
  return scores, cuts
end

-- The place in `sums` at which each class ends, after a 0.
---@param sums Cumulated
---@param classes integer
---@return table<integer, integer>
local function best_ends(sums, classes)
  local scores, cuts, ends = { [0] = 0.0 }, {}, { [classes] = #sums.bins }
  for class = 1, classes do
    local first = class < classes and class or #sums.bins -- the last class takes all that is left
    scores, cuts[class] = add_class(sums, scores, class - 1, first)
  end
  for class = classes, 1, -1 do
    ends[class - 1] = cuts[class][ends[class]]
  end
  return ends
end

-- Where a class meets the next. Empty bins between the two leave a choice, and then it is halfway
-- between their means, so that the voxels that a mask kept out of the histogram are shared fairly.
---@param sums Cumulated
---@param ends table<integer, integer>
---@param class integer
---@return number bin
local function boundary(sums, ends, class)
  local function mean(from, to)
    local moment = sums.moments[to] - sums.moments[from]
    return sums.centre + moment / (sums.voxels[to] - sums.voxels[from])
  end
  local last, following = sums.bins[ends[class]], sums.bins[ends[class] + 1]
  if following == last + 1 then
    return last
  end
  local middle = (mean(ends[class - 1], ends[class]) + mean(ends[class], ends[class + 1])) / 2
  return math.min(math.max(middle, last + 0.5), following - 1)
end

-- The boundaries as bins, or nil if fewer bins are occupied than there are classes.
---@param counts integer[]
---@param classes integer
---@return number[]? boundaries
---@return integer occupied
return function(counts, classes)
  local sums = cumulate(counts)
  if #sums.bins < classes then
    return nil, #sums.bins
  end
  local ends, boundaries = best_ends(sums, classes), {}
  for class = 1, classes - 1 do
    boundaries[class] = boundary(sums, ends, class)
  end
  return boundaries, #sums.bins
end
