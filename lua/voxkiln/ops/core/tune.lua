local choices = require("voxkiln.kit.tuning.choices")
local compiling = require("voxkiln.kit.compiling")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local search = require("voxkiln.kit.tuning.search")
local vox = require("voxkiln")

local OF_LAUNCH = { block = true, grid = true, shared = true }

---@class TuneOptions
---@field file? string
---@field source? string
---@field entry? string
---@field params table<string, any>
---@field candidates table<string, any[]>
---@field run fun(k: Kernel, choice: Choice): ...
---@field key? string|number
---@field search "once"|"always"|"never"

-- Late values are left out, so that a new size or threshold keeps its winner.
---@param origin Origin
---@param o TuneOptions
---@return Contest
local function contest_of(origin, o)
  local template, is_late, fixed = kernel.template(origin), {}, {}
  for _, parameter in ipairs((core.template_info(template))) do
    is_late[parameter.name] = parameter.late
  end
  for name, value in pairs(o.params) do
    if type(name) ~= "string" then
      errors.fail("params must be named, as in {NDIM=64}")
    elseif o.candidates[name] then
      errors.fail("%s is in both params and candidates", name)
    end
    fixed[name] = not is_late[name] and tostring(value) or nil
  end
  local what = ("%s\n%s\n%s"):format(o.entry or "", choices.describe(fixed), o.key or "")
  local name = origin.builtin or origin.file or "source"
  local label = (name .. " " .. what):gsub("%s+", " "):gsub(" $", "")
  return choices.contest(label, o.candidates, core.template_hash(template) .. what)
end

---@param origin Origin
---@param o TuneOptions
---@param choice Choice
---@return Kernel
local function open(origin, o, choice)
  local params = {}
  for name, value in pairs(o.params) do
    params[name] = value
  end
  for name, value in pairs(choice) do
    if not OF_LAUNCH[name] then
      params[name] = value
    end
  end
  return kernel.open(origin, params, o.entry)
end

---@param origin Origin
---@param o TuneOptions
---@param contest Contest
---@return Choice
---@return DataTable
local function find_winner(origin, o, contest)
  local winner, trials = search(contest, {
    prepare = function(choice)
      local k = open(origin, o, choice)
      return function()
        return o.run(k, choice)
      end
    end,
  })
  local is_partial = false -- a run that may compile could find a better one
  for _, trial in ipairs(trials) do
    if trial.problem then
      core.note(("tune: skipped %s: %s"):format(trial.choice, trial.problem))
      is_partial = is_partial or errors.cause(trial.problem) == "not_compiled"
    end
  end
  local problem = choices.keep(contest, winner, is_partial)
  if problem then
    core.warn("the winner of a tuning cannot be kept, so each run will tune again: " .. problem)
  end
  return contest.choices[winner], trials
end

vox.operation({
  name = "tune",
  summary = "Times a template with each of its candidates, and returns the fastest kernel.",
  description = [[
    Every combination of `candidates` is a choice. Its values fill the template beside `params`, but
    for block, grid and shared, which are only handed to `run`. `run(k, choice)` launches the kernel
    on typical data, many times over. If it returns volumes, they must equal the first choice's.

    A choice that fails is skipped, with the reason. The winner is kept in the cache for this
    device, so later calls and runs time nothing. docs/templates.md has the rest.
  ]],
  inputs = {},
  options = {
    file = { type = "path", optional = true, help = "as for vox.kernel" },
    source = { type = "string", optional = true, help = "as for vox.kernel" },
    entry = { type = "string", optional = true, help = "as for vox.kernel" },
    params = { type = "table", default = {}, help = "the values that all choices share" },
    include = compiling.options.include,
    defines = compiling.options.defines,
    options = compiling.options.options,
    candidates = { type = "table", help = "a list of values for each name, the usual one first" },
    run = { type = "function", help = "takes a kernel and its choice, and launches it" },
    key = {
      type = "string|number",
      optional = true,
      help = "each key has a winner of its own, as for small and large volumes",
    },
    search = {
      choices = { "once", "always", "never" },
      default = "once",
      help = "never takes the stored winner or else the first choice",
    },
  },
  results = {
    { name = "kernel", type = "kernel", help = "the kernel" },
    { name = "choice", type = "table", help = "its choice" },
    {
      name = "times",
      type = "data table",
      optional = true,
      help = "a data table of the times, if any were taken",
    },
  },
  example = [==[
    local a = vox.array{dtype="i32", length=4096}
    local function count(k, choice) k:launch({over=#a, block=choice.block}, a, #a) end
    local k, choice = vox.tune{candidates={block={64, 256}}, run=count, source=[[
      __global__ void count(int *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = i;
      }]]}
    count(k, choice)
    assert(a:get(4095) == 4095)
  ]==],
  ---@param o TuneOptions
  run = function(o)
    local origin = kernel.origin(o)
    local contest = contest_of(origin, o)
    -- The GPU that a recording is for may have another winner, or none yet.
    for _, choice in ipairs(kernel.on_open and contest.choices or {}) do
      pcall(open, origin, o, choice)
    end
    local choice, trials = o.search ~= "always" and choices.winner(contest) or nil, nil
    if not choice and o.search ~= "never" then
      choice, trials = find_winner(origin, o, contest)
    end
    choice = choice or contest.choices[1]
    return open(origin, o, choice), choice, trials
  end,
})
