local kit = require("voxkiln.kit")
local levels = require("lib.levels")
local vox = require("voxkiln")

vox.operation({
  name = "threshold",
  summary = "A mask of the voxels above one level, at most another, or both.",
  description = "The two are complements at one level, but NaN is in neither.",
  options = {
    above = { type = "number", optional = true, help = "set where v > above" },
    at_most = { type = "number", optional = true, help = "set where v <= at_most" },
  },
  results = { { type = "volume", help = "a mask" } },
  halo = 0,
  memory = 1,
  example = [[
    local v = vox.volume{size={4, 1, 1}, data={1, 2, 3, 4}}
    assert(table.concat(v:threshold{above=1, at_most=3}:totable(), " ") == "0 1 1 0")
  ]],
  ---@param o {above: number?, at_most: number?}
  run = function(v, o)
    if not (o.above or o.at_most) then
      kit.fail("needs above=, at_most= or both; v:otsu() finds a level")
    elseif o.above and o.at_most and o.above > o.at_most then
      kit.fail("no value is above %s and at most %s; swap them", o.above, o.at_most)
    end
    local floor, ceiling = levels.in_type(o.above, v.dtype), levels.in_type(o.at_most, v.dtype)
    if (not floor and (o.above or 0) > 0) or (not ceiling and (o.at_most or 0) < 0) then
      return kit.volume.zeros(v.grid, "u8")
    end
    local mask, shape = kit.volume.empty(v.grid, "u8"), kit.launch.elements(v.voxels)
    local k = kit.kernels("segmentation/threshold", { T = v.dtype }).threshold
    k:launch(shape, mask, v, v.voxels, not floor, floor or 0, not ceiling, ceiling or 0)
    return mask
  end,
})
