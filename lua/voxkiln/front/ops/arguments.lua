local vox = require("voxkiln")

vox.operation({
  name = "arguments",
  summary = "Reads a script's command line, and gives the script a --help.",
  description = [[
    Inputs and options are declared as for vox.operation, and each input needs a name. The inputs
    come in order, and anything may be given as NAME=VALUE or --NAME VALUE. A volume or a mesh is
    given as a file, and is read once the other words have been checked. After --help the program
    ends with the status 0, and after a mistake with 2.
  ]],
  inputs = {},
  options = {
    summary = { type = "string", optional = true, help = "what the script does, in a sentence" },
    description = { type = "string", optional = true, help = "more, for --help" },
    inputs = { type = "list", default = {}, help = "the words that come by position" },
    options = { type = "table", default = {}, help = "those that come by name" },
    words = { type = "list", optional = true, help = "to read instead of `arg`" },
  },
  results = { { type = "table", help = "a table with the value of each input and option" } },
  script_only = true,
  example = [[
    local args = vox.arguments{
      summary="Makes a ball.",
      inputs={{name="output", type="path", help="where it goes"}},
      options={size={type="integer", default=64, range={8, 2048}, help="voxels a side"}},
      words={"ball.tif", "--size", "32"},
    }
    assert(args.output == "ball.tif" and args.size == 32)
  ]],
  ---@param o table
  run = function(o)
    return require("voxkiln.front.cli.parameters")(o, o.words or rawget(_G, "arg") or {})
  end,
})
