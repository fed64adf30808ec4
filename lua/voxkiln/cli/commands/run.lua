local arguments = require("voxkiln.cli.arguments")
local paths = require("voxkiln.paths")
local script = require("voxkiln.cli.script")

---@type Command
return {
  usage = { { "run SCRIPT [ARG...]", "run a workflow; options go before SCRIPT" } },
  takes_the_rest = true,
  run = function(words)
    if not words[1] then
      arguments.misuse("run needs a script")
    end
    -- A workflow's own modules lie beside it.
    package.path = ("%s;%s/?.lua"):format(package.path, paths.folder(words[1]))
    script.run(words, loadfile(words[1] ~= "-" and words[1] or nil, "t"))
  end,
}
