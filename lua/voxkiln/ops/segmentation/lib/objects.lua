-- What the operations share that take either a mask or labels.
local components = require("voxkiln.ops.segmentation.lib.components")
local dtype = require("voxkiln.base.dtype")
local options = require("voxkiln.declare.options")
local regions = require("voxkiln.ops.segmentation.lib.regions")

local objects = {}

---@class ObjectOptions: ComponentOptions
---@field as? "mask"|"labels"

---@param others table<string, Parameter>
---@return table<string, Parameter>
function objects.options(others)
  others.connectivity = options.connectivity
  others.as = {
    choices = { "mask", "labels" },
    optional = true,
    help = "what the input is; by default u8 and floats are masks, and other integers labels",
  }
  return others
end

---@param found Regions
---@param weigh Weigh
---@param keeping Keeping
---@return Volume
local function keep(found, weigh, keeping)
  local weights <close> = weigh(found)
  return found:keep(weights, keeping)
end

-- A mask of the connected components whose row of the table from `weigh` lies in a range.
---@param m Volume
---@param o ComponentOptions
---@param weigh Weigh
---@param keeping Keeping
---@return Volume
function objects.sift_components(m, o, weigh, keeping)
  if m.streamed then
    return require("voxkiln.ops.segmentation.streamed.pieces").sift(m, o, weigh, keeping)
  end
  local found <close> = regions.of((components.label(m, o)))
  return keep(found, weigh, keeping)
end

-- The same for a mask, and for labels those that are kept.
---@param v Volume
---@param o ObjectOptions
---@param weigh Weigh
---@param keeping Keeping
---@return Volume
function objects.sift(v, o, weigh, keeping)
  if o.as == "mask" or not o.as and (v.dtype == "u8" or dtype.info[v.dtype].is_float) then
    return objects.sift_components(v, o, weigh, keeping)
  end
  local found <close> = regions.find(v)
  return keep(found, weigh, { least = keeping.least, most = keeping.most, as_labels = true })
end

return objects
