local options = require("lib.shared_options")
local regional = require("lib.regional")
local vox = require("voxkiln")

vox.operation({
  name = "local_maxima",
  summary = "Marks the voxels and plateaus that have no higher neighbour.",
  description = [[
    They may touch the border. A flat image has none.
  ]],
  options = options.neighbourhood(),
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={3, 3, 1, 2, 5}}
    assert(table.concat(v:local_maxima():totable(), " ") == "1 1 0 0 1")
  ]],
  run = regional.extrema("maxima"),
})
