-- Takes a list with a struct for each view to the device. Converting a scan's tables takes longer
-- than some launches, so it is done once. The bytes are kept on the host, so that a geometry holds
-- none of the device's memory.
local kit = require("voxkiln.kit")

---@type table<table[], string>
local converted = setmetatable({}, { __mode = "k" })

-- Close the result.
---@param k Kernel
---@param parameter string the pointer that takes it
---@param list table[] which must never change
---@param views? Span by default all
---@return Array
return function(k, parameter, list, views)
  local bytes = converted[list] or k:bytes(parameter, list)
  converted[list] = bytes
  if views then
    local size = #bytes // #list
    bytes = bytes:sub(size * views.first + 1, size * (views.first + views.count))
  end
  return kit.array.from_bytes(bytes)
end
