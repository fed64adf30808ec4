-- The block sizes of the sweep. There are few lines in all, and small blocks spread them evenly.
local vox = require("voxkiln")

---@type Tunable
return {
  template = "light/occlusion",
  candidates = { lines = { 64, 32, 128, 256 }, gatherers = { 256, 128, 64 } },
  work = function(fields)
    local cloud = vox.transfer({ points = { { 0.3, 0 }, { 1, 0.4 } } })
    return fields[2]:ambient_occlusion({ transfer = cloud, rays = 32 })
  end,
}
