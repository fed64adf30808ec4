local class = require("voxkiln.base.class")
local datatable = require("voxkiln.values.datatable")
local errors = require("voxkiln.base.errors")
local vox = require("voxkiln")

vox.operation({
  name = "concat",
  summary = "The rows of several tables, one table after another.",
  description = "Where a table lacks a column, its cells are missing.",
  inputs = { { name = "tables", type = "list" } },
  returns = "a data table",
  example = [[
    local all = vox.concat({vox.table({{n=1}}), vox.table({{n=2}, {n=3}})})
    assert(#all == 3 and all[3].n == 3)
  ]],
  ---@param tables DataTable[]
  ---@return DataTable
  run = function(tables)
    local names, columns, length = {}, {}, 0
    for i, t in ipairs(tables) do
      if class.of(t) ~= "data table" then
        errors.fail("item %d must be from measure or vox.table, not %s", i, class.describe(t))
      end
      datatable.add_names(names, columns, t._names)
      for name, column in pairs(t._columns) do
        table.move(column, 1, #t, length + 1, columns[name])
      end
      length = length + #t
    end
    return datatable.new(names, columns, length)
  end,
})
