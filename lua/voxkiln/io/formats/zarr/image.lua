-- An OME-Zarr image: a pyramid of arrays, their places in the world, and the names of its channels
-- and labels.
local array = require("voxkiln.io.formats.zarr.array")
local codecs = require("voxkiln.io.formats.zarr.codecs")
local formats = require("voxkiln.io.formats")
local hyperstack = require("voxkiln.io.hyperstack")
local lengths = require("voxkiln.io.lengths")
local node = require("voxkiln.io.formats.zarr.node")
local paths = require("voxkiln.base.paths")
local vector = require("voxkiln.base.vector")

local image = {}

---@class ZarrImage
---@field group ZarrNode
---@field multiscale any

---@class ZarrLevel
---@field node ZarrNode
---@field places table<string, integer> of x, y, z, c and t in its shape
---@field size integer[]
---@field scale number[] for each axis of the shape
---@field shift number[]

-- A group may have several, or none.
---@param group ZarrNode
---@return ZarrImage[]
function image.all_in(group)
  local found = {}
  for i, multiscale in ipairs(group.is_array and {} or node.list(group.ome, "multiscales")) do
    found[i] = { group = group, multiscale = multiscale }
  end
  return found
end

-- The axes are names in version 0.3, and before that there are none.
---@param im ZarrImage
---@return any[]
local function axes_of(im)
  return node.get("table", im.multiscale, "axes")
    or node.list(im.multiscale, "coordinateSystems", 1, "axes")
end

---@param im ZarrImage
---@return string[]
local function axis_names(im)
  local names = {}
  for i, axis in ipairs(axes_of(im)) do
    local kind = node.get("string", axis, "type")
    if kind and kind ~= "space" then
      names[i] = kind == "time" and "t" or "c"
    else
      names[i] = codecs.named(axis)
    end
  end
  return names
end

---@param path string
---@param level ZarrLevel
---@param transforms any[]
local function apply(path, level, transforms)
  for _, transform in ipairs(transforms) do
    local kind = node.get("string", transform, "type") or "without a type"
    local numbers = node.numbers(node.list(transform)[kind], #level.scale)
    if numbers and (kind == "scale" or kind == "translation") then
      for axis, number in ipairs(numbers) do
        local factor, offset = kind == "scale" and number or 1, kind == "scale" and 0 or number
        level.scale[axis] = level.scale[axis] * factor
        level.shift[axis] = level.shift[axis] * factor + offset
      end
    elseif kind ~= "identity" then
      formats.warn_of_spacing(path, "has a transformation, %s, which is not applied: only a scale "
        .. "and a translation with a number for each axis are", kind)
    end
  end
end

---@param im ZarrImage
---@return integer
function image.level_count(im)
  return #node.list(im.multiscale, "datasets")
end

---@param im ZarrImage
---@param index integer from 0
---@return string # its path in the group
function image.level_name(im, index)
  return node.get("string", im.multiscale, "datasets", index + 1, "path")
    or formats.fail(im.group.path, "its multiscales have no path for level %d", index)
end

---@param im ZarrImage
---@param index integer from 0
---@return ZarrLevel
function image.level(im, index)
  local path, name, names = im.group.path, image.level_name(im, index), axis_names(im)
  local n = node.read(path .. "/" .. name)
  if not (n and n.is_array) then
    formats.fail(path, "the array of its level %d, %s, is missing", index, name)
  end
  ---@cast n ZarrNode
  local count, places = #array.shape(n), array.roles(n, names)
  if #names > 0 and #names ~= count then
    formats.fail(path, "it names %d axes, but its array %s has %d", #names, name, count)
  end
  local level = { node = n, places = places, size = array.size(n, places), scale = {}, shift = {} }
  for axis = 1, count do
    level.scale[axis], level.shift[axis] = 1.0, 0.0
  end
  for _, holder in ipairs({ im.multiscale.datasets[index + 1], im.multiscale }) do
    apply(path, level, node.list(holder, "coordinateTransformations"))
  end
  return level
end

-- Before version 0.4 there are no transformations, and only their sizes relate the levels.
---@param level ZarrLevel
---@param finest ZarrLevel
local function scale_by_size(level, finest)
  for axis, role in ipairs({ "x", "y", "z" }) do
    local ratio = finest.size[axis] / level.size[axis]
    if level.places[role] and level.scale[level.places[role]] == 1 then
      level.scale[level.places[role]] = math.max(math.floor(ratio + 0.5), 1)
    end
  end
end

-- The direction in our own attributes, if there is one.
---@param n ZarrNode
---@return number[][]?
function image.direction(n)
  local axes = node.list(n.attributes, "voxkiln", "direction")
  return node.numbers(axes[1], 3) and node.numbers(axes[2], 3) and node.numbers(axes[3], 3) and axes
end

-- OME-Zarr has no directions, so the levels are shifted along the world's axes. With a direction of
-- our own, those shifts turn about the finest level's origin.
---@param h Header
---@param im ZarrImage
---@param level ZarrLevel
---@param finest ZarrLevel
local function calibrate(h, im, level, finest)
  local units, origin, start = {}, { 0, 0, 0 }, { 0, 0, 0 }
  for axis, role in ipairs({ "x", "y", "z" }) do
    units[axis] = node.get("string", axes_of(im), level.places[role] or 0, "unit")
  end
  local unit, factors = lengths.common_unit(im.group.path, units)
  h.unit, h.spacing, h.direction = unit, { 1, 1 }, image.direction(im.group) or nil
  for axis, role in ipairs({ "x", "y", "z" }) do
    local function converted(number)
      return factors[axis] == 1 and number or lengths.tidy(number * factors[axis], 15)
    end
    local place = level.places[role]
    if place then
      h.spacing[axis] = converted(level.scale[place])
      origin[axis], start[axis] = converted(level.shift[place]), converted(finest.shift[place] or 0)
    end
  end
  h.origin = h.direction and start or origin
  for axis, edge in ipairs(h.direction or {}) do
    h.origin = vector.add(h.origin, edge, origin[axis] - start[axis])
  end
end

---@param im ZarrImage
---@param count integer
---@return string[]?
local function channel_names(im, count)
  local names = {}
  for i, channel in ipairs(node.list(im.group.ome, "omero", "channels")) do
    names[i] = node.get("string", channel, "label") or ""
  end
  return #names == count and table.concat(names) ~= "" and names or nil
end

-- The names of the labels of the image at `path`.
---@param path string
---@return string[]
function image.labels(path)
  local group, names = node.read(paths.join(path, "labels")), {}
  for _, name in ipairs(node.list(group, "ome", "labels")) do
    names[#names + 1] = node.get("string", name)
  end
  return names
end

---@param im ZarrImage
---@param index integer of the level
---@return Header
function image.header(im, index)
  local path, count = im.group.path, image.level_count(im)
  if index >= count and count > 0 then
    formats.fail(path, "it has no level %d; level= goes from 0 to %d", index, count - 1)
  end
  local level = image.level(im, index)
  local finest = index == 0 and level or image.level(im, 0)
  if not im.multiscale.datasets[index + 1].coordinateTransformations then
    scale_by_size(level, finest)
  end
  local h, time = array.header(level.node, level.places), level.places.t
  node.note_read(im.group)
  calibrate(h, im, level, finest)
  h.levels, h.labels = count, image.labels(path)
  h.channel_names = channel_names(im, h.channels or 1)
  h.time_step = time
    and hyperstack.seconds(level.scale[time], node.get("string", axes_of(im), time, "unit"))
  return h
end

return image
