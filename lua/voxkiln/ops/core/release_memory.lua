local core = require("voxkiln.core")
local vox = require("voxkiln")

vox.operation({
  name = "release_memory",
  summary = "Gives back the device memory that no value uses, for other programs and libraries.",
  description = "Otherwise a GPU's memory is kept once it has been used, which makes reuse fast.",
  inputs = {},
  results = {},
  script_only = true,
  example = [[
    vox.release_memory()
    local before = vox.stats().bytes_in_use
    vox.array{length=1000}
    vox.release_memory()
    assert(vox.stats().bytes_in_use == before)
  ]],
  run = core.release_memory,
})
