local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "sort",
  summary = "A table's rows in the order of one column.",
  description = "Equal rows keep their order. Missing cells and NaN come last.",
  inputs = { "data table" },
  options = {
    by = { type = "string", help = "the column" },
    descending = { type = "boolean", default = false, help = "the largest first" },
  },
  results = { "data table" },
  example = 'assert(vox.table({{n=4}, {n=9}}):sort{by="n", descending=true}[1].n == 9)',
  ---@param t DataTable
  ---@param o {by: string, descending: boolean}
  run = function(t, o)
    local column, keys, order, last = kit.table.column(t, o.by), {}, {}, {}
    for index = 1, #t do
      local cell = column[index]
      keys[index] = type(cell) == "boolean" and (cell and 1 or 0) or cell
      table.insert((cell == nil or cell ~= cell) and last or order, index)
    end
    table.sort(order, function(i, j)
      local a, b = keys[i], keys[j]
      if a == b then
        return i < j
      elseif type(a) ~= type(b) then
        return type(a) == "number"
      end
      return (a < b) ~= o.descending
    end)
    return kit.table.pick(t, table.move(last, 1, #last, #order + 1, order))
  end,
})
