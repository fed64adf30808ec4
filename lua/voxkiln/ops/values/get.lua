local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

vox.operation({
  name = "get",
  summary = "One voxel, or one element of an array, counted from 0.",
  description = "It waits for the device, so use totable for many. A 2D image needs no z.",
  inputs = {
    "volume|array",
    { name = "x", type = "integer" },
    { name = "y", type = "integer", optional = true },
    { name = "z", type = "integer", optional = true },
  },
  results = { "number" },
  stream = function(v, x, y, z)
    volume.index(v, x, y, z)
    local voxel <close> = kit.volume.read_box(v, { x, y or 0, z or 0 }, { 1, 1, 1 })
    return core.array_get(voxel, 0)
  end,
  example = "assert(vox.volume{size={4, 4, 4}, fill=7}:get(3, 0, 1) == 7)",
  ---@param target Volume|Array
  ---@param x integer
  ---@param y? integer
  ---@param z? integer
  ---@return number
  run = function(target, x, y, z)
    return core.array_get(target, volume.index(target, x, y, z))
  end,
})
