local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "where",
  summary = "The rows of a table that pass a test.",
  inputs = {
    "data table",
    { name = "test", type = "function", of = "boolean", help = "takes a row" },
  },
  results = { "data table" },
  example = [[
    local t = vox.table({{n=4}, {n=9}}):where(function(row) return row.n > 5 end)
    assert(#t == 1 and t[1].n == 9)
  ]],
  ---@param t DataTable
  ---@param test fun(row: Row): any
  run = function(t, test)
    local kept = {}
    for index = 1, #t do
      kept[#kept + 1] = test(t[index]) and index or nil
    end
    return kit.table.pick(t, kept)
  end,
})
