local extremes = require("lib.extremes")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local window = require("lib.window")

vox.operation({
  name = "top_hat",
  summary = "A volume minus its opening: the bright details, without an uneven background.",
  description = "Differences that do not fit the type saturate.",
  options = extremes.options({
    dark = { type = "boolean", default = false, help = "the closing minus the volume instead" },
  }),
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = extremes.double_halo,
  memory = window.holding(4),
  example = [[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={1, 9, 1, 4, 4, 4, 1}}
    assert(table.concat(v:top_hat{radius=1}:totable(), " ") == "0 8 0 0 0 0 0")
  ]],
  ---@param o Element|{dark: boolean}
  run = function(v, o)
    local result = (o.dark and extremes.filter("MAX", "MIN") or extremes.filter("MIN", "MAX"))(v, o)
    local higher, lower = o.dark and result or v, o.dark and v or result
    local k = kit.kernels("filters/difference", { T = v.dtype }).difference
    k:launch(kit.launch.elements(v.voxels), result, higher, lower, v.voxels)
    return result
  end,
})
