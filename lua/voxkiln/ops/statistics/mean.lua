local along = require("lib.along")
local vox = require("voxkiln")

vox.operation({
  name = "mean",
  summary = "The mean value, or that of each line along an axis.",
  description = [[
    NaN is left out. With no voxel left, the result is NaN. Along an axis it is an image, in memory
    and on the grid of the first `slice`. That is f32, or f64 from f64 and integers of 32 bits or
    more.
  ]],
  inputs = { "volume|array" },
  options = along.options,
  results = along.results,
  stream = true,
  example = [[
    local v = vox.volume{size={2, 1, 2}, data={0, 2, 6, 4}}
    assert(v:mean() == 3 and v:mean{axis="z"}:get(1) == 3)
  ]],
  run = along.run("mean"),
})
