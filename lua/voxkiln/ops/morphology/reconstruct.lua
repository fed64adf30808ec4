local options = require("lib.shared_options")
local reconstruction = require("lib.reconstruction")
local vox = require("voxkiln")

vox.operation({
  name = "reconstruct",
  summary = "Morphological reconstruction: spreads a seed as far as a limit allows.",
  description = [[
    By dilation, each voxel takes the highest seed that can reach it, capped by the lowest limit on
    the way. By erosion it is the other way up. A seed beyond its limit is an error. Voxels outside
    the mask keep the seed.
  ]],
  options = options.neighbourhood({
    limit = { type = "aligned", help = "the ceiling for dilation, or the floor for erosion" },
    method = {
      choices = { "dilation", "erosion" },
      default = "dilation",
      help = "which way it spreads",
    },
  }),
  results = { { type = "volume", help = "a volume of the narrowest type that holds both" } },
  stream = true,
  example = [[
    local limit = vox.volume{size={5, 1, 1}, dtype="u8", data={4, 9, 2, 8, 1}}
    local seed = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 6, 0, 0, 0}}
    assert(table.concat(seed:reconstruct{limit=limit}:totable(), " ") == "4 6 2 2 1")
  ]],
  run = reconstruction.reconstruct,
})
