-- expand_labels of streamed labels. If slabs would be mostly overlap, they are only expanded along
-- x and y, and then bands of rows, which have every plane, along z.
local expansion = require("lib.expansion")
local kit = require("voxkiln.kit")

local BYTES = 24 -- a voxel: two sets of labels and squares, and slabs that are read and written
local SWAP_Y_AND_Z = { 1, 3, 2 } -- makes a band a slab, which can be stored

---@param v Volume
---@param ruler Ruler
---@return Volume labels
---@return Volume squares
local function within_planes(v, ruler)
  local job = { label = "expand_labels", inputs = { v } }
  function job.run(_, slab)
    local nearest = expansion.within_planes(slab, ruler)
    return nearest.labels, nearest.squares
  end

  return kit.map_slabs(job)
end

---@param labels Volume
---@param squares Volume
---@param ruler Ruler
---@return Volume turned with y and z swapped
local function across_planes(labels, squares, ruler)
  local size = labels.size
  local turned = kit.grid.new({ size = kit.vector.reorder(size, SWAP_Y_AND_Z) })
  local job = { label = "expand_labels", grid = turned, memory = 8 }
  function job.reads(y, rows)
    local from, band = { 0, y, 0 }, { size.x, rows, size.z }
    return {
      { volume = labels, from = from, size = band },
      { volume = squares, from = from, size = band },
    }
  end

  function job.run(slab, own_labels, own_squares)
    local share = kit.volume.share
    local nearest = { labels = share(own_labels), squares = share(own_squares) }
    local band <close> = expansion.across_planes(nearest, ruler)
    return kit.volume.permute(band, slab.grid, SWAP_Y_AND_Z)
  end

  return (kit.map_slabs(job))
end

---@param v Volume
---@param ruler Ruler
---@return Volume
return function(v, ruler)
  local reach = ruler.reach[3]
  if reach == 0 or kit.stream.depth(v, BYTES, 0) >= math.min(4 * reach, v.size.z) then
    return expansion.of(v, ruler)
  end
  local held <close> = kit.memory.holding({ within_planes(v, ruler) })
  local turned <close> = across_planes(held[1], held[2], ruler)
  return kit.volume.permute(turned, v.grid, SWAP_Y_AND_Z)
end
