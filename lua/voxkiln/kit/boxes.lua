-- Boxes of a volume that may be in memory or streamed. They keep their places in the world.
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local rearrange = require("voxkiln.kit.rearrange")
local vector = require("voxkiln.base.vector")
local volume = require("voxkiln.values.volume")

local boxes = {}

---@param v Volume
---@param from integer[]
---@param size integer[]
local function check_within(v, from, size)
  for axis, length in ipairs(v.size) do
    if from[axis] < 0 or from[axis] + size[axis] > length then
      errors.fail("a box of %s from %s reaches outside %s", vector.copy(size), vector.copy(from), v)
    end
  end
end

---@param v Volume
---@param from integer[]
---@param size integer[]
---@return Request
function boxes.request(v, from, size)
  check_within(v, from, size)
  local own = volume.store(v)
  if own then
    return own:read_box(from, grid.box(v.grid, from, size))
  end
  local function take()
    return rearrange.box(v, from, size, 0)
  end
  return setmetatable({ take = take }, { __close = function() end })
end

---@param v Volume
---@param from integer[]
---@param size integer[]
---@return Volume # in memory
function boxes.read(v, from, size)
  return boxes.request(v, from, size).take()
end

---@param v Volume
---@param z integer
---@param depth integer
---@return Volume # in memory
function boxes.planes(v, z, depth)
  return boxes.read(v, { 0, 0, z }, { v.size.x, v.size.y, depth })
end

-- All of `v`, in memory.
---@param v Volume
---@return Volume
function boxes.load(v)
  local whole <close> = v.streamed and boxes.planes(v, 0, v.size.z)
  return volume.share(whole or v, v.grid)
end

-- Changes `v` in place. `part` is in memory, and may be freed at once.
---@param v Volume
---@param from integer[]
---@param part Volume
---@param planes? Span those of `part` to write, if not all
function boxes.write(v, from, part, planes)
  planes = planes or { first = 0, count = part.size.z }
  local size, own = { part.size.x, part.size.y, planes.count }, volume.store(v)
  check_within(v, from, size)
  if part.dtype ~= v.dtype then
    errors.fail("cannot write a box of %s into a volume of %s; use astype", part.dtype, v.dtype)
  elseif own then
    volume.set_store(v, own:write_box(from, part, planes))
  else
    rearrange.copy_box(v, from, part, { 0, 0, planes.first }, size)
  end
end

-- An iterator over `list`, whose items have `from` and `size`. It gives each item and its voxels,
-- which are freed after that turn of the loop. The next are read meanwhile.
---@generic T
---@param v Volume
---@param list T[]
---@return fun(): T, Volume
---@return nil
---@return nil
---@return table
function boxes.each(v, list)
  local done, current, coming = 0, nil, nil
  local function request(box)
    return box and boxes.request(v, box.from, box.size)
  end
  local function next_box()
    done = done + 1
    if current then
      current:free()
    end
    local pending = coming or request(list[done])
    current = pending and pending.take()
    coming = request(list[done + 1])
    return list[done], current
  end
  local function close()
    local _ <close> = current
    local _ <close> = coming
  end
  return next_box, nil, nil, setmetatable({}, { __close = close })
end

return boxes
