local spectrum = require("lib.spectrum")
local vox = require("voxkiln")

vox.operation({
  name = "fft",
  summary = "The discrete Fourier transform, of any size.",
  description = [[
    It is NumPy's fftn: it is not scaled, and the frequency 0 is the first voxel. Bin k of an axis
    of n voxels has k / n cycles per voxel, or (k - n) / n in the second half. The results keep the
    input's grid, so that ifft returns to it. Sides with no prime factor above 7 are the fastest.
    The error is about 2e-7 in f32, relative to the spectrum's norm. A NaN reaches every bin.
  ]],
  options = {
    axes = spectrum.axes,
    imaginary = { type = "aligned", optional = true, help = "the input's imaginary part" },
  },
  results = spectrum.results,
  memory = spectrum.memory,
  example = [[
    local wave = vox.map("cos(2 * pi * 3 * x / 12)", {}, {like=vox.grid{size={12, 5, 1}}})
    local re, im = wave:fft{axes="x"}
    assert(math.abs(re:get(3, 0) - 6) < 1e-4 and math.abs(im:get(3, 0)) < 1e-4)
  ]],
  run = function(v, o)
    return spectrum.transform(v, o.imaginary, o.axes, false)
  end,
})
