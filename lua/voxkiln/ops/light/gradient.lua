local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "gradient",
  summary = "The derivatives along the volume's x, y and z, per unit length.",
  description = [[
    `central` is NumPy's gradient, one-sided on the border. `sobel` is SciPy's, with the border
    repeated, divided by 32 and by the spacing. The results are f32, or f64 from f64 and from
    32- and 64-bit integers. Devices agree exactly.
  ]],
  options = {
    method = { choices = { "central", "sobel" }, default = "central", help = "sobel also smooths" },
  },
  results = {
    { name = "dx", type = "volume", help = "the derivative along x" },
    { name = "dy", type = "volume", help = "that along y" },
    { name = "dz", type = "volume", help = "that along z" },
  },
  halo = 1,
  cannot = { shear = "warn" },
  example = [[
    local gx, gy = vox.volume{size={3, 1, 1}, spacing=0.5, data={0, 1, 4}}:gradient()
    assert(gx:get(1) == 4 and gy:get(1) == 0)
  ]],
  ---@param o {method: string}
  run = function(v, o)
    local real = kit.dtype.real(v.dtype)
    local params = { T = v.dtype, REAL = real, SOBEL = o.method == "sobel" and 1 or 0 }
    local gradient = kit.kernels("light/gradient", params).gradient
    local gx, gy, gz =
      kit.volume.empty(v.grid, real), kit.volume.empty(v.grid, real), kit.volume.empty(v.grid, real)
    gradient:launch(kit.launch.elements(v.voxels), gx, gy, gz, v, v.size, v.spacing)
    return gx, gy, gz
  end,
})
