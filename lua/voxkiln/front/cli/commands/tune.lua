local arguments = require("voxkiln.front.cli.arguments")
local choices = require("voxkiln.kit.tuning.choices")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local tuning = require("voxkiln.kit.tuning")

local SIDE, BYTES_A_VOXEL = 512, 48 -- for the inputs, and two sets of results

-- Waves, at two sizes, so that no choice wins by happening to divide one of them.
---@param side integer
---@return Volume[]
local function make_fields(side)
  local vox, fields = require("voxkiln"), {}
  for i, n in ipairs({ side, side * 3 // 5 }) do
    local waves = "sin(x / 5 + sin(y / 3)) * sin(y / 7 + sin(z / 2)) * sin(z / 6 + sin(x))"
    fields[i] = vox.map(waves, {}, { like = vox.grid({ size = { n, n, n } }) })
  end
  return fields
end

---@param name string
---@param fields Volume[]
---@return DataTable trials
local function tune(name, fields)
  local contest, tunable = tuning.contest(name)
  local winner, trials = require("voxkiln.kit.tuning.search")(contest, {
    frees_results = true,
    prepare = function(choice)
      return function()
        tuning.use(name, choice)
        return tunable.work(fields)
      end
    end,
  })
  local problem = choices.keep(contest, winner)
  if problem then
    errors.fail("cannot keep the winner: %s", problem)
  end
  return trials
end

---@param name string
---@param trials DataTable
---@return string
local function summarize(name, trials)
  local lines, usual = {}, trials[1]
  for i, trial in ipairs(trials) do
    local time = trial.ms and ("%.3f ms"):format(trial.ms) or "skipped: " .. trial.problem
    local remark = (i == 1 and ", the default" or "") .. (trial.winner and ", kept" or "")
    if trial.winner and usual.ms and i > 1 then
      remark = ("%s: %.0f%% less time"):format(remark, 100 * (1 - trial.ms / usual.ms))
    end
    lines[i] = ("  %-46s%s%s"):format(trial.choice, time, remark)
  end
  return name .. "\n" .. table.concat(lines, "\n")
end

---@param text string?
---@return integer
local function choose_side(text)
  local fitting = math.floor((core.device().memory / BYTES_A_VOXEL) ^ (1 / 3))
  local side = math.tointeger(tonumber(text or math.max(math.min(SIDE, fitting), 8)) or 0)
  if not side or side < 8 or side > 4096 then
    arguments.misuse("--side must be a whole number from 8 to 4096, not '%s'", text)
  end
  return assert(side)
end

---@type Command
return {
  usage = { { "tune [NAME...]", "find the built-ins' fastest launches for this GPU" } },
  flags = { side = { value = "N", help = "tune on volumes of this side; by default 512" } },
  run = function(words, flags)
    local names = errors.sorted_keys(tuning.folders())
    for _, word in ipairs(words) do
      if errors.nearest(word, names) ~= word then
        arguments.misuse("'%s' cannot be tuned; %s", word, errors.hint(word, names))
      end
    end
    local side = choose_side(flags.side)
    if core.device().kind == "cpu" then
      errors.fail("the built-ins are tuned only for GPUs, and the device is cpu")
    end
    local fields = make_fields(side)
    for _, name in ipairs(words[1] and words or names) do
      local trials = tune(name, fields)
      if not flags.quiet then
        print(summarize(name, trials))
      end
    end
  end,
}
