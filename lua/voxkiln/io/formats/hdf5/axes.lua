-- What the axes of a dataset are. An order is their letters, slowest first, such as zyxc.
local formats = require("voxkiln.io.formats")

local axes = {}

local MOST = 5
local NAMES = { x = "x", y = "y", z = "z", c = "channel", t = "time" }
local LETTERS = { x = "x", y = "y", z = "z", c = "c", t = "t", channel = "c", time = "t" }

-- The order, if the names are one for each axis, and all known and different.
---@param names string separated by colons
---@param rank integer
---@return string?
function axes.order(names, rank)
  local order = ""
  for name in names:lower():gmatch("[^:]+") do
    local letter = LETTERS[name]
    if not letter or order:find(letter) then
      return nil
    end
    order = order .. letter
  end
  return #order == rank and order or nil
end

-- ilastik's and VIGRA's JSON: {"axes": [{"key": "z", "resolution": 0.5}, ...]}.
---@param tags string
---@return string names
---@return table<string, number> resolutions
function axes.parse_tags(tags)
  local names, resolutions = {}, {}
  for axis in tags:gmatch("{([^{}]*)}") do
    local key = axis:match('"key"%s*:%s*"([^"]*)"') or "?"
    local resolution = tonumber(axis:match('"resolution"%s*:%s*([^,%s]+)')) or 0
    names[#names + 1], resolutions[key] = key, resolution > 0 and resolution or nil
  end
  return table.concat(names, ":"), resolutions
end

-- Axes of length 1 go before the dataset's own, so that there are five, with x, y and z among them.
---@class Hdf5Layout
---@field order string
---@field lengths table<string, integer> by letter
---@field spatial string the letters of the axes in space, fastest first

---@param path string
---@param dataset Dataset
---@param order string?
---@return Hdf5Layout
function axes.layout(path, dataset, order)
  if #dataset < 1 or #dataset > (order and MOST or 4) or math.min(table.unpack(dataset)) < 1 then
    local problem = "%s has the shape (%s), but a volume's is (z, y, x) or (time, z, y, x)"
    formats.fail(path, problem, dataset.name, table.concat(dataset, ", "))
  end
  order = order or ("tzyx"):sub(- #dataset)
  order = ("ctzyx"):gsub("[" .. order .. "]", "") .. order
  local lengths = {}
  for i = 1, MOST do
    lengths[order:sub(i, i)] = dataset[i - MOST + #dataset] or 1
  end
  return { order = order, lengths = lengths, spatial = order:reverse():gsub("[ct]", "") }
end

-- As raw.header takes them, which calls the fastest axis in space x.
---@param layout Hdf5Layout
---@return RawAxis[]
function axes.as_raw(layout)
  local found = {}
  for letter in layout.order:reverse():gmatch(".") do
    local place = layout.spatial:find(letter)
    local name = NAMES[place and ("xyz"):sub(place, place) or letter]
    found[#found + 1] = { name = name, length = layout.lengths[letter] }
  end
  return found
end

-- The arguments of the module's `queue` that say which planes.
---@param layout Hdf5Layout
---@param planes Planes
---@param chunk integer[]
---@return table counts
---@return integer[] spatial
---@return integer[] start
function axes.selection(layout, planes, chunk)
  local spatial, start = {}, {}
  local first = { c = planes.channel, t = planes.time, [layout.spatial:sub(3)] = planes.first }
  for i = 1, MOST do
    local letter = layout.order:sub(i, i)
    start[i] = first[letter] or 0
    if layout.spatial:find(letter) then
      spatial[#spatial + 1] = i - 1
    end
  end
  local depth = chunk[spatial[1] + 1 - MOST + #chunk] or 1
  return { count = planes.count, step = planes.step, chunk_depth = depth }, spatial, start
end

return axes
