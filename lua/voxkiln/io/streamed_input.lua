-- A file, or a folder of slices, as a volume that stays on disk.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local header = require("voxkiln.io.header")
local ranks = require("voxkiln.stream.ranks")
local scratch = require("voxkiln.stream.scratch")
local settings = require("voxkiln.base.settings")
local volume = require("voxkiln.values.volume")

local input = {}

-- One compressed stream can only be read from its start, which for each slab would take time in
-- the square of its size. So it is decoded once, into a scratch file.
---@param h Header
local function unpack(h)
  local data = h.encoded --[[@as RawData]]
  local file, is_shared = nil, select(2, ranks.place()) > 1
  local path = ranks.first("unpacking " .. data.path, function()
    file = scratch.file()
    local output <close> = core.output_open(file.path)
    core.output_decoded(output, data, h.decoded_bytes, h.dtype)
    core.output_commit(output)
    return is_shared and scratch.share(file) or file.path
  end)
  h.unpacked = scratch.adopt(path)
  data.path, data.offset, data.codec = path, 0, "raw"
end

-- What each of the region's files is like now.
---@param region Region
---@return table<string, string?>
local function stamps_of(region)
  local stamps = {}
  for path in pairs(header.files(region)) do
    stamps[path] = core.file_stamp(path)
  end
  return stamps
end

-- `o` holds the options of vox.read.
---@param label string
---@param h Header
---@param o table
---@return Volume
function input.open(label, h, o)
  local region = header.region(label, h, o)
  core.sweep_folder(settings.scratch())
  if h.encoded then
    unpack(h)
  end
  local stamps = stamps_of(region)
  local function queue(from, size)
    local loading = header.queue(region, from, size)
    for path in pairs(core.loader_paths(loading.loader)) do
      if core.file_stamp(path) ~= stamps[path] then
        errors.fail("%s has changed since it was opened with stream=true; read it again", path)
      end
    end
    return loading
  end
  return volume.on_disk({ dtype = h.dtype, input = queue }, region.grid)
end

return input
