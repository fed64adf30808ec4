local datatable = require("voxkiln.values.datatable")
local vox = require("voxkiln")

vox.operation({
  name = "table",
  summary = "A table of results, from a list of rows.",
  description = [[
    A cell is a number, text, a boolean, or missing. `#t` counts the rows, `t[i]` is a copy of one
    (from 1, and ipairs works), and `t.columns` lists the names. `t:with{name=}` adds or replaces
    columns, each given as one value, a list, or a function of the row.
  ]],
  inputs = { { name = "rows", type = "list", help = "each like {label=1, volume=2.5}" } },
  options = {
    columns = {
      type = "list",
      default = {},
      help = "the names that come first; the rest follow alphabetically",
    },
  },
  results = { "data table" },
  example = [[
    local t = vox.table({{label=1, volume=8}, {label=2, volume=27}})
    t = t:with{file="a.tif", side=function(row) return row.volume ^ (1 / 3) end}
    assert(#t == 2 and t[1].side == 2 and t[2].file == "a.tif")
  ]],
  ---@param rows Row[]
  ---@param o {columns: string[]}
  run = function(rows, o)
    return datatable.from_rows(rows, o.columns)
  end,
})
