local array = require("voxkiln.values.array")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

vox.operation({
  name = "copy",
  summary = "A copy with memory of its own.",
  inputs = { "volume|array" },
  returns = "a volume, or an array",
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
    if source._grid then
      return volume.wrap(array.copy(source._array), source._grid)
    end
    return array.copy(source --[[@as Array]])
  end,
})
