local help = require("voxkiln.help")

---@type Command
return {
  usage = { { "help [NAME]", "list the operations, or explain one" } },
  run = function(words)
    require("voxkiln")
    local usage = require("voxkiln.cli").usage
    local is_command = words[1] and usage():find("voxkiln " .. words[1] .. " ", 1, true)
    if not words[1] then
      print(usage() .. "\n\nOperations, by family:\n\n" .. help.index())
    else
      print(
        is_command and not require("voxkiln.registry").find(words[1]) and usage()
          or help.page(words[1])
      )
    end
  end,
}
