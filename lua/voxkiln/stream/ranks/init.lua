-- The processes of an MPI job. Every rank runs the whole script. Where they share out work they
-- meet afterwards, and all go on with the same values or the same error.
local alike = require("voxkiln.stream.ranks.alike")
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local launcher = require("voxkiln.stream.ranks.launcher")
local wire = require("voxkiln.stream.ranks.wire")

local ranks = {}

local LEAVING = "the end of the script"
local PATIENCE = 2 -- seconds that a rank which has failed waits for the others to fail too

local GIVEN_UP = {} -- the error of a rank that stops because another has failed

---@type MpiModule?
local mpi

-- The scratch folder puts its removal here.
---@type fun()
ranks.before_leaving = nil

ranks.rank, ranks.count = 0, 1
local is_alone = false

-- This rank and how many share the work: 0 and 1 while it does a part of its own.
---@return integer
---@return integer
function ranks.place()
  if is_alone then
    return 0, 1
  end
  return ranks.rank, ranks.count
end

-- What every rank would print is printed once.
local function hush()
  local print, write = print, io.write
  function _G.print(...)
    return is_alone and print(...) or nil
  end
  rawset(io, "write", function(...)
    return (is_alone or io.output() ~= io.stdout) and write(...) or io.stdout
  end)
  core.configure({ quiet = true })
end

---@type table<string, any>?
local shared_arguments

-- Until the result is closed, ranks that meet must have been given the same `arguments`.
---@param arguments table<string, any>
---@return table?
function ranks.expect_alike(arguments)
  if select(2, ranks.place()) == 1 then
    return nil
  end
  local outer = shared_arguments
  shared_arguments = alike.flatten(arguments)
  return setmetatable({}, {
    __close = function()
      shared_arguments = outer
    end,
  })
end

-- Ranks on one GPU divide what is free once all have opened it, unless --memory says otherwise.
local function share_card()
  local own = core.card()
  local sharers, free = 0, math.maxinteger
  for _, card in ipairs(ranks.gather("opening the device", own or false)) do
    if own and card and card.identity == own.identity then
      sharers, free = sharers + 1, math.min(free, card.free)
    end
  end
  if own and sharers > 1 and not own.has_cap then
    core.plan_for(free // sharers)
  end
end

-- Joins the job, if a launcher started this process as one of several.
function ranks.start()
  if not launcher.has_started_ranks() then
    return
  end
  mpi = c_module("mpi") --[[@as MpiModule]]
  local rank, count, turn = mpi.start()
  ranks.rank, ranks.count = rank, count
  core.configure({ turn = turn })
  if ranks.rank > 0 then
    hush()
  end
  alike.order_pairs()
  math.randomseed(ranks.first("the start of the script", math.random, 0))
  share_card()
end

---@class Message
---@field at string where its rank is
---@field arguments? table<string, any> of the call that it is in
---@field problem? string
---@field cause? Cause
---@field value? string packed

---@param message Message
---@param patience? number
---@return Message[]?
local function exchange(message, patience)
  local messages = assert(mpi).exchange(wire.pack(message), patience) --[[@as any[]? ]]
  for i, bytes in ipairs(messages or {}) do
    assert(messages)[i] = wire.unpack(bytes)
  end
  return messages
end

---@param messages Message[]
local function check_arguments(messages)
  local first = messages[1].arguments or {}
  for i = 2, #messages do
    local other = messages[i].arguments or {}
    local name = alike.difference(first, other)
    if name then
      local problem = "%s is %s on rank 0, but %s on rank %d; every rank must make the same calls"
      errors.fail(problem, name, tostring(first[name]), tostring(other[name]), i - 1)
    end
  end
end

---@param messages Message[]
local function check_agreement(messages)
  local own = messages[ranks.rank + 1]
  for i, message in ipairs(messages) do
    if message.problem and message.at ~= LEAVING and message ~= own then
      assert(mpi).take_alert(i - 1)
    end
  end
  for i, message in ipairs(messages) do
    if message.at == LEAVING and message.problem then
      errors.fail("rank %d has failed", i - 1)
    elseif message.at ~= own.at then
      local problem = "rank %d is at %s, but rank %d at %s; every rank must make the same calls, "
        .. "and only the first of them writes"
      errors.fail(problem, ranks.rank, own.at, i - 1, message.at)
    end
  end
  check_arguments(messages)
  for i, message in ipairs(messages) do
    if message.problem then
      local place = i > 1 and (" (on rank %d)"):format(i - 1) or ""
      error(errors.mark(message.problem .. place, message.cause), 0)
    end
  end
end

-- Each rank runs `work` alone. Returns the list of their results. A value stands for itself.
---@param label string
---@param work (fun(rank: integer, count: integer): any)|any
---@return any[]
function ranks.gather(label, work)
  local run = type(work) == "function" and work or function()
    return work
  end
  local rank, count = ranks.place()
  if count == 1 then
    return { (run(0, 1)) }
  end
  local own
  is_alone = true
  local ok, outcome = pcall(function()
    own = run(rank, count)
    return wire.pack(own)
  end)
  is_alone = false
  local message = { at = label, arguments = shared_arguments, value = ok and outcome or nil }
  if not ok and outcome ~= GIVEN_UP then
    message.problem, message.cause = tostring(outcome), errors.cause(outcome)
    assert(mpi).alert()
  end
  local messages = not core.is_interrupted() and exchange(message)
  if not messages then
    errors.raise("interrupted", "interrupted")
  end
  ---@cast messages Message[]
  check_agreement(messages)
  local results = { [rank + 1] = own }
  for i, other in ipairs(messages) do
    if i ~= rank + 1 then
      results[i] = wire.unpack(assert(other.value))
    end
  end
  return results
end

-- Waits for every rank. Files may be changed only then, as a slower rank may have yet to read them.
---@param label string
function ranks.meet(label)
  ranks.gather(label, true)
end

-- Long work under gather calls this between its steps, with the count that it was given.
---@param count integer
function ranks.stop_if_another_failed(count)
  if count > 1 and assert(mpi).is_alerted() then
    error(GIVEN_UP)
  end
end

-- The first rank runs `work` alone, and every rank gets its results.
---@param label string
---@param work function
---@param ... any
---@return any ...
function ranks.first(label, work, ...)
  local arguments = table.pack(...)
  local results = ranks.gather(label, function(rank)
    return rank == 0 and table.pack(work(table.unpack(arguments, 1, arguments.n)))
  end)[1] --[[@as table]]
  return table.unpack(results, 1, results.n)
end

-- Ranks that are still at work get an error from each meeting, until they leave too.
---@param problem string?
---@return Message[]? nil if the others did not come
local function wait_for_all(problem)
  local messages = exchange({ at = LEAVING, problem = problem }, problem and PATIENCE)
  for _, message in ipairs(messages or {}) do
    if message.at ~= LEAVING then
      return wait_for_all(problem)
    end
  end
  return messages
end

-- Leaves the job, and calls `report` unless a lower rank has the same problem. A rank that has
-- failed on its own leaves MPI unfinished, for which the launcher ends the others.
---@param problem string?
---@param report? fun(problem: string)
function ranks.leave(problem, report)
  local messages = mpi and not core.is_interrupted() and wait_for_all(problem)
  local is_news = problem ~= nil
  for i = 1, messages and ranks.rank or 0 do
    is_news = is_news and assert(messages)[i].problem ~= problem
  end
  if is_news and report then
    report(ranks.rank > 0 and ("rank %d: %s"):format(ranks.rank, problem) or assert(problem))
  end
  if mpi then
    ranks.before_leaving() -- now, as the launcher ends every rank once one has ended badly
  end
  if messages then
    assert(mpi).finish()
  end
  mpi = nil
end

return ranks
