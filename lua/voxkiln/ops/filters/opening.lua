local extremes = require("lib.extremes")
local vox = require("voxkiln")
local window = require("lib.window")

vox.operation({
  name = "opening",
  summary = "Erosion and then dilation.",
  description = "It removes the bright parts that the box or ball does not fit into.",
  options = extremes.options(),
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = extremes.double_halo,
  memory = window.holding(4),
  example = [[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 9, 0, 4, 4, 4, 0}}
    assert(table.concat(v:opening{radius=1}:totable(), " ") == "0 0 0 4 4 4 0")
  ]],
  run = extremes.filter("MIN", "MAX"),
})
