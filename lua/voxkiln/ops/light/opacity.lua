local kit = require("voxkiln.kit")
local transfer = require("lib.transfer")
local vox = require("voxkiln")

vox.operation({
  name = "opacity",
  summary = "The opacity that a transfer function gives each voxel.",
  description = "Values are taken as f32. NaN is transparent.",
  options = { transfer = { type = "transfer", help = "from vox.transfer" } },
  results = { { type = "volume", help = "an f32 volume" } },
  halo = 0,
  example = [[
    local v = vox.volume{size={3, 1, 1}, dtype="u8", data={0, 1, 9}}
    assert(v:opacity{transfer=vox.transfer{opacities={0, 0.25, 1}}}:sum() == 1.25)
  ]],
  ---@param o {transfer: Transfer}
  run = function(v, o)
    local opacity = kit.kernels("light/opacity", transfer.params(v, o.transfer)).opacity
    local pieces <close>, count, visible_from = transfer.upload(o.transfer, opacity)
    local result = kit.volume.empty(v.grid, "f32")
    opacity:launch(kit.launch.elements(v.voxels), result, v, v.voxels, pieces, count, visible_from)
    return result
  end,
})
