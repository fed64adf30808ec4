-- A streamed volume on its way to a format's writer, which takes it from front to back.
local boxes = require("voxkiln.kit.boxes")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local memory = require("voxkiln.kit.memory")
local volume = require("voxkiln.values.volume")

local output = {}

local SLAB_BYTES = 1 << 26

-- An iterator over all of `v` in thin slabs, each read while the one before is in use. The last
-- result is to be closed, as a for loop does.
---@param v Volume
---@return fun(): Volume?
---@return nil
---@return nil
---@return table
function output.slabs(v)
  local bytes, size = math.min(SLAB_BYTES, memory.room() // 4), v.size
  local depth, z, coming = math.max(1, bytes // volume.plane_bytes(v)), 0, nil
  local function request()
    local planes = math.min(depth, size.z - z)
    z = z + planes
    return planes > 0 and boxes.request(v, { 0, 0, z - planes }, { size.x, size.y, planes }) or nil
  end
  local function next_slab()
    local current = coming or request()
    local slab = current and current.take()
    coming = bytes >= volume.plane_bytes(v) and request() or nil
    return slab
  end
  local function close()
    local _ <close> = coming
  end
  return next_slab, nil, nil, setmetatable({}, { __close = close })
end

-- Calls `write` with a volume that core's output functions take, whether or not `v` is streamed.
---@param v Volume
---@param write fun(v: Volume)
function output.feed(v, write)
  if not v.streamed then
    return write(v)
  end
  local next_slab, _, _, reading = output.slabs(v)
  local _ <close> = reading
  local feed <close> = core.feed_open(v.dtype, v.voxels, function()
    local ok, outcome = pcall(next_slab)
    return ok and outcome or error(errors.bare(tostring(outcome)), 0) -- the writer adds the place
  end)
  write(volume.fed(v, feed))
end

return output
