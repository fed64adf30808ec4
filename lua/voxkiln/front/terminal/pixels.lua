-- A picture's pixels on the host, at the size that suits a screen.
local core = require("voxkiln.core")

local MOST_SAMPLES = 4 -- along each side of a pixel that stands for many

---@class Pixels
---@field width integer
---@field height integer
---@field rows string[] red, green and blue

-- For each of `count` pixels, evenly spaced ones among the `available`, counted from 0.
---@param count integer
---@param available integer
---@return integer[][]
local function samples(count, available)
  local each, all = math.min((available + count - 1) // count, MOST_SAMPLES), {}
  for i = 1, count do
    all[i] = {}
    for k = 1, each do
      all[i][k] = (2 * ((i - 1) * each + k) - 1) * available // (2 * count * each)
    end
  end
  return all
end

---@param sources string[]
---@param columns integer[][]
---@return string
local function average(sources, columns)
  local row, count = {}, #sources * #columns[1]
  for x, taken in ipairs(columns) do
    local red, green, blue = count // 2, count // 2, count // 2
    for _, source in ipairs(sources) do
      for _, column in ipairs(taken) do
        local r, g, b = source:byte(3 * column + 1, 3 * column + 3)
        red, green, blue = red + r, green + g, blue + b
      end
    end
    row[x] = string.char(red // count, green // count, blue // count)
  end
  return table.concat(row)
end

-- Shrinks the picture if it does not fit.
---@param picture Picture
---@param most_width integer
---@param most_height integer
---@return Pixels
return function(picture, most_width, most_height)
  local width, height = table.unpack(picture.size)
  local scale = math.min(most_width / width, most_height / height, 1)
  local result = { rows = {} }
  result.width = math.max(math.floor(width * scale + 0.5), 1)
  result.height = math.max(math.floor(height * scale + 0.5), 1)
  local columns = samples(result.width, width)
  for y, taken in ipairs(samples(result.height, height)) do
    local sources = {}
    for k, row in ipairs(taken) do
      sources[k] = core.array_read(picture, 3 * width * row, 3 * width)
    end
    result.rows[y] = scale == 1 and sources[1] or average(sources, columns)
  end
  return result
end
