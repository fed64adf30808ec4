local core = require("voxkiln.core")
local vox = require("voxkiln")

vox.operation({
  name = "stats",
  summary = "Counters for this run.",
  description = "A cache hit is a variant loaded from disk; one already loaded is not counted.",
  inputs = {},
  options = {
    reset_peak = {
      type = "boolean",
      default = false,
      help = "afterwards, measure peak_bytes afresh",
    },
  },
  results = {
    {
      type = "table",
      fields = {
        compiles = "integer",
        cache_hits = "integer",
        launches = "integer",
        bytes_in_use = "integer",
        peak_bytes = "integer",
      },
    },
  },
  script_only = true,
  example = [[
    local v = vox.volume{size={10, 10, 10}, dtype="u8"}
    assert(vox.stats().bytes_in_use >= v.voxels)
  ]],
  ---@param o {reset_peak: boolean}
  run = function(o)
    return core.stats(o.reset_peak)
  end,
})
