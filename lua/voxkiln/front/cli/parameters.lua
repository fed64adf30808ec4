-- The command line of a script, as vox.arguments declares it.
local arguments = require("voxkiln.front.cli.arguments")
local declared = require("voxkiln.declare.parameters")
local kit = require("voxkiln.kit")
local types = require("voxkiln.declare.types")
local values = require("voxkiln.front.cli.values")
local words = require("voxkiln.front.cli.words")

---@class ScriptDeclaration
---@field summary? string
---@field description? string
---@field inputs Parameter[]
---@field options table<string, Parameter>

---@param given any
---@param name any
---@return Parameter
local function declare(given, name)
  given = type(given) == "string" and { type = given } or given
  if type(name) ~= "string" or not name:find("^%a[%w_]*$") or name == "help" then
    kit.fail("each input and option needs a name of letters, digits and _, other than help")
  elseif kit.class.of(given) ~= "table" or not (type(given.type) == "string" or given.choices) then
    kit.fail('%s needs choices or a type, as in {type="integer", default=3}', name)
  end
  local parameter = declared.copy_fields(given, declared.FIELDS, name)
  parameter.name = name
  parameter.type = given.choices and (given.type or "string") == "string" and "choice" or given.type
  if not values.can_type(parameter) then
    local hint =
      kit.hint(given.type, { "string", "volume", "mesh", table.unpack(types.names()) })
    kit.fail("%s has the type %s, which no command line can give; %s", name, given.type, hint)
  elseif parameter.default ~= nil then
    parameter.default = types.check(parameter.default, parameter, "the default of " .. name)
  end
  return parameter
end

---@param fields ScriptDeclaration
---@return ScriptDeclaration
---@return table<string, Parameter> # the inputs and the options
local function declare_all(fields)
  local script, all = { inputs = {}, options = {} }, {}
  script.summary, script.description = fields.summary, fields.description
  for name, option in pairs(fields.options) do
    script.options[name] = declare(option, name)
    all[name] = script.options[name]
  end
  for i, input in ipairs(fields.inputs) do
    script.inputs[i] = declare(input, type(input) == "table" and input.name)
    if all[input.name] then
      kit.fail("%s is declared twice", input.name)
    end
    all[input.name] = script.inputs[i]
  end
  return script, all
end

-- How the script was started, under Voxkiln or under Lua itself.
---@return string
local function command()
  local launch = rawget(_G, "arg") or {}
  local first = 0
  while launch[first - 1] do
    first = first - 1
  end
  local program = (launch[first] or "voxkiln"):match("[^/]*$")
  local is_ours = package.loaded["voxkiln.front.cli"] ~= nil
  return ("%s %s"):format(is_ours and "voxkiln run" or program, launch[0] or "SCRIPT")
end

---@param script ScriptDeclaration
---@param all table<string, Parameter>
---@param list string[]
---@return table<string, any>
local function prepare(script, all, list)
  local positional, named = words.split(list, all)
  local extra = words.place(script.inputs, positional, named)[1]
  if extra then
    local hint = all[extra] and ("give it a value, as in %s=VALUE"):format(extra)
      or "options are written NAME=VALUE"
    arguments.misuse("'%s' is one word too many; %s", extra, hint)
  end
  for _, input in ipairs(script.inputs) do
    if not named[input.name] and input.default == nil and not input.optional then
      arguments.misuse("needs %s: %s", input.name:upper(), input.help or values.wants(input))
    end
  end
  return values.load_all(values.prepare_all(all, named, ""))
end

-- Ends the program after --help, and after a mistake.
---@param fields ScriptDeclaration
---@param list string[]
---@return table<string, any>
return function(fields, list)
  local script, all = declare_all(fields)
  for _, word in ipairs(list) do
    if word == "--" then
      break
    elseif word == "--help" or word == "-h" then
      print(require("voxkiln.front.cli.usage").page(command(), script))
      os.exit(0, true)
    end
  end
  local ok, outcome = pcall(prepare, script, all, list)
  if not ok and arguments.is_misuse(outcome) then
    arguments.command = command()
    io.stderr:write(("%s: %s\n"):format(command():match("[^/ ]*$"), outcome))
    os.exit(2, true)
  elseif not ok then
    error(outcome, 0)
  end
  for name, parameter in pairs(all) do
    if outcome[name] == nil then
      outcome[name] = parameter.default
    end
  end
  return outcome
end
