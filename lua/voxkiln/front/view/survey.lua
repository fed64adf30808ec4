-- What is found out about a layer's values once, when it is first shown.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local survey = {}

local BINS = 512
local TAIL = 0.001 -- the share of the values that a first window leaves out at each end

---@class ViewSurvey
---@field min number
---@field max number
---@field range number[] of the histogram
---@field counts integer[]
---@field window number[]
---@field otsu number
---@field bright number the mean of the values above that

-- `v` with NaN for its infinities, which statistics leave out, and its summary. Close it.
---@param v Volume
---@return Volume
---@return table
local function finite_part(v)
  local summary = kit.summarize(v)
  if summary.valid == 0 or summary.min > -math.huge and summary.max < math.huge then
    return kit.volume.share(v), summary
  end
  local finite = vox.map("isinf(a) ? nan : a", { a = v }, { dtype = v.dtype })
  return finite, kit.summarize(finite)
end

-- Every bin of integers holds equally many of them, or the histogram would be a comb.
---@param v Volume
---@param low number
---@param high number
---@return integer[] counts
---@return number[] range
local function histogram(v, low, high)
  local bins = BINS
  if not kit.dtype.info[v.dtype].is_float then
    local width = (high - low) // BINS + 1
    low = low // 1 - 0.5
    bins = math.ceil((high - low) / width)
    high = low + bins * width
  end
  return (v:histogram({ bins = bins, range = { low, high } })), { low, high }
end

-- The ends of the bins that are left without the tails, and how many those are.
---@param counts integer[]
---@param range number[]
---@return number low
---@return number high
---@return integer bins
local function central_part(counts, range)
  local total, seen, first, last = 0, 0, nil, nil
  for _, count in ipairs(counts) do
    total = total + count
  end
  for i, count in ipairs(counts) do
    seen = seen + count
    first = first or seen > TAIL * total and i
    last = last or seen >= (1 - TAIL) * total and i
  end
  first, last = first or 1, last or #counts
  local width = (range[2] - range[1]) / #counts
  return range[1] + (first - 1) * width, range[1] + last * width, last - first + 1
end

-- Sets the histogram and the first window.
---@param found ViewSurvey
---@param v Volume
local function find_window(found, v)
  found.counts, found.range = histogram(v, found.min, found.max)
  local low, high, bins = central_part(found.counts, found.range)
  if bins < #found.counts // 16 and high - low > 1e-6 * math.max(-low, high) then
    -- A few far values, such as hot pixels, have squeezed the rest into a few bins.
    local counts, range = histogram(v, low, high)
    local inner_low, inner_high, inner_bins = central_part(counts, range)
    if inner_bins > 1 then
      found.counts, found.range, low, high, bins = counts, range, inner_low, inner_high, inner_bins
    end
  end
  local is_sparse = bins == 1 -- nearly all is background, and the rest is what matters
  found.window = is_sparse and { found.min, found.max }
    or { math.max(low, found.min), math.min(high, found.max) }
end

---@param found ViewSurvey
---@return number
local function mean_above_otsu(found)
  local width, sum, total = (found.range[2] - found.range[1]) / #found.counts, 0, 0
  for i, count in ipairs(found.counts) do
    local value = found.range[1] + (i - 0.5) * width
    if value > found.otsu then
      sum, total = sum + count * value, total + count
    end
  end
  return total > 0 and sum / total or found.otsu + width
end

---@param whole Volume in memory
---@return ViewSurvey
function survey.values(whole)
  local v <close>, summary = finite_part(whole)
  local low, high = summary.min + 0.0, summary.max + 0.0
  if summary.valid == 0 or low == high then
    local value = summary.valid == 0 and 0 or low
    local range = { value - math.max(math.abs(value), 1), value + math.max(math.abs(value), 1) }
    return {
      min = value,
      max = value,
      range = range,
      window = range,
      counts = { 0, summary.valid },
      otsu = range[1] / 2 + value / 2,
      bright = value,
    }
  end
  local found = { min = low, max = high, otsu = v:otsu() }
  find_window(found, v)
  found.bright = mean_above_otsu(found)
  return found
end

---@param v Volume in memory
---@param is_sample boolean it is only a part, which may have missed some labels
---@param is_overlay boolean
---@return Kind
function survey.kind(v, is_sample, is_overlay)
  if kit.dtype.info[v.dtype].is_float then
    return "image"
  end
  local look, summary = kit.volume.looks_like(v), kit.summarize(v)
  if v.dtype == "u32" then
    return look == "grey" and "image" or "labels"
  elseif summary.min == 0 and summary.max == 0 then
    return is_overlay and "labels" or "image"
  elseif summary.sum == summary.nonzero * summary.max and summary.min >= 0
    and (summary.min == 0 or is_overlay) then
    return is_sample and v.dtype ~= "u8" and "labels" or "mask"
  end
  return look == "labels" and "labels" or "image"
end

return survey
