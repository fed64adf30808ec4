local kit = require("voxkiln.kit")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

vox.operation({
  name = "set",
  summary = "Changes one voxel in place.",
  description = "For an array, write `a:set(index, value)`. A value that does not fit is an error.",
  inputs = {
    "volume|array",
    { name = "x", type = "integer" },
    { name = "y", type = "value" },
    { name = "z", type = "value", optional = true },
    { name = "value", type = "value", optional = true },
  },
  results = { { type = "volume|array", help = "the same volume" } },
  stream = true,
  example = [[
    local v = vox.volume{size={4, 4, 4}, dtype="u8"}
    v:set(1, 2, 3, 200)
    assert(v:sum() == 200)
  ]],
  ---@param target Volume|Array
  ---@param x integer
  ---@param y number
  ---@param z? number
  ---@param value? number
  run = function(target, x, y, z, value)
    local index
    if kit.class.of(target) == "array" and not z then
      index, value = volume.index(target, x), y
    elseif value and z and math.tointeger(y) and math.tointeger(z) then
      index = volume.index(target, x, math.tointeger(y), math.tointeger(z))
    else
      kit.fail(
        "takes whole numbers x, y and z and then the value; for an array, the index and the value")
    end
    local bytes = kit.array.encode(target.dtype, value --[[@as number]])
    if kit.class.of(target) == "volume" and target.streamed then
      local voxel <close> =
        volume.wrap(kit.array.from_bytes(bytes, target.dtype), kit.grid.bare(1, 1, 1))
      kit.volume.write_box(target --[[@as Volume]], { x, math.floor(y), math.floor(z or 0) }, voxel)
    else
      kit.array.write(target, index * #bytes, bytes)
    end
    return target
  end,
})
