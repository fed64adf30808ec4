local expansion = require("lib.expansion")
local regions = require("lib.regions")
local vox = require("voxkiln")

vox.operation({
  name = "expand_labels",
  summary = "Grows labels into the background by a distance, without overlap.",
  description = [[
    A background voxel takes the label of the nearest labelled voxel, if that is at most `distance`
    away from centre to centre. Of several that are equally near, the lowest label wins. An infinite
    distance gives the Voronoi cells of the objects.
  ]],
  options = { distance = { type = "number", range = { 0, math.huge }, help = "in world units" } },
  results = { { type = "volume", help = "labels of u32" } },
  stream = true,
  cannot = { shear = "refuse" },
  example = [[
    local labels = vox.volume{size={7, 1, 1}, dtype="u32", spacing=2, data={0, 0, 0, 9, 0, 4, 0}}
    assert(table.concat(labels:expand_labels{distance=4}:totable(), " ") == "0 9 9 9 4 4 4")
  ]],
  ---@param o {distance: number}
  run = function(v, o)
    regions.check_labels(v, "labels")
    local expand = v.streamed and require("streamed.expansion") or expansion.of
    return expand(v, expansion.ruler(v, o.distance))
  end,
})
