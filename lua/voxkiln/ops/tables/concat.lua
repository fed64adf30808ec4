local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "concat",
  summary = "The rows of several tables, one table after another.",
  description = "Where a table lacks a column, its cells are missing.",
  inputs = { { name = "tables", type = "list", of = "data table" } },
  results = { "data table" },
  example = [[
    local all = vox.concat({vox.table({{n=1}}), vox.table({{n=2}, {n=3}})})
    assert(#all == 3 and all[3].n == 3)
  ]],
  ---@param tables DataTable[]
  run = function(tables)
    local names, columns, length = {}, {}, 0
    for i, t in ipairs(tables) do
      if kit.class.of(t) ~= "data table" then
        kit.fail("item %d must be from measure or vox.table, not %s", i, kit.class.describe(t))
      end
      for _, name in ipairs(t.columns) do
        if not columns[name] then
          names[#names + 1], columns[name] = name, {}
        end
        table.move(kit.table.column(t, name), 1, #t, length + 1, columns[name])
      end
      length = length + #t
    end
    return kit.table.new(names, columns, length)
  end,
})
