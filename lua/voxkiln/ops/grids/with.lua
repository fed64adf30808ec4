local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "with",
  summary = "The same voxels on another grid.",
  description = [[
    Nothing is resampled or converted: `unit` only names the unit. No memory is used until one of
    the two volumes is changed.
  ]],
  options = kit.options.grid({}),
  results = { "volume" },
  stream = true,
  example = [[
    local v = vox.volume{size={8, 8, 8}}:with{spacing=19.5, unit="um"}
    assert(v.spacing.x == 19.5)
  ]],
  run = function(v, o)
    if o.like and o.like.size ~= v.size then
      kit.fail("like has the size %s, but the volume %s; resample{like=} changes the size",
        kit.vector.join(o.like.size, " x "), kit.vector.join(v.size, " x "))
    end
    return kit.volume.share(v, kit.grid.new(o, o.like or v.grid))
  end,
})
