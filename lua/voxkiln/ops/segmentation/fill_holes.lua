local components = require("voxkiln.segmentation.components")
local regions = require("voxkiln.segmentation.regions")
local volume = require("voxkiln.volume")
local vox = require("voxkiln")

local SWAP_WITH_Z = { x = "zyx", y = "xzy" }

---@param m Volume
---@param connectivity integer
---@param is_planar boolean
---@return Volume
local function fill(m, connectivity, is_planar)
  local o = { connectivity = connectivity, inverted = true, is_planar = is_planar }
  local gaps <close> = regions.of((components.label(m, o)))
  local is_open <close> = gaps:touching(is_planar and "xy" or "xyz")
  return gaps:keep(is_open, { most = 0, background = 1 })
end

vox.operation({
  name = "fill_holes",
  summary = "Sets the zero voxels that have no way out of the volume.",
  description = "A 2D image is filled in its plane.",
  options = {
    connectivity = { type = "connectivity", default = 1, help = "of the way out" },
    axis = { type = "axis", optional = true, help = "fills each slice across it by itself" },
  },
  returns = "a mask",
  example = [[
    local ring = vox.volume{size={3, 3, 1}, dtype="u8", data={0, 1, 0, 1, 0, 1, 0, 1, 0}}
    assert(ring:fill_holes{}:count() == 5 and ring:fill_holes{connectivity=2}:count() == 4)
  ]],
  ---@param m Volume
  ---@param o {connectivity: integer, axis: string?}
  ---@return Volume
  run = function(m, o)
    local swap = { axes = SWAP_WITH_Z[o.axis] }
    if not swap.axes then
      return fill(m, o.connectivity, o.axis ~= nil)
    end
    local mask <close> = volume.as_mask(m)
    local swapped <close> = vox.permute(mask, swap)
    local filled <close> = fill(swapped, o.connectivity, true)
    return filled:permute(swap)
  end,
})
