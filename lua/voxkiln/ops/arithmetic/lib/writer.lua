-- Writes the trees of an expression out as CUDA. Each node can be written as a `real`, and one that
-- is a whole number also exactly, as an i64 or an Integer.
local kit = require("voxkiln.kit")

---@class Writer
---@field is_stencil boolean it reads through the Voxel of stencil.cu
---@field lines string[] the temporaries so far
---@field names table<string, table<Node, string>> of those, for `real` and `exact`
---@field raw table<string, boolean> the variables that are needed as they are, not as a `real`
local Writer = {}
Writer.__index = Writer

---@param is_stencil boolean
---@return Writer
function Writer.new(is_stencil)
  local state = { is_stencil = is_stencil, lines = {}, names = { real = {}, exact = {} }, raw = {} }
  return setmetatable(state, Writer)
end

-- A temporary is computed once, when it is first needed.
---@param node Node
---@param form "real"|"exact"
---@param write fun(self: Writer, node: Node): string
---@return string
function Writer:shared(node, form, write)
  local names = self.names[form]
  if node.is_named and not names[node] then
    local code = write(self, node)
    names[node] = "t" .. #self.lines + 1
    table.insert(self.lines, ("const auto %s = %s; "):format(names[node], code))
  end
  return names[node] or write(self, node)
end

-- A volume's voxel or a coordinate in its own type, where the kernel has it so.
---@param node Node
---@return string?
function Writer:read(node)
  local input = node.input
  if self.is_stencil and node.axis then
    return ("at.%s()"):format(node.axis)
  elseif self.is_stencil and input and input.dtype then
    return ("at(in%d, %s)"):format(input.place, table.concat(node.offset or { 0, 0, 0 }, ", "))
  end
end

---@param node Node
---@return string
function Writer:real_leaf(node)
  local read = self:read(node)
  if read or node.constant or node.number then
    return ("real(%s)"):format(read or node.constant or kit.format_number(node.number))
  end
  return node.axis or node.input.variable
end

---@param node Node
---@return string
function Writer:exact_leaf(node)
  if node.bits then
    return ("%s(%#xull)"):format(node.number < 0 and "i64" or "u64", node.bits)
  elseif not node.is_large or node.number then
    return self:real_leaf(node)
  elseif self:read(node) then
    return self:read(node) --[[@as string]]
  end
  local variable = node.axis or node.input.variable
  self.raw[variable] = true
  return "raw_" .. variable
end

-- Rounded at most once, which keeps it apart from 0, and from every number that is not large.
---@param node Node
---@return string
function Writer:nearest(node)
  if node.compounds and not node.is_exact then
    return ("narrow<real>(%s)"):format(self:exact(node))
  end
  return self:real(node)
end

---@param node Node
---@return string
function Writer:comparison(node)
  local a, b, operator = node[1], node[2], assert(node.operator)
  if not (a.low and b.low) then
    return operator.real:format(self:real(a), self:real(b))
  elseif not (a.is_large and b.is_large) then
    return operator.real:format(self:nearest(a), self:nearest(b))
  end
  return "real" .. operator.exact:format(self:exact(a), self:exact(b))
end

---@param node Node
---@return string
function Writer:write_real(node)
  local operator, operands = node.operator, {}
  if not operator then
    return node.test and ("real(%s)"):format(node.test) or self:real_leaf(node)
  elseif node.is_exact then
    return ("narrow<real>(%s)"):format(self:exact(node))
  elseif operator.compares then
    return self:comparison(node)
  end
  for i, operand in ipairs(node) do
    operands[i] = i <= (operator.tests or 0) and self:nearest(operand) or self:real(operand)
  end
  return operator.real:format(table.unpack(operands))
end

---@param node Node
---@return string
function Writer:write_exact(node)
  local operator, own = node.operator, node.is_wide and "Integer" or "i64"
  if not operator then
    return ("%s(%s)"):format(own, self:exact_leaf(node))
  elseif not node.is_rounded and not node.is_exact then
    return ("%s(%s)"):format(own, self:real(node))
  end
  local common, operands = own, {}
  for _, operand in ipairs(node) do
    common = operand.is_wide and "Integer" or common
  end
  for i, operand in ipairs(node) do
    operands[i] = i <= (operator.tests or 0) and self:nearest(operand)
      or ("%s(%s)"):format(common, operand.low and self:exact(operand) or self:real(operand))
  end
  local code = operator.exact:format(table.unpack(operands))
  return common == own and code or ("narrow<i64>(%s)"):format(code)
end

---@param node Node
---@return string
function Writer:real(node)
  return self:shared(node, "real", self.write_real)
end

---@param node Node a whole number
---@return string
function Writer:exact(node)
  return self:shared(node, "exact", self.write_exact)
end

-- The code of a result, which the kernel narrows to `dtype`.
---@param node Node
---@param dtype string
---@return string
function Writer:result(node, dtype)
  local info = kit.dtype.info[dtype]
  local needs_digits = node.compounds or info.size >= 4 and node.is_rounded
  return needs_digits and not info.is_float and self:exact(node) or self:real(node)
end

return Writer
