local vox = require("voxkiln")

vox.operation({
  name = "load",
  summary = "All of a streamed volume, in device memory.",
  description = "A volume that is there already stays as it is.",
  returns = "a volume that is not streamed",
  stream = true,
  example = [[
    local v = vox.volume{size={4, 4, 4}, fill=2, stream=true}
    assert(v.streamed and not v:load().streamed)
  ]],
  ---@param v Volume
  ---@return Volume
  run = function(v)
    local slabs, store = require("voxkiln.stream.slabs"), require("voxkiln.stream.store")
    local ok, outcome = pcall(store.load, v)
    if not ok and slabs.is_out_of_memory(outcome) then
      slabs.fail_for_memory("the whole volume", store.plane_bytes(v) * v.size.z)
    end
    return ok and outcome or error(outcome, 0)
  end,
})
