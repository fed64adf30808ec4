-- What the operations share that take either a mask or labels.
local components = require("lib.components")
local kit = require("voxkiln.kit")
local regions = require("lib.regions")

local objects = {}

---@class ObjectOptions: ComponentOptions
---@field as? "mask"|"labels"

---@param others table<string, Parameter>
---@return table<string, Parameter>
function objects.options(others)
  others.connectivity = kit.options.connectivity
  others.as = {
    choices = { "mask", "labels" },
    optional = true,
    help = "what the input is; by default u8 and floats are masks, and other integers labels",
  }
  return others
end

-- A mask of the connected components whose row of the table from `weigh` lies in a range.
---@param m Volume
---@param o ComponentOptions
---@param weigh Weigh
---@param keeping Keeping
---@param other? Volume for `weigh`
---@return Volume
function objects.sift_components(m, o, weigh, keeping, other)
  if m.streamed or (other and other.streamed) then
    return require("streamed.pieces").sift(m, o, weigh, keeping, other)
  end
  local found <close> = regions.of((components.label(m, o)))
  local weights <close> = weigh(found, other)
  return found:keep(weights, keeping)
end

-- The same for a mask, and for labels those that are kept.
---@param v Volume
---@param o ObjectOptions
---@param weigh Weigh
---@param keeping Keeping
---@param other? Volume
---@return Volume
function objects.sift(v, o, weigh, keeping, other)
  if o.as == "mask" or not o.as and (v.dtype == "u8" or kit.dtype.info[v.dtype].is_float) then
    return objects.sift_components(v, o, weigh, keeping, other)
  end
  local found <close> = regions.find(v, other)
  local weights <close> = weigh(found, other)
  return found:keep(weights, { least = keeping.least, most = keeping.most, as_labels = true })
end

return objects
