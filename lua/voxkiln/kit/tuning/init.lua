-- The built-ins' choices that depend on the card. Each is a file in builtins/. A built-in never
-- searches: it takes what `voxkiln tune` stored, or else the first candidates. They are all values
-- of a launch and none of a template, so what was precompiled or recorded serves every winner.
local choices = require("voxkiln.kit.tuning.choices")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local paths = require("voxkiln.base.paths")

local tuning = {}

---@class Tunable
---@field template string the built-in whose launches it shapes
---@field candidates table<string, any[]> none may change a bit of any result
---@field work fun(fields: Volume[]): ... typical calls, on volumes of two sizes, and their results

---@return string[]
function tuning.names()
  local names = {}
  for i, file in ipairs(core.list_folder(paths.lua .. "/ops/filters/tunable") or {}) do
    names[i] = file:gsub("%.lua$", "")
  end
  table.sort(names)
  return names
end

---@param name string
---@return Contest
---@return Tunable
function tuning.contest(name)
  local tunable = require("voxkiln.ops.filters.tunable." .. name) ---@type Tunable
  local hash = core.template_hash(kernel.template({ builtin = tunable.template }))
  return choices.contest(name, tunable.candidates, hash), tunable
end

---@type table<string, Choice>
local in_use = {}

---@param name string
---@return Choice
function tuning.choice(name)
  if not in_use[name] then
    local contest = tuning.contest(name)
    in_use[name] = choices.winner(contest) or contest.choices[1]
  end
  return in_use[name]
end

-- For the rest of this run. With nil it goes back to the winner.
---@param name string
---@param choice Choice?
function tuning.use(name, choice)
  in_use[name] = choice
end

return tuning
