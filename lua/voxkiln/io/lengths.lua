-- Units of length, and numbers, as files write them.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")

local lengths = {}

lengths.FLOAT_DIGITS = 7 -- that a 32-bit float is good to

-- For each of our units, the other names that it has, and how many of it each of those is.
local NAMES = {
  m = { m = 1, meter = 1, metre = 1 },
  mm = { mm = 1, millimeter = 1, millimetre = 1, cm = 10, centimeter = 10, centimetre = 10 },
  um = { um = 1, micron = 1, micrometer = 1, micrometre = 1 },
  nm = { nm = 1, nanometer = 1, nanometre = 1 },
  angstrom = { angstrom = 1, a = 1, pm = 0.01 },
}
NAMES.mm["in"], NAMES.mm.inch, NAMES.mm.inches = 25.4, 25.4, 25.4
-- Micro and mu, and the letter and the sign for angstrom, in UTF-8 and Latin-1.
NAMES.um["\u{b5}m"], NAMES.um["\u{3bc}m"], NAMES.um["\xb5m"] = 1, 1, 1
NAMES.angstrom["\u{c5}"], NAMES.angstrom["\u{212b}"], NAMES.angstrom["\xc5"] = 1, 1, 1

local NOT_UNITS = { [""] = true, pixel = true, px = true, voxel = true, ["reference frame"] = true }

-- Our unit for a file's, and how many of ours that is.
---@param path string
---@param name string?
---@return string? unit
---@return number factor
local function find_unit(path, name)
  local key = (name or ""):sub(1, 40):match("^%s*(.*%S)") or ""
  key = key:gsub("[A-Z]", string.lower)
  local singular = key:gsub("s$", "")
  for unit, factors in pairs(NAMES) do
    local factor = factors[key] or (#key > 3 and factors[singular]) -- ms is not metres
    if factor then
      return unit, factor
    end
  end
  if not NOT_UNITS[singular] then
    formats.note(path, "has the unknown unit %q; unit= names one", name)
  end
  return nil, 1
end

-- One unit for three axes that may each name their own: that of x. Lengths along each axis are to
-- be multiplied by its factor.
---@param path string
---@param names (string?)[]
---@return string? unit
---@return number[] factors
function lengths.common_unit(path, names)
  local unit, factor = find_unit(path, names[1])
  local factors = { factor, factor, factor }
  for axis = 2, 3 do
    if unit and names[axis] and names[axis] ~= names[1] then
      local own, own_factor = find_unit(path, names[axis])
      factors[axis] = own and own_factor * grid.metres[own] / grid.metres[unit] or factor
    end
  end
  return unit, factors
end

-- A product or a quotient of a file's decimals, without the noise of their binary forms.
---@param number number
---@param digits integer that the file holds
---@return number
function lengths.tidy(number, digits)
  return tonumber(("%%.%dg"):format(digits):format(number)) or number
end

-- The words of a text as numbers, or nil unless there are just `count` of them. NaN is one.
---@param text string?
---@param count integer
---@return number[]?
function lengths.parse(text, count)
  local numbers = {}
  for word in (text or ""):gmatch("%S+") do
    local number = tonumber(word) or (word:lower():find("^[-+]?nan$") and 0 / 0)
    if not number or #numbers == count then
      return nil
    end
    numbers[#numbers + 1] = number
  end
  return #numbers == count and numbers or nil
end

-- The same, for whole numbers that are small enough to be added.
---@param text string?
---@param count integer
---@return integer[]?
function lengths.parse_whole(text, count)
  local numbers = lengths.parse(text, count)
  for i, number in ipairs(numbers or {}) do
    if not (math.tointeger(number) and math.abs(number + 0.0) < 2 ^ 53) then
      return nil
    end
    assert(numbers)[i] = math.tointeger(number)
  end
  return numbers
end

-- Text that reads back as exactly these numbers.
---@param numbers number[]
---@param separator string
---@return string
function lengths.join(numbers, separator)
  local words = {}
  for i, number in ipairs(numbers) do
    words[i] = core.format_number(number)
  end
  return table.concat(words, separator)
end

return lengths
