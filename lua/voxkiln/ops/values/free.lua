local vox = require("voxkiln")

vox.operation({
  name = "free",
  summary = "Releases the device memory now, without waiting for Lua's collector.",
  description = "`local v <close> = ...` does this when its block ends. Later use is an error.",
  inputs = { "volume|array|texture" },
  results = {},
  script_only = true,
  stream = true,
  example = [[
    local v = vox.volume{size={64, 64, 64}}
    local before = vox.stats().bytes_in_use
    v:free()
    assert(vox.stats().bytes_in_use < before)
  ]],
  ---@param value any
  run = function(value)
    getmetatable(value).__close(value)
  end,
})
