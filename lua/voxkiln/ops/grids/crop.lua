local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "crop",
  summary = "A box of voxels, which keep their places in the world.",
  options = {
    from = { type = "voxel", default = { 0, 0, 0 }, range = { 0 }, help = "its first voxel" },
    size = { type = "size", optional = true, above = 0, help = "by default, all that follow" },
  },
  results = { "volume" },
  stream = true,
  example = [[
    local part = vox.volume{size={8, 8, 8}, spacing=2}:crop{from={1, 0, 0}, size={4, 4, 2}}
    assert(part.size.z == 2 and part.origin.x == 2)
  ]],
  ---@param o {from: Vector, size: Vector?}
  run = function(v, o)
    local room = kit.vector.add(v.size, o.from, -1)
    local size = o.size or room
    for axis = 1, 3 do
      if room[axis] < 1 or size[axis] > room[axis] then
        kit.fail(
          "the box from %s%s reaches outside the volume, which is %s with voxels counted from 0",
          o.from, o.size and " of size " .. tostring(o.size) or "", kit.vector.join(v.size, " x "))
      end
    end
    return kit.volume.window(v, kit.grid.box(v.grid, o.from, size), o.from, { 1, 1, 1 }, 0)
  end,
})
