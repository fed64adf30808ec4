-- The values that a parameter may have, if they are few. Completion offers them.
local dtype = require("voxkiln.base.dtype")

local OF_TYPE = {
  axis = { "x", "y", "z" },
  boolean = { true, false },
  connectivity = { 1, 2, 3 },
  dtype = dtype.names,
  unit = { "m", "mm", "um", "nm", "angstrom" },
}

---@param parameter Parameter
---@return any[]
return function(parameter)
  local found = {}
  for kind in parameter.type:gmatch("[^|]+") do
    local list = kind == "choice" and parameter.choices or OF_TYPE[kind] or {}
    table.move(list, 1, #list, #found + 1, found)
  end
  return found
end
