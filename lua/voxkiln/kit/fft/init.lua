-- Fourier transforms of any size, in NumPy's order and scale. docs/kit.md has each function.
local array = require("voxkiln.values.array")
local border = require("voxkiln.kit.border")
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")
local lines = require("voxkiln.kit.fft.lines")
local plans = require("voxkiln.kit.fft.plan")
local volume = require("voxkiln.values.volume")

local fft = { length = plans.length }

---@class Signal complex numbers: in two parts, or with the parts in turn in `re`
---@field re Volume|Array
---@field im? Volume|Array
---@field is_real? boolean `re` is all, and the imaginary parts are 0

---@class FftBox what is transformed of a real volume; it may reach beyond that
---@field from? integer[]
---@field size? integer[]
---@field border? string
---@field value? number

---@param signal Signal
---@return table
local function as_argument(signal)
  return { re = signal.re, im = signal.im or false, is_real = signal.is_real or false }
end

---@param length integer
---@param real? string f32 by default
---@return FftPlan
function fft.plan(length, real)
  return plans.new(length, real or "f32", function(taps, plan)
    local job = { real = real or "f32", plan = plan, count = 1, step = 1 }
    local signal = as_argument({ re = taps })
    lines.launch("complex_lines", job, { signal, signal }, 1, 1)
  end)
end

-- Transforms `from` into `to`, which may be the same.
---@param to Signal
---@param from Signal
---@param size integer[]
---@param axes string such as "xz"
---@param is_inverse? boolean
function fft.complex(to, from, size, axes, is_inverse)
  local step, real = 1, to.re.dtype
  for axis, length in ipairs(size) do
    if axes:find(("xyz"):sub(axis, axis)) and (length > 1 or from ~= to) then
      local plan <close> = fft.plan(length, real)
      local count = size[1] * size[2] * size[3] // length
      lines.launch("complex_lines", { real = real, plan = plan, count = count, step = step },
        { as_argument(to), as_argument(from) }, is_inverse and -1 or 1,
        is_inverse and 1 / length or 1)
      from = to
    end
    step = step * length
  end
end

-- Rows go in pairs only where the transform mixes them anyway, so a NaN reaches no other's result.
---@param v Volume
---@param axes string
---@param given? FftBox
---@return table box the Box of the template
---@return integer count of lines along x
---@return integer[] bins the spectrum's size
local function describe(v, axes, given)
  if not axes:find("x") then
    errors.fail("the axes of a real transform must include x, not just %q", axes)
  end
  local size, together = given and given.size or v.size, axes:find("y") and 2 or 1
  local from = given and given.from or { 0, 0, 0 }
  return { volume_size = v.size, from = from, size = size, rows_together = together },
    (size[2] + together - 1) // together * size[3], { size[1] // 2 + 1, size[2], size[3] }
end

---@param v Volume of f32 or f64, in memory
---@param axes string
---@param given? FftBox
---@return Array spectrum
function fft.real(v, axes, given)
  local box, count, bins = describe(v, axes, given)
  local beyond = { border = given and given.border or "constant", value = given and given.value }
  local signal = { re = array.empty(v.dtype, 2 * bins[1] * bins[2] * bins[3]) }
  local plan <close> = fft.plan(box.size[1], v.dtype)
  lines.launch("from_real", { real = v.dtype, plan = plan, count = count, step = 1 },
    { signal.re, v, box }, border.arguments(beyond, v.dtype))
  fft.complex(signal, signal, bins, (axes:gsub("x", "")))
  return signal.re
end

---@param spectrum Array it is overwritten
---@param target Grid|Volume a volume is written into
---@param axes string
---@param given? FftBox
---@return Volume
function fft.real_inverse(spectrum, target, axes, given)
  local real, signal = spectrum.dtype, { re = spectrum }
  local v = class.of(target) == "volume" and target or volume.empty(target --[[@as Grid]], real)
  ---@cast v Volume
  local box, count, bins = describe(v, axes, given)
  fft.complex(signal, signal, bins, (axes:gsub("x", "")), true)
  local plan <close> = fft.plan(box.size[1], real)
  lines.launch("to_real", { real = real, plan = plan, count = count, step = 1 },
    { v, spectrum, box }, 1 / box.size[1])
  return v
end

return fft
