local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local STATISTICS = { "sum", "mean", "min", "max" }
local NAN = math.abs(0 / 0)
local MISSING = {} -- the key of the rows that have none

-- A name, a list, or as the shell gives it, names with commas between them.
---@param t DataTable
---@param given string|string[]|nil
---@param option string
---@return string[]
local function names_in(t, given, option)
  local names = type(given) == "table" and given or {}
  if type(given) == "string" then
    for _, name in ipairs(t.columns) do
      if name == given then
        return { name }
      end
    end
    for name in (given .. ","):gmatch("(.-),") do
      names[#names + 1] = name
    end
  end
  for _, name in ipairs(names) do
    kit.table.column(t, kit.check(name, { type = "string" }, "each of " .. option))
  end
  return names
end

-- The rows of each group, in the order of their first rows.
---@param t DataTable
---@param by string[]
---@return integer[][]
local function groups_of(t, by)
  local columns, groups, tree = {}, {}, {}
  for i, name in ipairs(by) do
    columns[i] = kit.table.column(t, name)
  end
  for row = 1, #t do
    local node = tree
    for _, column in ipairs(columns) do
      local key = column[row]
      key = (key == nil or key ~= key) and MISSING or key
      node[key] = node[key] or {}
      node = node[key]
    end
    if not node[1] then
      groups[#groups + 1] = node
    end
    node[#node + 1] = row
  end
  return groups
end

-- Integers would wrap, so near their end a sum goes on as a float.
---@param a number
---@param b number
---@return number
local function add(a, b)
  return math.abs(a + 0.0 + b) < 2.0 ^ 63 and a + b or a + 0.0 + b
end

---@param column Column
---@param name string
---@param rows integer[]
---@return table<string, number>
local function summarize(column, name, rows)
  local sum, count, min, max = 0, 0, nil, nil
  for _, row in ipairs(rows) do
    local cell = column[row]
    if type(cell) == "string" then
      kit.fail("%s in row %d is %s, not a number", name, row, kit.class.describe(cell))
    elseif cell ~= nil and cell == cell then
      local number = cell == true and 1 or cell or 0 --[[@as number]]
      sum, count = add(sum, number), count + 1
      min, max = math.min(min or number, number), math.max(max or number, number)
    end
  end
  return { sum = sum, mean = sum / count, min = min or NAN, max = max or NAN }
end

---@param t DataTable
---@param by string[]
---@param groups integer[][]
---@param o table
---@return DataTable
local function tabulate(t, by, groups, o)
  local names, columns, firsts, counts = {}, {}, {}, {}
  local function add_column(name, cells)
    if columns[name] then
      kit.fail("there would be two columns called %s", name)
    end
    names[#names + 1], columns[name] = name, cells
  end
  for i, rows in ipairs(groups) do
    firsts[i], counts[i] = rows[1], #rows
  end
  local keys = kit.table.pick(t, firsts)
  for _, name in ipairs(by) do
    add_column(name, kit.table.column(keys, name))
  end
  add_column("count", counts)
  for _, statistic in ipairs(STATISTICS) do
    for _, name in ipairs(names_in(t, o[statistic], statistic)) do
      local cells, column = {}, kit.table.column(t, name)
      for i, rows in ipairs(groups) do
        cells[i] = summarize(column, name, rows)[statistic]
      end
      add_column(name .. "_" .. statistic, cells)
    end
  end
  return kit.table.new(names, columns, #groups)
end

local options = { by = { type = "string|list", help = "the column or columns that name a group" } }
for _, statistic in ipairs(STATISTICS) do
  local help = ("columns, each of which gives NAME_%s"):format(statistic)
  options[statistic] = { type = "string|list", optional = true, help = help }
end

vox.operation({
  name = "group",
  summary = "One row for each value of a column, with a count of the rows that have it.",
  description = [[
    The groups are sorted. Rows whose `by` is missing or NaN make a group of their own, which comes
    last. The statistics leave out missing cells and NaN, and take true and false as 1 and 0.
  ]],
  inputs = { "data table" },
  options = options,
  results = { "data table" },
  example = [[
    local cells = vox.table({{well="A", size=2}, {well="B", size=9}, {well="A", size=4}})
    local first = cells:group{by="well", mean="size"}[1]
    assert(first.well == "A" and first.count == 2 and first.size_mean == 3)
  ]],
  ---@param t DataTable
  ---@param o table
  run = function(t, o)
    local by = names_in(t, o.by, "by")
    if #by == 0 then
      kit.fail("by needs at least one column")
    end
    local result = tabulate(t, by, groups_of(t, by), o)
    for i = #by, 1, -1 do
      result = vox.sort(result, { by = by[i] })
    end
    return result
  end,
})
