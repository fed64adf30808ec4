local operation = require("voxkiln.declare.operation")
local vox = require("voxkiln")

-- vox.operation itself is the plain function. This declaration is for its help.
vox.operation({
  name = "operation",
  summary = "Declares an operation, which gives it a function, a method, checking and help.",
  description = [[
    The fields are name, summary, description, inputs, options, results, script_only, halo, stream,
    memory, cannot, example and run. docs/workflows.md has the types, results and cannot, and
    docs/streaming.md halo, stream and memory. `run` gets the inputs and then the checked options. A
    file NAME.lua in a folder of VOXKILN_PATH is loaded when NAME is first used.
  ]],
  inputs = { { name = "fields", type = "table" } },
  results = { { type = "function", help = "the operation's function" } },
  example = [[
    vox.operation{
      name="scale", summary="Multiplies by a factor.", halo=0,
      options={by={type="number", default=2, help="the factor"}},
      run=function(v, options) return v * options.by end,
    }
    assert(vox.volume{size={2, 2, 2}, fill=1}:scale{by=3}:sum() == 24)
  ]],
  run = operation.declare,
})
