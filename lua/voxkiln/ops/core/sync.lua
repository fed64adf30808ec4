local core = require("voxkiln.core")
local vox = require("voxkiln")

vox.operation({
  name = "sync",
  summary = "Waits until the device has done all that was asked of it.",
  description = "Reading a value waits anyway, so only timing needs this.",
  inputs = {},
  results = {},
  script_only = true,
  example = "vox.sync()",
  run = core.sync,
})
