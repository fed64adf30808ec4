local extremes = require("lib.extremes")
local vox = require("voxkiln")
local window = require("lib.window")

vox.operation({
  name = "closing",
  summary = "Dilation and then erosion.",
  description = "It fills the dark parts that the box or ball does not fit into.",
  options = extremes.options(),
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = extremes.double_halo,
  memory = window.holding(4),
  example = [[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={4, 0, 4, 0, 0, 0, 4}}
    assert(table.concat(v:closing{radius=1}:totable(), " ") == "4 4 4 0 0 0 4")
  ]],
  run = extremes.filter("MAX", "MIN"),
})
