local along = require("lib.along")
local vox = require("voxkiln")

vox.operation({
  name = "sum",
  summary = "The sum of the voxels, or of each line along an axis.",
  description = [[
    NaN is left out. Integer sums are exact up to 2^63; floats are summed in f64. Along an axis it
    is an image, in memory and on the grid of the first `slice`. That keeps the type of floats and
    of u64, and is otherwise i64.
  ]],
  inputs = { "volume|array" },
  options = along.options,
  results = along.results,
  stream = true,
  example = [[
    local v = vox.volume{size={2, 1, 2}, data={0, 2, 6, 4}}
    assert(v:sum() == 12 and v:sum{axis="z"}:get(1) == 6)
  ]],
  run = along.run("sum"),
})
