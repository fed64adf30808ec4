local USAGE = "convert IN OUT [NAME=VALUE...]"

---@type Command
return {
  usage = { { USAGE, "change a file's format, with the options of read and write" } },
  run = function(words)
    local options, vox = require("voxkiln.cli.options"), require("voxkiln")
    local reading = options.parse(words, 2, USAGE)
    local writing = options.take_for_writing(reading, words[1], words[2])
    vox.write(vox.read(words[1], reading), words[2], writing)
  end,
}
