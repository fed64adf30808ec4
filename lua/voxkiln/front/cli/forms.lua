-- The shape that an operation has on the command line: its inputs, then a file for each result.
-- What the results are is read from the words of `returns`.
local registry = require("voxkiln.declare.registry")
local types = require("voxkiln.declare.types")
local values = require("voxkiln.front.cli.values")

local forms = {}

-- One value that an operation returns.
---@class Result
---@field kind string a class that is written to a file, or recipe, parts, plain or unknown
---@field of? string the class of the parts, if it is known
---@field name string for its column
---@field phrase string

-- One of the file names that follow the inputs.
---@class Slot
---@field kind string
---@field of? string
---@field required boolean
---@field results integer[] which of the results go there

---@class Input: Parameter
---@field position integer among the operation's arguments

---@class Form
---@field declaration Declaration
---@field inputs Input[] those that are given by position
---@field collector? Input an input that takes every other NAME=VALUE, as map's does
---@field results Result[]
---@field slots Slot[]

-- Their declarations cannot tell that they are about the running script.
local ABOUT_THE_SCRIPT = { arguments = true, clock = true, free = true, stats = true, sync = true }
local COUNTS = { two = 2, three = 3, four = 4 }

-- The first pattern that matches decides.
local KINDS = {
  { "volume, or a mesh", "file" },
  { "data table", "data table" },
  { "table from.*mesh", "parts", "mesh" },
  { "table", "parts" },
  { "^an? list", "plain" },
  { "picture", "picture" },
  { "report", "report" },
  { "mesh", "mesh" },
  { "^%a+ volume", "volume" },
  { "^%a+ %w+ volume", "volume" },
  { "mask", "volume" },
  { "^labels", "volume" },
  { "geometry", "recipe" },
  { "^an? grid", "recipe" },
  { "transfer function", "recipe" },
  { "kernel$", "kernel" },
  { "texture$", "texture" },
  { "^an array", "array" },
  { "function$", "function" },
}
local ONLY_IN_MEMORY = { kernel = true, texture = true, array = true, ["function"] = true }
local IS_OPTIONAL = { plain = true, ["data table"] = true, recipe = true, parts = true }

---@param phrase string
---@param operation string
---@return Result
local function result_of(phrase, operation)
  local head = phrase:match("^[^,]*")
  local name = head:match("^a list of (%a+)$")
    or head:match("^a list of the (%a+)$")
    or head:match("^their (%a+)$")
    or head:match("'s (%a+)$")
    or head:find("^a list") and "value"
  for _, rule in ipairs(KINDS) do
    if phrase:find(rule[1]) then
      return { kind = rule[2], of = rule[3], name = name or operation, phrase = phrase }
    end
  end
  return { kind = "plain", name = name or operation, phrase = phrase }
end

-- A user's operation need not say what it returns.
---@param declaration Declaration
---@return Result[]
local function results_of(declaration)
  local results, returns = {}, declaration.returns
  if not returns and declaration.family == "yours" then
    return { { kind = "unknown", name = declaration.name, phrase = "the result" } }
  end
  for phrase in (returns and returns .. ", and " or ""):gmatch("(.-), and ") do
    for _ = 1, COUNTS[phrase:match("^%a*")] or 1 do
      results[#results + 1] = result_of(phrase, declaration.name)
    end
  end
  return results
end

-- Numbers and lists share one table.
---@param results Result[]
---@return Slot[]
local function slots_of(results)
  local slots, shared = {}, nil
  for i, result in ipairs(results) do
    if shared and result.kind == "plain" then
      table.insert(shared.results, i)
    else
      local required = not IS_OPTIONAL[result.kind] and result.kind ~= "unknown"
      slots[#slots + 1] =
        { kind = result.kind, of = result.of, required = required, results = { i } }
      shared = shared or result.kind == "plain" and slots[#slots] or nil
    end
  end
  return slots
end

---@param declaration Declaration
---@return Form
function forms.of(declaration)
  local form = { declaration = declaration, inputs = {}, results = results_of(declaration) }
  form.slots = slots_of(form.results)
  for i, input in ipairs(declaration.inputs) do
    local name = input.name:find(" ") and "input" .. (i > 1 and i or "") or input.name
    local renamed = setmetatable({ name = name, position = i }, { __index = input })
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
  if ABOUT_THE_SCRIPT[declaration.name] and declaration.family ~= "yours" then
    return "it is about the script that calls it"
  end
  for _, result in ipairs(results_of(declaration)) do
    if ONLY_IN_MEMORY[result.kind] then
      return ("it gives %s, which no file can hold"):format(result.phrase)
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

-- The type of each file of an input that takes several, as concat's `tables` does.
---@param input Parameter
---@return string?
function forms.item_type(input)
  local items = { tables = "data table", volumes = "volume", meshes = "mesh" }
  return input.type == "list" and items[input.name] or nil
end

-- Whether the input is a file for vox.read.
---@param input Parameter
---@return boolean
function forms.is_read(input)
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
