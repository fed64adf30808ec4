local conduct = require("lib.conduction")
local sample = require("lib.sample")
local vox = require("voxkiln")

vox.operation({
  name = "tortuosity",
  summary = "The tortuosity factor of a mask, from steady diffusion between two of its faces.",
  description = [[
    As in TauFactor, it is the mask's share of the volume, closed pores included, over its relative
    diffusivity. Straight channels give 1, and no path gives infinity. Over the porosity, it is the
    formation factor. Voxels are joined by their faces. It needs about 70 bytes for each voxel of
    the paths.
  ]],
  options = sample.options(),
  results = {
    { name = "tortuosity", type = "number", help = "the factor" },
    {
      name = "field",
      type = "volume",
      help = "the concentration, from 1 at the low face to 0 at the high one; NaN off the paths",
    },
  },
  cannot = { shear = "refuse" },
  example = [[
    local grid = vox.grid{size={8, 8, 20}}
    local tau, field = vox.map("x < 3", {}, {like=grid, dtype="u8"}):tortuosity{axis="z"}
    assert(math.abs(tau - 1) < 1e-3 and field:get(0, 0, 0) > 0.9)
  ]],
  ---@param o SampleOptions
  run = function(m, o)
    local mask <close> = sample.mask(m)
    local diffusivity, field = conduct("tortuosity", mask, nil, o)
    if diffusivity == 0 then
      return math.huge, field
    end
    -- The solver approaches from below, and nothing is straighter than straight.
    return math.max(mask:count() / mask.voxels / diffusivity, 1.0), field
  end,
})
