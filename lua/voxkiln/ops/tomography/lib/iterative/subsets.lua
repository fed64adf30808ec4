-- Ordered subsets: a scan dealt out into interleaved sets of views, each with its matched pair.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local region = require("lib.region")
local vox = require("voxkiln")

local subsets = {}

---@class Subset
---@field geometry Geometry
---@field on Grid
---@field rays integer
---@field measured Volume of the whole scan, which it does not own
---@field first integer its first view, from 0
---@field stride integer
local Subset = {}
Subset.__index = Subset

-- The whole scan. Its isocenter is made explicit, since a subset has a field of view of its own.
---@param measured Volume
---@param on Grid
---@param o {geometry: Geometry, supersample: integer}
---@return Subset
function subsets.whole(measured, on, o)
  local g = region.place(o.geometry, on)
  local middle = kit.grid.to_world(on, kit.vector.build(function(axis)
    return (on.size[axis] - 1) / 2
  end))
  return setmetatable({
    geometry = geometry.changed(g, { isocenter = g.isocenter or middle }),
    on = on,
    rays = o.supersample,
    measured = measured,
    first = 0,
    stride = 1,
  }, Subset)
end

---@param whole Subset
---@param first integer
---@param stride integer
---@return Subset
local function every(whole, first, stride)
  local function pick(list)
    local picked = {}
    for i = first + 1, list and #list or 0, stride do
      table.insert(picked, list[i])
    end
    return list and picked
  end
  local scan = geometry.scan(whole.geometry)
  local g = geometry.changed(whole.geometry,
    { views = pick(scan.views), nominal = pick(scan.nominal), angles = pick(scan.angles) })
  return setmetatable({ geometry = g, first = first, stride = stride }, { __index = whole })
end

-- In the order of use, where each lies far from those just before it, by the golden ratio.
---@param whole Subset
---@param count integer
---@return Subset[]
function subsets.deal(whole, count)
  if count == 1 then
    return { whole }
  end
  local list, golden = {}, (math.sqrt(5) - 1) / 2
  for first = 0, count - 1 do
    list[first + 1] = first
  end
  table.sort(list, function(a, b)
    return a * golden % 1 < b * golden % 1
  end)
  for i, first in ipairs(list) do
    list[i] = every(whole, first, count)
  end
  return list
end

---@param v Volume
---@return Volume
function Subset:forward(v)
  return v:project({ geometry = self.geometry, matched = true, supersample = self.rays })
end

---@param p Volume
---@return Volume
function Subset:backward(p)
  return p:backproject({
    geometry = self.geometry, like = self.on, matched = true, supersample = self.rays,
  })
end

-- A v - p
---@param v Volume
---@return Volume
function Subset:misfit(v)
  local simulated <close> = self:forward(v)
  local own <close> = self.stride == 1 and kit.volume.share(self.measured)
    or kit.volume.window(self.measured, simulated.grid, { 0, 0, self.first },
      { 1, 1, self.stride }, 0)
  return simulated - own
end

---@param v Volume
---@return Volume
function Subset:normal(v)
  local simulated <close> = self:forward(v)
  return self:backward(simulated)
end

-- A bound on the largest eigenvalue of A'A, from two rounds of the power method. No entry of A'A is
-- negative, so the most that any voxel grows is never too low, as the growth of the norm would be.
---@param is_streamed boolean
---@return number
function Subset:curvature(is_streamed)
  local ones <close> = vox.volume({ like = self.on, fill = 1, stream = is_streamed })
  local once <close> = self:normal(ones)
  ones:free()
  local most = once:max()
  if most == 0 then
    return 0
  end
  local start <close> = vox.map("a / most + 0.01", { a = once, most = most })
  local twice <close> = self:normal(start)
  local growth <close> = twice / start
  return math.min(growth:max(), most)
end

return subsets
