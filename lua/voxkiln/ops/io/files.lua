local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")

vox.operation({
  name = "files",
  summary = "The paths that match a pattern, in natural order: 2 before 10.",
  description = "The pattern is the shell's: * ? [a-z] {a,b} and ~. A folder means all in it.",
  inputs = { { name = "pattern", type = "path" } },
  results = {
    { name = "paths", type = "list", of = "path", help = "a list of paths, which may be empty" },
  },
  example = 'assert(#vox.files("no such folder/*.tif") == 0)',
  run = paths.matching,
})
