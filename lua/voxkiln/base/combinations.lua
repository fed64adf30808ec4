-- The ways to take one item from each of several named lists.
local errors = require("voxkiln.base.errors")

local combinations = {}

-- A float, which cannot wrap round. Check it against a limit before listing them.
---@param lists table<string, any[]>
---@return number
function combinations.count(lists)
  local count = 1.0
  for _, list in pairs(lists) do
    count = count * #list
  end
  return count
end

-- The first has the first item of each list, and the name that sorts first varies fastest.
---@param lists table<string, any[]>
---@return table<string, any>[]
function combinations.list(lists)
  local names, all = errors.sorted_keys(lists), {}
  for i = 1, math.floor(combinations.count(lists)) do
    local choice, rest = {}, i - 1
    for _, name in ipairs(names) do
      choice[name], rest = lists[name][rest % #lists[name] + 1], rest // #lists[name]
    end
    all[i] = choice
  end
  return all
end

return combinations
