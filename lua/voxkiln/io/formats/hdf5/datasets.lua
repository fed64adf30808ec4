-- The datasets of an HDF5 file, and their headers.
local axes = require("voxkiln.io.formats.hdf5.axes")
local c_module = require("voxkiln.base.c_module")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local ledger = require("voxkiln.base.ledger")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local hdf5 = {}

-- Attributes by which netCDF and NeXus scale the values, and what each is when it does nothing.
local SCALES = { scale_factor = 1, scaling_factor = 1, add_offset = 0 }

---@return Hdf5Module
function hdf5.module()
  return c_module("hdf5")
end

-- Its datasets and groups, in the order of their names. With `follows_links`, what lies in groups
-- behind soft and external links comes after those.
---@param path string
---@param follows_links? boolean
---@return Dataset[]
function hdf5.items(path, follows_links)
  local items, is_entered = {}, {}
  local function enter(group)
    for _, item in ipairs(hdf5.module().items(path, group .. "/.")) do
      item.name, items[#items + 1] = group .. "/" .. item.name, item
      is_entered[item.identity] = is_entered[item.identity] or not item.is_link
    end
  end
  enter("")
  for _, item in ipairs(follows_links and items or {}) do -- which grows meanwhile
    if item.is_group and not is_entered[item.identity] then
      is_entered[item.identity] = true
      enter(item.name)
    end
  end
  return items
end

---@param path string
---@param item Dataset
local function check_present(path, item)
  if item.lost_file then
    formats.fail(path, "%s is a link to a file that is missing or lacks it: %s",
      item.name, item.lost_file)
  end
end

-- Fails if the dataset, or a group above it, is a link that leads nowhere.
---@param path string
---@param items Dataset[]
---@param name string
function hdf5.check_links(path, items, name)
  for _, item in ipairs(items) do
    if (name .. "/"):sub(1, #item.name + 1) == item.name .. "/" then
      check_present(path, item)
    end
  end
end

---@param path string
---@param name string
---@return Dataset
function hdf5.find(path, name)
  name = name:gsub("^/*", "/")
  local dataset = hdf5.module().find(path, name)
  if dataset then
    return dataset
  end
  local items, names = hdf5.items(path, true), {}
  hdf5.check_links(path, items, name)
  for _, item in ipairs(items) do
    if not item.is_group then
      names[#names + 1] = item.name
    end
  end
  return formats.fail(path, "it has no dataset %s; %s", name, errors.hint(name, names):sub(1, 400))
end

-- The numbers of a dataset or of its attribute, if there are `count` of them or it is not given.
---@param path string
---@param name string
---@param key string?
---@param count integer?
---@return number[]?
function hdf5.numbers(path, name, key, count)
  local found = hdf5.module().values(path, name, key)
  return type(found) == "table" and #found == (count or #found) and found or nil
end

---@param path string
---@param name string
---@param key string?
---@return string?
function hdf5.text(path, name, key)
  local found = hdf5.module().values(path, name, key)
  return type(found) == "string" and found or nil
end

-- How many metres the unit of a dataset is.
---@param path string
---@param name string
---@return number?
function hdf5.metres(path, name)
  local unit, factors = lengths.common_unit(path, { hdf5.text(path, name, "units") })
  return unit and grid.metres[unit] * factors[1]
end

-- By our own attributes, or else by that of ilastik and Fiji.
---@param h Header
---@param path string
---@param name string
---@param resolutions table<string, number>
local function place(h, path, name, resolutions)
  local n = hdf5.numbers(path, name, "direction_xyz", 9)
  local um = hdf5.numbers(path, name, "element_size_um", 3)
  h.spacing, h.origin =
    hdf5.numbers(path, name, "spacing_xyz", 3), hdf5.numbers(path, name, "origin_xyz", 3)
  h.direction = n and { { n[1], n[2], n[3] }, { n[4], n[5], n[6] }, { n[7], n[8], n[9] } }
  h.unit = lengths.common_unit(path, { hdf5.text(path, name, "length_unit") })
  if um and not h.spacing then
    h.spacing, h.unit = {}, "um"
    for axis = 1, 3 do
      h.spacing[axis] = lengths.tidy(um[4 - axis], lengths.FLOAT_DIGITS)
    end
  elseif resolutions.x and resolutions.y and not h.spacing then
    h.spacing = { resolutions.x, resolutions.y, resolutions.z }
  end
end

-- By ilastik's axistags, or by the labels of HDF5's own dimensions.
---@param path string
---@param dataset Dataset
---@return string? order
---@return table<string, number> resolutions
local function stated_axes(path, dataset)
  local tags = hdf5.text(path, dataset.name, "axistags")
  if not tags then
    return axes.order(hdf5.text(path, dataset.name, "DIMENSION_LABELS") or "?", #dataset), {}
  end
  local names, resolutions = axes.parse_tags(tags)
  local order = axes.order(names, #dataset)
  if not order then
    formats.warn(path, "has axistags for %s that do not fit it and are ignored", dataset.name)
  end
  return order, order and resolutions or {}
end

---@param path string
---@param name string
local function check_scales(path, name)
  for _, key in ipairs(errors.sorted_keys(SCALES)) do
    local value = (hdf5.numbers(path, name, key, 1) or {})[1]
    if value and value ~= SCALES[key] then
      formats.warn(path, "has the %s %g for %s, which is not applied", key, value, name)
    end
  end
end

---@param path string
---@param dataset Dataset
---@param order? string that of its axes, as in axes.lua, if the caller knows it
---@return Header
function hdf5.header(path, dataset, order)
  check_present(path, dataset)
  local stated, resolutions = stated_axes(path, dataset)
  local layout = axes.layout(path, dataset, order or stated)
  local data, n = hdf5.module().describe(path, dataset.name), layout.lengths
  for file in (data.path .. "\0" .. data.sources):gmatch("[^\0]+") do
    ledger.note_read(formats.origin(file))
  end
  local function queue(loader, planes)
    hdf5.module().queue(loader, path, dataset.name, axes.selection(layout, planes, data.chunk))
  end
  data.axes = axes.as_raw(layout)
  ---@type Header
  local h = {
    size = { n.x, n.y, n.z },
    dtype = data.dtype,
    channels = n.c,
    times = n.t,
    swapped = layout.spatial ~= "xyz" and layout.spatial or nil,
    queue = data.offset >= 0 and raw.header(data).queue or queue,
  }
  place(h, path, dataset.name, resolutions)
  check_scales(path, dataset.name)
  return h
end

return hdf5
