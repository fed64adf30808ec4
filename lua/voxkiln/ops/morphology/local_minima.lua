local options = require("lib.shared_options")
local regional = require("lib.regional")
local vox = require("voxkiln")

vox.operation({
  name = "local_minima",
  summary = "Marks the voxels and plateaus that have no lower neighbour.",
  description = [[
    They may touch the border. A flat image has none.
  ]],
  options = options.neighbourhood(),
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 1, 3, 2, 0}}
    assert(table.concat(v:local_minima():totable(), " ") == "1 1 0 0 1")
  ]],
  run = regional.extrema("minima"),
})
