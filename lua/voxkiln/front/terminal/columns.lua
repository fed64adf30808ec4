-- A table at a glance: a line for each column, with the spread of its numbers.
local kit = require("voxkiln.kit")

local BARS, PLAIN_BARS = "▁▂▃▄▅▆▇█", ".:-=+*#@"
local MOST_BINS, TEXT_WIDTH = 32, 26

---@param text string
---@param width integer
---@return string
local function fitted(text, width)
  text = (utf8.len(text) and text or text:gsub("[\128-\255]", "?"))
    :gsub("%c", " ")
    :gsub("\194[\128-\159]", " ")
  local length = utf8.len(text)
  return length > width and text:sub(1, utf8.offset(text, width) - 1) .. "~"
    or text .. (" "):rep(width - length)
end

---@param numbers number[] sorted
---@param bins integer
---@param bars string
---@return string
local function histogram(numbers, bins, bars)
  local low, high, counts, most = numbers[1], numbers[#numbers], {}, 0
  for _, number in ipairs(numbers) do
    local bin = math.min(math.floor((number / 2 - low / 2) / (high / 2 - low / 2) * bins) + 1, bins)
    counts[bin] = (counts[bin] or 0) + 1
    most = math.max(most, counts[bin])
  end
  local marks = {}
  for bin = 1, bins do
    local height = counts[bin] and math.ceil(8 * counts[bin] / most)
    marks[bin] = height and utf8.char(utf8.codepoint(bars, utf8.offset(bars, height))) or " "
  end
  return table.concat(marks)
end

-- The commonest cells, each with its count.
---@param counts table<string, integer>
---@return string
local function tally(counts)
  local cells = {}
  for cell in pairs(counts) do
    cells[#cells + 1] = cell
  end
  table.sort(cells, function(a, b)
    return counts[a] > counts[b] or (counts[a] == counts[b] and a < b)
  end)
  local parts = {}
  for i = 1, math.min(#cells, 3) do
    parts[i] = ("%s (%d)"):format(cells[i], counts[cells[i]])
  end
  parts[4] = #cells > 3 and ("%d more"):format(#cells - 3) or nil
  return table.concat(parts, ", ")
end

---@param column Column
---@param length integer
---@param room integer
---@param bars string
---@return string
local function spread(column, length, room, bars)
  local numbers, others = {}, {}
  for i = 1, length do
    local cell = column[i]
    if type(cell) == "number" and math.abs(cell) < math.huge then
      numbers[#numbers + 1] = cell
    else
      local name = type(cell) == "number" and kit.format_number(cell)
        or (cell == nil or cell == "") and "empty"
        or tostring(cell)
      others[name] = (others[name] or 0) + 1
    end
  end
  table.sort(numbers)
  local low, high = numbers[1], numbers[#numbers]
  if low and low / 2 < high / 2 then
    local marks = histogram(numbers, math.max(math.min(room - TEXT_WIDTH, MOST_BINS), 4), bars)
    return ("%11.5g %s %-11.5g %s"):format(low, marks, high, tally(others))
  end
  others[low and ("%.5g"):format(low) or ""] = low and #numbers
  return (" "):rep(12) .. tally(others)
end

---@param t DataTable
---@param screen Screen
---@return string
return function(t, screen)
  local lines, width = {}, 0
  for _, name in ipairs(t.columns) do
    width = math.min(math.max(width, utf8.len(name) or #name), 24)
  end
  local bars = screen.method == "text" and PLAIN_BARS or BARS
  for i, name in ipairs(t.columns) do
    local text = spread(kit.table.column(t, name), #t, screen.columns - width - 1, bars)
    lines[i] = fitted((fitted(name, width) .. " " .. text):gsub(" +$", ""), screen.columns):gsub(
      " +$", "") .. "\n"
  end
  return table.concat(lines)
end
