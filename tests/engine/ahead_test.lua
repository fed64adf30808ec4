-- What spares a first run its wait: the shipped kernels, and compiling on idle cores.
local core = require("voxkiln.core")
local engine = require("support.engine")
local paths = require("voxkiln.base.paths")
local t = require("support.testing")

local function run(status, words)
  words.VOXKILN_CACHE, words.VOXKILN_AHEAD = words.VOXKILN_CACHE or "cache", "1"
  return engine.run(status, words)
end

local function entries(folder)
  return core.glob(t.path(folder) .. "/*.vkc")
end

engine.plain("shipped kernels serve a run, but no check that a cache is complete", function()
  t.write("k.cu", "__global__ void f() {}")
  run(0, { "precompile", "k.cu", "--arch=here", VOXKILN_CACHE = "shipped" })
  local code = "require('voxkiln.core').configure{shipped='shipped'} vox.kernel{file='k.cu'}"
  t.equal(run(0, { "-e", code .. " print(vox.stats().compiles)" }), "0\n")
  t.equal(#entries("cache"), 0)
  t.contains(run(1, { "--no-compile", "-e", code }), "is not in the cache")
  t.write(entries("shipped")[1]:sub(#t.path() + 2), "damaged")
  t.equal(run(0, { "-e", code .. " print(vox.stats().compiles)" }), "1\n")
end)

local AWAIT = [[
  local core = require "voxkiln.core"
  for _ = 1, 3000 do
    if #core.glob("cache/*.vkc") >= %d then break end
    os.execute("sleep 0.1")
  end]]

local function with_idle_cores(name, body)
  engine.plain(name, function()
    if core.cores == 1 then
      t.skip("it needs two cores")
    end
    body()
  end)
end

with_idle_cores("after one template of a folder, the others are compiled meanwhile", function()
  t.write("it's mine/first.cu", "__global__ void f() {}")
  t.write("it's mine/next.cu", "// %precompile N=1,2\n__global__ void g(int *o) { *o = %(N)s; }")
  t.write("it's mine/broken.cu", "// %precompile oops\n")
  local code = [[vox.kernel{file="it's mine/first.cu"} ]] .. AWAIT:format(3) .. [[
    for n = 1, 2 do vox.kernel{file="it's mine/next.cu", params={N=n}} end
    print(vox.stats().compiles)]]
  t.equal(run(0, { "-e", code }), "1\n")
end)

with_idle_cores("after a usual built-in, so are the others, until the run ends", function()
  local code = "require('voxkiln.core').configure{shipped=''} vox.volume{size={2, 1, 1}}:max() "
  run(0, { "-e", code .. AWAIT:format(2), MARK = t.path() })
  assert(#entries("cache") >= 2, "nothing was compiled ahead")
  local _, left = t.shell("grep -lsaF MARK=" .. t.quote(t.path()) .. " /proc/[0-9]*/environ")
  -- A compiler's own children have had their signal too, but may not yet have had a turn to die.
  for process in left:gmatch("(%S+)/environ") do
    assert(not paths.contents(process .. "/cmdline"):find("--usual", 1, true), "it is still there")
  end
end)

engine.plain("precompile takes a folder of templates", function()
  t.write("mine/a.cu", "// %precompile N=1,2\n__global__ void g(int *o) { *o = %(N)s; }")
  t.write("mine/b.cu", "__global__ void g(int *o) { *o = %(N)s; }")
  t.contains(run(0, { "precompile", "mine/" }), "2 compiled")
  t.contains(run(2, { "precompile", "mine/", "-DA" }), "mine/ is a folder; -I, -D")
  t.write("mine/c.cu", "// %precompile oops\n")
  t.contains(run(1, { "precompile", "mine/" }), "c.cu: %precompile takes", "2 already")
end)

if require("voxkiln").device().kind == "cpu" then
  t.large("templates/usual.variants is what `./dev usual` records", function()
    engine.run(0, { "--quiet", "run", t.tests .. "/record_usual.lua", "usual.variants" })
    t.equal(t.read(t.path("usual.variants")), t.read(paths.usual_variants))
  end)
end
