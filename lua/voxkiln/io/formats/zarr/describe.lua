-- The metadata that we write: Zarr's for an array, and OME's for an image and its labels.
local dtype = require("voxkiln.base.dtype")
local grid = require("voxkiln.values.grid")
local node = require("voxkiln.io.formats.zarr.node")

local describe = {}

local SPACE = { x = 1, y = 2, z = 3 }
local TYPES = { t = "time", c = "channel" }
local KINDS = { u = "uint", i = "int", f = "float" }
local UNITS = {
  m = "meter", mm = "millimeter", um = "micrometer", nm = "nanometer", angstrom = "angstrom",
}
local COLOURS = { "00FF00", "FF00FF", "00FFFF", "FFFF00", "FF0000", "0000FF" }
local NAMED_COLOURS = { red = "FF0000", green = "00FF00", blue = "0000FF" }
local BYTES = { name = "bytes", configuration = { endian = "little" } }
local CHECKSUM = { name = "crc32c" }

-- What is to be written: a plain array, an image or an image's labels.
---@class ZarrPlan
---@field stack Hyperstack
---@field version 2|3
---@field axes string[] some of t, c, z, y and x, in that order
---@field levels PyramidLevel[]
---@field is_labels? boolean
---@field method? "mean"|"mode" of the first volume's pyramid

-- A number for each axis of the array.
---@param plan ZarrPlan
---@param xyz number[]
---@param others table<string, number> for c and t
---@return number[]
local function by_axis(plan, xyz, others)
  local list = {}
  for i, name in ipairs(plan.axes) do
    list[i] = SPACE[name] and xyz[SPACE[name]] or others[name]
  end
  return list
end

---@param plan ZarrPlan
---@param xyz integer[]
---@return integer[]
local function chunk_shape(plan, xyz)
  return by_axis(plan, xyz, { c = 1, t = 1 })
end

---@param plan ZarrPlan
---@param l ZarrLayout
---@param codec ZarrCodec
---@return table[]
local function codec_list(plan, l, codec)
  local list, size = { BYTES, CHECKSUM }, dtype.info[plan.stack.dtype].size
  if codec.compressor == "blosc" then
    local settings =
    { cname = "zstd", clevel = codec.level, shuffle = "shuffle", typesize = size, blocksize = 0 }
    table.insert(list, 2, { name = "blosc", configuration = settings })
  end
  local sharding = {
    chunk_shape = chunk_shape(plan, l.chunk),
    codecs = list,
    index_codecs = { BYTES, CHECKSUM },
    index_location = "end",
  }
  return l.shard and { { name = "sharding_indexed", configuration = sharding } } or list
end

---@param plan ZarrPlan
---@param size integer[]
---@param l ZarrLayout
---@param codec ZarrCodec
---@return table # Zarr's fields
function describe.array(plan, size, l, codec)
  local stack, null = plan.stack, node.module().null
  local kind, bytes = stack.dtype:sub(1, 1), dtype.info[stack.dtype].size
  local fields = { shape = by_axis(plan, size, { c = stack.channels, t = stack.times }) }
  fields.fill_value = 0
  if plan.version == 2 then
    fields.dtype, fields.order = (bytes == 1 and "|" or "<") .. kind .. bytes, "C"
    fields.chunks, fields.dimension_separator = chunk_shape(plan, l.file), "/"
    fields.compressor = codec.compressor == "zstd" and { id = "zstd", level = codec.level } or null
    fields.filters = null
  else
    fields.data_type, fields.dimension_names = KINDS[kind] .. 8 * bytes, plan.axes
    fields.chunk_grid =
    { name = "regular", configuration = { chunk_shape = chunk_shape(plan, l.file) } }
    fields.chunk_key_encoding = { name = "default", configuration = { separator = "/" } }
    fields.codecs = codec_list(plan, l, codec)
  end
  return fields
end

-- A plain array has its geometry in our own attributes.
---@param plan ZarrPlan
---@param is_plain boolean
---@return table
function describe.array_attributes(plan, is_plain)
  local own, stack, g = { has_every_file = true }, plan.stack, plan.stack.grid
  if is_plain then
    own.spacing, own.origin, own.direction, own.unit = g.spacing, g.origin, g.direction, g.unit
    own.channel_names, own.time_step = stack.channel_names, stack.time_step
  end
  return { voxkiln = own, _ARRAY_DIMENSIONS = plan.version == 2 and plan.axes or nil }
end

---@param plan ZarrPlan
---@return table[]
local function axes_of(plan)
  local axes = {}
  for i, name in ipairs(plan.axes) do
    axes[i] = { name = name, type = TYPES[name] or "space" }
    if SPACE[name] then
      axes[i].unit = UNITS[plan.stack.grid.unit]
    elseif name == "t" and plan.stack.time_step then
      axes[i].unit = "second"
    end
  end
  return axes
end

---@param plan ZarrPlan
---@param level PyramidLevel
---@return table[]
local function transformations(plan, level)
  local g, spacing, origin = plan.stack.grid, {}, {}
  for axis, scale in ipairs(level.scale) do
    spacing[axis] = 1.0 * g.spacing[axis] * scale
    origin[axis] = g.origin[axis] + g.spacing[axis] * (scale - 1) / 2
  end
  local time_step = plan.stack.time_step or 1.0
  return {
    { type = "scale", scale = by_axis(plan, spacing, { c = 1.0, t = time_step }) },
    { type = "translation", translation = by_axis(plan, origin, { c = 0.0, t = 0.0 }) },
  }
end

---@param stack Hyperstack
---@param ranges number[][] of each channel's values
---@return table
local function omero(stack, ranges)
  local channels = {}
  for i, range in ipairs(ranges) do
    local name = stack.channel_names and stack.channel_names[i]
    channels[i] = {
      label = name,
      active = true,
      color = NAMED_COLOURS[name] or #ranges == 1 and "FFFFFF" or COLOURS[(i - 1) % #COLOURS + 1],
      window = { min = range[1], max = range[2], start = range[1], ["end"] = range[2] },
    }
  end
  return { channels = channels }
end

-- Version 0.5 gathers OME's attributes under one name, and states its version once.
---@param version 2|3
---@param ome table
---@return table
function describe.wrapped(version, ome)
  ome.version = version == 3 and "0.5" or nil
  return version == 3 and { ome = ome } or ome
end

---@param plan ZarrPlan
---@param name string
---@param ranges number[][]? of each channel's values, if the channels are to be described
---@return table # the attributes of its group
function describe.image(plan, name, ranges)
  local datasets, g, old = {}, plan.stack.grid, plan.version == 2 and "0.4" or nil
  for i, level in ipairs(plan.levels) do
    datasets[i] = { path = tostring(i - 1) }
    datasets[i].coordinateTransformations = transformations(plan, level)
  end
  local attributes = describe.wrapped(plan.version, {
    multiscales = {
      { version = old, name = name, axes = axes_of(plan), datasets = datasets, type = plan.method },
    },
    omero = ranges and omero(plan.stack, ranges),
    ["image-label"] = plan.is_labels and { version = old, source = { image = "../../" } } or nil,
  })
  local upright = grid.bare(1, 1, 1).direction
  for axis, edge in ipairs(g.direction) do
    if edge ~= upright[axis] then
      attributes.voxkiln = { direction = g.direction }
    end
  end
  return attributes
end

return describe
