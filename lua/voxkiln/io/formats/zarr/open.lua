-- Finds the volume that is meant in a store: an image's level or labels, or a plain array.
local array = require("voxkiln.io.formats.zarr.array")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local header = require("voxkiln.io.header")
local image = require("voxkiln.io.formats.zarr.image")
local node = require("voxkiln.io.formats.zarr.node")
local paths = require("voxkiln.base.paths")

local DEEPEST = 8 -- groups within groups; a link may lead in a circle
local FARTHEST_LEVEL = 2 -- folders from a level's array up to its image

-- Other programs' attributes for a voxel size, on whose order and unit they do not agree.
local OTHER_SPACINGS = {
  "element_size_um", "pixelResolution", "resolution", "scale", "spacing", "transform", "voxel_size",
}

---@param path string
---@return ZarrNode
local function need_node(path)
  if formats.kind_of(path) ~= "folder" then
    formats.fail(path, "a Zarr store is a folder, and this is not")
  end
  return node.read(path)
    or formats.fail(path, "it has no zarr.json, .zarray or .zgroup, so it is not a Zarr store")
end

-- Adds the images at or below `n` to `found`, and the arrays that belong to none.
---@param n ZarrNode
---@param found (ZarrImage|ZarrNode)[]
---@param depth integer
local function collect(n, found, depth)
  local images = image.all_in(n)
  table.move(images, 1, #images, #found + 1, found)
  if n.is_array and (depth == 0 or #node.list(n.fields.shape) > 1) then
    table.insert(found, n)
  elseif not (n.is_array or images[1]) and depth < DEEPEST then
    for _, name in ipairs(paths.sort_naturally(core.list_folder(n.path) or {})) do
      local child = node.read(n.path .. "/" .. name)
      if child then
        collect(child, found, depth + 1)
      end
    end
  end
end

---@param root ZarrNode
---@param series integer?
---@return any # an image or an array
---@return integer count
local function choose(root, series)
  local found, names = {}, {}
  collect(root, found, 0)
  if #found == 0 then
    formats.fail(root.path, "it has no image, and no array of two axes or more")
  end
  for i, item in ipairs(found) do
    local name = (item.group or item).path:sub(#root.path + 2)
    names[i] = name ~= "" and ("or dataset=%q"):format(name)
      or node.get("string", item.multiscale, "name") or ""
  end
  return found[1 + header.choose(root.path, "series", series, #found, names)], #found
end

-- The image of which an array is a level, if any, and which level.
---@param n ZarrNode
---@return ZarrImage?
---@return integer?
local function image_of(n)
  local path = assert(core.real_path(n.path))
  local folder = path
  for _ = 1, FARTHEST_LEVEL do
    folder = paths.folder(folder)
    local group = node.read(folder)
    for _, im in ipairs(group and image.all_in(group) or {}) do
      for index = 0, image.level_count(im) - 1 do
        if paths.join(folder, image.level_name(im, index)) == path then
          return im, index
        end
      end
    end
  end
end

---@param n ZarrNode
---@return Header
local function plain_header(n)
  local names = node.get("table", n.fields.dimension_names)
    or node.list(n.attributes, "_ARRAY_DIMENSIONS")
  local h, own = array.header(n, array.roles(n, names)), node.list(n.attributes, "voxkiln")
  h.spacing, h.origin = node.numbers(own.spacing, 3), node.numbers(own.origin, 3)
  h.direction, h.unit = image.direction(n) or nil, grid.UNITS[own.unit]
  h.time_step = node.get("number", own.time_step)
  local channel_names = {}
  for i, name in ipairs(node.list(own.channel_names)) do
    channel_names[i] = tostring(name)
  end
  h.channel_names = #channel_names == (h.channels or 1) and channel_names or nil
  for _, key in ipairs(OTHER_SPACINGS) do
    if n.attributes[key] then
      formats.warn_of_spacing(n.path, "has the attribute %s, which is not applied", key)
    end
  end
  return h
end

---@param im ZarrImage
---@param name string
---@return ZarrImage
local function labels_of(im, name)
  local path, names = im.group.path, image.labels(im.group.path)
  local group = node.read(path .. "/labels/" .. name)
  return group and image.all_in(group)[1]
    or formats.fail(path, "it has no labels named %s%s", name,
      names[1] and "; " .. errors.hint(name, names) or ", nor any others")
end

---@param found any an image or an array
---@param o table
---@return Header
local function header_of(found, o)
  if found.group then
    return image.header(o.labels and labels_of(found, o.labels) or found, o.level or 0)
  elseif o.labels or (o.level or 0) > 0 then
    formats.fail(found.path, "it is one array and not an OME-Zarr image, so it has no %s",
      o.labels and "labels" or "levels")
  end
  local im, index = image_of(found)
  return im and image.header(im, index or 0) or plain_header(found)
end

---@param path string
---@param o table
---@return Header
return function(path, o)
  local root = need_node(path:match("^(.-[^/])/*$") or path)
  if o.dataset then
    root = node.read(root.path .. "/" .. o.dataset:match("^/*(.-)/*$"))
      or formats.fail(path, "it has no array or group %s", o.dataset)
  end
  local found, count = choose(root, o.series)
  local h = header_of(found, o)
  h.series = count
  return h
end
