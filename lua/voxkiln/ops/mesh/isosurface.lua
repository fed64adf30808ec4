local isosurface = require("lib.isosurface")
local vox = require("voxkiln")

vox.operation({
  name = "isosurface",
  summary = "The surface on which a volume crosses a level, by marching cubes.",
  description = [[
    The mesh is manifold, its faces point outward, and its vertices are shared and in world
    coordinates. A voxel that equals the level, or is NaN, is outside. For a mask use level 0.5.
    A streamed volume gives the same mesh, streamed.
  ]],
  options = {
    level = { type = "finite", help = "the value on the surface" },
    closed = { type = "boolean", default = false, help = "cap it at the faces of the volume" },
    inside = { choices = { "above", "below" }, default = "above", help = "which side is solid" },
    normals = { type = "boolean", default = false, help = "add normals, from the gradient" },
  },
  results = { "mesh" },
  stream = function(v, o)
    return require("streamed.isosurface").run(v, o)
  end,
  example = [[
    local v = vox.volume{size={8, 8, 8}}
    v:set(4, 4, 4, 1)
    local m = v:isosurface{level=0.5}
    assert(m.face_count == 8 and m:is_closed())
  ]],
  run = isosurface.run,
})
