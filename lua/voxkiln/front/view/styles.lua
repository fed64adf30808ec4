-- How a request wants each layer drawn. page/requests.js writes what this reads.
local colors = require("voxkiln.front.view.colors")
local query = require("voxkiln.front.view.query")
local vox = require("voxkiln")

---@class Style
---@field layer ViewLayer
---@field number integer the layer's, from 0
---@field opacity number
---@field low number
---@field high number
---@field colormap string? nil for a mesh's own colours
---@field mode "volume"|"surface"|"maximum"|"none" in 3D
---@field chosen number a label, or 0
---@field only_chosen boolean
---@field is_alternate boolean an image covers those under it; labels are outlined
---@field transfer? Transfer
---@field band? number[] above and at most, of a threshold

local MODES = { "volume", "surface", "maximum", "none" }
local MOST_POINTS, LARGEST_F32 = 32, 3.4e38

-- The length over which opacities hold, and then each point's value, opacity and 24-bit colour.
---@param q Query
---@param name string
---@return Transfer
local function read_transfer(q, name)
  local list, points = query.numbers(q, name), {}
  for i = 1, query.whole((#list - 1) / 3, "the number of points", 1, MOST_POINTS) do
    local lowest = i > 1 and points[i - 1][1] or -LARGEST_F32
    local rgb = query.whole(list[3 * i + 1], "a colour", 0, 0xffffff)
    points[i] = {
      query.within(list[3 * i - 1], "a point's value", lowest, LARGEST_F32),
      query.within(list[3 * i], "a point's opacity", 0, 1),
      { (rgb >> 16) / 255, (rgb >> 8 & 255) / 255, (rgb & 255) / 255 },
    }
  end
  return vox.transfer({ points = points, per = query.within(list[1], "per", 1e-30, 1e30) })
end

---@param q Query
---@param layer ViewLayer
---@param number integer
---@return Style
local function read_style(q, layer, number)
  local list = query.numbers(q, "l" .. number, 8)
  if list[2] >= list[3] or list[3] - list[2] == math.huge then
    query.refuse(400, "a window must have its low below its high")
  end
  return {
    layer = layer,
    number = number,
    opacity = query.within(list[1], "an opacity", 0, 1),
    low = list[2],
    high = list[3],
    colormap = colors.NAMES[query.whole(list[4], "a colour map", layer.mesh and 0 or 1,
      #colors.NAMES)],
    mode = MODES[1 + query.whole(list[5], "a mode", 0, #MODES - 1)],
    chosen = list[6],
    only_chosen = query.whole(list[7], "a switch", 0, 1) == 1 and list[6] ~= 0,
    is_alternate = query.whole(list[8], "a switch", 0, 1) == 1,
    transfer = q["t" .. number] and read_transfer(q, "t" .. number),
    band = q["b" .. number] and query.numbers(q, "b" .. number, 2),
  }
end

-- Those of the layers that are to be shown, from the bottom up.
---@param q Query
---@param scene ViewScene
---@return Style[]
return function(q, scene)
  local styles = {}
  for i, layer in ipairs(scene.layers) do
    if q["l" .. i - 1] then
      table.insert(styles, read_style(q, layer, i - 1))
    end
  end
  query.within(#styles, "the number of layers shown", 0, query.MOST_SHOWN)
  return styles
end
