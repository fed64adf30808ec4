-- Operations' choices that depend on the card. Each is a file tunable/NAME.lua in their folder. An
-- operation never searches: it takes what `voxkiln tune` stored, or else the first candidates. They
-- are all values of a launch and none of a template, so what was precompiled serves every winner.
local choices = require("voxkiln.kit.tuning.choices")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local folders = require("voxkiln.declare.folders")
local kernel = require("voxkiln.kit.kernel")

local tuning = {}

---@class Tunable
---@field template string the one whose launches it shapes
---@field candidates table<string, any[]> none may change a bit of any result
---@field work fun(fields: Volume[]): ... typical calls, on volumes of two sizes, and their results

-- The first folder that has each.
---@return table<string, Folder>
function tuning.folders()
  local found = {}
  for _, folder in ipairs(folders.all()) do
    for _, name in ipairs(folders.modules(folder, "tunable")) do
      found[name] = found[name] or folder
    end
  end
  return found
end

---@param name string
---@return Contest
---@return Tunable
function tuning.contest(name)
  local folder = tuning.folders()[name] or errors.fail("there is no file tunable/%s.lua", name)
  local tunable = folder.require("tunable." .. name) ---@type Tunable
  local origin = kernel.locate(tunable.template, folder.family == "yours" and folder.path or nil)
  local hash = core.template_hash(origin.template)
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
