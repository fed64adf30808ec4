local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

vox.operation({
  name = "copy",
  summary = "A copy with memory of its own.",
  inputs = { "volume|array" },
  results = { "volume|array" },
  stream = function(v)
    return volume.share(v) -- set and fill make new files
  end,
  example = [[
    local v = vox.volume{size={4, 4, 4}}
    v:copy():fill{value=1}
    assert(v:sum() == 0)
  ]],
  ---@param source Volume|Array
  ---@return Volume|Array
  run = function(source)
    local copy = array.copy(source)
    return class.of(source) == "volume" and volume.wrap(copy, source.grid) or copy
  end,
})
