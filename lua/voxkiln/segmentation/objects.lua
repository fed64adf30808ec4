-- What the operations share that take either a mask or labels.
local components = require("voxkiln.segmentation.components")
local dtype = require("voxkiln.dtype")
local options = require("voxkiln.options")
local regions = require("voxkiln.segmentation.regions")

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

-- The input's labels, or a mask's connected components.
---@param v Volume
---@param o ObjectOptions
---@return Regions
---@return boolean are_labels
function objects.of(v, o)
  local is_mask = o.as == "mask" or not o.as and (v.dtype == "u8" or dtype.info[v.dtype].is_float)
  local labels = is_mask and components.label(v, o) or regions.as_labels(v, "labels")
  return regions.of(labels), not is_mask
end

return objects
