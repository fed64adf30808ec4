local core = require("voxkiln.core")
local vox = require("voxkiln")

vox.operation({
  name = "totable",
  summary = "Every voxel, as one flat Lua list with x fastest.",
  inputs = { "volume|array" },
  results = { { name = "numbers", type = "list", of = "number", help = "a list of numbers" } },
  memory = 0,
  example = "assert(#vox.volume{size={4, 3, 2}}:totable() == 24)",
  ---@param source Volume|Array
  ---@return number[]
  run = function(source)
    return core.array_to_list(source)
  end,
})
