-- The choices of a tuning, and which of them won on this device.
local class = require("voxkiln.base.class")
local combinations = require("voxkiln.base.combinations")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

local choices = {}

local MOST_CHOICES = 1000

---@alias Choice table<string, any> one value for each name

-- Such as "ROWS=4 block=32,8".
---@param choice Choice
---@return string
function choices.describe(choice)
  local words = {}
  for i, name in ipairs(errors.sorted_keys(choice)) do
    local value = choice[name]
    words[i] = ("%s=%s"):format(name, type(value) == "table" and table.concat(value, ",") or value)
  end
  return table.concat(words, " ")
end

---@param value any
---@return boolean
local function is_value(value)
  local kind = class.of(value)
  if kind ~= "table" and kind ~= "vector" then
    return kind == "number" or kind == "string" or kind == "boolean"
  end
  for _, item in ipairs(value) do
    if type(item) ~= "number" then
      return false
    end
  end
  return #value > 0
end

---@param candidates table<any, any>
local function check(candidates)
  for name, values in pairs(candidates) do
    if type(name) ~= "string" or class.of(values) ~= "table" or #values == 0 then
      errors.fail("candidates must be named lists, as in {ROWS={1, 2, 4}, block={128, 256}}")
    end
    for i, value in ipairs(values) do
      if not is_value(value) then
        local wants = "a number, a string or a list of numbers"
        errors.fail("candidate %d of %s must be %s, not %s", i, name, wants, class.describe(value))
      end
    end
  end
  local count = combinations.count(candidates)
  if next(candidates) == nil then
    errors.fail("needs candidates, as in {ROWS={1, 2, 4}, block={128, 256}}")
  elseif count > MOST_CHOICES then
    errors.fail("the candidates make %.0f combinations, and the limit is %d", count, MOST_CHOICES)
  end
end

---@class Contest
---@field label string for people
---@field choices Choice[] every combination; the first has the first value of each
---@field key string

-- `identity` is all else that the winner depends on, but for the device.
---@param label string
---@param candidates table<string, any[]>
---@param identity string
---@return Contest
function choices.contest(label, candidates, identity)
  check(candidates)
  local device, all = core.device(), combinations.list(candidates)
  local key = { device.name, device.target, device.processors, identity }
  for _, choice in ipairs(all) do
    key[#key + 1] = choices.describe(choice)
  end
  return { label = label, choices = all, key = table.concat(key, "\n") }
end

-- So that a cache which cannot be written costs one search in each run, not one in each call.
---@type table<string, integer>
local known = {}

---@param contest Contest
---@return Choice?
function choices.winner(contest)
  local key = contest.key
  known[key] = known[key] or math.tointeger(tonumber(core.cache_get_winner(key) or ""))
  return contest.choices[known[key]]
end

-- Returns why the winner will not outlast this run, if so.
---@param contest Contest
---@param index integer
---@param for_this_run? boolean
---@return string?
function choices.keep(contest, index, for_this_run)
  known[contest.key] = index
  local winner = choices.describe(contest.choices[index])
  local label = ("%s on %s: %s"):format(contest.label, core.device().name, winner)
  return not for_this_run and core.cache_put_winner(contest.key, tostring(index), label) or nil
end

return choices
