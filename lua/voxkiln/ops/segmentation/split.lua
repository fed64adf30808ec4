local components = require("lib.components")
local distance = require("lib.distance")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local watershed = require("lib.watershed")

vox.operation({
  name = "split",
  summary = "Labels the objects of a mask, and separates those that touch.",
  description = [[
    It is a watershed of the distance, downwards from its extended maxima. Two bodies are separated
    where the radius of each exceeds that of the neck between them by more than h. Every set voxel
    gets a label.
  ]],
  options = {
    h = { type = "finite", above = 0, help = "in world units; start with one voxel's side" },
    connectivity = kit.options.connectivity,
  },
  results = {
    { name = "labels", type = "volume", help = "labels of u32" },
    { name = "count", type = "integer", help = "their count" },
  },
  stream = true,
  cannot = { shear = "refuse" },
  example = [[
    local two_discs = vox.map("min(hypot(x - 10, y - 10), hypot(x - 24, y - 10)) < 8", {},
      {like=vox.grid{size={35, 21}}, dtype="u8"})
    local labels, n = two_discs:split{h=1}
    assert(n == 2 and labels:count() == two_discs:count())
  ]],
  ---@param o {h: number, connectivity: integer}
  run = function(m, o)
    local measure = m.streamed and require("streamed.distance") or distance.of
    local label = m.streamed and require("streamed.pieces").label or components.label
    local depth <close> = measure(m, { signed = false })
    local peaks <close> =
      depth:extended_maxima({ h = o.h, connectivity = o.connectivity, mask = m })
    local markers <close>, count = label(peaks, { connectivity = o.connectivity })
    peaks:free()
    local flood = { markers = markers, mask = m, connectivity = o.connectivity, is_inverted = true }
    return watershed(depth, flood), count
  end,
})
