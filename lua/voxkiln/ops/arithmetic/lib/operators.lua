-- The operators and functions of vox.map: the code that each becomes, and what whole numbers give.
local operators = {}

---@class Range
---@field low number
---@field high number

---@class Operator
---@field real string its code where every value is a `real`, which makes 1/2 a half
---@field exact? string its code for whole numbers
---@field range? fun(...: Range): number, number of the result, from whole operands
---@field is_bitwise? boolean it drops the fractions of its operands
---@field divides? boolean
---@field compares? boolean
---@field tests? integer how many of its first operands count only as true or false

local function truth()
  return 0, 1
end

---@param a Range
local function size(a)
  return math.max(-a.low, a.high)
end

---@param a Range
---@param b Range
local function product(a, b)
  local p, q, r, s = a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high
  return math.min(p, q, r, s), math.max(p, q, r, s)
end

-- Whatever has no more bits than the two.
---@param a Range
---@param b Range
local function bits(a, b)
  local top = 2 ^ math.ceil(math.log(math.max(size(a), size(b)) + 1, 2))
  return math.min(a.low, b.low) < 0 and -top or 0, top - 1
end

---@param a Range
---@param b Range
local function common_bits(a, b)
  if a.low < 0 and b.low < 0 then
    return bits(a, b)
  end
  return 0, math.min(a.low < 0 and math.huge or a.high, b.low < 0 and math.huge or b.high)
end

---@param sign integer 1 to the left
local function shifted(sign)
  local function factor(count)
    return 2 ^ math.min(sign * count, 500)
  end
  return function(a, count)
    local low, high = product(a, { low = factor(count.low), high = factor(count.high) })
    return low // 1, high // 1
  end
end

---@param a Range
---@param b Range
local function quotient(a, b)
  return math.min(a.low, b.low) < 0 and -size(a) or 0, size(a)
end

---@param symbol string
---@return Operator
local function comparison(symbol)
  local code = "(%s " .. symbol .. " %s)"
  return { real = "real" .. code, exact = code, range = truth, compares = true }
end

---@param symbol string
---@param range function
---@return Operator
local function arithmetic(symbol, range)
  local code = "(%s " .. symbol .. " %s)"
  return { real = code, exact = code, range = range }
end

---@param real string
---@param exact string
---@param range function
---@return Operator
local function bitwise(real, exact, range)
  return { real = real, exact = exact, range = range, is_bitwise = true }
end

---@type Operator
local REMAINDER = {
  real = "fmod(%s, %s)",
  exact = "(%s %% %s)",
  divides = true,
  range = function(a, b)
    local most = math.min(size(a), size(b))
    return a.low < 0 and -most or 0, most
  end,
}

-- C's, from the loosest to the tightest.
---@type table<string, Operator>[]
operators.levels = {
  { ["||"] = { real = "real((%s != 0) | (%s != 0))", range = truth, tests = 2 } },
  { ["&&"] = { real = "real((%s != 0) & (%s != 0))", range = truth, tests = 2 } },
  { ["|"] = bitwise("real(whole(%s) | whole(%s))", "(%s | %s)", bits) },
  { ["&"] = bitwise("real(whole(%s) & whole(%s))", "(%s & %s)", common_bits) },
  { ["=="] = comparison("=="), ["!="] = comparison("!=") },
  {
    ["<"] = comparison("<"),
    [">"] = comparison(">"),
    ["<="] = comparison("<="),
    [">="] = comparison(">="),
  },
  {
    ["<<"] = bitwise("shift(%s, %s)", "shift_left(%s, %s)", shifted(1)),
    [">>"] = bitwise("shift(%s, -%s)", "shift_left(%s, -%s)", shifted(-1)),
  },
  {
    ["+"] = arithmetic("+", function(a, b)
      return a.low + b.low, a.high + b.high
    end),
    ["-"] = arithmetic("-", function(a, b)
      return a.low - b.high, a.high - b.low
    end),
  },
  { ["*"] = arithmetic("*", product), ["/"] = { real = "(%s / %s)" }, ["%"] = REMAINDER },
}

---@type table<string, Operator>
operators.prefixes = {
  ["-"] = {
    real = "(-%s)",
    exact = "(-%s)",
    range = function(a)
      return -a.high, -a.low
    end,
  },
  ["!"] = { real = "real(%s == 0)", range = truth, tests = 1 },
  ["~"] = bitwise("real(~whole(%s))", "(~%s)", function(a)
    return -a.high - 1, -a.low - 1
  end),
}

---@param code string
---@return Operator
local function choice(code)
  local function range(_, a, b)
    return math.min(a.low, b.low), math.max(a.high, b.high)
  end
  return { real = code, exact = code, tests = 1, range = range }
end

operators.choice, operators.pick = choice("(%s != 0 ? %s : %s)"), choice("pick(%s != 0, %s, %s)")

-- Whole numbers pass through it as they are.
---@param real string
---@return Operator
local function rounding(real)
  local function range(a)
    return a.low, a.high
  end
  return { real = real, exact = "%s", range = range }
end

---@type table<string, Operator>
operators.casts = {
  int = rounding("trunc(%s)"),
  long = rounding("trunc(%s)"),
  float = { real = "real(float(%s))" },
  double = { real = "%s" },
}

---@param real string
---@param exact string
---@param pick function math.min or math.max
---@return Operator
local function extreme(real, exact, pick)
  local function range(a, b)
    return pick(a.low, b.low), pick(a.high, b.high)
  end
  return { real = real .. "(%s, %s)", exact = exact .. "(%s, %s)", range = range }
end

---@type table<string, Operator>
local functions = {
  min = extreme("least", "least", math.min),
  max = extreme("greatest", "greatest", math.max),
  fmod = REMAINDER,
  fma = { real = "fma(%s, %s, %s)" },
  abs = {
    real = "fabs(%s)",
    exact = "magnitude(%s)",
    range = function(a)
      return math.max(a.low, -a.high, 0), size(a)
    end,
  },
  clamp = {
    real = "least(greatest(%s, %s), %s)",
    exact = "least(greatest(%s, %s), %s)",
    range = function(a, low, high)
      return math.min(math.max(a.low, low.low), high.low),
        math.min(math.max(a.high, low.high), high.high)
    end,
  },
}
local UNARY = "fabs sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan "
  .. "sinh cosh tanh erf erfc isnan isinf isfinite"
for name in UNARY:gmatch("%S+") do
  functions[name] = { real = "real(" .. name .. "(%s))" }
end
for name in ("floor ceil trunc round rint"):gmatch("%S+") do
  functions[name] = rounding("real(" .. name .. "(%s))")
end
for name in ("pow atan2 hypot fmin fmax copysign"):gmatch("%S+") do
  functions[name] = { real = name .. "(%s, %s)" }
end
operators.functions = functions

-- A division that is rounded at once is one of whole numbers. These are by what rounds it.
---@type table<Operator, Operator>
operators.divisions = {}
for outer, exact in pairs({
  [functions.floor] = "divide_down(%s, %s)",
  [functions.ceil] = "(-divide_down(-%s, %s))",
  [functions.trunc] = "(%s / %s)",
  [operators.casts.int] = "(%s / %s)",
  [operators.casts.long] = "(%s / %s)",
}) do
  local real = outer.real:format("(%s / %s)")
  operators.divisions[outer] = { real = real, exact = exact, range = quotient, divides = true }
end

return operators
