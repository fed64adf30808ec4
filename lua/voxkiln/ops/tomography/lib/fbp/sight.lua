-- What a scan about an axis sees in all its views, and the mask that keeps only that.
local kit = require("voxkiln.kit")
local path = require("lib.path")

local sight = {}

---@class Reach how far the detector extends from the axis in every view, as Upright places
---@field narrow number on its shorter side
---@field wide number
---@field sign integer of the longer side
---@field step number a column

-- The least and the greatest of `count` places.
---@param places number[]
---@param count integer
---@return number
---@return number
local function ends(places, count)
  local first, last = places[1], places[1] + places[2] * (count - 1)
  return math.min(first, last), math.max(first, last)
end

-- To the centres of the outer columns.
---@param o Orbit
---@return Reach
function sight.reach(o)
  local behind, ahead, step = math.huge, math.huge, math.abs(o.views[1].across[2])
  for _, view in ipairs(o.views) do
    local first, last = ends(view.across, o.detector[1])
    behind, ahead = math.min(behind, -first - view.slack), math.min(ahead, last - view.slack)
  end
  if math.min(behind, ahead) <= 0 then
    path.refuse("the axis of rotation does not fall inside the detector")
  end
  return {
    narrow = math.min(behind, ahead),
    wide = math.max(behind, ahead),
    sign = ahead > behind and 1 or -1,
    step = step,
  }
end

-- The Upright places of the outer edges of the rows that every view has in all its columns.
---@param o Orbit
---@return number low
---@return number high
function sight.rows(o)
  local low, high = -math.huge, math.huge
  for _, view in ipairs(o.views) do
    local first, last = ends(view.up, o.detector[2])
    local beyond = math.abs(view.up[2]) / 2 - view.row_slack
    low, high = math.max(low, first - beyond), math.min(high, last + beyond)
  end
  return low, high
end

---@alias Bound {per_radius: number, per_height: number, most: number} as in mask.cu

-- What stays inside one edge of the detector through a whole turn. That edge is where `sideways`
-- times the place across, plus `upward` times the place up, is `edge`.
---@param o Orbit
---@param is_cone boolean
---@param sideways number
---@param upward number
---@param edge number
---@return Bound
local function bound(o, is_cone, sideways, upward, edge)
  local cosine, sine, slope = math.cos(o.lean), math.sin(o.lean), is_cone and edge or 0
  local outward = upward * sine + slope * cosine
  return {
    per_radius = math.sqrt(sideways ^ 2 + outward ^ 2),
    per_height = upward * cosine - slope * sine,
    most = is_cone and outward * o.radius or edge,
  }
end

-- A function that sets to 0 what the scan does not see, in the planes of `on` from `first`.
---@param o Orbit
---@param g Geometry
---@param on Grid
---@param side number the Upright place of the edge of the view
---@return fun(out: Volume, first: integer)
function sight.masker(o, g, on, side)
  local is_cone, low, high = g.beam == "cone", sight.rows(o)
  local bounds = { bound(o, is_cone, 1, 0, side) }
  if o.rise == 0 then -- a helix finds the ends of its view as it sums
    bounds[2], bounds[3] = bound(o, is_cone, 0, 1, high), bound(o, is_cone, 0, -1, -low)
  end
  local frame = kit.affine.fields(path.frame(o, g, on))
  return function(out, first)
    local k = kit.kernels("tomography/mask").mask
    k:launch(kit.launch.elements(out.voxels), out, out.size, first, frame, bounds, #bounds)
  end
end

return sight
