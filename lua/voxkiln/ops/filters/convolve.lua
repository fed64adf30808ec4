local convolution = require("lib.convolution")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local MOST_DIRECT_TAPS = 50 -- which take as long as the transforms do, on an H100
local SAME_SPACING = 0.02

-- A kernel with a unit was measured, and its voxels then have a size that matters.
---@param v Volume
---@param kernel Volume
local function check_spacing(v, kernel)
  if not (v.unit and kernel.unit) then
    return
  end
  local converted = kit.grid.convert(kernel.grid, v.unit)
  for axis, spacing in ipairs(converted.spacing) do
    if kernel.size[axis] > 1 and math.abs(spacing / v.spacing[axis] - 1) > SAME_SPACING then
      return kit.warn_once("the kernel's voxels are %s %s and the volume's %s, but they are taken "
        .. "to be alike; resample the kernel to the volume's spacing",
        kit.vector.join(converted.spacing, " x "), v.unit, kit.vector.join(v.spacing, " x "))
    end
  end
end

vox.operation({
  name = "convolve",
  summary = "Convolution with any kernel, directly or by FFT.",
  description = [[
    It is SciPy's ndimage.convolve: the kernel is flipped, and its centre is its voxel size // 2.
    By FFT, the error at every voxel is about 1e-7 of the largest values in its planes, in f32. A
    NaN spreads as far as the kernel's weights other than 0 reach; by FFT so does infinity, as NaN.
  ]],
  options = kit.options.border({
    kernel = { type = "volume", whole = true, help = "the weights, one for each voxel" },
    method = {
      choices = { "auto", "direct", "fft" },
      default = "auto",
      help = ("auto takes direct for up to %d weights other than 0"):format(MOST_DIRECT_TAPS),
    },
  }),
  results = {
    {
      type = "volume",
      help = "a volume of f32, or of f64 from f64 and integers of 32 bits or more",
    },
  },
  halo = function(o)
    return convolution.centre(o.kernel), o.border == "wrap"
  end,
  memory = function(v)
    return 5 * kit.dtype.info[kit.dtype.real(v.dtype)].size
  end,
  example = [[
    local ramp = vox.map("x * x", {}, {like=vox.grid{size={8, 4, 4}}})
    local slope = ramp:convolve{kernel=vox.volume{size={3, 1, 1}, data={0.5, 0, -0.5}}}
    assert(slope:get(3, 0, 0) == 6)
  ]],
  run = function(v, o)
    kit.border.arguments(o, kit.dtype.real(v.dtype))
    local weights = kit.summarize(o.kernel)
    if not convolution.is_finite(o.kernel, weights) then
      kit.fail("the kernel has NaN or infinity among its weights")
    end
    check_spacing(v, o.kernel)
    local taps = weights.nonzero
    if taps == 0 then
      return kit.volume.zeros(v.grid, kit.dtype.real(v.dtype))
    end
    local is_direct = o.method == "direct" or o.method == "auto" and taps <= MOST_DIRECT_TAPS
    return (is_direct and convolution.direct or convolution.fft)(v, o.kernel, o)
  end,
})
