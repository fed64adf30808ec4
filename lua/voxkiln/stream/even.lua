-- Slabs of one depth, for passes that must cut a volume at the same seams.
local dtype = require("voxkiln.base.dtype")
local ranks = require("voxkiln.stream.ranks")
local slabs = require("voxkiln.stream.slabs")
local store = require("voxkiln.stream.store")

local even = {}

-- The least room that any rank has, so that all make the same plan.
---@return integer
function even.room()
  collectgarbage()
  return math.min(table.unpack(ranks.gather("the planning of slabs", slabs.room)))
end

-- The bytes of one voxel of each.
---@param volumes (Volume|false)[]
---@return integer
function even.voxel_bytes(volumes)
  local bytes = 0
  for _, v in ipairs(volumes) do
    bytes = bytes + (v and dtype.info[v.dtype].size or 0)
  end
  return bytes
end

-- The depth that fits with `extra` planes more, at `bytes` a voxel. It is at least 1.
---@param v Volume
---@param bytes number
---@param extra integer
---@return integer
function even.depth(v, bytes, extra)
  local planes = math.floor(even.room() / (bytes * store.plane_bytes(v, "u8")))
  return math.max(math.min(planes - extra, v.size.z), 1)
end

-- A job's `reads`: the slab and the plane after it, which is the first of the next.
---@param volumes (Volume|false)[]
---@return function
function even.through_seam(volumes)
  return function(z, depth)
    local boxes = {}
    for i, v in ipairs(volumes) do
      local size = v and { v.size.x, v.size.y, math.min(depth + 1, v.size.z - z) }
      boxes[i] = v and { volume = v, from = { 0, 0, z }, size = size }
    end
    return boxes
  end
end

-- A job's `memory` that allows no slab deeper than `most`, which must be its `multiple` too.
---@param most integer
---@param work number bytes for results and scratch
---@param results number
---@return fun(depth: integer): number, number
function even.memory(most, work, results)
  return function(depth)
    return depth > most and math.huge or work, results
  end
end

return even
