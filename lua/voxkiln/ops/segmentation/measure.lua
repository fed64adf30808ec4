local intensities = require("lib.intensities")
local vox = require("voxkiln")

vox.operation({
  name = "measure",
  summary = "A table of the size, place and shape of each label that is present.",
  description = [[
    The columns are label, voxels, volume, unit, centroid_x/y/z, min_x/y/z and max_x/y/z (voxel
    indices, inclusive), equivalent_diameter, surface_area, sphericity, axis_major, axis_middle,
    axis_minor and touches_border. Lengths are in world units. The surface is Crofton's estimate
    from 13 directions, and the axes are those of the ellipsoid with the same second moments.

    A 2D image also gets area, perimeter and circularity. Its equivalent_diameter is a disc's, and
    axis_major and axis_minor are an ellipse's.

    With several intensities by name, such as {dapi=v, gfp=w}, the columns are dapi_mean and so on.
    In the shell, write intensity.dapi=FILE.
  ]],
  options = {
    intensity = intensities.option("adds its mean, std, min, max and sum, leaving out NaN"),
    euler_number = {
      type = "boolean|connectivity",
      default = false,
      help = "adds that column, at this connectivity; true is 3",
    },
  },
  results = { "data table" },
  stream = true,
  example = [[
    local labels = vox.volume{size={4, 1, 1}, dtype="u32", spacing=2, data={0, 5, 5, 9}}
    local t = labels:measure{intensity=vox.volume{like=labels, data={1, 2, 3, 4}}}
    assert(#t == 2 and t[1].label == 5 and t[1].volume == 16 and t[1].mean == 2.5)
  ]],
  run = require("lib.measures"),
})
