local extremes = require("lib.extremes")
local vox = require("voxkiln")
local window = require("lib.window")

vox.operation({
  name = "erode",
  summary = "The lowest value in a box or ball around each voxel.",
  description = "On a mask it shrinks the objects. NaN is passed over.",
  options = extremes.options(),
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = window.halo,
  memory = window.holding(3),
  example = [[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 4, 5, 6, 0, 2, 2}}
    assert(table.concat(v:erode{radius=1}:totable(), " ") == "0 0 4 0 0 0 2")
  ]],
  run = extremes.filter("MIN"),
})
