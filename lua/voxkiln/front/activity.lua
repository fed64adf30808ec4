-- Watches the calls of operations, and names the one under way on the progress line.
local core = require("voxkiln.core")
local operation = require("voxkiln.declare.operation")

local activity = {}

-- Adds to operation.on_call, which has room for one.
---@param watcher fun(declaration: Declaration): any
function activity.watch(watcher)
  local earlier = operation.on_call
  if not earlier then
    operation.on_call = watcher
    return
  end
  function operation.on_call(declaration)
    local outer, inner = earlier(declaration), watcher(declaration)
    return setmetatable({}, {
      __close = function()
        local _ <close> = outer
        local _ <close> = inner
      end,
    })
  end
end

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

function activity.start()
  activity.watch(function(declaration)
    if not (is_busy or may_print(declaration)) then
      is_busy = true
      core.activity(declaration.name)
      return ENDING
    end
  end)
end

return activity
