-- Makes a command of an operation's declaration.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

---@type table<string, Flag>
local FLAGS = { overwrite = { help = "let an output replace an input" } }

---@param declaration Declaration
---@return Form
local function form_of(declaration)
  local forms = require("voxkiln.front.cli.forms")
  local obstacle = forms.obstacle(declaration)
  if obstacle then
    local name = declaration.name
    arguments.command = "voxkiln"
    local problem = "%s does not work from the shell: %s. `voxkiln help %s` shows it in a script"
    arguments.misuse(problem, name, obstacle, name)
  end
  return forms.of(declaration)
end

-- unit= converts only the inputs and their masks, so a message about units names the other files.
---@param call Call
local function advise_on_units(call)
  local values, others = require("voxkiln.front.cli.values"), {}
  for _, name in ipairs(errors.sorted_keys(call.options)) do
    local kind = call.form.declaration.options[name].type --[[@as string]]
    if (kind:find("grid") or kind:find("volume")) and values.paths({ call.options[name] })[1] then
      table.insert(others, name .. ".unit=")
    end
  end
  if others[1] then
    require("voxkiln.values.grid").unit_advice =
      ("unit= converts the input, and %s the other file"):format(table.concat(others, " or "))
  end
end

-- A command that is not an operation may declare these too.
---@class Declaration
---@field prepare? fun(call: Call) changes the call before anything is read
---@field extensions? string those of its output, for the help, if not every format will do
---@field is_one_file? boolean a list of volumes that it gives goes to one file, not to one each

---@param declaration Declaration
---@param list string[]
---@param may_overwrite boolean?
local function run(declaration, list, may_overwrite)
  local values = require("voxkiln.front.cli.values")
  local watch <close> = require("voxkiln.base.ledger").watch()
  local call = require("voxkiln.front.cli.call")(form_of(declaration), list, may_overwrite, watch)
  advise_on_units(call)
  if declaration.prepare then
    declaration.prepare(call)
  end
  for path, writing in pairs(call.writing) do
    call.writing[path] = writing and values.load_all(writing)
  end
  local options = values.load_all(call.options)
  local given, count = values.load_all(call.inputs), #declaration.inputs
  given[count + 1], call.options = options, options
  require("voxkiln.front.cli.overwrite").check_loaded(call)
  local returned = table.pack(declaration.call(table.unpack(given, 1, count + 1)))
  require("voxkiln.front.cli.results").deliver(call, returned)
  core.sync()
end

---@param declaration Declaration
---@return Command
return function(declaration)
  return {
    usage = {},
    flags = FLAGS,
    has_options = true,
    help = function()
      return require("voxkiln.front.cli.usage").operation(form_of(declaration))
    end,
    complete = function(words, typed)
      local form = require("voxkiln.front.cli.forms").of(declaration)
      return require("voxkiln.front.cli.candidates").of_operation(form, words, typed)
    end,
    run = function(words, flags)
      run(declaration, words, flags.overwrite)
    end,
  }
end
