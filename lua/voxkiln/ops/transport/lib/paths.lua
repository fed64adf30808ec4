-- The clusters of a mask that can carry a flow along an axis, where some faces are periodic.
local kit = require("voxkiln.kit")

---@param labels Volume
---@param name string an axis
---@return Volume low
---@return Volume high
local function end_planes(labels, name)
  local last = labels.size[name] - 1
  local low = labels:slice({ [name] = 0 })
  return low, labels:slice({ [name] = last }):with({ like = low.grid })
end

-- Sets of labels, in which each knows how many periods along the flow it lies beyond its root.
---@class Chains
---@field parents table<integer, integer>
---@field periods table<integer, integer>
---@field winding integer[] a label of each set that meets itself in another period
local Chains = {}
Chains.__index = Chains

---@param label integer
---@return integer root
---@return integer periods
function Chains:find(label)
  local total = 0
  while self.parents[label] do
    local parent = self.parents[label]
    if self.parents[parent] then -- which halves the path
      self.periods[label] = self.periods[label] + self.periods[parent]
      self.parents[label] = self.parents[parent]
    end
    total, label = total + self.periods[label], self.parents[label]
  end
  return label, total
end

-- Joins the labels that meet across a pair of faces, which are `periods` apart along the flow.
---@param labels Volume
---@param name string
---@param periods integer
function Chains:join_across(labels, name, periods)
  local low, high = end_planes(labels, name)
  local lows, highs = low:totable(), high:totable()
  for i, a in ipairs(lows) do
    if a > 0 and highs[i] > 0 then
      local root, beyond = self:find(a)
      local other, other_beyond = self:find(highs[i])
      if root ~= other then
        self.parents[root], self.periods[root] = other, other_beyond + periods - beyond
      elseif beyond ~= other_beyond + periods then
        self.winding[#self.winding + 1] = root
      end
    end
  end
end

---@param list integer[]
---@return table<integer, boolean>
function Chains:roots_of(list)
  local roots = {}
  for _, label in ipairs(list) do
    roots[self:find(label)] = label > 0
  end
  return roots
end

-- Between two plates a cluster must touch both. In a periodic sample it must run on for ever.
---@param m Volume
---@param axis string
---@param periodic string
---@return Volume
return function(m, axis, periodic)
  if periodic == "" then
    return m:percolating({ axis = axis })
  end
  local labels <close>, count = m:label({ connectivity = 1 })
  local chains = setmetatable({ parents = {}, periods = {}, winding = {} }, Chains)
  for name in periodic:gmatch(".") do
    chains:join_across(labels, name, name == axis and 1 or 0)
  end
  local from = chains:roots_of(chains.winding)
  local to = from
  if not periodic:find(axis) then
    local low, high = end_planes(labels, axis)
    from, to = chains:roots_of(low:unique():totable()), chains:roots_of(high:unique():totable())
  end
  local kept = {}
  for label = 1, count do
    local root = chains:find(label)
    kept[label] = from[root] and to[root] or nil
  end
  return next(kept) and labels:paint({ values = kept, dtype = "u8" }) or kit.volume.zeros(m, "u8")
end
