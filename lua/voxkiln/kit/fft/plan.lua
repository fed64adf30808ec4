-- How a line is transformed: the FftPlan of templates/include/fft.cuh.
local array = require("voxkiln.values.array")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local memory = require("voxkiln.kit.memory")

local plan = {}

local RADICES = { 16, 10, 9, 8, 7, 6, 5, 4, 3, 2 }
local LONGEST = 1 << 24 -- samples, which keeps the slots of a block's lines within an int

---@class FftPlan closing it frees its tables
---@field fields table<string, any> the argument for a kernel
---@field room integer the complex values that a line takes

local Plan = {}

function Plan:__close()
  local f = self.fields
  memory.close({ f.slots, f.places, f.butterflies, f.twiddles, f.chirp, f.chirp_spectrum })
end

-- The searches below would take longer than a transform on a GPU, so their results are kept.
---@type table<integer, integer[]|false>, table<integer, integer>
local known, padded_lengths = {}, {}

-- The fewest radices whose product is `length`, and of those the most even; the largest is last.
---@param length integer
---@return integer[]|false
local function factorize(length)
  if known[length] == nil then
    ---@type integer[]|false
    local best = length == 1 and {}
    for _, radix in ipairs(RADICES) do
      local rest = length % radix == 0 and factorize(length // radix)
      if rest then
        local all = { radix, table.unpack(rest) }
        table.sort(all)
        if not best or #all < #best or #all == #best and all[1] > best[1] then
          best = all
        end
      end
    end
    known[length] = best
  end
  return known[length]
end

-- The length to pad to. Passes cost more than samples do, so it is not always the shortest.
---@param least integer
---@return integer
function plan.length(least)
  local best, lowest = least, math.huge
  local function try(length, prime)
    if length >= least then
      local cost = length * (4 + #factorize(length))
      if cost < lowest or cost == lowest and length < best then
        best, lowest = length, cost
      end
      return
    end
    for _, next_prime in ipairs({ 7, 5, 3, 2 }) do
      if next_prime <= prime then
        try(length * next_prime, next_prime)
      end
    end
  end
  if not padded_lengths[least] then
    try(1, 7)
    padded_lengths[least] = best
  end
  return padded_lengths[least]
end

-- Strides are odd, so that those of no pass meet in one bank of shared memory.
---@param radices integer[]
---@param padded integer
---@return table[] passes
---@return integer room
---@return integer butterflies
local function lay_out(radices, padded)
  local passes, span, stride, first = {}, 1, 1, 0
  for p = #radices, 1, -1 do
    local radix = radices[p]
    local count = padded // radix
    passes[p] = { radix = radix, count = count, span = span, stride = stride, first = first }
    span, stride, first = span * radix, stride * radix | 1, first + count
  end
  return passes, stride, first
end

-- The tables for a length that has radices.
---@param length integer
---@param real string
---@return FftPlan
local function direct(length, real)
  local passes, room, butterflies = lay_out(factorize(length) --[[@as integer[] ]], length)
  local p = {
    length = length,
    padded = length,
    room = room,
    pass_count = #passes,
    passes = passes,
    slots = array.empty("i32", length),
    places = array.empty("i32", length),
    butterflies = array.empty("i32", 2 * math.max(butterflies, 1)),
    twiddles = array.empty(real, 2 * length),
    chirp = false,
    chirp_spectrum = false,
  }
  local k = kernel.builtin("core/fft_plan", { T = real }).tabulate
  k:launch(launch.threads(length), p.slots, p.places, p.butterflies, p.twiddles, p)
  return setmetatable({ fields = p, room = room }, Plan)
end

---@param length integer
---@param real string f32 or f64
---@param transform fun(signal: Array, p: FftPlan) of one line, in place
---@return FftPlan
function plan.new(length, real, transform)
  if length > LONGEST then
    errors.fail("an FFT takes up to %d samples along an axis, not %d", LONGEST, length)
  elseif factorize(length) then
    return direct(length, real)
  end
  local padded = plan.length(2 * length - 1)
  local p = direct(padded, real)
  local chirp, taps = array.empty(real, 2 * length), array.empty(real, 2 * padded)
  local k = kernel.builtin("core/fft_plan", { T = real }).make_chirp
  k:launch(launch.elements(padded), chirp, taps, length, padded)
  transform(taps, p)
  p.fields.length, p.fields.chirp, p.fields.chirp_spectrum = length, chirp, taps
  return p
end

return plan
