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

-- Whether it has two values besides 0, of which the highest is a whole number.
---@param v Volume
---@return boolean
local function has_several_labels(v)
  local all = kit.summarize(v)
  local is_whole = all.min >= 0 and all.max % 1 == 0
  return is_whole and all.sum < all.nonzero * all.max
end

-- Takes `m` as a mask only by its type. Labelling reads every voxel anyway, and shows whether one
-- of u8 needs a closer look.
---@param m Volume
---@param o ObjectOptions
---@param ... any the rest of what sift_components takes
---@return Volume
local function sift_supposed_mask(m, o, ...)
  local above_one <close> = kit.array.zeros("u32", 1)
  local watching = { connectivity = o.connectivity, above_one = above_one }
  local kept = objects.sift_components(m, watching, ...)
  local seen = kit.array.get(above_one, 0)
  seen = m.streamed and math.max(table.unpack(kit.ranks.gather("the mask's values", seen))) or seen
  if (seen > 0 or m.dtype ~= "u8") and kit.if_possible(has_several_labels, m) then
    kit.warn_once("takes %s as a mask, but this has several values besides 0; %s to keep them as "
      .. 'labels, or give as="mask"', m.dtype,
      m.dtype == "u8" and 'give as="labels"' or 'use astype{dtype="u32"} first')
  end
  return kept
end

-- One label in several pieces is most likely a mask. Counting the pieces of a streamed volume would
-- write all their labels, so there the type must do.
---@param v Volume
---@param o ObjectOptions
---@return boolean
local function is_in_pieces(v, o)
  if v.streamed then
    return v.dtype ~= "u32"
  end
  local _ <close>, count = components.label(v, o)
  return count > 1
end

-- The same for a mask, and for labels those that are kept.
---@param v Volume
---@param o ObjectOptions
---@param weigh Weigh
---@param keeping Keeping
---@param other? Volume
---@return Volume
function objects.sift(v, o, weigh, keeping, other)
  if o.as == "mask" then
    return objects.sift_components(v, o, weigh, keeping, other)
  elseif not o.as and (v.dtype == "u8" or kit.dtype.info[v.dtype].is_float) then
    return sift_supposed_mask(v, o, weigh, keeping, other)
  end
  local found <close> = regions.find(v, other)
  if not o.as and found.count == 1 and kit.if_possible(is_in_pieces, v, o) then
    kit.warn_once("takes %s as labels, but this has one value besides 0, so it is all one object; "
      .. 'give as="mask" for its connected components, or as="labels"', v.dtype)
  end
  local weights <close> = weigh(found, other)
  return found:keep(weights, { least = keeping.least, most = keeping.most, as_labels = true })
end

return objects
