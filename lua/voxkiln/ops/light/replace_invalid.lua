local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "replace_invalid",
  summary = "Replaces NaN, infinities and a marker value by the median of their valid neighbours.",
  description = [[
    The neighbours are the 26 about a voxel, and of two middle ones the lower is taken. A voxel with
    no valid neighbour stays as it is, so each call fills a wide hole one voxel deeper.
  ]],
  options = {
    value = { type = "value", optional = true, help = "a value that is invalid too" },
  },
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = 1,
  example = [[
    local v = vox.volume{size={3, 1, 1}, dtype="u16", data={7, 65535, 9}}
    assert(v:replace_invalid{value=65535}:get(1) == 7)
  ]],
  ---@param o {value: number?}
  run = function(v, o)
    kit.array.encode(v.dtype, o.value or 0) -- a marker that the type cannot hold is a mistake
    local replace = kit.kernels("light/replace_invalid", { T = v.dtype }).replace
    local result = kit.volume.empty(v.grid, v.dtype)
    replace:launch(kit.launch.elements(v.voxels), result, v, v.size, o.value ~= nil, o.value or 0)
    return result
  end,
})
