local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "local_threshold",
  summary = "A mask of the voxels above a level that follows their surroundings.",
  description = [[
    The level comes from the mean m and the standard deviation s of the box around each voxel. For
    `mean` it is m - offset. For `sauvola` it is m - k (1 - s / R) (m - low) - offset, where R is
    half of `range`, so even regions count as bright. With dark=false, high takes the place of low,
    and they count as dark. NaN and voxels outside the mask are left out of the boxes, and are never
    set. The time hardly depends on the radius.
  ]],
  options = {
    radius = {
      type = "integers",
      range = { 0, 1 << 14 },
      help = "voxels to each side of the centre",
    },
    method = { choices = { "mean", "sauvola" }, default = "mean", help = "how the level is found" },
    offset = { type = "finite", default = 0, help = "is subtracted from the level" },
    k = { type = "finite", range = { 0, 1 }, optional = true, help = "Sauvola's; by default 0.2" },
    range = {
      type = "interval",
      optional = true,
      help = "Sauvola's black and white; by default the lowest and the highest value",
    },
    dark = {
      type = "boolean",
      optional = true,
      help = "whether Sauvola's objects are darker than their surroundings; by default true",
    },
    border = {
      choices = { "reflect", "mirror", "nearest" },
      optional = true,
      help = "as for the filters; by default reflect, but mirror for sauvola",
    },
    mask = kit.options.mask,
    levels = { type = "boolean", default = false, help = "gives the levels in place of the mask" },
  },
  results = { { type = "volume", help = "a mask, or the levels as gaussian's type" } },
  stream = true,
  example = [[
    local v = vox.volume{size={7, 1, 1}, data={1, 6, 3, 4, 5, 11, 7}}
    assert(table.concat(v:local_threshold{radius=1}:totable(), " ") == "0 1 0 0 0 1 0")
  ]],
  run = require("lib.local_levels"),
})
