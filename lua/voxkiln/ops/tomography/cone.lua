local circle = require("lib.circle")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local ARC = 360

vox.operation({
  name = "cone",
  summary = "Describes a circular or helical cone-beam scan about the z axis.",
  description = [[
    At angle a the source is at source_to_axis * (sin a, -cos a, 0), and the detector's columns step
    along (cos a, sin a, 0), as in ASTRA. A detector of one row makes a fan beam. A helix is at the
    isocenter's height halfway through its angles.
  ]],
  inputs = {},
  options = circle.options(ARC, {
    source_to_axis = { type = "finite", above = 0, help = "the radius of the source's path" },
    axis_to_detector = { type = "finite", optional = true, help = "0 puts it on the axis" },
    source_to_detector = {
      type = "finite",
      optional = true,
      above = 0,
      help = "instead of axis_to_detector",
    },
    pitch = { type = "finite", default = 0, help = "how far source and detector rise in a turn" },
    curved = {
      type = "boolean",
      default = false,
      help = "the detector's rows are arcs about the source, along which pixel is measured",
    },
  }),
  results = { "geometry" },
  example = [[
    local g = vox.cone{views=601, step=0.6, detector={1000, 500}, pixel=0.05, unit="mm",
                       source_to_axis=80, source_to_detector=200}
    assert(g.angles[601] == 360 and g.vectors[1][5] == 120)
  ]],
  ---@param o table
  run = function(o)
    if (o.axis_to_detector == nil) == (o.source_to_detector == nil) then
      kit.fail("needs either axis_to_detector or source_to_detector")
    end
    o.axis_to_detector = o.axis_to_detector or o.source_to_detector - o.source_to_axis
    if o.axis_to_detector < 0 then
      kit.fail(
        "the detector is %g from the source, which is short of the axis at %g; are the distances "
        .. "the right way round?", o.source_to_axis + o.axis_to_detector, o.source_to_axis)
    end
    return circle.new("cone", o, ARC)
  end,
})
