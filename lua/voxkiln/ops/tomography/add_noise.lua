local frames = require("lib.frames")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "add_noise",
  summary = "Adds the Poisson noise of counting photons to line integrals.",
  description = [[
    A pixel counts a Poisson number of photons with the mean photons * exp(-p), and becomes
    log(photons / count), where a count of 0 is taken as a half. A seed gives the same counts on
    every device.
  ]],
  options = {
    photons = { type = "finite", above = 0, help = "incident photons per pixel" },
    seed = { type = "integer", default = 0, help = "of the random numbers" },
    counts = { type = "boolean", default = false, help = "give the counts, as a detector would" },
  },
  results = { { type = "volume", help = "an f32 volume" } },
  stream = true,
  example = [[
    local noisy = vox.volume{size={64, 64, 4}}:add_noise{photons=10000, seed=1}
    assert(math.abs(noisy:std() - 0.01) < 0.001)
  ]],
  ---@param o {photons: number, seed: integer, counts: boolean}
  run = function(projections, o)
    local kernels, pixels = kit.kernels("tomography/noise"), projections.size.x * projections.size.y
    return frames.by_views("add_noise", projections, function(views, first)
      local values <close> = views:astype({ dtype = "f32" })
      local out, shape = kit.volume.empty(views.grid, "f32"), kit.launch.elements(views.voxels)
      kernels.add_noise:launch(shape, out, values, first * pixels, out.voxels, o.photons, o.seed,
        o.counts)
      return out
    end)
  end,
})
