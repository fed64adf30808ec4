local forms = require("voxkiln.front.cli.forms")
local help = require("voxkiln.front.help")
local registry = require("voxkiln.declare.registry")

---@param name string
---@return string
local function page(name)
  local cli = require("voxkiln.front.cli")
  local declaration, command = registry.find(name), cli.find_command(name)
  if command and not declaration then
    return (command.help or cli.usage)()
  elseif not declaration or forms.obstacle(declaration) or (command and command.usage[1]) then
    return help.page(name)
  end
  local line = require("voxkiln.front.cli.usage").line(forms.of(declaration))
  return ("%s\n\nFrom the shell:\n  %s"):format(help.page(name), line)
end

---@type Command
return {
  usage = { { "help [NAME]", "list the operations, or explain one" } },
  flags = { json = { help = "print the declarations, for programs" } },
  complete = function(words)
    local candidates = require("voxkiln.front.cli.candidates")
    return words[1] and {} or candidates.of_commands(registry.all())
  end,
  run = function(words, flags)
    if flags.json then
      return print(require("voxkiln.front.catalogue")(words))
    end
    local usage, pages = require("voxkiln.front.cli").usage, {}
    for i, name in ipairs(words) do
      pages[i] = page(name)
    end
    print(pages[1] and table.concat(pages, "\n\n")
      or usage() .. "\n\nOperations, by family:\n\n" .. help.index())
  end,
}
