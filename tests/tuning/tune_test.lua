local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local FILL = [[
// %param STEP integer
// %param ADD  integer late = 0
#include "step.cuh"
static_assert(%(STEP)s != 3, "three will not do");
__global__ void fill(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i * %(STEP)s + %(ADD)s;
}]]

-- It prints the choice, and whether anything was timed. The clock is its own, and moves by a cost
-- for each choice, so the winner is known.
local SCRIPT = [[
  local vox, core = require("voxkiln"), require("voxkiln.core")
  local o, now = {}, 0
  for _, word in ipairs(arg) do o[word:match("^%w+")] = word:match("=(.*)") end
  function core.seconds() return now end
  local out = vox.array{dtype="i32", length=100}
  local k, choice, trials = vox.tune{file="fill.cu", params={ADD=tonumber(o.add or 0)},
    candidates={STEP={1, 2}, block={32, 64}}, key=o.key, search=o.search,
    run=function(k, choice)
      k:launch({over=#out, block=choice.block}, out, #out)
      now = now + (choice.STEP + choice.block == 66 and tonumber(o.cost or 0.5) or 1)
    end}
  k:launch({over=#out}, out, #out)
  print(("step %d block %d %s"):format(out:get(1) - out:get(0), choice.block,
    trials and "timed" or "recalled"))
]]

local function prepare()
  t.write("fill.cu", FILL)
  t.write("step.cuh", "// one")
  t.write("job.lua", SCRIPT)
end

local function run(words)
  words.VOXKILN_CACHE = words.VOXKILN_CACHE or t.path("cache")
  return engine.run(0, words)
end

local function job(...)
  return run({ "run", "job.lua", ... })
end

local function damage_winner()
  local _, path = t.shell("grep -l 'fill.cu on' " .. t.quote(t.path("cache")) .. "/*.vkc")
  local file <close> = assert(io.open(path:match("[^\n]+"), "ab"))
  file:write("!")
end

engine.plain("the winner is kept until what it depends on changes", function()
  prepare()
  t.equal(job("search=never"), "step 1 block 32 recalled\n")
  t.equal(job(), "step 2 block 64 timed\n")
  t.equal(job("add=5"), "step 2 block 64 recalled\n")
  t.equal(job("search=never"), "step 2 block 64 recalled\n")
  t.contains(run({ "cache", "list" }), "tuning", "STEP=2 block=64")
  local site = t.path("mine") .. ":" .. t.path("cache")
  t.equal(run({ "run", "job.lua", VOXKILN_CACHE = site }), "step 2 block 64 recalled\n")
  damage_winner()
  t.equal(job(), "step 2 block 64 timed\n")
  t.equal(job("key=large", "cost=2"), "step 1 block 32 timed\n")
  t.equal(job("search=always", "cost=0.99"), "step 1 block 32 timed\n", "within the noise")
  t.equal(job(), "step 1 block 32 recalled\n")
  t.write("step.cuh", "// two")
  t.equal(job(), "step 2 block 64 timed\n")
  run({ "cache", "clear" })
  t.equal(job("search=never"), "step 1 block 32 recalled\n")
end)

engine.plain("a winner among only the compiled candidates is not kept", function()
  prepare()
  job("search=never")
  local output = run({ "--no-compile", "run", "job.lua" })
  t.contains(output, "skipped STEP=2 block=64", "--no-compile", "step 1 block 32 timed")
  t.equal(job(), "step 2 block 64 timed\n")
end)

engine.plain("a recording has every candidate, also when there is a winner", function()
  prepare()
  run({ "--device=emulate", "run", "job.lua" })
  t.contains(run({ "--device=emulate", "--record=used", "run", "job.lua" }), "recalled")
  t.contains(t.read(t.path("used")), "STEP=1", "STEP=2")
end)

engine.plain("a cache that cannot be written costs a warning", function()
  prepare()
  local output = run({ "run", "job.lua", VOXKILN_CACHE = t.path("job.lua/cache") })
  t.contains(output, "winner of a tuning cannot be kept", "step 2 block 64 timed")
end)

local function tune(candidates, launch)
  t.write("step.cuh", "")
  local out = vox.volume({ size = { 100, 1, 1 }, dtype = "i32" })
  return vox.tune({
    file = t.write("fill.cu", FILL),
    candidates = candidates,
    search = "always",
    run = launch or function(k, choice)
      k:launch({ over = 100, block = choice.block }, out, 100)
      return out
    end,
  })
end

t.case("what does not compile, launch or agree is skipped with the reason", function()
  local core = require("voxkiln.core")
  core.configure({ quiet = true })
  local _, choice, trials = tune({ STEP = { 3, 1, 2 }, block = { 2048, 32 } })
  core.configure({ quiet = false })
  t.equal({ choice.STEP, choice.block, #trials }, { 1, 32, 6 })
  t.contains(trials[1].problem, "three will not do")
  t.contains(trials[2].problem, "1024")
  t.contains(trials[6].problem, "its result differs")
  assert(trials[5].winner and trials[5].ms > 0 and not trials[5].problem and not trials[6].ms)
end)

t.once("bad candidates, and a run that always fails, are errors", function()
  for phrase, candidates in pairs({
    ["needs candidates"] = {},
    ["must be named lists"] = { STEP = 1 },
    ["candidate 2 of STEP"] = { STEP = { 1, print } },
    ["the limit is 1000"] = { STEP = engine.list(40, math.abs), ADD = engine.list(40, math.abs) },
    ["did you mean STEP"] = { STEPS = { 1 } },
  }) do
    t.fails(function()
      tune(candidates)
    end, phrase)
  end
  t.fails(function()
    tune({ STEP = { 1 } }, function()
      error("a slip")
    end)
  end, "no candidate ran", "a slip")
end)

engine.plain("Ctrl-C ends a search, and is not taken for a failed candidate", function()
  prepare()
  local code = [[vox.tune{file="fill.cu", candidates={STEP={1}, block={32, 64}},
    run=function(k, choice)
      if choice.block == 64 then io.popen("kill -INT $PPID"):close() while true do end end
    end, search="always"} print("went on")]]
  local status, output =
    t.shell(("cd %s && %s"):format(t.quote(t.path()), t.command({ "-e", code })))
  assert(status ~= 0 and output:find("interrupted") and not output:find("skipped"), output)
end)

t.scan("custom_kernel.lua tunes once, and smooths better than a Gaussian", function()
  local words = { "run", t.root .. "/examples/custom_kernel.lua" }
  local noise, ours, gaussian = engine.run(0, words):match("from (%S+) to (%S+);.* it (%S+)")
  assert(tonumber(ours) < tonumber(noise) / 3 and tonumber(ours) < tonumber(gaussian))
  local again = engine.run(0, words)
  assert(again:find("with 0 kernels compiled") and not again:find("winner"), again)
end)
