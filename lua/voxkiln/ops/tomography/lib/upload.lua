-- Takes a list with a struct for each view to the device. Converting a scan's tables takes longer
-- than some launches, so it is done once. The bytes are kept on the host, so that a geometry holds
-- none of the device's memory.
local kit = require("voxkiln.kit")
local array = kit.array

local AT_ONCE = 1024 -- views, since a streamed scan has no room set aside for all

---@type table<table[], string>
local converted = setmetatable({}, { __mode = "k" })

---@param k Kernel
---@param parameter string
---@param list table[]
---@return string
local function convert(k, parameter, list)
  local parts = {}
  for first = 1, #list, AT_ONCE do
    local last = math.min(first + AT_ONCE - 1, #list)
    local some <close> = k:array(parameter, table.move(list, first, last, 1, {}))
    table.insert(parts, array.read(some))
  end
  return table.concat(parts)
end

-- Close the result.
---@param k Kernel
---@param parameter string the pointer that takes it
---@param list table[] which must never change
---@param views? Span by default all
---@return Array
return function(k, parameter, list, views)
  local bytes = converted[list] or convert(k, parameter, list)
  converted[list] = bytes
  if views then
    local size = #bytes // #list
    bytes = bytes:sub(size * views.first + 1, size * (views.first + views.count))
  end
  return array.from_bytes(bytes)
end
