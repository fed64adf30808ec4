local engine = require("support.engine")
local t = require("support.testing")
local tuning = require("voxkiln.kit.tuning")
local vox = require("voxkiln")

-- Each is of a size that the candidates divide in different ways.
local CALLS = {
  separable = { { 9, 7, 600 }, "gaussian", { sigma = 0.5 } },
  median = { { 35, 9, 131 }, "median", { radius = 1 } },
}

local NAMES = require("voxkiln.base.errors").sorted_keys(tuning.folders())

for _, name in ipairs(NAMES) do
  t.case("every choice for " .. name .. " gives the same bits, and compiles nothing", function()
    local size, operation, options = table.unpack(CALLS[name])
    local v = t.volume(size, "f32", function()
      return math.random()
    end)
    local expected = vox[operation](v, options)
    assert(expected:equals(expected) and not expected:equals(v))
    local before = vox.stats()
    for _, choice in ipairs(tuning.contest(name).choices) do
      tuning.use(name, choice)
      assert(vox[operation](v, options):equals(expected))
    end
    tuning.use(name, nil)
    local after = vox.stats()
    t.equal({ after.compiles, after.cache_hits }, { before.compiles, before.cache_hits })
  end)
end

engine.plain("a built-in takes the winner of voxkiln tune, and never searches itself", function()
  local cache = t.path("cache") .. ":" .. (os.getenv("VOXKILN_CACHE") or "")
  local function run(...)
    return engine.run(0, { VOXKILN_CACHE = cache, "--device=emulate", ... })
  end
  local use = [[
    local v = vox.volume{size={200, 16, 200}}
    local Kernel = require("voxkiln.core").Kernel
    function Kernel.methods.launch(_, _, _, _, _, depth) print("depth=" .. depth) end
    v:median{radius=1}]]
  t.equal(run("-e", use), "depth=64\n")
  local kept = run("tune", "median", "--side=8"):match("(depth=%d+)[^\n]*kept")
  t.equal(run("-e", use), kept .. "\n")
  run(
    "-e",
    [[local contest = require("voxkiln.kit.tuning").contest("median")
    require("voxkiln.kit.tuning.choices").keep(contest, 3)]]
  )
  t.equal(run("-e", use), "depth=32\n")
  run("cache", "clear")
  t.equal(run("-e", use), "depth=64\n")
end)

if vox.device().kind ~= "cpu" then
  t.large("voxkiln tune runs every candidate of every built-in", function()
    local side = engine.on_gpu and "--side=200" or "--side=16"
    local output = engine.run(0, { "tune", side, VOXKILN_CACHE = t.path("cache") })
    t.equal(select(2, output:gsub("kept", "")), #NAMES)
    assert(not output:find("skipped"), output)
  end)
end

engine.plain("voxkiln tune explains what it cannot do", function()
  t.contains(engine.run(2, { "tune", "medain" }), "did you mean median?")
  t.contains(engine.run(2, { "tune", "--side=big" }), "--side must be a whole number")
  t.contains(engine.run(1, { "tune" }), "only for GPUs")
end)
