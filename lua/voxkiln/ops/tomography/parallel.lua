local circle = require("lib.circle")
local vox = require("voxkiln")

local ARC = 180

vox.operation({
  name = "parallel",
  summary = "Describes a parallel-beam scan about the z axis.",
  description = [[
    At angle a the rays run along (sin a, -cos a, 0), and the detector's columns step along
    (cos a, sin a, 0), as in ASTRA.
  ]],
  inputs = {},
  options = circle.options(ARC, {}),
  results = { "geometry" },
  example = [[
    local g = vox.parallel{views=180, detector={640, 2}, pixel=0.65, unit="um"}
    assert(g.views == 180 and g.angles[180] == 179)
  ]],
  ---@param o table
  run = function(o)
    return circle.new("parallel", o, ARC)
  end,
})
