-- Tables whose columns state their units, as in volume_mm3.
local vox = require("voxkiln")

local units = {}

-- Each column is a name, or {name, power of the unit of length}.
---@alias UnitColumns (string|{[1]: string, [2]: integer})[]

---@param rows table[]
---@param columns UnitColumns
---@param unit string
---@return DataTable
function units.table(rows, columns, unit)
  local names, named = {}, {}
  for i, column in ipairs(columns) do
    names[i] = type(column) == "string" and column
      or ("%s_%s%s"):format(column[1], unit, column[2] > 1 and column[2] or "")
  end
  for k, row in ipairs(rows) do
    named[k] = {}
    for i, column in ipairs(columns) do
      named[k][names[i]] = row[type(column) == "string" and column or column[1]]
    end
  end
  return vox.table(named, { columns = names })
end

return units
