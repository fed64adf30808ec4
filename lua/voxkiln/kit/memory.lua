-- Device memory: how much is left, and holding values for no longer than they are needed.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")

local memory = {}

memory.USUAL = 16 -- bytes a voxel: 4 for a result and 12 for scratch

local ADVICE = "raise --memory, or crop the volume"

-- The bytes that may still be allocated.
---@return integer
function memory.room()
  local device = core.device()
  local has_cap = device.free_memory == device.memory
  -- The driver needs some for kernels and for its own tables.
  local usable = has_cap and device.memory or device.free_memory // 10 * 9
  return usable - core.stats().bytes_in_use
end

---@param what string
---@param bytes number
function memory.fail(what, bytes)
  local all, size = core.device().free_memory, core.format_size
  local free = math.max(all - core.stats().bytes_in_use, 0)
  local problem = "%s needs about %s of device memory, but %s of %s is free; %s"
  errors.raise(problem:format(what, size(bytes), size(free), size(all), ADVICE), "out_of_memory")
end

-- Refuses unless so many bytes are left.
---@param bytes number
---@param what string needs them
function memory.need(bytes, what)
  collectgarbage()
  if bytes > memory.room() then
    memory.fail(what, bytes)
  end
end

-- After a slab has run out of memory, its estimate is only a lower bound.
---@param estimate number
function memory.fail_for_thinnest(estimate)
  local free, size = math.max(memory.room(), 0), core.format_size
  local needed = estimate > free and "at least " .. size(estimate) or "more than " .. size(free)
  local problem = "even its thinnest slab needs %s of device memory, and %s is free; %s"
  errors.raise(problem:format(needed, size(free), ADVICE), "out_of_memory")
end

-- The bytes of one voxel of each.
---@param volumes (Volume|false)[]
---@return integer
function memory.voxel_bytes(volumes)
  local bytes = 0
  for _, v in ipairs(volumes) do
    bytes = bytes + (v and dtype.info[v.dtype].size or 0)
  end
  return bytes
end

---@param values any[] each can be closed, or is false
function memory.close(values)
  for _, value in ipairs(values) do
    local _ <close> = value
  end
end

local Holding = { __close = memory.close }

-- The same list, which closes its items when it is closed.
---@generic T
---@param values T
---@return T
function memory.holding(values)
  return setmetatable(values, Holding)
end

-- A metatable, and the home of methods, for tables that close these fields when they are closed.
---@param ... string
---@return any
function memory.owner(...)
  local meta, names = {}, { ... }
  function meta.__close(self)
    for _, name in ipairs(names) do
      local _ <close> = self[name]
    end
  end
  meta.__index = meta
  return meta
end

return memory
