-- What lies beyond a volume's faces, for the operations that read there. The modes are SciPy's.
local boxes = require("voxkiln.kit.boxes")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local volume = require("voxkiln.values.volume")

local border = {}

---@class Border
---@field border string
---@field value? number

local MODES = { nearest = 0, reflect = 1, mirror = 2, wrap = 3, constant = 4 } -- as in border.cuh

-- The border's two kernel arguments. The constant must fit the type `name`.
---@param o Border
---@param name string
---@return integer mode
---@return number constant
function border.arguments(o, name)
  local value = o.value or 0
  if o.value and o.border ~= "constant" then
    errors.fail('value is for border="constant", but the border is %s', o.border)
  elseif o.value and not dtype.holds(name, value) then
    errors.fail("the border's value %s does not fit the volume's type %s; use astype", value, name)
  end
  return MODES[o.border], value
end

-- As fold in border.cuh.
---@param at integer
---@param length integer
---@param mode string
---@return integer
local function fold(at, length, mode)
  if mode == "nearest" or length == 1 then
    return math.min(math.max(at, 0), length - 1)
  end
  local period = mode == "wrap" and length or 2 * (mode == "mirror" and length - 1 or length)
  local phase = at % period
  return phase < length and phase or period - phase - (mode == "reflect" and 1 or 0)
end

-- Planes of any volume, in memory. They may lie beyond its ends, by any mode but the constant.
-- Each run of planes whose sources are side by side is read at once.
---@param v Volume
---@param z integer
---@param depth integer
---@param mode string
---@return Volume
function border.read_planes(v, z, depth, mode)
  local result, bytes = volume.empty(grid.planes(v.grid, z, depth), v.dtype), volume.plane_bytes(v)
  local done, length = 0, v.size.z
  while done < depth do
    local sources = { fold(z + done, length, mode) }
    local low, high = sources[1], sources[1]
    for at = z + done + 1, z + depth - 1 do
      local source = fold(at, length, mode)
      if source < low - 1 or source > high + 1 then
        break
      end
      sources[#sources + 1], low, high = source, math.min(low, source), math.max(high, source)
    end
    local run <close> = boxes.planes(v, low, high - low + 1)
    for i, source in ipairs(sources) do
      core.array_copy(result, (done + i - 1) * bytes, run, (source - low) * bytes, bytes)
    end
    done = done + #sources
  end
  return result
end

return border
