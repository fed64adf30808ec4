local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local vector, volume = kit.vector, kit.volume

local INDEX = { type = "integer", optional = true, range = { 0 }, help = "the plane's index" }

vox.operation({
  name = "slice",
  summary = "One plane, as a 2D image.",
  description = [[
    Give one of x, y and z. The two other axes, in their order, become the image's x and y. Its
    grid keeps it where it was in the world.
  ]],
  options = { x = INDEX, y = INDEX, z = INDEX },
  results = { { type = "volume", help = "a volume of one slice, in memory" } },
  stream = true,
  example = [[
    local side = vox.volume{size={4, 5, 6}}:slice{x=2}
    assert(side.size.x == 5 and side.size.y == 6 and side.size.z == 1)
  ]],
  ---@param o table<string, integer>
  run = function(v, o)
    local name, index = next(o)
    if not name or next(o, name) then
      kit.fail("needs exactly one of x=, y= and z=")
    end
    ---@cast name string
    ---@cast index integer
    local from, size, axis = vector.new(0, 0, 0), v.size, vector.axes[name]
    if index >= size[axis] then
      kit.fail("%s must be from 0 to %d, not %d", name, size[axis] - 1, index)
    end
    from[axis], size[axis] = index, 1
    local plane <close> = volume.read_box(v, from, size)
    return volume.share(plane, kit.grid.slice(v.grid, name, index))
  end,
})
