local ranks = require("voxkiln.stream.ranks")
local vox = require("voxkiln")

vox.operation({
  name = "rank",
  summary = "Which process of an MPI job this is, and how many there are.",
  description = [[
    Every rank runs the whole script. Use it to keep your own side effects, such as io.open and
    os.execute, to rank 0. Voxkiln's operations must be called on every rank.
  ]],
  inputs = {},
  results = {
    { name = "rank", type = "integer", help = "the rank, from 0" },
    { name = "count", type = "integer", help = "the count; 0 and 1 without MPI" },
  },
  example = [[
    local rank, count = vox.rank()
    assert(rank < count)
  ]],
  run = function()
    return ranks.rank, ranks.count
  end,
})
