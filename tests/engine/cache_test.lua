-- The kernel cache, as runs and `voxkiln cache` see it. Each case has a cache of its own.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function write_workflow()
  t.write("base.cuh", "#define BASE 100")
  t.write("add.cu", '#include "base.cuh"\n__global__ void add(int *o) { *o = BASE + %(N)s; }')
  t.write(
    "add.lua",
    [[
    local vox = require "voxkiln"
    local out = vox.array{dtype="i32", length=1}
    for _, n in ipairs{...} do
      vox.kernel{file="add.cu", params={N=n}}:launch({grid=1, block=1}, out)
    end
    print(("%d, %d compiled"):format(out:get(0), vox.stats().compiles))
  ]]
  )
end

local function add(n, cache)
  return engine.run(0, { "run", "add.lua", n, VOXKILN_CACHE = cache or "cache" })
end

local function cache_command(status, action, cache)
  return engine.run(status, { "cache", action, VOXKILN_CACHE = cache or "cache" })
end

local function entries(folder)
  return vox.files(t.path(folder or "cache") .. "/*.vkc")
end

-- CPU modules and CUBINs take different ways through the cache.
local function case(name, body)
  engine.on("cpu cuda", name, function()
    write_workflow()
    body()
  end)
end

case("a second run compiles nothing, until an included file is edited", function()
  t.equal(add(1), "101, 1 compiled\n")
  t.equal(add(1), "101, 0 compiled\n")
  t.write("base.cuh", "#define BASE 200")
  t.equal(add(1), "201, 1 compiled\n")
end)

case("an edit takes effect within one run", function()
  local out = engine.array("i32", 1)
  for base = 1, 2 do
    t.write("base.cuh", "#define BASE " .. base)
    vox.kernel({ file = t.path("add.cu"), params = { N = 10 } }):launch(engine.ONE, out)
    t.equal(out, { 10 + base })
  end
end)

case("an entry that is truncated, altered or unreadable is rebuilt", function()
  add(1)
  local path = entries()[1]
  local whole, quoted = t.read(path), t.quote(path)
  for _, damaged in ipairs({ whole:sub(1, #whole // 2), whole:sub(1, -200) .. ("x"):rep(199) }) do
    t.write(path:sub(#t.path() + 2), damaged)
    t.equal(add(1), "101, 1 compiled\n")
  end
  t.equal(t.shell(("rm %s && mkdir %s"):format(quoted, quoted)), 0) -- unreadable even for root
  t.equal(add(1), "101, 1 compiled\n")
  t.equal(add(1), "101, 0 compiled\n")
end)

case("16 processes start on an empty cache", function()
  local command = t.command({ "run", "add.lua", 5, VOXKILN_CACHE = "new/cache" })
  local loop = "cd %s; for i in $(seq 16); do %s & done; wait"
  local _, output = t.shell(loop:format(t.quote(t.path()), command))
  t.equal(select(2, output:gsub("105, [01] compiled", "")), 16, output)
  t.equal(select(2, t.shell("ls -A " .. t.quote(t.path("new/cache")) .. " | wc -l")), "1\n")
end)

case("a home folder that cannot be written costs one warning", function()
  local words = { "run", "add.lua", 1, 2, HOME = "/proc", VOXKILN_CACHE = "", XDG_CACHE_HOME = "" }
  local output = engine.run(0, words)
  t.contains(output, "cannot create /proc/.cache", "102, 2 compiled")
  t.equal(select(2, output:gsub("warning", "")), 1)
end)

case("--no-compile fails on a miss, and names the variant", function()
  local words = { "--no-compile", "run", "add.lua", 1, VOXKILN_CACHE = "cache" }
  t.contains(engine.run(1, words), "add.lua:4: kernel: add.cu N=1 for ", "--no-compile is on")
end)

local function once(name, body)
  engine.plain(name, function()
    write_workflow()
    body()
  end)
end

once("an entry that is whole but will not load is rebuilt", function()
  local wrapper = t.write("cxx", '#!/bin/sh\n[ -e broken ] || exec c++ "$@"\n')
  t.shell("chmod +x " .. t.quote(wrapper))
  local words = { "run", "add.lua", 1, VOXKILN_CACHE = "cache", VOXKILN_CXX = wrapper }
  t.write("broken", "")
  t.contains(engine.run(1, words), "cannot load the compiled kernel")
  t.contains(cache_command(0, "verify"), "1 entry", "0 damaged")
  os.remove(t.path("broken"))
  t.equal(engine.run(0, words), "101, 1 compiled\n")
end)

once("the cache is in the XDG folder unless another is named", function()
  engine.run(0, { "run", "add.lua", 1, VOXKILN_CACHE = "", XDG_CACHE_HOME = t.path("xdg") })
  t.equal(#entries("xdg/voxkiln"), 1)
end)

once("mine:site reads both, and changes only the first", function()
  add(1, "site")
  t.equal(add(1, "mine:site"), "101, 0 compiled\n")
  t.equal(add(2, "mine:site"), "102, 1 compiled\n")
  t.equal({ #entries("mine"), #entries("site") }, { 1, 1 })
  t.contains(cache_command(0, "list", "mine:site"), "add.cu N=1", "add.cu N=2", "2 entries")
  t.contains(cache_command(0, "clear", "mine:site"), "removed 1 entry")
  t.equal({ #entries("mine"), #entries("site") }, { 0, 1 })
end)

once("VOXKILN_CACHE_SIZE evicts what was used longest ago", function()
  add(1)
  local cap = 2.5 * #t.read(entries()[1])
  add(2)
  add(1)
  engine.run(0, { "run", "add.lua", 3, VOXKILN_CACHE = "cache", VOXKILN_CACHE_SIZE = cap })
  local listed = cache_command(0, "list")
  t.equal({ listed:match("N=(%d).*N=(%d)\n2 entries") }, { "3", "1" }, listed)
  local prune = { "cache", "prune", VOXKILN_CACHE = "cache", VOXKILN_CACHE_SIZE = cap / 2 }
  t.contains(engine.run(0, prune), "removed 1 entry")
  t.equal(add(3), "103, 0 compiled\n")
end)

once("verify finds damage, prune removes it, and other files are left alone", function()
  t.contains(cache_command(0, "list"), "0 entries, 0 B in cache; the cap is 1.0 GiB")
  add(1)
  t.contains(cache_command(0, "verify"), "1 entry", "0 damaged")
  local damaged = "cache/" .. ("0"):rep(32) .. ".vkc"
  t.write(damaged, "junk")
  t.write("cache/notes.txt", "kept")
  t.contains(cache_command(1, "verify"), "damaged: " .. damaged, "1 damaged")
  t.contains(cache_command(0, "prune"), "removed 1 entry, 4 B")
  t.equal(add(1), "101, 0 compiled\n")
  cache_command(0, "clear")
  t.equal({ #entries(), t.read(t.path("cache/notes.txt")) }, { 0, "kept" })
  t.contains(cache_command(2, "lsit"), "did you mean list?")
end)
