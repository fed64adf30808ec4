local kit = require("voxkiln.kit")
local medians = require("lib.medians")
local vox = require("voxkiln")
local window = require("lib.window")

local LARGEST_WINDOW = 1 << 24

vox.operation({
  name = "median",
  summary = "The median of a box around each voxel.",
  description = "NaN counts as higher than every number. The box may have up to 2^24 voxels.",
  options = kit.options.border({ radius = window.radius }),
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = window.halo,
  memory = window.holding(1),
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 90, 2, 3, 4}}
    assert(table.concat(v:median{radius=1}:totable(), " ") == "1 2 3 3 4")
  ]],
  ---@param o {radius: Vector, border: string, value: number?}
  run = function(v, o)
    local radius = window.within(v, o.radius)
    if (2.0 * radius.x + 1) * (2 * radius.y + 1) * (2 * radius.z + 1) > LARGEST_WINDOW then
      kit.fail("a radius of %s makes a window of more than 2^24 voxels, the limit", radius)
    end
    local out = kit.volume.empty(v.grid, v.dtype)
    if not (medians.by_networks(out, v, radius, o) or medians.by_radix(out, v, radius, o)) then
      medians.by_bisection(out, v, radius, o)
    end
    return out
  end,
})
