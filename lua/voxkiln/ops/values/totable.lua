local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "totable",
  summary = "Every voxel, as one flat Lua list with x fastest.",
  inputs = { "volume|array" },
  results = { { name = "numbers", type = "list", of = "number", help = "a list of numbers" } },
  memory = 0,
  example = "assert(#vox.volume{size={4, 3, 2}}:totable() == 24)",
  run = kit.array.to_list,
})
