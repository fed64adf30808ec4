local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "astype",
  summary = "Converts to another type, rounding and saturating.",
  description = "Values are never rescaled. Halves round to even, and as an integer NaN is 0.",
  inputs = { "volume|array" },
  options = { dtype = { type = "dtype", help = "the new type" } },
  results = { "volume|array" },
  halo = 0,
  memory = 8,
  example = [[
    local v = vox.volume{size={3, 1, 1}, data={-5, 2.6, 300}}:astype{dtype="u8"}
    assert(table.concat(v:totable(), " ") == "0 3 255")
  ]],
  ---@param o {dtype: string}
  run = function(v, o)
    local is_volume, count = kit.class.of(v) == "volume", kit.array.length(v)
    local result = o.dtype == v.dtype and kit.array.share(v) or kit.array.empty(o.dtype, count)
    if o.dtype ~= v.dtype and count > 0 then
      local kernels = kit.kernels("core/convert", { FROM = v.dtype, TO = o.dtype })
      kernels.convert:launch(kit.launch.elements(count), result, v, count)
    end
    return is_volume and kit.volume.wrap(result, v.grid) or result
  end,
})
