local kit = require("voxkiln.kit")
local vox = require("voxkiln")

-- For each row of `t`, the row of `other` with the same key, or 0.
---@param t DataTable
---@param other DataTable
---@param on string
---@return integer[]
local function partners(t, other, on)
  local own, theirs, row_of, rows = kit.table.column(t, on), kit.table.column(other, on), {}, {}
  for index = 1, #other do
    local key = theirs[index]
    if row_of[key] then
      kit.fail("the other table has more than one row whose %s is %s", on, kit.class.describe(key))
    elseif key ~= nil and key == key then
      row_of[key] = index
    end
  end
  for index = 1, #t do
    rows[index] = row_of[own[index]] or 0
  end
  return rows
end

---@param a Column
---@param b Column
---@param length integer
---@return boolean
local function repeats(a, b, length)
  for index = 1, length do
    local left, right = a[index], b[index]
    if right ~= nil and left ~= right and (left == left or right == right) then
      return false
    end
  end
  return true
end

vox.operation({
  name = "join",
  summary = "A table with another's columns beside its own, matched by one column.",
  description = [[
    Every row of the first table stays, with missing cells where the other has no such row. A column
    that both have appears once if they agree, and otherwise the other's gets `suffix`.
  ]],
  inputs = { "data table", { name = "other", type = "data table" } },
  options = {
    on = { type = "string", default = "label", help = "the column that matches rows" },
    suffix = { type = "string", default = "_2", help = "for the other's names that are taken" },
  },
  results = { "data table" },
  example = [[
    local red, green = vox.table({{label=7, mean=1}}), vox.table({{label=7, mean=5}})
    assert(red:join(green, {suffix="_green"})[1].mean_green == 5)
  ]],
  ---@param t DataTable
  ---@param other DataTable
  ---@param o {on: string, suffix: string}
  run = function(t, other, o)
    local matched, names, columns = kit.table.pick(other, partners(t, other, o.on)), t.columns, {}
    local is_own = {}
    for _, name in ipairs(names) do
      columns[name], is_own[name] = kit.table.column(t, name), true
    end
    for _, name in ipairs(other.columns) do
      local own, cells = is_own[name] and columns[name], kit.table.column(matched, name)
      if not (own and repeats(own, cells, #t)) then
        local renamed = own and name .. o.suffix or name
        if columns[renamed] then
          kit.fail("there would be two columns called %s; give another suffix=", renamed)
        end
        names[#names + 1], columns[renamed] = renamed, cells
      end
    end
    return kit.table.new(names, columns, #t)
  end,
})
