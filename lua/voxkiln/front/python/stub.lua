-- The text of voxkiln/_operations.pyi: the operations as Python's type checkers should see them.
local declarations = require("voxkiln.front.python.declarations")
local errors = require("voxkiln.base.errors")

local stub = {}

local OPENING = [[
# Made from the operations' declarations. `python -m voxkiln.stubs` makes it again.
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike

from . import _values

class _HasArray(Protocol):
    def __array__(self) -> Any: ...

class _HasDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...

_Elements = _HasArray | _HasDLPack
_Integer = int | np.integer[Any]
_Number = float | np.number[Any]
]]

local TRIPLE = "Iterable[_Number]"

-- Any type that is neither here nor a class is Any.
local ARGUMENT_TYPES = {
  aligned = "_Elements",
  array = "_Elements",
  axes = "Iterable[Iterable[_Number]]",
  axis = 'Literal["x", "y", "z"]',
  boolean = "bool",
  connectivity = "_Integer",
  ["data table"] = "_values.Table | _HasArray",
  dtype = "DTypeLike | object",
  finite = "_Number",
  ["function"] = "Callable[..., object]",
  grid = "_values.Grid | _values.Volume",
  integer = "_Integer",
  integers = "_Integer | Iterable[_Integer]",
  interval = TRIPLE,
  list = "Iterable[Any]",
  number = "_Number",
  numbers = "_Number | " .. TRIPLE,
  path = "str | os.PathLike[str]",
  size = "Iterable[_Integer]",
  string = "str",
  table = "Mapping[Any, Any] | Iterable[Any]",
  unit = "str",
  value = "_Number",
  vector = TRIPLE,
  volume = "_Elements",
  voxel = "Iterable[_Integer]",
}

local RESULT_TYPES = {
  boolean = "bool",
  finite = "float",
  ["function"] = "_values.Function",
  integer = "int",
  number = "float",
  path = "str",
  string = "str",
  value = "float",
  vector = "_values.Vector",
}

local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"' }

---@param kind string
---@return string
local function class_type(kind)
  return declarations.CLASSES[kind] and "_values." .. declarations.CLASSES[kind] or "Any"
end

---@param choices any[]
---@return string
local function choice_type(choices)
  local words = {}
  for i, choice in ipairs(choices) do
    if type(choice) == "string" and not choice:find("%c") then
      words[i] = ('"%s"'):format((choice:gsub(".", ESCAPES)))
    elseif math.type(choice) == "integer" then
      words[i] = tostring(choice)
    else
      return "Any"
    end
  end
  return ("Literal[%s]"):format(table.concat(words, ", "))
end

---@param parameter PythonParameter
---@return string
local function parameter_text(parameter)
  local parts = {}
  for kind in parameter.type:gmatch("[^|]+") do
    local choices = kind == "choice" and choice_type(parameter.choices)
    table.insert(parts, choices or ARGUMENT_TYPES[kind] or class_type(kind))
  end
  local rest = parameter.is_required and "" or " | None = ..."
  return ("%s: %s%s"):format(parameter.keyword, table.concat(parts, " | "), rest)
end

-- A union would need narrowing before each use, so it is Any unless the method's class decides.
---@param result Parameter
---@param own? string the class of the first input
---@return string
local function result_type(result, own)
  local kind, item = result.type or "any", result.of and result_type({ type = result.of }) or "Any"
  if own and not result.chosen_by and ("|%s|"):format(kind):find("|" .. own .. "|", 1, true) then
    return class_type(own)
  elseif kind == "list" or kind == "table" then
    return (kind == "list" and "list[%s]" or "dict[Any, %s]"):format(item)
  end
  return RESULT_TYPES[kind] or class_type(kind)
end

---@param declaration PythonDeclaration
---@param own? string
---@return string
local function returned_type(declaration, own)
  local parts = {}
  for _, result in ipairs(declaration.results or { { type = "any" } }) do
    if result.each or result.optional or result.type:find("^number|") then
      return "Any"
    end
    table.insert(parts, result_type(result, own))
  end
  return #parts > 1 and ("tuple[%s]"):format(table.concat(parts, ", ")) or parts[1] or "None"
end

---@param declaration PythonDeclaration
---@param own? string the class that it is a method of
---@return string
local function definition(declaration, own)
  local parameters = {}
  for i, input in ipairs(declaration.inputs) do
    parameters[i] = own and i == 1 and "self" or parameter_text(input)
  end
  parameters[#parameters + 1] = declaration.options[1] and "*" or nil
  for _, option in ipairs(declaration.options) do
    table.insert(parameters, parameter_text(option))
  end
  local text = ('def %s(%s) -> %s:\n    """%s\n    """'):format(declaration.keyword,
    table.concat(parameters, ", "), returned_type(declaration, own),
    (declaration.doc:gsub(".", ESCAPES):gsub("\n([^\n])", "\n    %1")))
  return own and "    " .. text:gsub("\n([^\n])", "\n    %1") or text
end

---@return string
function stub.stub()
  local functions, methods = { OPENING }, {}
  for kind, name in pairs(declarations.CLASSES) do
    methods[kind] = { ('class %sMethods:\n    """The operations on it."""'):format(name) }
  end
  for _, declaration in ipairs(declarations.all()) do
    table.insert(functions, definition(declaration))
    for _, kind in ipairs(declaration.method_of) do
      table.insert(methods[kind] or {}, definition(declaration, kind))
    end
  end
  for _, kind in ipairs(errors.sorted_keys(methods)) do
    table.insert(functions, table.concat(methods[kind], "\n"))
  end
  return table.concat(functions, "\n\n") .. "\n"
end

return stub
