-- A streamed volume on its way to a format's writer, which takes it from front to back.
local boxes = require("voxkiln.kit.boxes")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local memory = require("voxkiln.kit.memory")
local volume = require("voxkiln.values.volume")

local output = {}

local SLAB_BYTES = 1 << 26

-- Whole layers of chunks if there is room, since a thinner slab decodes them all the same.
---@param v Volume
---@return integer
---@return boolean fits whether there is room to read ahead
local function slab_depth(v)
  local plane, own = volume.plane_bytes(v), volume.store(v)
  local layer, most = own and own.chunk_depth or 1, memory.room() // 4 // plane
  local wanted = math.max(SLAB_BYTES // plane // layer, 1) * layer
  return math.max(math.min(wanted, most), 1), most > 0 and plane <= SLAB_BYTES
end

-- An iterator over all of `v` in thin slabs, each read while the one before is in use. The last
-- result is to be closed, as a for loop does.
---@param v Volume
---@return fun(): Volume?
---@return nil
---@return nil
---@return table
function output.slabs(v)
  local size, z, coming = v.size, 0, nil
  local depth, fits = slab_depth(v)
  local function request()
    local planes = math.min(depth, size.z - z)
    z = z + planes
    return planes > 0 and boxes.request(v, { 0, 0, z - planes }, { size.x, size.y, planes }) or nil
  end
  local function next_slab()
    local current = coming or request()
    local slab = current and current.take()
    coming = fits and request() or nil
    return slab
  end
  local function close()
    local _ <close> = coming
  end
  return next_slab, nil, nil, setmetatable({}, { __close = close })
end

-- Calls `write` with a volume that gives core's output functions the voxels of each of `volumes`
-- in turn. They have one size and one type.
---@param volumes Volume[]
---@param write fun(v: Volume)
function output.feed_all(volumes, write)
  local v, begun, next_of_one = volumes[1], 0, nil
  local readings <close> = memory.holding({})
  local function next_slab()
    local slab = next_of_one and next_of_one()
    if not slab then
      begun = begun + 1
      local iterator, _, _, reading = output.slabs(volumes[begun])
      next_of_one, readings[begun] = iterator, reading
    end
    return slab or assert(next_of_one)()
  end
  local feed <close> = core.feed_open(v.dtype, v.voxels * #volumes, function()
    local ok, outcome = pcall(next_slab)
    return ok and outcome or error(errors.bare(tostring(outcome)), 0) -- the writer adds the place
  end)
  local fed <close> = volume.fed(v, feed)
  write(fed)
end

-- Calls `write` with a volume that core's output functions take, whether or not `v` is streamed.
---@param v Volume
---@param write fun(v: Volume)
function output.feed(v, write)
  if v.streamed then
    output.feed_all({ v }, write)
  else
    write(v)
  end
end

return output
