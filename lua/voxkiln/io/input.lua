-- A file, or a folder of slices, as a volume: in memory, or one that stays on disk.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local header = require("voxkiln.io.header")
local ranks = require("voxkiln.stream.ranks")
local scratch = require("voxkiln.stream.scratch")
local settings = require("voxkiln.base.settings")
local slabs = require("voxkiln.stream.slabs")
local store = require("voxkiln.values.store")
local volume = require("voxkiln.values.volume")

local input = {}

-- The files are only read. To be changed, or to reach another rank, they are copied to scratch.
---@class FileStore: Store
---@field region Region
---@field stamps table<string, string?> of its files, when it was opened
---@field copy? Store
local FileStore = { class = "store" }
FileStore.__index = FileStore

---@param from integer[]
---@param g Grid
---@return Request
function FileStore:read_box(from, g)
  local loader, stored = header.queue(self.region, from, g.size)
  for path in pairs(core.loader_paths(loader)) do
    if core.file_stamp(path) ~= self.stamps[path] then
      errors.fail("%s has changed since it was opened with stream=true; read it again", path)
    end
  end
  return store.request(loader, stored, function()
    return header.finish(self.region, stored, g)
  end)
end

---@return any # a store
function FileStore:copied()
  self.copy = self.copy or volume.store(slabs.spill(volume.on_disk(self, self.region.grid)))
  return self.copy
end

function FileStore:write_box(...)
  return self:copied():write_box(...)
end

function FileStore:encode()
  return self:copied():encode()
end

-- Without an index, a compressed stream can only be read from its start, which for each slab would
-- take time in the square of its size. So it is decoded once, into a scratch file.
---@param h Header
local function prepare_for_slabs(h)
  local data = h.encoded --[[@as RawData]]
  data.is_checked = ranks.first("checking " .. data.path, function()
    return core.check_index(data, h.decoded_bytes)
  end)
  if data.is_checked then
    return
  end
  h.unpacked = ranks.first("unpacking " .. data.path, function()
    local file = scratch.file()
    local output <close> = core.output_open(file.path)
    core.output_decoded(output, data, h.decoded_bytes, h.dtype)
    core.output_commit(output)
    return file
  end)
  data.path, data.offset, data.codec = h.unpacked.path, 0, "raw"
end

-- `o` holds the options of vox.read.
---@param label string
---@param h Header
---@param o table
---@return Volume
function input.read(label, h, o)
  if not o.stream then
    return header.read(label, h, o)
  end
  local region = header.region(label, h, o)
  core.sweep_folder(settings.scratch())
  if h.encoded then
    prepare_for_slabs(h)
    h.encoded = false -- for its other channels
  end
  local own = setmetatable({ dtype = h.dtype, region = region, stamps = {} }, FileStore)
  own.chunk_depth = h.chunk_depth and (h.chunk_depth - 1) // region.step[3] + 1
  for path in pairs(header.files(region)) do
    own.stamps[path] = core.file_stamp(path)
  end
  return volume.on_disk(own, region.grid)
end

return input
