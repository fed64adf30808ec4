local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "column",
  summary = "One column of a table.",
  inputs = { "data table", { name = "name", type = "string" } },
  results = { { name = "value", type = "list", help = "a list, with nil for missing cells" } },
  example = 'assert(vox.table({{n=4}, {n=9}}):column("n")[2] == 9)',
  ---@param t DataTable
  ---@param name string
  run = function(t, name)
    return table.move(kit.table.column(t, name), 1, #t, 1, {})
  end,
})
