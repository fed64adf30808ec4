local array = require("voxkiln.array")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local volume = require("voxkiln.volume")
local vox = require("voxkiln")

local GROUPS = 24 -- of consecutive views, each averaged

vox.operation({
  name = "remove_rings",
  summary = "Evens out the detector pixels that would reconstruct as rings.",
  description = [[
    It takes line integrals. Each pixel loses what it has, through most of the scan, above the
    median of its neighbours in the row. A pixel that is stuck, and any value that is not finite, is
    interpolated from the sound ones beside it. A real ring about the axis that is thinner than
    `radius` is weakened too.
  ]],
  options = {
    radius = {
      type = "integer",
      default = 5,
      range = { 1, 50 },
      help = "the widest stripe to remove, in columns",
    },
  },
  returns = "an f32 volume",
  example = [[
    local striped = vox.map("z + 0.5 * (x == 9)", {}, {like=vox.grid{size={20, 1, 8}}})
    assert(striped:remove_rings():get(9, 0, 3) == 3)
  ]],
  ---@param projections Volume
  ---@param o {radius: integer}
  ---@return Volume
  run = function(projections, o)
    local kernels, size = kernel.builtin("tomography/rings", {}), projections.size
    local pixels, groups = size.x * size.y, math.min(launch.divide_up(size.z, 2), GROUPS)
    local values <close> = projections:astype({ dtype = "f32" })
    local means <close> = array.empty("f32", pixels * groups)
    local activity <close> = array.empty("f32", pixels)
    local excess <close> = array.empty("f32", pixels)
    local stripes <close> = array.empty("f32", pixels)
    local out = volume.empty(projections.grid, "f32")
    kernels.profile:launch(launch.elements(pixels), means, activity, values, pixels, size.z, groups)
    kernels.diagnose:launch(
      launch.elements(pixels),
      excess,
      means,
      activity,
      { size.x, size.y, groups },
      o.radius
    )
    kernels.refine:launch(launch.elements(pixels), stripes, excess, { size.x, size.y }, o.radius)
    kernels.correct:launch(launch.elements(out.voxels), out, values, size, stripes, o.radius)
    return out
  end,
})
