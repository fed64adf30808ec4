-- Ranks share out one call, so they must all make it alike. Lua's own sources of difference are
-- removed here, and the arguments of a shared call are compared.
local class = require("voxkiln.base.class")

local alike = {}

local MOST_ITEMS, DEEPEST = 1000, 3 -- of a table in the arguments
local TOLERANCE = 1e-4 -- relative; each rank's own float results may differ in their last digits
local IS_SHOWN = { volume = true, grid = true, vector = true }

-- Numbers, then text. Other keys follow in Lua's own order.
---@param t table
---@return any[]
local function ordered_keys(t)
  local numbers, texts, others = {}, {}, {}
  local lists = { number = numbers, string = texts }
  for key in next, t do
    table.insert(lists[type(key)] or others, key)
  end
  table.sort(numbers)
  table.sort(texts)
  table.move(texts, 1, #texts, #numbers + 1, numbers)
  return table.move(others, 1, #others, #numbers + 1, numbers)
end

---@param t table
---@return boolean
local function has_text_key(t)
  for key in next, t do
    if type(key) == "string" then
      return true
    end
  end
  return false
end

-- Lua hashes text differently in each process, and so `pairs` would take it in another order.
function alike.order_pairs()
  local unordered = pairs
  function _G.pairs(t)
    local step, state, start = unordered(t)
    if step ~= next or start ~= nil or type(state) ~= "table" or not has_text_key(state) then
      return step, state, start
    end
    local keys, at = ordered_keys(state), 0
    return function()
      repeat -- a key may be cleared on the way
        at = at + 1
      until keys[at] == nil or rawget(state, keys[at]) ~= nil
      return keys[at], rawget(state, keys[at])
    end
  end
end

---@param found table<string, any>
---@param name string
---@param value any
---@param depth integer
local function add(found, name, value, depth)
  local kind = class.of(value)
  if kind == "table" and depth < DEEPEST then
    for i, key in ipairs(ordered_keys(value)) do
      if i <= MOST_ITEMS and (type(key) == "string" or type(key) == "number") then
        add(found, name == "" and tostring(key) or name .. "." .. key, value[key], depth + 1)
      end
    end
  elseif kind == "number" or kind == "string" or kind == "boolean" then
    found[name] = value
  else
    found[name] = IS_SHOWN[kind] and tostring(value) or kind
  end
end

-- The plain values among the arguments, by names such as "sigma" and "inputs.k".
---@param arguments table<string, any>
---@return table<string, any>
function alike.flatten(arguments)
  local found = {}
  add(found, "", arguments, 0)
  return found
end

---@param a any
---@param b any
---@return boolean
local function agree(a, b)
  if math.type(a) ~= "float" or math.type(b) ~= "float" then
    return a == b
  end
  local is_near = math.abs(a - b) <= TOLERANCE * math.min(math.abs(a), math.abs(b))
  return a == b or is_near or (a ~= a and b ~= b)
end

-- The first name under which two results of `flatten` differ.
---@param a table<string, any>
---@param b table<string, any>
---@return string?
function alike.difference(a, b)
  for _, side in ipairs({ a, b }) do
    for _, name in ipairs(ordered_keys(side)) do
      if not agree(a[name], b[name]) then
        return name
      end
    end
  end
end

return alike
