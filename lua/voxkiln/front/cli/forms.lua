-- The shape that an operation has on the command line: its inputs, then a file for each result.
local formats = require("voxkiln.io.formats")
local help = require("voxkiln.front.help")
local literal = require("voxkiln.front.cli.literal")
local registry = require("voxkiln.declare.registry")
local types = require("voxkiln.declare.types")
local values = require("voxkiln.front.cli.values")

local forms = {}

-- One of the file names that follow the inputs.
---@class Slot
---@field kind string a class that is written to a file, or file, recipe, parts, plain or unknown
---@field of? string the class of the parts, if it is known
---@field required boolean
---@field is_detail? boolean it follows a number that is the answer, so it may be dropped
---@field results integer[] which of the results go there

---@class Input: Parameter
---@field position integer among the operation's arguments

---@class Form
---@field declaration Declaration
---@field inputs Input[] those that are given by position
---@field collector? Input an input that takes every other NAME=VALUE, as map's does
---@field results Parameter[]
---@field slots Slot[]

local IS_OPTIONAL = {
  plain = true, ["data table"] = true, recipe = true, parts = true, unknown = true,
}

-- The kind of slot that a result goes to. Nil if no file can hold it.
---@param result Parameter
---@param is_alone boolean
---@return string?
local function kind_of(result, is_alone)
  if result.main then
    return result.fields[result.main]
  end
  local written, found = "|" .. formats.written_classes() .. "|", nil
  for kind in result.type:gmatch("[^|]+") do
    if written:find("|" .. kind .. "|", 1, true) then
      found = found and "file" or kind
    elseif kind == "table" or kind == "any" and is_alone then
      found = found or kind == "table" and "parts" or "unknown"
    elseif kind == "array" then
      found = found or "plain"
    elseif kind ~= "kernel" and values.can_type({ type = kind }) then
      found = found or values.is_class(kind) and "recipe" or "plain"
    end
  end
  return found
end

-- A user's operation need not say what it returns. Some results depend on the options.
---@param declaration Declaration
---@param named table<string, Given>
---@return Parameter[]
local function results_of(declaration, named)
  local results = {}
  local unknown = { { type = "any", name = declaration.name, help = "the result" } }
  for _, result in ipairs(declaration.results or unknown) do
    if result.chosen_by then
      local chosen = result.type:match(named[result.chosen_by] and "[^|]*$" or "^[^|]*")
      local fields = { type = chosen, help = types.wants({ type = chosen }) }
      result = setmetatable(fields, { __index = result })
    end
    local items = named[result.each] and literal.items(named[result.each].text or "")
    for _ = 1, math.max(#(items or {}), 1) do
      results[#results + 1] = result
    end
  end
  return results
end

-- Numbers and lists share one table.
---@param results Parameter[]
---@return Slot[]
local function slots_of(results)
  local slots, shared = {}, nil
  for i, result in ipairs(results) do
    local kind = kind_of(result, #results == 1)
    if shared and kind == "plain" then
      table.insert(shared.results, i)
    elseif kind then
      local is_detail = shared ~= nil and shared == slots[1] and not IS_OPTIONAL[kind]
      local required = not (IS_OPTIONAL[kind] or result.optional or is_detail)
      local of = kind == "parts" and result.of or nil
      slots[#slots + 1] = { kind = kind, of = of, required = required, results = { i } }
      slots[#slots].is_detail = is_detail
      shared = shared or kind == "plain" and slots[#slots] or nil
    end
  end
  return slots
end

---@param declaration Declaration
---@param named? table<string, Given> the options that were typed
---@return Form
function forms.of(declaration, named)
  local form = { declaration = declaration, inputs = {} }
  form.results = results_of(declaration, named or {})
  form.slots = slots_of(form.results)
  for i, input in ipairs(declaration.inputs) do
    local renamed = { name = help.input_name(input, i), position = i }
    setmetatable(renamed, { __index = input })
    if input.type == "table" and (input.optional or input.default) then
      form.collector = renamed
    else
      form.inputs[#form.inputs + 1] = renamed
    end
  end
  return form
end

-- Why the operation is of no use on the command line, if so.
---@param declaration Declaration
---@return string?
function forms.obstacle(declaration)
  if declaration.script_only then
    return "it is about the script that calls it"
  end
  for _, result in ipairs(results_of(declaration, {})) do
    if not kind_of(result, false) then
      return ("it gives %s, which no file can hold"):format(result.help)
    end
  end
  for _, parameters in ipairs({ declaration.inputs, declaration.options }) do
    for _, parameter in pairs(parameters) do
      if parameter.default == nil and not parameter.optional and not values.can_type(parameter) then
        return ("it needs %s, which only a script can give"):format(types.wants(parameter))
      end
    end
  end
end

-- The operations that work from the shell.
---@return Declaration[]
function forms.usable()
  local usable = {}
  for _, declaration in ipairs(registry.all()) do
    usable[#usable + 1] = not forms.obstacle(declaration) and declaration or nil
  end
  return usable
end

-- The type of each file of an input that takes several, as concat's `tables` does. Release
-- 0.1 had no `of`, and went by the input's name.
---@param input Parameter
---@return string?
function forms.item_type(input)
  local by_name = { tables = "data table", volumes = "volume", meshes = "mesh" }
  if input.of == "path" and input.type:find("list") then
    return "path"
  end
  return input.type == "list" and values.READ[input.of or by_name[input.name]] or nil
end

-- Whether the input is a file for vox.read.
---@param input Parameter
---@return boolean
function forms.is_read(input)
  if forms.item_type(input) == "path" then
    return false
  end
  for kind in input.type:gmatch("[^|]+") do
    if values.READ[kind] then
      return true
    end
  end
  return forms.item_type(input) ~= nil
end

---@param form Form
---@return boolean
function forms.reads(form)
  for _, input in ipairs(form.inputs) do
    if forms.is_read(input) then
      return true
    end
  end
  return form.collector ~= nil
end

-- Every name that NAME=VALUE may have. An operation's own outrank those of read and write.
---@param form Form
---@return table<string, Parameter>
function forms.names(form)
  local files, names = require("voxkiln.front.cli.files"), {}
  local function add(verb)
    names[verb] = { type = "table", optional = true, help = "before one of its options" }
    for name, parameter in pairs(files.options(verb)) do
      names[name] = parameter
    end
  end
  if form.slots[1] then
    add("write")
  end
  if forms.reads(form) then
    add("read")
  end
  for _, input in ipairs(form.inputs) do
    names[input.name] = input
  end
  for name, option in pairs(form.declaration.options) do
    names[name] = option
  end
  return names
end

return forms
