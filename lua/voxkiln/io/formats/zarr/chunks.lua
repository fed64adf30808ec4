-- Writes the voxels of one channel and time point of an array. Ranks take a streamed volume's
-- tiles in turn, and a tile is a whole number of files, so each file has one writer.
local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local layout = require("voxkiln.io.formats.zarr.layout")
local node = require("voxkiln.io.formats.zarr.node")
local paths = require("voxkiln.base.paths")
local ranks = require("voxkiln.stream.ranks")

local chunks = {}

local TILE_BYTES = 1 << 30 -- wide tiles decode a source's slices fewer times
local BATCH_BYTES, MOST_IN_BATCH = 1 << 27, 1024 -- of the files that are written at once
local LEVEL = 1 -- of zstd; higher ones take much longer and save a few percent

---@class ZarrDestination
---@field start string of each file's path, which goes on with the indices
---@field has_z boolean
---@field layout ZarrLayout
---@field codec ZarrCodec
---@field room integer bytes of device memory that all ranks have

-- A file or a batch gets this share of the room, and each of two tiles twice as much.
chunks.SHARE = 8

-- Zarr 2 has no codec for a checksum that all readers know, so there we rely on zstd's own.
---@param version 2|3
---@param compress boolean
---@return ZarrCodec
function chunks.codec(version, compress)
  local compressor = not compress and "none" or version == 3 and "blosc" or "zstd"
  return { compressor = compressor, level = LEVEL, has_checksum = version == 3 }
end

-- The boxes of the shape `box` that cover `size`.
---@param size integer[]
---@param box integer[]
---@return {from: integer[], size: integer[]}[]
local function cut(size, box)
  local list = {}
  for z = 0, size[3] - 1, box[3] do
    for y = 0, size[2] - 1, box[2] do
      for x = 0, size[1] - 1, box[1] do
        local from, held = { x, y, z }, {}
        for axis = 1, 3 do
          held[axis] = math.min(box[axis], size[axis] - from[axis])
        end
        list[#list + 1] = { from = from, size = held }
      end
    end
  end
  return list
end

---@param to ZarrDestination
---@param corner integer[] in the array
---@param pixels Volume
---@return ZarrFile
local function file_at(to, corner, pixels)
  local file = to.layout.file
  local path = ("%s%s%d/%d"):format(to.start, to.has_z and corner[3] // file[3] .. "/" or "",
    corner[2] // file[2], corner[1] // file[1])
  core.make_folders(paths.folder(path))
  local fields = { path = path, pixels = pixels, size = pixels.size }
  fields.chunk, fields.shard = to.layout.chunk, to.layout.shard
  return setmetatable(fields, { __index = to.codec }) --[[@as ZarrFile]]
end

---@param to ZarrDestination
---@param v Volume in memory
---@param corner integer[] where it lies in the array
---@param advance fun(files: integer)
local function write_tile(to, v, corner, advance)
  local boxes = cut(v.size, to.layout.file)
  local bytes = layout.voxels(to.layout.file) * kit.dtype.info[v.dtype].size
  local fitting = math.floor(math.min(BATCH_BYTES, to.room // chunks.SHARE) / bytes)
  local each = math.max(math.min(fitting, MOST_IN_BATCH), 1)
  for first = 1, #boxes, each do
    local held <close>, files = kit.memory.holding({}), {}
    for i, box in ipairs(table.move(boxes, first, first + each - 1, 1, {})) do
      held[i] = #boxes == 1 and kit.volume.share(v) or kit.volume.read_box(v, box.from, box.size)
      files[i] = file_at(to, kit.vector.add(corner, box.from), held[i])
    end
    node.module().write(files)
    advance(#files)
  end
end

-- This rank's tiles. They have whole rows, and then whole planes, as far as there is room.
---@param to ZarrDestination
---@param v Volume
---@param rank integer
---@param count integer
---@return {from: integer[], size: integer[]}[]
local function own_tiles(to, v, rank, count)
  local bytes = math.min(TILE_BYTES, 2 * to.room // chunks.SHARE)
  local most = math.min(bytes / kit.dtype.info[v.dtype].size, v.voxels / count)
  local tile = layout.grown(layout.grown(to.layout.file, v.size, most, { 1 }), v.size, most, { 2 })
  local own, all = {}, cut(v.size, tile)
  for i = rank + 1, #all, count do
    table.insert(own, all[i])
  end
  return own
end

---@param to ZarrDestination
---@param v Volume
function chunks.write(to, v)
  local total, done = 1, 0
  for axis, length in ipairs(to.layout.file) do
    total = total * ((v.size[axis] - 1) // length + 1)
  end
  ranks.gather("writing chunks", function(rank, count)
    local progress <close> = kit.progress("writing files", total)
    local function advance(files)
      done = done + files * (v.streamed and count or 1)
      progress:update(math.min(done, total))
      ranks.stop_if_another_failed(count)
    end
    if v.streamed then
      for tile, part in kit.volume.each_box(v, own_tiles(to, v, rank, count)) do
        write_tile(to, part, tile.from, advance)
      end
    elseif rank == 0 then
      write_tile(to, v, { 0, 0, 0 }, advance)
    end
    return true
  end)
end

return chunks
