-- Python's operators on volumes. A comparison gives a mask.
local kit = require("voxkiln.kit")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

local operators = {}

local IS_ARITHMETIC = { ["+"] = true, ["-"] = true, ["*"] = true, ["/"] = true }
local BITWISE = { ["&"] = "a & b", ["|"] = "a | b", ["^"] = "(a | b) - (a & b)" }

-- What an integer compares alike with, in the place of a fraction, which f32 might round.
local WHOLE = { [">"] = math.floor, ["<="] = math.floor, ["<"] = math.ceil, [">="] = math.ceil }

-- One that holds the values of both.
---@param a Volume|number
---@param b Volume|number
---@return string
local function common_type(a, b)
  local first = kit.class.of(a) == "volume" and a or b --[[@as Volume]]
  local second = kit.class.of(b) == "volume" and b or a --[[@as Volume]]
  local one, other = kit.dtype.info[first.dtype], kit.dtype.info[second.dtype]
  if one.name:sub(1, 1) ~= other.name:sub(1, 1) then
    return "i64"
  end
  return one.size > other.size and one.name or other.name
end

-- In a comparison, Python puts a volume first.
---@param symbol string
---@param a Volume|number
---@param b Volume|number
---@return Volume
function operators.operate(symbol, a, b)
  if IS_ARITHMETIC[symbol] then
    return volume.arithmetic(symbol, a, b)
  elseif BITWISE[symbol] then
    return vox.map(BITWISE[symbol], { a = a, b = b }, { dtype = common_type(a, b) })
  end
  ---@cast a Volume
  if type(b) == "number" and b % 1 > 0 and not kit.dtype.info[a.dtype].is_float then
    b = WHOLE[symbol] and WHOLE[symbol](b) or 0 / 0
  end
  return vox.map(("a %s b"):format(symbol), { a = a, b = b }, { dtype = "u8" })
end

return operators
