-- Finds the parts of an expression that are whole numbers, how large they may be, and so which of
-- them floats would get wrong. Only those are computed in integers, which is slower.
local kit = require("voxkiln.kit")

local ranges = {}

local FIRST_GAP = { f32 = 2.0 ^ 24, f64 = 2.0 ^ 53 } -- from here on, whole numbers are missing
local FITS_I64, FITS_INTEGER = 2.0 ^ 62, 2.0 ^ 117
local LARGEST = 2.0 ^ 500 -- so that a product of two bounds is finite
local FLOAT = { low = -2.0 ^ 63, high = 2.0 ^ 63 } -- as an operand of a bitwise operator

---@class Node
---@field low? number of a whole number only
---@field high? number
---@field is_known? boolean
---@field is_large? boolean it may lie where `real` has gaps
---@field is_rounded? boolean as a `real` it may be off
---@field compounds? boolean an operand is rounded
---@field is_exact? boolean computed in integers even where only a float is wanted of it
---@field is_precious? boolean so is arithmetic on it: its low bits are data, not noise
---@field is_wide? boolean i64 may not hold it: it is too large, or it may fail
---@field may_fail? boolean it may be NaN or infinite
---@field may_overflow? boolean it needs more bits than Integer has

-- The range that stands for a number: all those of its sign and as many bits. The code then
-- depends on little but whether a number is whole.
---@param value number
---@return number? low
---@return number? high
function ranges.around(value)
  local size = math.abs(value + 0.0)
  if size % 1 ~= 0 or size >= 2.0 ^ 64 then
    return nil, nil
  end
  local low = size == 0 and 0.0 or 2 ^ math.floor(math.log(size, 2))
  local high = math.max(2 * low - 1, 0)
  return value < 0 and -high or low, value < 0 and -low or high
end

---@param name string
---@return number? low
---@return number? high
function ranges.of_type(name)
  local info = kit.dtype.info[name]
  if info.is_float then
    return nil, nil
  end
  local count = 2.0 ^ (8 * info.size)
  return info.is_signed and -count / 2 or 0, (info.is_signed and count / 2 or count) - 1
end

---@param node Node
---@param size Vector
---@return number? low
---@return number? high
local function of_leaf(node, size)
  if node.input then
    return node.input.low, node.input.high
  elseif node.axis then
    return 0, select(2, ranges.around(size[node.axis]))
  end
  local value = node.number and node.number + 0.0
  if value and value % 1 == 0 and value <= 2.0 ^ 64 then
    return value, value
  end
end

---@param node Node
---@return number? low
---@return number? high
local function of_operator(node)
  local operator, operands = assert(node.operator), {}
  for i, operand in ipairs(node) do
    local takes_any = operator.is_bitwise or operator.compares or i <= (operator.tests or 0)
    operands[i] = operand.low and operand or FLOAT
    if not (operator.range and (operand.low or takes_any)) then
      return nil, nil
    end
  end
  local low, high = operator.range(table.unpack(operands))
  return math.min(math.max(low, -LARGEST), LARGEST), math.max(math.min(high, LARGEST), -LARGEST)
end

-- Comparisons and truth tests look after their own operands, and pass nothing of them on.
---@param node Node
local function inherit(node)
  local operator, has_precious = assert(node.operator), nil
  for i = operator.compares and #node + 1 or (operator.tests or 0) + 1, #node do
    local operand = node[i]
    node.compounds = node.compounds or operand.is_rounded
    node.may_fail = node.may_fail or operand.may_fail or not operand.low
    has_precious = has_precious or operand.is_precious
  end
  local is_discrete = operator.is_bitwise or operator.divides
  node.may_fail = node.may_fail or operator.divides and node[2].low <= 0 and node[2].high >= 0
  node.is_exact = node.compounds and (is_discrete or has_precious)
  node.is_rounded = node.is_large or node.compounds and not node.is_exact
  node.is_precious = node.is_rounded and (is_discrete or node.is_exact)
  node.may_overflow = (operator.divides or node.symbol == ">>") and node.is_exact
    and node[1].low and math.max(-node[1].low, node[1].high) > FITS_INTEGER
end

-- A hexadecimal mask with its 64th bit set keeps the sign of a signed number.
---@param mask Node
---@param other Node
local function sign_mask(mask, other)
  if mask.is_hex and mask.bits < 0 and not mask.is_named and (other.low or -1) < 0 then
    mask.number, mask.low, mask.high = mask.bits, mask.bits + 0.0, mask.bits + 0.0
  end
end

-- Fills in the fields above, in a whole tree.
---@param node Node
---@param real string
---@param size Vector of the volumes
function ranges.find(node, real, size)
  if node.is_known then
    return
  end
  node.is_known = true
  for _, operand in ipairs(node) do
    ranges.find(operand, real, size)
  end
  if node.symbol == "&" then
    sign_mask(node[1], node[2])
    sign_mask(node[2], node[1])
  end
  node.low, node.high = (node.operator and of_operator or of_leaf)(node, size)
  if not node.low then
    return
  end
  local most = math.max(-node.low, node.high)
  node.is_large = most >= FIRST_GAP[real]
  if node.operator then
    inherit(node)
  else
    node.is_rounded = node.is_large
    node.is_precious = node.is_large and node.input and node.input.dtype ~= nil
  end
  node.is_wide = most >= FITS_I64 or node.may_fail
end

return ranges
