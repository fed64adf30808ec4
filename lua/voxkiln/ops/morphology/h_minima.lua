local options = require("lib.shared_options")
local reconstruction = require("lib.reconstruction")
local vox = require("voxkiln")

vox.operation({
  name = "h_minima",
  summary = "Marks the pits that lie at least h below their surroundings.",
  description = [[
    A voxel is marked if every path from it to a lower one first climbs by h or more. It is h_maxima
    with the values turned over.
  ]],
  options = options.with_h("the least depth of a pit"),
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={9, 4, 5, 0, 9}}
    assert(table.concat(v:h_minima{h=2}:totable(), " ") == "0 0 0 1 0")
  ]],
  run = reconstruction.h_transform("minima", "peaks"),
})
