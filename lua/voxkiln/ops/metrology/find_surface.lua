local Solid = require("lib.phases")
local surface_of = require("lib.surface")
local vox = require("voxkiln")

vox.operation({
  name = "find_surface",
  summary = "The surface of a scanned part, to a fraction of a voxel: surface determination.",
  description = [[
    It separates the part from the air, leaves out its pores and loose specks, and then moves each
    vertex to the edge nearby. So the result hardly depends on the level, on cupping or on blur. The
    part must be brighter than the air. Where it reaches the faces of the scan, the mesh is open.

    The mesh has normals. Its values are the sum of the two curvatures, per voxel and positive where
    it is convex. They are NaN where no clear edge was found, and `found.weak` is the share of
    those.
  ]],
  options = {
    level = {
      type = "finite",
      optional = true,
      help = "of the first guess; by default midway between the air and the material",
    },
    pores = { type = "boolean", default = false, help = "keeps the walls of closed pores" },
    specks = {
      type = "finite",
      default = 0.01,
      range = { 0, 1 },
      help = "leaves out bodies below this share of the largest; 1 keeps only that",
    },
    sigma = {
      type = "finite",
      default = 1,
      range = { 0.75, 2 },
      help = "in voxels; more gives less noise, but rounder edges",
    },
  },
  results = {
    { name = "surface", type = "mesh", help = "a mesh" },
    {
      name = "found",
      type = "table",
      fields = {
        level = "number", air = "number", material = "number", specks = "integer", weak = "number",
      },
      help = "what it found",
    },
  },
  stream = true,
  cannot = { single_slice = "refuse" },
  example = [[
    local ball = "clamp(8.5 - hypot(hypot(x - 13, y - 13), z - 13), 0, 1) * (1 + x / 100)"
    local surface = vox.map(ball, {}, {like=vox.grid{size={27, 27, 27}}}):find_surface()
    local low, high = surface:bounds()
    assert(math.abs(high.x - low.x - 16) < 0.1)
  ]],
  run = function(scan, o)
    local solid <close> = Solid.new(scan, o)
    local surface, weak = surface_of(solid, o)
    return surface, {
      level = solid.level,
      air = solid.air,
      material = solid.material,
      specks = solid.specks,
      weak = weak,
    }
  end,
})
