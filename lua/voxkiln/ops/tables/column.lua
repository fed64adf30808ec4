local datatable = require("voxkiln.values.datatable")
local vox = require("voxkiln")

vox.operation({
  name = "column",
  summary = "One column of a table.",
  inputs = { "data table", { name = "name", type = "string" } },
  returns = "a list, with nil where a cell is missing",
  example = 'assert(vox.table({{n=4}, {n=9}}):column("n")[2] == 9)',
  ---@param t DataTable
  ---@param name string
  ---@return Cell[]
  run = function(t, name)
    return table.move(datatable.column(t, name), 1, #t, 1, {})
  end,
})
