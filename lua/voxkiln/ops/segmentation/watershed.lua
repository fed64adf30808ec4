local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")
local watershed = require("lib.watershed")

vox.operation({
  name = "watershed",
  summary = "Marker-controlled watershed segmentation.",
  description = [[
    A voxel takes the label of the neighbour that the flood reached first. Plateaus are shared by
    the steps across them, and the result is the same on every device and in every run. Voxels that
    no marker can reach, outside the mask or NaN are 0, and so without markers all are.
  ]],
  options = {
    markers = { type = "aligned", help = "labels where the floods start, and 0 elsewhere" },
    mask = { type = "aligned", optional = true, help = "no flood enters where this is 0" },
    connectivity = { type = "connectivity", default = 1, help = kit.options.connectivity.help },
    lines = { type = "boolean", default = false, help = "leaves 0 between different labels" },
  },
  results = { { type = "volume", help = "labels of u32" } },
  stream = true,
  example = [[
    local relief = vox.volume{size={6, 1, 1}, data={0, 2, 9, 3, 2, 1}}
    local markers = vox.volume{size={6, 1, 1}, dtype="u32", data={7, 0, 0, 0, 0, 8}}
    assert(table.concat(relief:watershed{markers=markers}:totable(), " ") == "7 7 7 8 8 8")
  ]],
  ---@param o Flood
  run = function(relief, o)
    local markers <close> = regions.as_labels(o.markers, "markers")
    o.markers = markers
    return watershed(relief, o)
  end,
})
