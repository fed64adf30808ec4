local kit = require("voxkiln.kit")
local objects = require("lib.objects")
local vox = require("voxkiln")

local SWAP_WITH_Z = { x = { 3, 2, 1 }, y = { 1, 3, 2 } }
local PLANAR_BYTES = 10 -- a voxel, at most, for results and scratch

---@param m Volume
---@param connectivity integer
---@param is_planar boolean
---@return Volume
local function fill(m, connectivity, is_planar)
  local o = { connectivity = connectivity, inverted = true, is_planar = is_planar }
  local function is_open(gaps)
    return gaps:touching(is_planar and "xy" or "xyz")
  end
  return objects.sift_components(m, o, is_open, { most = 0, background = 1 })
end

---@param m Volume
---@param connectivity integer
---@return Volume
local function fill_planes(m, connectivity)
  local job = { label = "fill_holes", inputs = { m }, memory = PLANAR_BYTES }
  function job.run(_, slab)
    return fill(slab, connectivity, true)
  end
  return (kit.map_slabs(job))
end

vox.operation({
  name = "fill_holes",
  summary = "Fills holes: background that is not connected to the border.",
  description = "A 2D image is filled in its plane.",
  options = {
    connectivity = { type = "connectivity", default = 1, help = "of the background" },
    axis = { type = "axis", optional = true, help = "fills each slice across it by itself" },
  },
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local ring = vox.volume{size={3, 3, 1}, dtype="u8", data={0, 1, 0, 1, 0, 1, 0, 1, 0}}
    assert(ring:fill_holes{}:count() == 5 and ring:fill_holes{connectivity=2}:count() == 4)
  ]],
  ---@param o {connectivity: integer, axis: string?}
  run = function(m, o)
    local swap = SWAP_WITH_Z[o.axis]
    if not o.axis then
      return fill(m, o.connectivity, false)
    elseif not swap then
      return fill_planes(m, o.connectivity)
    end
    local mask <close> = m.streamed and kit.volume.share(m) or kit.volume.as_mask(m)
    local turned = kit.grid.new({ size = kit.vector.reorder(m.size, swap) })
    local swapped <close> = kit.volume.permute(mask --[[@as Volume]], turned, swap)
    local filled <close> = fill_planes(swapped, o.connectivity)
    return kit.volume.permute(filled, m.grid, swap)
  end,
})
