-- Running users' Lua.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local trouble = require("voxkiln.front.trouble")

local script = {}

-- Python's words would be nil here, and an option that is nil takes its default without a word.
local function refuse_pythons_words()
  local ours = { True = "true", False = "false", None = "nil" }
  setmetatable(_G, {
    __index = function(_, name)
      return ours[name] and error(("Lua writes %s as %s"):format(name, ours[name]), 2) or nil
    end,
  })
end

-- What the REPL and -e have without asking.
function script.add_globals()
  refuse_pythons_words()
  local vox = require("voxkiln")
  _G.vox = vox
  function _G.help(...)
    vox.help(...)
  end
end

-- words[1] names the script, and the rest are its arguments.
---@param words string[]
---@param chunk function?
---@param problem string?
function script.run(words, chunk, problem)
  if not chunk then
    error(trouble.explain_syntax(tostring(problem)), 0)
  end
  refuse_pythons_words()
  table.move(words, 1, #words, 0, arg)
  chunk(table.unpack(words, 2))
  core.sync() -- a kernel that fails after the last line still fails the run
end

---@type Command
script.inline = {
  usage = {},
  run = function(words)
    if not words[1] then
      arguments.misuse("-e needs Lua code")
    end
    script.add_globals()
    script.run(words, load(words[1], "=(command line)", "t"))
  end,
}

return script
