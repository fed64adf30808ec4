local components = require("lib.components")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "label",
  summary = "Connected-component labelling of a mask.",
  description = "Components are numbered from 1 by their first voxel in memory order, as in SciPy.",
  options = { connectivity = kit.options.connectivity },
  results = {
    { name = "labels", type = "volume", help = "labels of u32" },
    { name = "count", type = "integer", help = "their count" },
  },
  stream = function(v, o)
    return require("streamed.pieces").label(v, o)
  end,
  example = [[
    local labels, n = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 1, 0, 0, 1}}:label{}
    assert(n == 2 and table.concat(labels:totable(), " ") == "1 1 0 0 2")
  ]],
  run = components.label,
})
