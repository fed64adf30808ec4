-- The operations as Python knows them: its names for things, and their docstrings.
local errors = require("voxkiln.base.errors")
local help = require("voxkiln.front.help")
local registry = require("voxkiln.declare.registry")
local types = require("voxkiln.declare.types")

local declarations = {}

-- The classes in engine/python/voxkiln/_values.py.
declarations.CLASSES = {
  array = "Array",
  ["data table"] = "Table",
  geometry = "Geometry",
  grid = "Grid",
  kernel = "Kernel",
  mesh = "Mesh",
  picture = "Picture",
  report = "Report",
  texture = "Texture",
  transfer = "Transfer",
  volume = "Volume",
}

local RESERVED = [[ False None True and as assert async await break class continue def del elif else
 except finally for from global if import in is lambda nonlocal not or pass raise return try while
 with yield ]]

local FULL_OUTPUT = {
  type = "boolean",
  default = false,
  help = "whether to return the optional results too",
}

---@class PythonParameter: Parameter
---@field name string
---@field keyword string its name in Python
---@field is_required boolean

---@class PythonDeclaration
---@field name string
---@field keyword string
---@field call function
---@field is_built_in boolean
---@field doc string
---@field inputs PythonParameter[]
---@field options PythonParameter[] those that must be given first
---@field results? Parameter[]
---@field method_of string[]

---@param name string
---@return string
local function keyword(name)
  name = name:gsub("[^%w_]", "_"):gsub("^%d", "_%0")
  return RESERVED:find("%s" .. name .. "%s") and name .. "_" or name
end

---@param parameter Parameter
---@param name string
---@return PythonParameter
local function describe_parameter(parameter, name)
  return {
    name = name,
    keyword = keyword(name),
    type = parameter.type,
    of = parameter.of,
    choices = parameter.choices,
    default = parameter.default,
    is_required = parameter.default == nil and not parameter.optional,
    help = (parameter.help and parameter.help .. ": " or "") .. types.wants(parameter),
  }
end

-- Python lets no required input follow one that is not, and no option share an input's name.
---@param declaration Declaration
---@return PythonParameter[]
local function describe_inputs(declaration)
  local inputs = {}
  for i, input in ipairs(declaration.inputs) do
    local name = help.input_name(input, i)
    inputs[i] = describe_parameter(input, declaration.options[name] and name .. i or name)
    inputs[i].is_required = inputs[i].is_required and (i == 1 or inputs[i - 1].is_required)
  end
  return inputs
end

---@param declaration Declaration
---@param described PythonDeclaration
---@return string
local function docstring(declaration, described)
  local rows, parts = {}, { help.prose(declaration) }
  for _, parameters in ipairs({ described.inputs, described.options }) do
    for _, parameter in ipairs(parameters) do
      table.insert(rows, { parameter.keyword, parameter.help })
    end
  end
  if rows[1] then
    table.insert(parts, "Parameters:\n" .. help.two_columns(rows))
  end
  if declaration.returns then
    table.insert(parts, "Returns:\n" .. help.two_columns({ { "", help.returns(declaration) } }))
  end
  return table.concat(parts, "\n\n")
end

---@param declaration Declaration
---@return PythonDeclaration
function declarations.describe(declaration)
  local described = {
    name = declaration.name,
    keyword = keyword(declaration.name),
    call = declaration.call,
    is_built_in = declaration.family ~= "yours",
    inputs = describe_inputs(declaration),
    options = {},
    results = declaration.results,
    method_of = errors.sorted_keys(declaration.method_of),
  }
  for i, name in ipairs(help.option_names(declaration)) do
    described.options[i] = describe_parameter(declaration.options[name], name)
  end
  for _, result in ipairs(declaration.results or {}) do
    if result.optional then
      table.insert(described.options, describe_parameter(FULL_OUTPUT, "full_output"))
      break
    end
  end
  described.doc = docstring(declaration, described)
  return described
end

---@return PythonDeclaration[]
function declarations.all()
  local all = {}
  for i, declaration in ipairs(registry.all()) do
    all[i] = declarations.describe(declaration)
  end
  return all
end

return declarations
