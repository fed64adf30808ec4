local vox = require("voxkiln")

vox.operation({
  name = "load",
  summary = "All of a streamed volume, in device memory.",
  description = "A volume that is there already stays as it is.",
  returns = "a volume that is not streamed",
  stream = true,
  example = [[
    local v = vox.volume{size={4, 4, 4}, fill=2, stream=true}
    assert(v.streamed and not v:load().streamed)
  ]],
  ---@param v Volume
  ---@return Volume
  run = function(v)
    return require("voxkiln.stream.store").load(v)
  end,
})
