local arguments = require("voxkiln.front.cli.arguments")
local paths = require("voxkiln.base.paths")
local script = require("voxkiln.front.cli.script")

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
    local chunk, problem = loadfile(words[1] ~= "-" and words[1] or nil, "t")
    if not chunk and require("voxkiln.io.formats").of(words[1]) then
      arguments.misuse("%s is not a script; write: voxkiln run SCRIPT.lua %s", words[1], words[1])
    end
    script.run(words, chunk, problem)
  end,
}
