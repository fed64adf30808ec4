-- The distance transform of a streamed mask. Slabs are transformed along x and y, and then bands of
-- rows, which have every plane, along z. These are the steps of the transform in memory, so they
-- give the same bits.
local distance = require("lib.distance")
local kit = require("voxkiln.kit")

local SQUARE_BYTES, SCRATCH_BYTES = 4, 8 -- a voxel
local SWAP_Y_AND_Z = { 1, 3, 2 } -- makes a band a slab, which can be stored

---@param m Volume
---@param sides Side[]
---@return Volume[] squares for each side
local function within_planes(m, sides)
  local job = { label = "distance", inputs = { m }, memory = SQUARE_BYTES * #sides + SCRATCH_BYTES }
  function job.run(_, slab)
    local squares = {}
    for i, side in ipairs(sides) do
      squares[i] = distance.within_planes(slab, side)
    end
    return table.unpack(squares)
  end
  return { kit.map_slabs(job) }
end

---@param squares Volume[]
---@param sides Side[]
---@return Volume turned the distances, with y and z swapped
---@return table<integer, true> gave_up
local function across_planes(squares, sides)
  local size, gave_up = squares[1].size, {}
  local turned = kit.grid.new({ size = kit.vector.reorder(size, SWAP_Y_AND_Z) })
  local job = { label = "distance", grid = turned, memory = SQUARE_BYTES + SCRATCH_BYTES }
  function job.reads(y, rows)
    local boxes = {}
    for i, v in ipairs(squares) do
      boxes[i] = { volume = v, from = { 0, y, 0 }, size = { size.x, rows, size.z } }
    end
    return boxes
  end
  function job.run(slab, ...)
    local out <close> = kit.volume.empty((...).grid, "f32")
    for i, band in ipairs({ ... }) do
      gave_up[i] = not distance.across_planes(out, band, sides[i]) or gave_up[i]
    end
    return kit.volume.permute(out, slab.grid, SWAP_Y_AND_Z)
  end
  local result = kit.map_slabs(job)
  for _, others in ipairs(kit.ranks.gather("distance", gave_up)) do
    for i in pairs(others) do
      gave_up[i] = true
    end
  end
  return result, gave_up
end

-- A side whose search gives up takes the other ways everywhere, as it does in memory.
---@param m Volume
---@param sides Side[]
---@return Volume turned
local function transform(m, sides)
  local turned, gave_up = across_planes(within_planes(m, sides), sides)
  for i in pairs(gave_up) do
    sides[i].searches = false
  end
  if not next(gave_up) then
    return turned
  end
  turned:free()
  return transform(m, sides)
end

---@param m Volume
---@param o {signed: boolean?, squared: boolean?} squares are in shortest sides
---@return Volume
return function(m, o)
  local unit, weights = distance.metric(m)
  local searches = not distance.may_skip_search(weights)
  local inside = { weights = weights, scale = o.squared and 0 or unit, searches = searches }
  local outside = o.signed and { weights = weights, scale = -unit, searches = searches } or nil
  local turned <close> = transform(m, { inside, outside })
  return kit.volume.permute(turned, m.grid, SWAP_Y_AND_Z)
end
