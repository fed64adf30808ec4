-- Times each choice of a contest, and picks the winner.
local choices = require("voxkiln.kit.tuning.choices")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local errors = require("voxkiln.base.errors")

local ROUNDS = 5 -- in each, every choice is timed once, so that a drifting clock favours none
local SAMPLE_SECONDS, MOST_REPEATS = 0.002, 1000 -- long enough that a sync does not count
local HOPELESS = 2 -- times the best: not timed again
local MARGIN = 0.02 -- by which the first choice must be beaten, so that noise does not displace it

---@class Trial
---@field choice Choice
---@field work fun(): ...
---@field repeats integer in each sample
---@field seconds? number the least for one run
---@field problem? string why it was skipped

---@class Search
---@field prepare fun(choice: Choice): fun(): ... compiles, and returns the work to time
---@field frees_results? boolean the work makes new volumes each time

---@param trial Trial
---@param step fun()
local function attempt(trial, step)
  local ok, problem = pcall(step)
  if not ok and errors.cause(problem) == "interrupted" then
    error(problem, 0)
  elseif not ok then
    core.sync() -- which fails again after a fault that has lost the GPU
    trial.seconds, trial.problem = nil, tostring(problem)
  end
end

---@param results table
local function free(results)
  for _, result in pairs(results) do
    if class.of(result) == "volume" then
      result:free()
    end
  end
end

-- The first results to arrive become `expected`.
---@param results table
---@param expected table<integer, Volume>
local function compare(results, expected)
  for i, result in pairs(results) do
    if class.of(result) == "volume" and not expected[i] then
      expected[i] = result:copy()
    elseif class.of(result) == "volume" and not result:equals(expected[i]) then
      error("its result differs from the first candidate's", 0)
    end
  end
end

---@param trial Trial
---@param search Search
local function sample(trial, search)
  core.sync()
  local started = core.seconds()
  for _ = 1, trial.repeats do
    local results = { trial.work() }
    free(search.frees_results and results or {})
  end
  core.sync()
  local seconds = (core.seconds() - started) / trial.repeats
  trial.seconds = math.min(trial.seconds or seconds, seconds)
  trial.repeats = math.ceil(math.min(SAMPLE_SECONDS / trial.seconds, MOST_REPEATS))
end

---@param trials Trial[]
---@return integer?
local function fastest(trials)
  local best
  for i, trial in ipairs(trials) do
    best = trial.seconds and (not best or trial.seconds < trials[best].seconds) and i or best
  end
  return best
end

---@param trials Trial[]
---@param winner integer
---@return DataTable
local function tabulate(trials, winner)
  local rows = {}
  for i, trial in ipairs(trials) do
    rows[i] = {
      choice = choices.describe(trial.choice),
      ms = trial.seconds and 1000 * trial.seconds,
      winner = i == winner,
      problem = trial.problem,
    }
  end
  return datatable.from_rows(rows, { "choice", "ms", "winner" })
end

---@param contest Contest
---@param search Search
---@return integer winner
---@return DataTable trials
return function(contest, search)
  local trials, expected, count = {}, {}, #contest.choices
  local progress <close> = core.progress("tuning", count * (ROUNDS + 1))
  for i, choice in ipairs(contest.choices) do
    local trial = { choice = choice, repeats = 1 }
    attempt(trial, function()
      trial.work = search.prepare(choice)
      local results = { trial.work() }
      core.sync()
      compare(results, expected)
      free(search.frees_results and results or {})
    end)
    trials[i] = trial
    core.progress_update(progress, i)
  end
  free(expected)
  for round = 1, ROUNDS do
    local best = round > 2 and trials[fastest(trials)]
    for i, trial in ipairs(trials) do
      if not (trial.problem or best and trial.seconds > HOPELESS * best.seconds) then
        attempt(trial, function()
          sample(trial, search)
        end)
      end
      core.progress_update(progress, round * count + i)
    end
  end
  local winner, first = fastest(trials), trials[1]
  if not winner then
    errors.fail("no candidate ran; with %s: %s", choices.describe(first.choice), first.problem)
  elseif first.seconds and trials[winner].seconds > (1 - MARGIN) * first.seconds then
    winner = 1
  end
  return assert(winner), tabulate(trials, assert(winner))
end
