local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "stream",
  summary = "The same volume in the scratch folder, where its operations run in slabs.",
  description = "A volume that is streamed already stays as it is.",
  results = { { type = "volume", help = "a streamed volume" } },
  stream = true,
  example = [[
    local v = vox.volume{size={4, 4, 4}, fill=2}:stream()
    assert(v.streamed and (v + 1):sum() == 192)
  ]],
  run = function(v)
    return v.streamed and kit.volume.share(v) or require("voxkiln.stream.slabs").spill(v)
  end,
})
