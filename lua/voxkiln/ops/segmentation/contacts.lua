local contacts = require("lib.contacts")
local regions = require("lib.regions")
local vox = require("voxkiln")

vox.operation({
  name = "contacts",
  summary = "A table with a row for each pair of labels that share a face.",
  description = [[
    The rows are in the order of `a` and then of `b`, with a < b. `area` is that of the shared voxel
    faces, which is up to 1.73 times too much for a slanted contact. `projected_area` is seen along
    the contact's normal, and is right for a flat one at any slant. The centroid and the normal,
    which points from a to b, are in the world.

    With `intensity`, `saddle` is the highest value that is found on both sides of one of the faces.
    For the distance transform, it is the radius of the largest ball that can pass.
  ]],
  options = {
    intensity = { type = "aligned", optional = true, help = "adds the column saddle" },
    background = { type = "boolean", default = false, help = "counts 0 as a label too" },
  },
  results = { "data table" },
  stream = true,
  example = [[
    local labels = vox.volume{size={3, 2, 1}, dtype="u32", data={1, 2, 0, 1, 2, 5}}
    local pairs = labels:contacts{}
    assert(#pairs == 2 and pairs[1].faces == 2 and pairs[2].a == 2 and pairs[2].b == 5)
  ]],
  ---@param o {intensity: Volume?, background: boolean}
  run = function(v, o)
    regions.check_labels(v, "labels")
    return contacts(v, o)
  end,
})
