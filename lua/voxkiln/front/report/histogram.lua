-- A histogram of a volume, a mesh's values, a table's column or a list, drawn as SVG.
local html = require("voxkiln.front.report.html")
local kit = require("voxkiln.kit")

local WIDTH, HEIGHT = 480, 300
local LEFT, RIGHT, TOP, BOTTOM = 62, 456, 12, 256 -- of the plot
local VOLUME_BINS, MOST_DEFAULT_BINS = 64, 40

---@class HistogramItem
---@field histogram any
---@field column? string
---@field mask? Volume
---@field bins? integer
---@field range? number[]
---@field log? boolean
---@field label? string
---@field caption? string

-- The finite ones. Missing cells are passed over.
---@param item HistogramItem
---@return number[]
local function numbers_of(item)
  local source, numbers = item.histogram, {}
  local cells = item.column and source:column(item.column) or source
  for i = 1, #source do
    local cell = cells[i]
    if cell ~= nil and type(cell) ~= "number" then
      kit.fail("a histogram counts numbers, but value %d is %s", i, kit.class.describe(cell))
    end
    numbers[#numbers + 1] = cell and math.abs(cell) < math.huge and cell or nil
  end
  return numbers
end

---@param numbers number[]
---@return number[]
local function range_of(numbers)
  local low, high = numbers[1] or 0, numbers[1] or 1
  for _, number in ipairs(numbers) do
    low, high = math.min(low, number), math.max(high, number)
  end
  return { low, high }
end

-- By the rules of v:histogram, without a device.
---@param numbers number[]
---@param item HistogramItem
---@return integer[] counts
---@return number[] edges
local function count(numbers, item)
  local bins = item.bins or math.min(math.ceil(math.sqrt(#numbers + 1)), MOST_DEFAULT_BINS)
  local range = item.range or range_of(numbers)
  local spread = range[1] == range[2] and math.max(0.5, math.abs(range[1]) * 1e-6) or 0
  local low, high = range[1] - spread + 0.0, range[2] + spread + 0.0
  local counts, edges, width = {}, { [bins + 1] = high }, (high - low) / bins
  if width == math.huge or low + width == low or high - width == high then
    kit.fail("cannot divide %g to %g into %d bins; give a range= or fewer", low, high, bins)
  end
  for i = 1, bins do
    counts[i], edges[i] = 0, low + (i - 1) * width
  end
  for _, number in ipairs(numbers) do
    if number >= low and number <= high then
      local bin = math.min(math.floor((number - low) / width) + 1, bins)
      -- The division may round across an edge.
      bin = number < edges[bin] and bin - 1
        or bin < bins and number >= edges[bin + 1] and bin + 1
        or bin
      counts[bin] = counts[bin] + 1
    end
  end
  return counts, edges
end

-- Up to eight round numbers.
---@param low number
---@param high number
---@param least_step number
---@return number[]
local function ticks(low, high, least_step)
  local rough = math.max((high - low) / 7, least_step)
  local power = 10 ^ math.floor(math.log(rough, 10))
  local step = power * (rough <= power and 1 or rough <= 2 * power and 2 or 5)
  step = step < rough and 2 * step or step
  local list, first = {}, -(-low // step)
  for i = 0, 7 do
    list[#list + 1] = (first + i) * step <= high and (first + i) * step + 0.0 or nil
  end
  return list
end

-- The height of a count in the plot, and the counts to mark.
---@param most integer
---@param is_log boolean?
---@return fun(count: number): number
---@return number[]
local function count_axis(most, is_log)
  local function measure(n) -- a single count must still show
    return not is_log and n or n > 0 and math.log(2 * n) or 0
  end
  local marks = ticks(0, is_log and math.log(most, 10) or most, 1)
  for i, exponent in ipairs(is_log and marks or {}) do
    marks[i] = 10 ^ exponent
  end
  return function(n)
    return BOTTOM - (BOTTOM - TOP) * measure(n) / measure(most)
  end, marks
end

---@param x number
---@param y number
---@param anchor string
---@param text string
---@return string
local function label(x, y, anchor, text)
  local markup = '<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>'
  return markup:format(x, y, anchor, html.text(text))
end

---@param n number
---@return string such as 500, 20 k or 1.5 M
local function abbreviate(n)
  local thousands = math.min((#("%.0f"):format(n) - 1) // 3, 4)
  return ("%g%s"):format(n / 1000 ^ thousands, ({ " k", " M", " G", " T" })[thousands] or "")
end

---@param counts integer[]
---@param edges number[]
---@param name string
---@param is_log boolean?
---@return string
local function draw(counts, edges, name, is_log)
  local low, high = edges[1], edges[#edges]
  local function x_of(value)
    return LEFT + (value - low) / (high - low) * (RIGHT - LEFT)
  end
  local y_of, marks = count_axis(math.max(1, table.unpack(counts)), is_log)
  local parts = {}
  local function add(format, ...)
    parts[#parts + 1] = format:format(...)
  end
  add('<svg viewBox="0 0 %d %d" role="img" aria-label="%s">', WIDTH, HEIGHT, html.text(name))
  for _, mark in ipairs(marks) do
    add('<path class="rule" d="M%d %.1fH%d"/>', LEFT, y_of(mark), RIGHT)
    add("%s", label(LEFT - 6, y_of(mark) + 4, "end", abbreviate(mark)))
  end
  for i, n in ipairs(counts) do
    local x, y = x_of(edges[i]), y_of(n)
    local box = 'x="%.2f" y="%.2f" width="%.2f" height="%.2f"'
    box = box:format(x, y, x_of(edges[i + 1]) - x, BOTTOM - y)
    add("<rect %s><title>%.6g to %.6g: %d</title></rect>", box, edges[i], edges[i + 1], n)
  end
  add('<path d="M%d %dH%d"/>', LEFT, BOTTOM, RIGHT)
  for _, tick in ipairs(ticks(low, high, 0)) do
    add('<path d="M%.1f %dv5"/>', x_of(tick), BOTTOM)
    add("%s", label(x_of(tick), BOTTOM + 18, "middle", ("%.10g"):format(tick)))
  end
  add("%s</svg>", label((LEFT + RIGHT) / 2, HEIGHT - 6, "middle", name))
  return table.concat(parts, "\n")
end

---@param item HistogramItem
---@return string
return function(item)
  local source = item.histogram
  if kit.class.of(source) == "mesh" then
    source = source.values or kit.fail("the mesh has no values to count")
  end
  local kind, counts, edges = kit.class.of(source), nil, nil
  if kind == "data table" and not item.column then
    kit.fail("a table's histogram needs column=, one of %s", table.concat(source.columns, ", "))
  elseif item.column and kind ~= "data table" then
    kit.fail("column= is for the histogram of a table, not of %s", kit.class.describe(source))
  elseif item.mask and kind ~= "volume" then
    kit.fail("mask= is for the histogram of a volume, not of %s", kit.class.describe(source))
  elseif kind == "volume" or kind == "array" then
    counts, edges =
      source:histogram({ bins = item.bins or VOLUME_BINS, range = item.range, mask = item.mask })
  else
    counts, edges = count(numbers_of(item), item)
  end
  local name = item.label or item.column or "value"
  return html.figure(draw(assert(counts), assert(edges), name, item.log), item.caption)
end
