-- Names the operation under way on the progress line.
local core = require("voxkiln.core")
local operation = require("voxkiln.declare.operation")

-- Text from a user's own code, or from an operation that returns nothing, would land on the line.
---@param declaration Declaration
---@return boolean
local function may_print(declaration)
  for _, parameters in ipairs({ declaration.inputs, declaration.options }) do
    for _, parameter in pairs(parameters) do
      if parameter.type:find("function") then
        return true
      end
    end
  end
  return declaration.family == "yours"
    or declaration.script_only
    or not (declaration.results or {})[1]
end

local is_busy = false

local ENDING = setmetatable({}, {
  __close = function()
    is_busy = false
    core.activity(nil)
  end,
})

return function()
  table.insert(operation.watchers, function(declaration)
    if not (is_busy or may_print(declaration)) then
      is_busy = true
      core.activity(declaration.name)
      return ENDING
    end
  end)
end
