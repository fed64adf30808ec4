local kit = require("voxkiln.kit")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

vox.operation({
  name = "fill",
  summary = "Sets every voxel to one value, in place.",
  inputs = { "volume|array" },
  options = { value = { type = "value", help = "it must fit the type" } },
  results = { { type = "volume|array", help = "the same volume" } },
  stream = function(v, o)
    local filled = vox.volume({ like = v, dtype = volume.store(v).dtype, fill = o.value })
    volume.set_store(v, assert(volume.store(filled)))
    return v
  end,
  example = "assert(vox.volume{size={4, 4, 4}}:fill{value=2}:sum() == 128)",
  ---@param target Volume|Array
  ---@param o {value: number}
  run = function(target, o)
    kit.array.fill(target, o.value)
    return target
  end,
})
