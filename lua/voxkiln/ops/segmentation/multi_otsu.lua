local kit = require("voxkiln.kit")
local levels = require("lib.levels")
local partition = require("lib.partition")
local vox = require("voxkiln")

vox.operation({
  name = "multi_otsu",
  summary = "The levels that best separate several phases, by Otsu's criterion.",
  description = [[
    Give them to classify. They are the exact optimum over the histogram, whose bins are those of
    otsu. A level in a stretch of empty bins lies halfway between the means of its two classes.
    NaN is left out. Voxels on the edges between phases can pass for a phase of their own, so
    leave those out with a mask.
  ]],
  options = {
    classes = { type = "integer", range = { 2, 64 }, default = 3, help = "how many phases" },
    mask = kit.options.mask,
    bins = levels.bins,
  },
  results = {
    { name = "levels", type = "list", of = "number", help = "a list of classes - 1 rising levels" },
  },
  stream = true,
  example = [[
    local v = vox.volume{size={6, 1, 1}, dtype="u8", data={10, 12, 99, 101, 190, 210}}
    assert(table.concat(v:multi_otsu{classes=3}, " ") == "55 150")
  ]],
  ---@param o {classes: integer, mask: Volume?, bins: integer?}
  run = function(v, o)
    local low, high = levels.range(v, o.mask)
    if low == high then
      kit.fail("every voxel is %s, so there are no %d classes", kit.format_number(low), o.classes)
    end
    local counts, level_of = levels.histogram(v, low, high, o)
    local boundaries, occupied = partition(counts, o.classes)
    local found = {}
    for i, bin in ipairs(boundaries or {}) do
      found[i] = level_of(bin)
    end
    return boundaries and found or kit.fail(
      "the values from %g to %g fill only %d of %d bins, too few for %d classes; ask for fewer "
      .. "classes or more bins=, or leave outliers out with mask=",
      low, high, occupied, #counts, o.classes)
  end,
})
