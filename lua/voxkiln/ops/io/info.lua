local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local kit = require("voxkiln.kit")
local source = require("voxkiln.io.source")
local vox = require("voxkiln")

---@param label string
---@param h Header
---@param o table
---@return table
local function of_volume(label, h, o)
  o.channel, o.time = o.channel or 0, o.time or 0
  local g = header.region(label, h, o).grid
  local info = { holds = "volume", grid = g, dtype = h.dtype, channel_names = h.channel_names }
  for _, name in ipairs({ "size", "spacing", "origin", "direction", "unit" }) do
    info[name] = g[name]
  end
  info.bytes = g.voxels * kit.dtype.info[h.dtype].size
  info.channels, info.times, info.series = h.channels or 1, h.times or 1, h.series or 1
  info.time_step, info.levels, info.labels = h.time_step, h.levels or 1, h.labels
  return info
end

---@param value any
---@return table
local function of_value(value)
  local info = { holds = kit.class.of(value) }
  if info.holds == "mesh" then
    info.vertex_count, info.face_count, info.unit = value.vertex_count, value.face_count, value.unit
  elseif info.holds == "data table" then
    info.rows, info.columns = #value, value.columns
  end
  return info
end

-- A file or a store, as against a folder of slices.
---@param path string
---@return boolean
local function is_one_input(path)
  local kind = core.file_info(path)
  return kind == "file" or kind == "folder" and formats.of_store(path) ~= nil
end

vox.operation({
  name = "info",
  summary = "Describes a file or a folder of slices, without reading its voxels.",
  description = [[
    It has the `format`, and what the file `holds`: a volume, a mesh or a data table. For a volume
    it has the `grid` that `read` would give with these options and that grid's fields, `dtype`,
    `bytes`, any `channel_names`, `time_step` and names of `labels`, and the numbers of `channels`,
    `times`, `series` and a pyramid's `levels`. Of a file with several series it describes the
    first, unless you choose. Other files are read whole. A mesh gives `vertex_count`, `face_count`
    and `unit`, and a table `rows` and `columns`.
  ]],
  inputs = { { name = "path", type = "path|list" } },
  options = formats.declare_options(source.options, "read_options"),
  results = {
    { type = "table", help = "a table of what it found" },
    { name = "value", type = "any", optional = true, help = "what had to be read whole, if any" },
  },
  stream = true,
  example = [[
    vox.volume{size={3, 2, 1}, dtype="u16", spacing=0.5}:write("small.nrrd")
    local info = vox.info("small.nrrd")
    assert(info.size.x == 3 and info.dtype == "u16" and info.bytes == 12 and info.channels == 1)
  ]],
  ---@param path string|string[]
  run = function(path, o)
    local chosen = o.series
    if not chosen and type(path) == "string" and is_one_input(path) then
      o.series = 0
    end
    local h, format, label = source.open(path, o)
    o.series = chosen and o.series or h and 0
    local value = not h and vox.read(label, o) or nil
    local info = h and of_volume(label, h, o) or of_value(value)
    info.format = format.name
    return info, value
  end,
})
