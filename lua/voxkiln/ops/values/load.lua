local boxes = require("voxkiln.kit.boxes")
local errors = require("voxkiln.base.errors")
local memory = require("voxkiln.kit.memory")
local vox = require("voxkiln")

vox.operation({
  name = "load",
  summary = "All of a streamed volume, in device memory.",
  description = "A volume that is there already stays as it is.",
  results = { { type = "volume", help = "a volume that is not streamed" } },
  stream = true,
  example = [[
    local v = vox.volume{size={4, 4, 4}, fill=2, stream=true}
    assert(v.streamed and not v:load().streamed)
  ]],
  run = function(v)
    local ok, outcome = pcall(boxes.load, v)
    if not ok and errors.cause(outcome) == "out_of_memory" then
      memory.fail("the whole volume", v.voxels * memory.voxel_bytes({ v }))
    end
    return ok and outcome or error(outcome, 0)
  end,
})
