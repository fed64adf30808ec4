local core = require("voxkiln.core")
local vox = require("voxkiln")

vox.operation({
  name = "clock",
  summary = "Wall-clock seconds, after waiting for the device.",
  inputs = {},
  results = { { type = "number", help = "seconds since some fixed moment" } },
  script_only = true,
  example = [[
    local start = vox.clock()
    vox.volume{size={64, 64, 64}, fill=1}
    assert(vox.clock() > start)
  ]],
  run = function()
    core.sync()
    return core.seconds()
  end,
})
