-- Parses the text of vox.map into trees. That gives mistakes a plain message, and keeps other text
-- out of the kernel.
local kit = require("voxkiln.kit")
local operators = require("lib.operators")

local DEEPEST, FARTHEST = 100, 1 << 24

local CONSTANTS = {
  pi = "M_PI", M_PI = "M_PI", inf = "INFINITY", INFINITY = "INFINITY", nan = "NAN", NAN = "NAN",
}
local TRUTHS = { ["true"] = 1, ["false"] = 0 }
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

-- An operator, whose operands are its items, or else a leaf.
---@class Node
---@field [integer] Node
---@field operator? Operator
---@field symbol? string
---@field is_named? boolean a temporary, which several nodes may share
---@field input? Operand
---@field offset? integer[] of a neighbour
---@field axis? string of a coordinate
---@field constant? string its code
---@field number? number of a literal
---@field bits? integer those of a literal that has only digits, and fits 64 bits
---@field is_hex? boolean
---@field test? string the code that asks whether a neighbour is inside the volume

---@class Parser
---@field text string
---@field token string empty at the end
---@field at integer where the token starts
---@field depth integer
---@field inputs table<string, Operand>
---@field outside? Operand the value of a constant border
---@field assigned table<string, Node>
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

---@param format string
---@param ... any
function Parser:fail(format, ...)
  kit.fail('in "%s": %s', self.text, format:format(...))
end

---@param operator Operator
---@param operands Node[]
---@return Node
local function apply(operator, operands)
  local inner = operands[1]
  if operators.divisions[operator] and inner.symbol == "/" then
    return { operator = operators.divisions[operator], inner[1], inner[2] }
  end
  return table.move(operands, 1, #operands, 1, { operator = operator })
end

-- Lua's integers wrap at 2^63, so they hold the bits of a u64, and a float its size.
---@param token string
---@return Node
local function literal(token)
  local hex = token:match("^0[xX](%x+)$")
  local digits = hex or token:match("^%d+$")
  local size = tonumber(hex and token .. "p0" or (token:gsub("[fF]$", ""))) --[[@as number]]
  local bits = digits and tonumber(digits, hex and 16 or 10)
  if size == math.huge then
    return { constant = "INFINITY" }
  elseif not bits or size > 2.0 ^ 64 or size == 2.0 ^ 64 and bits >= 0 then
    return { number = size }
  end
  return { number = bits < 0 and size or bits, bits = bits, is_hex = hex ~= nil }
end

---@param name string
---@return Node
function Parser:call(name)
  local known = operators.functions
  local operator = known[name] or known[name:match("^(.*)f$")] or operators.casts[name]
  if not operator then
    self:fail("unknown function %s; %s", name, kit.hint(name, kit.sorted_keys(known)))
  end
  local operands = {}
  repeat
    self:advance()
    operands[#operands + 1] = self:conditional()
  until self.token ~= ","
  self:expect(")")
  local _, wanted = operator.real:gsub("%%s", "")
  if #operands ~= wanted then
    self:fail("%s takes %d argument%s, not %d", name, wanted, wanted > 1 and "s" or "", #operands)
  end
  return apply(operator, operands)
end

-- As for a voxel, z may be left out.
---@param name string
---@return Node
function Parser:neighbour(name)
  local input, offset = self:variable(name).input, {}
  if self.assigned[name] or not (input and input.dtype) then
    self:fail("%s is not a volume among the inputs, so it has no neighbours", name)
  end
  repeat
    self:advance()
    local sign = self.token:find("^[+-]$") and self:advance() or ""
    local step = self.token:find("^%d+$") and tonumber(sign .. self.token)
    if not step or math.abs(step) > FARTHEST then
      self:unexpected(("a whole number up to %d, as in %s[1, 0, -1]"):format(FARTHEST, name))
    end
    self:advance()
    offset[#offset + 1] = step
  until self.token ~= ","
  self:expect("]")
  if #offset < 2 or #offset > 3 then
    self:fail("a neighbour has offsets along x, y and z, as in %s[1, 0, -1]", name)
  end
  offset[3] = offset[3] or 0
  local node = { input = input, offset = offset }
  if self.outside then
    local test = { test = ("at.is_inside(%s)"):format(table.concat(offset, ", ")) }
    return { operator = operators.pick, test, node, { input = self.outside } }
  end
  return node
end

---@param name string
---@return Node
function Parser:variable(name)
  if self.assigned[name] then
    return self.assigned[name]
  elseif self.inputs[name] then
    return { input = self.inputs[name] }
  elseif COORDINATES[name] then
    return { axis = name }
  elseif TRUTHS[name] then
    return { number = TRUTHS[name] }
  elseif not CONSTANTS[name] then
    local names = {}
    for _, known in ipairs({ self.inputs, self.assigned }) do
      for key in pairs(known) do
        names[key] = true
      end
    end
    self:fail("%s is not among the inputs; %s", name, kit.hint(name, kit.sorted_keys(names)))
  end
  return { constant = CONSTANTS[name] }
end

---@return Node
function Parser:parenthesis()
  self:expect("(")
  local cast = not (self.inputs[self.token] or self.assigned[self.token])
    and self.text:find("^%a+%s*%)", self.at)
    and operators.casts[self.token]
  if cast then
    self:advance()
    self:advance()
    return apply(cast, { self:unary() })
  end
  local inner = self:conditional()
  self:expect(")")
  return inner
end

---@return Node
function Parser:operand()
  local token = self.token
  if token:find("^%.?%d") then
    return literal(self:advance())
  elseif token:find("^[%a_]") and not ADVICE[token] then
    self:advance()
    return self.token == "(" and self:call(token)
      or self.token == "[" and self:neighbour(token)
      or self:variable(token)
  elseif token ~= "(" then
    self:unexpected("a value")
  end
  return self:parenthesis()
end

---@return Node
function Parser:unary()
  self.depth = self.depth + 1
  if self.depth > DEEPEST then
    kit.fail("the expression is nested more than %d deep", DEEPEST)
  end
  local symbol = (operators.prefixes[self.token] or self.token == "+") and self:advance()
  local node = symbol and self:unary() or self:operand()
  self.depth = self.depth - 1
  local operator = operators.prefixes[symbol]
  return operator and { operator = operator, symbol = symbol, node } or node
end

---@param level integer
---@return Node
function Parser:binary(level)
  local known = operators.levels[level]
  if not known then
    return self:unary()
  end
  local node, count = self:binary(level + 1), 0
  while known[self.token] do
    count = count + 1
    if count == 2 and known[self.token].compares then
      kit.warn("in \"%s\": as in C, the '%s' at column %d compares the 0 or 1 of the comparison "
        .. "before it; for a range, write 1 < a && a < 3", self.text, self.token, self.at)
    end
    local symbol = self:advance()
    node = { operator = known[symbol], symbol = symbol, node, self:binary(level + 1) }
  end
  return node
end

---@return Node
function Parser:conditional()
  local condition = self:binary(1)
  if self.token ~= "?" then
    return condition
  end
  self:advance()
  local if_so = self:conditional()
  self:expect(":")
  return { operator = operators.choice, condition, if_so, self:conditional() }
end

-- Reads each `name = value;`, and then the expression that follows them, if there is one.
---@return Node?
function Parser:statements()
  while self.text:find("^[%a_][%w_]*%s*=%f[^=]", self.at) do
    local name = self:advance()
    if COORDINATES[name] then
      self:fail("cannot assign to %s: x, y and z are the voxel's indices; use == to compare", name)
    end
    self:advance()
    self.assigned[name] = self:conditional()
    self.assigned[name].is_named = true
    if self.token ~= ";" then
      self:expect("")
    end
    self:advance()
  end
  if self.token == "" and next(self.assigned) then
    return nil
  end
  local last = self:conditional()
  if self.text:find("^;%s*$", self.at) then
    self:advance()
  end
  self:expect("")
  return last
end

-- A tree for each of the outputs, or else one for the last expression.
---@param text string
---@param inputs table<string, Operand>
---@param outside? Operand
---@param outputs? string[]
---@return Node[]
return function(text, inputs, outside, outputs)
  local state = { text = text, token = "", at = 1, depth = 0, inputs = inputs, assigned = {} }
  local parser = setmetatable(state, Parser)
  parser.outside = outside
  parser:advance()
  local trees = { parser:statements() }
  if not outputs and not trees[1] then
    parser:fail("it ends in an assignment; use == to compare, or name the results in outputs=")
  elseif outputs and trees[1] then
    parser:fail("with outputs=, each statement is an assignment, as in %s = ...", outputs[1])
  end
  for i, name in ipairs(outputs or {}) do
    trees[i] = parser.assigned[name] or parser:fail("the output %s is never assigned; %s",
      name, kit.hint(name, kit.sorted_keys(parser.assigned)))
  end
  return trees
end
