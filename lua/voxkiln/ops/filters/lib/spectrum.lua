-- What fft and ifft share.
local kit = require("voxkiln.kit")

local spectrum = {}

---@type Parameter
spectrum.axes = {
  choices = { "xyz", "xy", "xz", "yz", "x", "y", "z" },
  default = "xyz",
  help = "the axes to transform",
}

---@type Parameter[]
spectrum.results = {
  {
    name = "real",
    type = "volume",
    help = "the real part, as f32, or f64 from f64 and integers of 32 bits or more",
  },
  { name = "imaginary", type = "volume", help = "and the imaginary part" },
}

-- A declaration's `memory`: two results, and two converted inputs.
---@param v Volume
---@return integer
function spectrum.memory(v)
  return 4 * kit.dtype.info[kit.dtype.real(v.dtype)].size
end

---@param re Volume
---@param im Volume?
---@param axes string
---@param is_inverse boolean
---@return Volume re
---@return Volume im
function spectrum.transform(re, im, axes, is_inverse)
  local real = kit.dtype.real(re.dtype, (im or re).dtype)
  local parts <close> =
    kit.memory.holding({ re:astype({ dtype = real }), im and im:astype({ dtype = real }) })
  local to = { re = kit.volume.empty(re.grid, real), im = kit.volume.empty(re.grid, real) }
  kit.fft.complex(to, { re = parts[1], im = parts[2], is_real = not im }, re.size, axes, is_inverse)
  return to.re, to.im
end

return spectrum
