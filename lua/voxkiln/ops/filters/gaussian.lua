local kit = require("voxkiln.kit")
local separable = require("lib.separable")
local vox = require("voxkiln")

vox.operation({
  name = "gaussian",
  summary = "Gaussian blur, or its derivatives.",
  description = [[
    It is SciPy's gaussian_filter. Devices agree to about 1e-6 of the largest value in f32. A NaN
    spreads as far as the filter reaches.

    With `order` it is a derivative along the volume's own axes, per unit length: SciPy's, divided
    by the spacing to that power. As in SciPy, a constant has a second derivative of about 0.001 of
    its value over sigma squared, unless `truncate` is raised to 6.
  ]],
  options = kit.options.border({
    sigma = { type = "numbers", range = { 0, 1e5 }, help = "in voxels; 0 leaves an axis alone" },
    order = {
      type = "integers",
      range = { 0, 8 },
      default = 0,
      help = "of the derivative along each axis",
    },
    truncate = { type = "finite", range = { 1, 10 }, default = 4, help = "its reach, in sigmas" },
  }),
  results = {
    {
      type = "volume",
      help = "a volume of f32, or of f64 from f64 and integers of 32 bits or more",
    },
  },
  halo = function(o)
    local reach = kit.vector.build(function(axis)
      return separable.gaussian_radius(o.sigma[axis], o.truncate)
    end)
    return reach, o.border == "wrap"
  end,
  memory = function(v)
    return 2 * kit.dtype.info[kit.dtype.real(v.dtype)].size
  end,
  example = [[
    local spot = vox.volume{size={9, 9, 9}}
    spot:set(4, 4, 4, 1)
    assert(math.abs(spot:gaussian{sigma=1}:max() - (2 * math.pi) ^ -1.5) < 1e-5)
  ]],
  run = separable.gaussian,
})
