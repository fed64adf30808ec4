-- What a few views tell of a whole scan.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local survey = {}

local PIXELS, LEAST_VIEWS, MOST_VIEWS = 1 << 18, 4, 32
local EDGE = 0.03 -- of the columns, at each side

---@class Survey
---@field first number the median of the first columns
---@field last number that of the last ones
---@field mean number
---@field top number the 99th percentile

-- In steps of the golden ratio, so that no two are opposite.
---@param images Volume
---@return Volume
local function some_views(images)
  local size, views <close> = images.size, kit.memory.holding({})
  local count = math.min(math.max(PIXELS // (size.x * size.y), LEAST_VIEWS), MOST_VIEWS, size.z)
  for i = 0, count - 1 do
    local z = count == size.z and i or math.floor(i * 0.618 % 1 * size.z)
    local view <close> = kit.volume.read_planes(images, z, 1)
    views[i + 1] = kit.volume.share(view, kit.grid.bare(size.x, size.y, 1))
  end
  return vox.stack(views)
end

---@param images Volume
---@return Survey
function survey.of(images)
  local views <close> = some_views(images)
  local size = views.size
  local width = math.ceil(EDGE * size.x)
  local function median(from)
    local edge <close> = views:crop({ from = { from, 0, 0 }, size = { width, size.y, size.z } })
    return edge:percentile({ q = 50 })
  end
  return {
    first = median(0),
    last = median(size.x - width),
    mean = views:mean(),
    top = views:percentile({ q = 99 }),
  }
end

return survey
