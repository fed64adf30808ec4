-- Kernels that take each element by itself.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local volume = require("voxkiln.values.volume")

local elements = {}

---@param a Array|Volume
---@param value number
function elements.fill(a, value)
  local pattern, count = array.pattern(a.dtype, value), array.length(a)
  if pattern == 0 then
    return core.array_zero(a)
  end
  local kernels = kernel.builtin("core/fill", { BYTES = dtype.info[a.dtype].size })
  kernels.fill:launch(launch.elements(count), a, count, pattern)
end

-- `v` as u8, non-zero where it is set, for a kernel's `const u8 *`. Close it when done. No mask
-- gives false, which is the null pointer.
---@param v Volume|false|nil
---@return Volume|false
function elements.as_mask(v)
  if not v or v.dtype == "u8" then
    return v and volume.share(v) or false
  end
  local mask, kernels = volume.empty(v, "u8"), kernel.builtin("core/nonzero", { T = v.dtype })
  kernels.nonzero:launch(launch.elements(v.voxels), mask, v, v.voxels)
  return mask
end

return elements
