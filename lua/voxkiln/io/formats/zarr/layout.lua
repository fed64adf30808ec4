-- How an array that is written is cut into chunks and files.
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local vector = require("voxkiln.base.vector")

local layout = {}

local CHUNK_VOXELS, FEWEST_VOXELS = 1 << 18, 1 << 9 -- 64 a side, which viewers fetch quickly
local SHARD_BYTES = 1 << 25
local MOST_CHUNK_BYTES, MOST_IN_SHARD = 1 << 30, 1 << 24

---@class ZarrLayout
---@field chunk integer[] voxels
---@field shard? integer[] chunks in a file, if it is sharded
---@field file integer[] voxels in a file

---@param size number[]
---@return number
function layout.voxels(size)
  return 1.0 * size[1] * size[2] * size[3]
end

-- Doubles the shortest of the `axes` of a box, until it covers `size` along those or is full.
---@param box integer[]
---@param size integer[]
---@param most number voxels
---@param axes integer[]
---@return integer[]
function layout.grown(box, size, most, axes)
  box = vector.copy(box)
  while 2 * layout.voxels(box) <= most do
    local shortest
    for _, axis in ipairs(axes) do
      if box[axis] < size[axis] and box[axis] < (box[shortest or 0] or math.huge) then
        shortest = axis
      end
    end
    if not shortest then
      break
    end
    box[shortest] = 2 * box[shortest]
  end
  return box
end

-- Refuses the options chunk= and shard=, unless they can be honoured.
---@param o table
---@param version 2|3
function layout.check(o, version)
  if o.shard and version == 2 then
    errors.fail("shard= needs version 0.5, as Zarr 2 has no shards")
  end
  for axis = 1, type(o.shard) == "table" and o.chunk and 3 or 0 do
    if o.shard[axis] % o.chunk[axis] ~= 0 then
      errors.fail("shard, %s, must be a multiple of chunk, %s", o.shard, o.chunk)
    end
  end
end

-- The first chunks from `usual` upward of which a shard has a whole number.
---@param usual integer[]
---@param shard integer[]
---@return integer[]
local function dividing(usual, shard)
  return vector.build(function(axis)
    local length = math.min(usual[axis], shard[axis])
    while shard[axis] % length ~= 0 do
      length = length + 1
    end
    return length
  end)
end

-- Shards grow sideways first, so that a streamed volume can be written a thin layer at a time.
---@param size integer[]
---@param o table
---@param most number voxels in a file
---@return integer[] chunk
---@return integer[] file
local function choose(size, o, most)
  local voxels = math.max(math.min(CHUNK_VOXELS, most), FEWEST_VOXELS)
  local chunk = o.chunk or layout.grown({ 1, 1, 1 }, size, voxels, { 1, 2, 3 })
  if type(o.shard) == "table" then
    return o.chunk or dividing(chunk, o.shard), o.shard
  end
  return chunk, layout.grown(layout.grown(chunk, size, most, { 1, 2 }), size, most, { 3 })
end

---@param size integer[]
---@param name string the type
---@param version 2|3
---@param o table
---@param room integer the most bytes that a file should hold
---@return ZarrLayout
function layout.of(size, name, version, o, room)
  local bytes, is_sharded = dtype.info[name].size, version == 3 and o.shard ~= false
  local asked, outer = choose(size, o, math.min(SHARD_BYTES, room) / bytes)
  local chunk, shard, file = {}, {}, {}
  for axis = 1, 3 do
    chunk[axis] = math.min(asked[axis], size[axis])
    shard[axis] = is_sharded and (math.min(outer[axis], size[axis]) - 1) // chunk[axis] + 1 or 1
    file[axis] = chunk[axis] * shard[axis]
  end
  if layout.voxels(chunk) * bytes > MOST_CHUNK_BYTES or layout.voxels(shard) > MOST_IN_SHARD then
    errors.fail("a chunk can have at most 1 GiB, and a shard at most 2^24 chunks")
  end
  return { chunk = chunk, shard = is_sharded and shard or nil, file = file }
end

return layout
