local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local grid, vector = kit.grid, kit.vector

local WIDTHS = { 0, grid.LONGEST_SIDE }

vox.operation({
  name = "pad",
  summary = "Adds voxels all round. The old ones keep their places in the world.",
  options = {
    width = { type = "integers", range = WIDTHS, help = "voxels on each side" },
    after = {
      type = "integers",
      optional = true,
      range = WIDTHS,
      help = "on the far sides, if not `width`",
    },
    value = { type = "value", default = 0, help = "of the new voxels" },
  },
  results = { "volume" },
  stream = true,
  example = [[
    local padded = vox.volume{size={4, 4, 4}, fill=1}:pad{width={2, 2, 0}}
    assert(padded.size.x == 8 and padded:sum() == 64)
  ]],
  ---@param o {width: Vector, after: Vector?, value: number}
  run = function(v, o)
    local size = vector.add(vector.add(o.width, v.size), o.after or o.width)
    local from = vector.scale(o.width, -1)
    return kit.volume.window(v, grid.box(v.grid, from, size), from, { 1, 1, 1 }, o.value)
  end,
})
