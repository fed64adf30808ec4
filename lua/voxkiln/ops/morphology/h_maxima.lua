local options = require("lib.shared_options")
local reconstruction = require("lib.reconstruction")
local vox = require("voxkiln")

vox.operation({
  name = "h_maxima",
  summary = "Marks the peaks that stand at least h above their surroundings.",
  description = [[
    A voxel is marked if every path from it to a higher one first drops by h or more. That is where
    f - h, reconstructed by dilation under f, is unchanged. Peaks may touch the border. Nothing is
    marked if h exceeds the range of the values.
  ]],
  options = options.with_h("the least height of a peak"),
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 5, 4, 9, 0}}
    assert(table.concat(v:h_maxima{h=2}:totable(), " ") == "0 0 0 1 0")
  ]],
  run = reconstruction.h_transform("maxima", "peaks"),
})
