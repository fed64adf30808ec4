local along = require("lib.along")
local vox = require("voxkiln")

vox.operation({
  name = "max",
  summary = "The highest value, or that of each line along an axis.",
  description = [[
    NaN is left out. With no voxel left, the result is NaN. Along an axis it is a projection, in
    memory and on the grid of the first `slice`. That has the volume's type, so for integers it is
    0 where no voxel is left.
  ]],
  inputs = { "volume|array" },
  options = along.options,
  results = along.results,
  stream = true,
  example = [[
    local v = vox.volume{size={2, 1, 2}, data={0, 2, 6, 4}}
    assert(v:max() == 6 and v:max{axis="z"}:get(1) == 4)
  ]],
  run = along.run("max"),
})
