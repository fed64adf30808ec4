-- Parses the expression of vox.map and writes it out as CUDA in which every value is a `real`.
-- That makes 1/2 a half, gives mistakes a plain message, and keeps other text out of the kernel.
local kit = require("voxkiln.kit")

local expression = {}

local DEEPEST = 100

-- C's binary operators from the loosest to the tightest, each with the code that it becomes.
local LEVELS = {
  { ["||"] = "real((%s != 0) | (%s != 0))" },
  { ["&&"] = "real((%s != 0) & (%s != 0))" },
  { ["|"] = "real(whole(%s) | whole(%s))" },
  { ["&"] = "real(whole(%s) & whole(%s))" },
  { ["=="] = "real(%s == %s)", ["!="] = "real(%s != %s)" },
  {
    ["<"] = "real(%s < %s)",
    [">"] = "real(%s > %s)",
    ["<="] = "real(%s <= %s)",
    [">="] = "real(%s >= %s)",
  },
  { ["<<"] = "shift(%s, %s)", [">>"] = "shift(%s, -%s)" },
  { ["+"] = "(%s + %s)", ["-"] = "(%s - %s)" },
  { ["*"] = "(%s * %s)", ["/"] = "(%s / %s)", ["%"] = "fmod(%s, %s)" },
}
local PREFIXES = {
  ["-"] = "(-%s)", ["+"] = "%s", ["!"] = "real(%s == 0)", ["~"] = "real(~whole(%s))",
}
local CASTS = { int = "trunc(%s)", long = "trunc(%s)", float = "real(float(%s))", double = "%s" }
local CONSTANTS = {
  pi = "M_PI",
  M_PI = "M_PI",
  inf = "INFINITY",
  INFINITY = "INFINITY",
  nan = "NAN",
  NAN = "NAN",
  ["true"] = "1",
  ["false"] = "0",
}
local COORDINATES = { x = true, y = true, z = true }

-- What people bring from Lua, Python and MATLAB.
local ADVICE = {
  ["^"] = "use pow(a, b)",
  ["**"] = "use pow(a, b)",
  ["//"] = "use floor(a / b)",
  ["~="] = "use !=",
  ["="] = "use == to compare",
  ["and"] = "use &&",
  ["or"] = "use ||",
  ["not"] = "use !",
}

---@type table<string, string>
local FUNCTIONS = {
  abs = "fabs(%s)",
  min = "least(%s, %s)",
  max = "greatest(%s, %s)",
  clamp = "least(greatest(%s, %s), %s)",
  fma = "fma(%s, %s, %s)",
}
local UNARY = "fabs sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan "
  .. "sinh cosh tanh erf erfc floor ceil trunc round rint isnan isinf isfinite"
for name in UNARY:gmatch("%S+") do
  FUNCTIONS[name] = "real(" .. name .. "(%s))"
end
for name in ("pow atan2 hypot fmod fmin fmax copysign"):gmatch("%S+") do
  FUNCTIONS[name] = name .. "(%s, %s)"
end

local TOKENS = {
  "^0[xX]%x+",
  "^%d+%.?%d*[eE][+-]?%d+[fF]?",
  "^%.%d+[eE][+-]?%d+[fF]?",
  "^%d+%.?%d*[fF]?",
  "^%.%d+[fF]?",
  "^[%a_][%w_]*",
  "^[<>=!~]=",
  "^&&",
  "^||",
  "^<<",
  "^>>",
  "^%*%*",
  "^//",
  "^" .. utf8.charpattern,
  "^.",
}

---@class Parser
---@field text string
---@field token string empty at the end
---@field at integer where the token starts
---@field depth integer
---@field names table<string, string> the code for each input
---@field is_indexed boolean
local Parser = {}
Parser.__index = Parser

---@return string the token that was current
function Parser:advance()
  local taken = self.token
  self.at = self.text:find("%S", self.at + #taken) or #self.text + 1
  self.token = ""
  for _, pattern in ipairs(TOKENS) do
    self.token = self.text:match(pattern, self.at) or ""
    if self.token ~= "" then
      break
    end
  end
  return taken
end

---@param wanted string
function Parser:unexpected(wanted)
  local found = self.token == "" and "the end" or ("'%s' at column %d"):format(self.token, self.at)
  kit.fail('in "%s": %s, but found %s',
    self.text, ADVICE[self.token] or ("expected " .. wanted), found)
end

---@param token string
function Parser:expect(token)
  if self.token ~= token then
    self:unexpected(token == "" and "an operator" or "'" .. token .. "'")
  end
  self:advance()
end

---@param name string
---@return string
function Parser:call(name)
  local code = FUNCTIONS[name] or FUNCTIONS[name:match("^(.*)f$")] or CASTS[name]
  if not code then
    kit.fail('in "%s": unknown function %s; %s',
      self.text, name, kit.hint(name, kit.sorted_keys(FUNCTIONS)))
  end
  local arguments = {}
  repeat
    self:advance()
    arguments[#arguments + 1] = self:conditional()
  until self.token ~= ","
  self:expect(")")
  local _, wanted = code:gsub("%%s", "")
  if #arguments ~= wanted then
    kit.fail('in "%s": %s takes %d argument%s, not %d',
      self.text, name, wanted, wanted > 1 and "s" or "", #arguments)
  end
  return code:format(table.unpack(arguments))
end

---@param name string
---@return string
function Parser:variable(name)
  if self.names[name] then
    return self.names[name]
  elseif COORDINATES[name] then
    self.is_indexed = true
    return name
  elseif not CONSTANTS[name] then
    kit.fail('in "%s": %s is not among the inputs; %s',
      self.text, name, kit.hint(name, kit.sorted_keys(self.names)))
  end
  return ("real(%s)"):format(CONSTANTS[name])
end

---@return string
function Parser:operand()
  local token = self.token
  if token:find("^%.?%d") then
    local number = tonumber(token:find("^0[xX]") and token or (token:gsub("[fF]$", "")))
    self:advance()
    return ("real(%s)"):format(
      number == math.huge and "INFINITY" or kit.format_number(number --[[@as number]])
    )
  elseif token:find("^[%a_]") and not ADVICE[token] then
    self:advance()
    return self.token == "(" and self:call(token) or self:variable(token)
  elseif token ~= "(" then
    self:unexpected("a value")
  end
  self:advance()
  local cast = not self.names[self.token]
    and self.text:find("^%a+%s*%)", self.at)
    and CASTS[self.token]
  if cast then
    self:advance()
    self:advance()
    return cast:format(self:unary())
  end
  local inner = self:conditional()
  self:expect(")")
  return inner
end

---@return string
function Parser:unary()
  self.depth = self.depth + 1
  if self.depth > DEEPEST then
    kit.fail("the expression is nested more than %d deep", DEEPEST)
  end
  local code = PREFIXES[self.token] and PREFIXES[self:advance()]:format(self:unary())
    or self:operand()
  self.depth = self.depth - 1
  return code
end

---@param level integer
---@return string
function Parser:binary(level)
  local operators = LEVELS[level]
  if not operators then
    return self:unary()
  end
  local code = self:binary(level + 1)
  while operators[self.token] do
    code = operators[self:advance()]:format(code, self:binary(level + 1))
  end
  return code
end

---@return string
function Parser:conditional()
  local condition = self:binary(1)
  if self.token ~= "?" then
    return condition
  end
  self:advance()
  local if_so = self:conditional()
  self:expect(":")
  return ("(%s != 0 ? %s : %s)"):format(condition, if_so, self:conditional())
end

-- Parsing takes a tenth of the time that a GPU needs for a 512^3 volume, so a loop does it once.
-- The collector empties this now and then.
---@type table<string, {code: string, is_indexed: boolean}>
local recent = setmetatable({}, { __mode = "v" })

---@param text string
---@param names table<string, string> the code for each input
---@return string code
---@return boolean is_indexed whether it uses x, y or z
function expression.translate(text, names)
  local key = "|" .. text
  for name, code in pairs(names) do
    key = name .. "=" .. code .. " " .. key
  end
  local known = recent[key]
  if not known then
    local state = { text = text, token = "", at = 1, depth = 0, names = names, is_indexed = false }
    local parser = setmetatable(state, Parser)
    parser:advance()
    known = { code = parser:conditional(), is_indexed = parser.is_indexed }
    parser:expect("")
    recent[key] = known
  end
  return known.code, known.is_indexed
end

return expression
