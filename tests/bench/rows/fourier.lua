local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local rows = {}

for row, input in pairs({ fft = "field", fft_odd = "odd_field" }) do
  rows[row] = function(inputs)
    local v = inputs[input]
    return function()
      local re <close>, im = v:fft()
      local back, _ <close> = vox.ifft(re, im)
      im:free()
      return back
    end
  end
  rows[row .. "_real"] = function(inputs)
    local v = inputs[input]
    return function()
      local spectrum <close> = kit.fft.real(v, "xyz")
      return kit.fft.real_inverse(spectrum, v.grid, "xyz")
    end
  end
end

function rows.convolve(inputs)
  local field, psf = inputs.field, inputs.psf
  return function()
    return field:convolve({ kernel = psf, border = "constant" })
  end
end

function rows.deconvolve(inputs)
  local light, psf = inputs.light, inputs.psf
  return function()
    return light:deconvolve({ psf = psf, iterations = 20 })
  end
end

return rows
