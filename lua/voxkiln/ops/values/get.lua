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
  stream = true,
  example = "assert(vox.volume{size={4, 4, 4}, fill=7}:get(3, 0, 1) == 7)",
  ---@param target Volume|Array
  ---@param x integer
  ---@param y? integer
  ---@param z? integer
  run = function(target, x, y, z)
    local index = volume.index(target, x, y, z)
    local voxel <close> = kit.class.of(target) == "volume" and target.streamed
      and kit.volume.read_box(target --[[@as Volume]], { x, y or 0, z or 0 }, { 1, 1, 1 })
    return kit.array.get(voxel or target, voxel and 0 or index)
  end,
})
