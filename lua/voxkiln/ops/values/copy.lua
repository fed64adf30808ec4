local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "copy",
  summary = "A copy with memory of its own.",
  inputs = { "volume|array" },
  results = { "volume|array" },
  stream = function(v)
    return kit.volume.share(v) -- set and fill make new files
  end,
  example = [[
    local v = vox.volume{size={4, 4, 4}}
    v:copy():fill{value=1}
    assert(v:sum() == 0)
  ]],
  ---@param source Volume|Array
  run = function(source)
    local copy = kit.array.copy(source)
    return kit.class.of(source) == "volume" and kit.volume.wrap(copy, source.grid) or copy
  end,
})
