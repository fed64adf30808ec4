-- The command line. Each command is the file commands/NAME.lua, or else an operation.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")
local ranks = require("voxkiln.stream.ranks")
local settings = require("voxkiln.base.settings")
local trouble = require("voxkiln.front.trouble")

local cli = {}

---@class Command
---@field usage string[][] a form and its meaning, for each form
---@field flags? table<string, Flag>
---@field takes_the_rest? boolean what follows its first word is not ours to parse
---@field yields? boolean a user's operation of this name comes first; a new command needs this
---@field has_options? boolean it reads for itself any --NAME that is not a flag
---@field help? fun(): string its own --help
---@field complete? fun(words: string[], typed: string): Candidates? nil for file names
---@field run fun(words: string[], flags: table<string, any>): integer? returns the exit status

---@type table<string, Flag>
cli.flags = {
  device = {
    value = "NAME",
    choices = { "auto", "cuda", "cpu", "emulate" },
    help = "auto, cuda, cuda:N, cpu or emulate (VOXKILN_DEVICE)",
  },
  memory = { value = "SIZE", help = "a cap on device memory, such as 8G (VOXKILN_MEMORY)" },
  scratch = { value = "FOLDER", help = "where streamed results lie (VOXKILN_SCRATCH)" },
  specialize = { help = "compile sizes and thresholds into the kernels" },
  check = { help = "catch kernels that leave their arrays, and halos that are too small" },
  ["no-compile"] = { help = "fail on a kernel that is not in the cache" },
  record = { value = "LIST", help = "add the GPU variants that this run needs to LIST" },
  profile = { help = "print the time, bytes and compiles of each operation and kernel" },
  quiet = { help = "no notes and no progress bars" },
  version = { help = "print the version" },
  help = { help = "print this" },
}

---@return string[]
function cli.command_names()
  local names = {}
  for i, file in ipairs(core.list_folder(paths.lua .. "/front/cli/commands") or {}) do
    names[i] = file:gsub("%.lua$", "")
  end
  table.sort(names)
  return names
end

---@param name string
---@return Command?
function cli.find_command(name)
  if not name:find("^[%w_]+$") then
    return nil
  end
  local command = core.file_info(("%s/front/cli/commands/%s.lua"):format(paths.lua, name))
    and require("voxkiln.front.cli.commands." .. name)
  if command and not command.yields then
    return command
  end
  local declaration = require("voxkiln.declare.registry").find(name)
  return declaration and require("voxkiln.front.cli.operate")(declaration) or command
end

---@param name string
---@return Command
local function load_command(name)
  local command = cli.find_command(name)
  if command then
    return command
  end
  local names = require("voxkiln.declare.registry").names()
  table.move(cli.command_names(), 1, #cli.command_names(), #names + 1, names)
  local nearest = errors.nearest(name:gsub("%-", "_"), names)
  local hint = name:find("%.lua$") and "to run a script, write: voxkiln run " .. name
    or core.file_info(name) and "to describe a file, write: voxkiln info " .. name
    or nearest and ("did you mean %s?"):format(nearest)
    or "`voxkiln help` lists the commands and the operations"
  return arguments.misuse("unknown command '%s'; %s", name, hint)
end

---@return string
function cli.usage()
  local forms = {
    { "", "the REPL, with `vox` loaded" },
    { "-e CODE", "run a line of Lua, with `vox` loaded" },
    { "OP INPUT OUTPUT [NAME=VALUE...]", "one operation; see `voxkiln OP --help`" },
  }
  local sections = {}
  for _, name in ipairs(cli.command_names()) do
    local command = load_command(name)
    table.move(command.usage, 1, #command.usage, #forms + 1, forms)
    sections[#sections + 1] = command.flags
      and ("Options of %s:\n%s"):format(name, arguments.describe(command.flags))
  end
  local lines = {}
  for i, form in ipairs(forms) do
    lines[i] = ("  voxkiln %-36s%s"):format(form[1], form[2])
  end
  return ("Usage:\n%s\n\nOptions:\n%s\n\n%s"):format(table.concat(lines, "\n"),
    arguments.describe(cli.flags), table.concat(sections, "\n\n"))
end

---@type fun()[]
local at_exit = {}

-- Saves what the run recorded and prints its profile.
function cli.finish()
  while #at_exit > 0 do
    table.remove(at_exit)()
  end
end

---@param list string
local function start_recording(list)
  local note, save = require("voxkiln.front.precompile.variant_list").recorder(list)
  require("voxkiln.kit.kernel").record(note)
  at_exit[#at_exit + 1] = save
end

---@param state KernelState of a kernel that the run had to wait for
local function compile_ahead(state)
  at_exit[#at_exit + 1] = require("voxkiln.front.precompile.ahead")(state)
end

---@param flags table<string, any>
local function apply(flags)
  local ok, problem = pcall(settings.apply, {
    device = flags.device,
    memory = flags.memory,
    scratch = flags.scratch,
    specialize = flags.specialize,
    check = flags.check,
    no_compile = flags["no-compile"],
    quiet = flags.quiet,
  })
  if not ok then
    arguments.misuse("%s", problem)
  end
  require("voxkiln")
  ranks.start()
  if flags.record then
    start_recording(flags.record)
  end
  if settings.works_ahead() and ranks.rank == 0 and not (flags.specialize or settings.checks) then
    require("voxkiln.kit.kernel").on_compile = compile_ahead
  end
  if core.shows_progress() then
    require("voxkiln.front.activity")()
  end
  if flags.profile then
    require("voxkiln.front.profile").start()
    at_exit[#at_exit + 1] = require("voxkiln.front.profile").report
  end
  local exit = os.exit
  rawset(os, "exit", function(code, ...) -- a script may leave this way too
    local has_failed = code ~= nil and code ~= true and code ~= 0
    cli.finish()
    ranks.leave(has_failed and "it called os.exit" or nil)
    exit(code, ...)
  end)
end

-- Returns the words from argv[at] on that are not flags.
---@param command Command
---@param argv string[]
---@param at integer
---@param flags table<string, any>
---@return string[]
local function read_words(command, argv, at, flags)
  local words, sets, is_ours = {}, { cli.flags, command.flags }, true
  while argv[at] do
    local word = argv[at]
    local is_flag = word:find("^%-.") and (not command.has_options or arguments.flag(word, sets))
    if is_ours and word == "--" and not command.has_options then
      is_ours, at = false, at + 1
    elseif is_ours and is_flag then
      at = arguments.take_flag(argv, at, sets, flags)
    else
      words[#words + 1], at = word, at + 1
      is_ours = is_ours and not command.takes_the_rest and word ~= "--"
    end
  end
  return words
end

---@param argv string[]
---@return integer? status nil to go on to the REPL
local function dispatch(argv)
  local flags, at = {}, 1
  while argv[at] and argv[at]:find("^%-.") and argv[at] ~= "-e" do
    at = arguments.take_flag(argv, at, { cli.flags }, flags)
  end
  local name = argv[at]
  local command = name == "-e" and require("voxkiln.front.cli.script").inline
    or name and load_command(name)
  arguments.command = command and command.help and "voxkiln " .. name or "voxkiln"
  local words = command and read_words(command, argv, at + (name == "-e" and 2 or 1), flags) or {}
  if name == "-e" then
    table.insert(words, 1, argv[at + 1])
  end
  if flags.help or flags.version then
    print(flags.help and (command and command.help or cli.usage)() or "voxkiln " .. core.version)
    return 0
  end
  apply(flags)
  if not command and ranks.count > 1 then
    arguments.misuse("the REPL cannot run on several ranks; write: mpirun voxkiln run SCRIPT")
  elseif not command then
    require("voxkiln.front.cli.script").add_globals()
    return nil
  end
  return command.run(words, flags) or 0
end

---@param problem any
---@return table|string
local function explain(problem)
  return arguments.is_misuse(problem) and problem or trouble.explain(problem)
end

---@param problem string
local function report(problem)
  io.stdout:flush()
  io.stderr:write("voxkiln: " .. problem .. "\n")
end

---@param step function
---@param ... any
---@return integer?
local function attempt(step, ...)
  local ok, outcome = xpcall(step, explain, ...)
  if ok then
    return outcome
  end
  ranks.leave(tostring(outcome), report)
  return arguments.is_misuse(outcome) and 2 or 1
end

-- Returns the exit status, or nil to go on to the REPL.
---@param program string
---@param ... string
---@return integer?
function cli.main(program, ...)
  _G.arg = { [-1] = program }
  local status = attempt(dispatch, { ... })
  return status and math.max(status, attempt(cli.finish) or 0, attempt(ranks.leave) or 0)
end

return cli
