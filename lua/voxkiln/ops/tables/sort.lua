local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@param t DataTable
---@param o {by: string, descending: boolean}
---@return DataTable
local function sort_rows(t, o)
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
end

---@param a Array
---@param descending boolean
---@return Array
local function sort_elements(a, descending)
  local sorted = kit.array.copy(a)
  if #a > 1 then
    kit.sort(sorted)
  end
  local count = descending and kit.summarize(a).valid or 0
  if count > 1 then
    local reverse = kit.kernels("core/runs", { T = a.dtype }).reverse
    reverse:launch(kit.launch.elements(count // 2), sorted, count)
  end
  return sorted
end

vox.operation({
  name = "sort",
  summary = "A table's rows in the order of one column, or an array's elements in order.",
  description = "Equal rows keep their order. Missing cells and NaN come last.",
  inputs = { "data table|array" },
  options = {
    by = { type = "string", optional = true, help = "the column, which a table needs" },
    descending = { type = "boolean", default = false, help = "the largest first" },
  },
  results = { "data table|array" },
  example = [[
    assert(vox.table({{n=4}, {n=9}}):sort{by="n", descending=true}[1].n == 9)
    assert(vox.array{data={3, 1, 2}}:sort():get(0) == 1)
  ]],
  ---@param given any
  ---@param o {by: string, descending: boolean}
  run = function(given, o)
    if kit.class.of(given) == "array" then
      return o.by and kit.fail("by= is for a table") or sort_elements(given, o.descending)
    elseif not o.by then
      kit.fail("needs by: the column, such as %s", given.columns[1] or "label")
    end
    return sort_rows(given, o)
  end,
})
