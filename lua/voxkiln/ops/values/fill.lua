local array = require("voxkiln.values.array")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

vox.operation({
  name = "fill",
  summary = "Sets every voxel to one value, in place.",
  inputs = { "volume|array" },
  options = { value = { type = "value", help = "it must fit the type" } },
  returns = "the same volume",
  stream = function(v, o)
    volume.check_alive(v)
    local filled = vox.volume({ like = v, dtype = v.dtype, fill = o.value })
    v._store = filled._store
    return v
  end,
  example = "assert(vox.volume{size={4, 4, 4}}:fill{value=2}:sum() == 128)",
  ---@param target Volume|Array
  ---@param o {value: number}
  ---@return Volume|Array
  run = function(target, o)
    array.fill(target._array or target, o.value)
    return target
  end,
})
