local spectrum = require("lib.spectrum")
local vox = require("voxkiln")

vox.operation({
  name = "ifft",
  summary = "The inverse of fft.",
  description = "It is NumPy's ifftn, which divides by the number of voxels that it transforms.",
  inputs = { { name = "real", type = "volume" }, { name = "imaginary", type = "aligned" } },
  options = { axes = spectrum.axes },
  results = spectrum.results,
  memory = spectrum.memory,
  example = [[
    local ramp = vox.map("x + y", {}, {like=vox.grid{size={11, 6, 3}}})
    local back = vox.ifft(ramp:fft())
    assert(math.abs(back:get(10, 5, 2) - 15) < 1e-4)
  ]],
  run = function(re, im, o)
    return spectrum.transform(re, im, o.axes, true)
  end,
})
