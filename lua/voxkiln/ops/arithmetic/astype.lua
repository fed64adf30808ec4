local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "astype",
  summary = "Converts to another type, rounding and saturating.",
  description = "Values are never rescaled. Halves round to even, and as an integer NaN is 0.",
  options = { dtype = { type = "dtype", help = "the new type" } },
  results = { "volume" },
  halo = 0,
  memory = 8,
  example = [[
    local v = vox.volume{size={3, 1, 1}, data={-5, 2.6, 300}}:astype{dtype="u8"}
    assert(table.concat(v:totable(), " ") == "0 3 255")
  ]],
  ---@param o {dtype: string}
  run = function(v, o)
    if o.dtype == v.dtype then
      return kit.volume.share(v)
    end
    local kernels = kit.kernels("core/convert", { FROM = v.dtype, TO = o.dtype })
    local result = kit.volume.empty(v.grid, o.dtype)
    kernels.convert:launch(kit.launch.elements(v.voxels), result, v, v.voxels)
    return result
  end,
})
