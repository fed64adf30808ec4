-- docs/voxkiln.1, from the commands' own tables.
local cli = require("voxkiln.front.cli")
local errors = require("voxkiln.base.errors")
local help = require("voxkiln.front.help")
local text = require("text")
local vox = require("voxkiln")

local OPENING = [=[
.\" Made by ./dev docs from docs/generate/man_page.lua and the commands' tables. Edit those.
.TH VOXKILN 1 "" "Voxkiln %s"
.nh
.ad l
.SH NAME
voxkiln \- process 3D volumes on the GPU
.SH SYNOPSIS
.B voxkiln
.RI [ OPTION "...] [" COMMAND " [" ARG ...]]
.br
.B voxkiln
.RI [ OPTION ...]
.I OP INPUT OUTPUT
.RI [ NAME = VALUE ...]
.br
.B voxkiln
.RI [ OPTION ...]
.BI \-e " CODE"
.SH DESCRIPTION
Voxkiln runs Lua workflows whose operations are CUDA kernels, compiled on first use and cached.
Without a GPU the same kernels run on the CPU.
.PP
With no command it starts a REPL. The second form applies one operation to files, and the third
runs a line of Lua.]=]

local VARIABLES = {
  { "VOXKILN_DEVICE, VOXKILN_MEMORY, VOXKILN_SCRATCH", "as their options, which outrank them" },
  { "VOXKILN_PATH", "folders of your own operations, separated by colons" },
  { "VOXKILN_CACHE", "folders of compiled kernels; by default ~/.cache/voxkiln" },
  {
    "VOXKILN_CACHE_SIZE",
    "a cap on the first of them, which is the one written to; by default 1G",
  },
  { "VOXKILN_AHEAD", "0 uses no shipped kernels, and compiles none on idle cores" },
  { "VOXKILN_NVRTC", "paths of libnvrtc to choose from, separated by colons" },
  { "VOXKILN_WATCHDOG", "1 or 0: whether a display ends long launches on the GPU" },
  { "VOXKILN_CHECK", "1 is as --check" },
  { "VOXKILN_CXX", "the compiler for the CPU; by default c++" },
  { "VOXKILN_TRACEBACK", "if set, errors come with Lua's whole traceback" },
}

local CLOSING = [[
.SH EXIT STATUS
0, 1 for a failure, or 2 for a wrong command line. A run that is stopped by a signal cleans up, and
then dies of that signal.
.SH SEE ALSO
.B voxkiln help
.I OP
explains an operation. The manual is in
.IR share/doc/voxkiln ,
and the examples are in
.IR share/voxkiln/examples ,
under the prefix of the installation.]]

-- \& keeps a dot or a quote at the start of a line from being a request.
local function roff(plain)
  return "\\&" .. plain:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("`(.-)`", "\\fB%1\\fR")
end

local function add_item(out, term, meaning)
  out:add(".TP\n\\fB%s\\fR\n%s", roff(term), roff(meaning))
end

local function add_flags(out, flags)
  for _, name in ipairs(errors.sorted_keys(flags)) do
    local value = flags[name].value
    add_item(out, "--" .. name .. (value and " " .. value or ""), flags[name].help)
  end
end

local function add_command(out, command)
  for _, form in ipairs(command.usage) do
    add_item(out, "voxkiln " .. form[1], form[2])
  end
  if command.flags then
    out:add(".RS")
    add_flags(out, command.flags)
    out:add(".RE")
  end
end

return function()
  local out, families = text.lines(), help.families()
  out:add(OPENING, vox.version)
  out:add(".SH COMMANDS")
  for _, name in ipairs(cli.command_names()) do
    add_command(out, cli.find_command(name))
  end
  out:add(".SH OPTIONS")
  add_flags(out, cli.flags)
  out:add(".SH OPERATIONS")
  for _, family in ipairs(errors.sorted_keys(families)) do
    local names = {}
    for i, declaration in ipairs(families[family]) do
      names[i] = declaration.name
    end
    add_item(out, family, table.concat(names, ", "))
  end
  out:add(".SH ENVIRONMENT")
  for _, variable in ipairs(VARIABLES) do
    add_item(out, table.unpack(variable))
  end
  out:add(CLOSING)
  return out:join()
end
