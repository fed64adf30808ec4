-- From an expression and the kinds of its inputs to the parameters of map.cu or stencil.cu.
local Writer = require("lib.writer")
local kit = require("voxkiln.kit")
local parse = require("lib.parser")
local ranges = require("lib.ranges")
local slips = require("lib.slips")

-- An input as the kernel has it. It is named by its place, so no name of the user's can clash.
---@class Operand: Range
---@field variable string
---@field place integer among the volumes, or among the numbers
---@field dtype? string of a volume
---@field raw string the type that holds it exactly

---@class MapPlan
---@field text string
---@field params table<string, any>
---@field is_stencil boolean
---@field reach integer[] along x, y and z
---@field reads integer how many voxels the expression names
---@field complemented Node[]

---@param inputs MapInputs
---@return Operand[] # the volumes, and then the numbers
local function operands_of(inputs)
  local operands = {}
  for i, v in ipairs(inputs.volumes) do
    operands[i] = { variable = "v" .. i, place = i, dtype = v.dtype, raw = v.dtype }
    operands[i].low, operands[i].high = ranges.of_type(v.dtype)
  end
  for i, number in ipairs(inputs.numbers) do
    local operand = { variable = "s" .. i, place = i }
    operand.raw = math.tointeger(number) and "i64" or "f64"
    operand.low, operand.high = ranges.around(number)
    operands[#operands + 1] = operand
  end
  return operands
end

---@param trees Node[]
---@return Node[] # each once, and after its operands
local function nodes_of(trees)
  local nodes, seen = {}, {}
  local function add(list)
    for _, node in ipairs(list) do
      if not seen[node] then
        seen[node] = true
        add(node)
        nodes[#nodes + 1] = node
      end
    end
  end
  add(trees)
  return nodes
end

-- A parameter. One that is needed exactly comes as it is, and the first line rounds it.
---@param writer Writer
---@param variable string
---@param raw string
---@return string
local function declare(writer, variable, raw)
  if not writer.raw[variable] then
    return "real " .. variable
  end
  table.insert(writer.lines, 1, ("const real %s = raw_%s; "):format(variable, variable))
  return ("%s raw_%s"):format(raw, variable)
end

---@param writer Writer
---@param operands Operand[]
---@return string
local function arguments_of(writer, operands)
  local arguments = {}
  for i, operand in ipairs(operands) do
    arguments[i] = operand.dtype and (", const %s *in%d"):format(operand.dtype, i)
      or ", " .. declare(writer, operand.variable, operand.raw)
  end
  return table.concat(arguments)
end

---@param tree Node
---@param operands Operand[]
---@param dtype string
---@return table<string, any>
local function pointwise(tree, operands, dtype)
  local writer = Writer.new(false)
  local code, pointers, values = writer:result(tree, dtype), "", {}
  for i, axis in ipairs({ "x", "y", "z" }) do
    values[i] = declare(writer, axis, "int")
  end
  for i, operand in ipairs(operands) do
    if operand.dtype then
      pointers = ("%s, in%d"):format(pointers, i)
      table.insert(values, declare(writer, operand.variable, operand.raw))
    end
  end
  local params = { OUT = dtype, ARGUMENTS = arguments_of(writer, operands), INPUTS = pointers }
  params.FUNCTION =
    ("(%s) { %sreturn %s; }"):format(table.concat(values, ", "), table.concat(writer.lines), code)
  return params
end

---@param trees Node[]
---@param operands Operand[]
---@param dtypes string[]
---@return table<string, any>
local function stencil(trees, operands, dtypes)
  local writer, pointers, outputs, results, stores = Writer.new(true), "", "", "", ""
  for i, dtype in ipairs(dtypes) do
    pointers = ("%s, %s *out%d"):format(pointers, dtype, i)
    outputs = ("%s, output(out%d)"):format(outputs, i)
    results = ("%s, %s &r%d"):format(results, dtype, i)
    stores = ("%sr%d = narrow<%s>(%s); "):format(stores, i, dtype, writer:result(trees[i], dtype))
  end
  local params = { ARGUMENTS = arguments_of(writer, operands) .. pointers, OUTPUTS = outputs }
  params.FUNCTION = ("(auto at%s) { %s%s}"):format(results, table.concat(writer.lines), stores)
  return params
end

---@param plan MapPlan
---@param nodes Node[]
---@return boolean # whether it uses x, y or z
local function survey(plan, nodes)
  local is_indexed = false
  for _, node in ipairs(nodes) do
    is_indexed = is_indexed or node.axis ~= nil
    plan.is_stencil = plan.is_stencil or node.offset ~= nil
    plan.reads = plan.reads + (node.input and node.input.dtype and 1 or 0)
    for axis, step in ipairs(node.offset or {}) do
      plan.reach[axis] = math.max(plan.reach[axis], math.abs(step))
    end
  end
  return is_indexed
end

---@param text string
---@param inputs MapInputs
---@param o MapOptions
---@return MapPlan
local function make(text, inputs, o)
  local operands, by_name = operands_of(inputs), {}
  for i, name in ipairs(inputs.names) do
    by_name[name] = operands[i]
  end
  local trees = parse(text, by_name, operands[#inputs.names + 1], o.outputs)
  for _, tree in ipairs(trees) do
    ranges.find(tree, inputs.real, inputs.grid.size)
  end
  local nodes = nodes_of(trees)
  local plan = { text = text, is_stencil = #trees > 1, reach = { 0, 0, 0 }, reads = 0 }
  local is_indexed = survey(plan, nodes)
  plan.complemented = slips.complemented(trees, nodes)
  slips.check_overflow(text, nodes)
  if plan.is_stencil then
    plan.params = stencil(trees, operands, o.dtypes)
    plan.params.REACH, plan.params.BORDER = plan.reach[1], kit.border.arguments(o, inputs.real)
  else
    plan.params = pointwise(trees[1], operands, o.dtypes[1])
    plan.params.INDEXED = is_indexed and 1 or 0
  end
  plan.params.REAL = inputs.real
  return plan
end

-- All that `make` depends on. Of a number that is its range, and whether an i64 holds it.
---@param text string
---@param inputs MapInputs
---@param o MapOptions
---@return string
local function key_of(text, inputs, o)
  local key = table.concat(inputs.names, ",") .. " " .. table.concat(inputs.dtypes, ",")
  for _, number in ipairs(inputs.numbers) do
    local low = ranges.around(number)
    key = key .. " " .. (low and (math.tointeger(number) and math.floor(low) or low) or "fraction")
  end
  local size, outputs = inputs.grid.size, o.outputs and table.concat(o.outputs, ",")
  return ("%s %d %d %d %s %s|%s"):format(key, size[1], size[2], size[3], o.border, outputs, text)
end

-- Planning takes about as long as a GPU needs for a 512^3 volume, so a loop does it once.
local MOST_KEPT = 256
local recent, kept = {}, 0

---@param text string
---@param inputs MapInputs
---@param o MapOptions
---@return MapPlan
return function(text, inputs, o)
  local key = key_of(text, inputs, o)
  if not recent[key] then
    if kept == MOST_KEPT then
      recent, kept = {}, 0
    end
    recent[key], kept = make(text, inputs, o), kept + 1
  end
  return recent[key]
end
