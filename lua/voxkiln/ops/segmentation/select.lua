local intensities = require("lib.intensities")
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")

vox.operation({
  name = "select",
  summary = "Keeps some labels, with their numbers, and clears the rest.",
  options = {
    labels = { type = "list|data table", optional = true, help = "those to keep" },
    where = {
      type = "function",
      of = "boolean",
      optional = true,
      help = "tests each row of measure",
    },
    intensity = intensities.option("adds its columns for `where`, as in measure"),
  },
  results = { { type = "volume", help = "labels of u32" } },
  stream = true,
  example = [[
    local labels = vox.volume{size={4, 1, 1}, dtype="u32", data={3, 5, 5, 9}}
    local large = labels:select{where=function(row) return row.voxels > 1 end}
    assert(large:equals(labels:select{labels={5}}) and large:count() == 2)
  ]],
  ---@param o {labels: any, where: function?, intensity: any}
  run = function(v, o)
    if (o.labels == nil) == (o.where == nil) then
      kit.fail("needs either labels={...} or where=function(row), and not both")
    end
    regions.check_labels(v, "labels")
    local _, unit = intensities.list(v, o.intensity)
    local chosen = o.labels or v:measure({ intensity = o.intensity }):where(o.where)
    local list = kit.class.of(chosen) == "data table" and kit.table.column(chosen, "label")
      or chosen
    local kept = {}
    for i = 1, #chosen do
      local label = regions.check_label(list[i])
      kept[label] = label
    end
    local selected <close> = regions.paint(v, kept, "u32")
    return selected:with({ unit = unit })
  end,
})
