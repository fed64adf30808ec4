-- The command line: arguments and exit statuses.
local core = require("voxkiln.core")
local engine = require("support.engine")
local t = require("support.testing")

local run = engine.run

t.once("run passes on all that follows the script, and finds modules beside it", function()
  t.write("work/helper.lua", "return 'helped'")
  t.write("work/a b.lua", "print((require 'helper'), arg[0], #arg, ...)")
  local output = run(0, { "run", "--quiet", "work/a b.lua", "--help", "", "-5" })
  t.equal(output, "helped\twork/a b.lua\t3\t--help\t\t-5\n")
  t.equal(run(0, { "-e", "print(...)", "--", "--x" }), "--x\n")
  t.equal({ t.shell("echo 'print(...)' | " .. t.command({ "run", "-", "x" })) }, { 0, "x\n" })
end)

t.once("scripts run as people save them", function()
  t.write("a.lua", "\u{feff}#!/usr/bin/env voxkiln\r\nprint(#[[a\r\nb]]) -- \xe9\r\nerror('here')")
  t.equal(run(1, { "run", "a.lua" }), "3\nvoxkiln: a.lua:4: here\n")
  t.write("a.lua", "\xff\xfep\0r\0")
  t.contains(run(1, { "run", "a.lua" }), "a.lua:1:", "not UTF-8 text; save it as UTF-8")
  t.write("a.lua", "\nprint(\u{201c}pasted\u{201d})")
  t.contains(run(1, { "run", "a.lua" }), "a.lua:2:", "look for a curly quote")
end)

t.once("a failure has the status 1, and says where", function()
  t.write("a.lua", "local function f()\n  require('voxkiln').volume{}\nend\nf()\n")
  t.contains(run(1, { "run", "a.lua" }), "voxkiln: a.lua:2: volume: ", "\n  called from a.lua:4")
  t.write("a.lua", "vox.device()")
  t.contains(run(1, { "run", "a.lua" }), 'begin with: local vox = require "voxkiln"')
  t.contains(run(1, { "run", "gone.lua" }), "cannot open gone.lua")
  t.contains(run(1, { "-e", "vox.volme{}" }), "did you mean vox.volume?")
  t.contains(run(1, { "-e", "x = = 1" }), "(command line):1: unexpected symbol")
  t.contains(run(1, { "-e", "local function f() f() end f()" }), "stack overflow")
  t.contains(run(1, { "-e", "error('%(A)s %s')" }), "%(A)s %s")
  t.contains(run(1, { "-e", "error({})" }), "voxkiln: table")
  run(7, { "-e", "os.exit(7, true)" })
end)

t.once("misuse has the status 2", function()
  for phrase, words in pairs({
    ["unknown command 'rnu'; did you mean run?"] = { "rnu" },
    ["write: voxkiln run a.lua"] = { "a.lua" },
    ["unknown option --devcie; did you mean --device?"] = { "--devcie=cpu" },
    ["--device needs a value"] = { "--device" },
    ["--quiet takes no value"] = { "--quiet=1" },
    ["unknown device 'gpu'"] = { "--device", "gpu", "-e", "" },
    ["--memory must be a size such as 512M"] = { "--memory=lots", "-e", "" },
    ["VOXKILN_CACHE_SIZE must be a size"] = { "-e", "", VOXKILN_CACHE_SIZE = "1,5G" },
    ["run needs a script"] = { "run" },
    ["-e needs Lua code"] = { "-e" },
  }) do
    t.contains(run(2, words), phrase, "voxkiln --help")
  end
end)

t.once("help and the version", function()
  t.equal(run(0, { "--version" }), "voxkiln " .. core.version .. "\n")
  for _, words in ipairs({ { "-h" }, { "precompile", "--help" }, { "help", "cache" } }) do
    t.contains(run(0, words), "voxkiln run SCRIPT", "--no-compile", "--jobs N")
  end
  t.contains(run(0, { "help", "with" }), "volume:with{", "Example:")
  t.contains(run(1, { "help", "wiht" }), "did you mean with?")
end)

engine.plain("auto says why it takes the CPU, and a named device never falls back", function()
  local function device(status, ...)
    return run(status, { "-e", "print(vox.device().kind)", CUDA_VISIBLE_DEVICES = "", ... })
  end
  assert(device(0, "--device=auto"):find("^voxkiln: running on the CPU: [^\n]+\ncpu\n$"))
  t.equal(device(0, "--device=auto", "--quiet"), "cpu\n")
  t.contains(device(1, "--device=cuda"), "cannot use the device cuda: ")
  t.equal(device(0, "--device=emulate"), "emulate\n")
end)

t.case("--profile lists each kernel, also when the script exits by itself", function()
  local code = "for _ = 1, 3 do vox.volume{size={2, 2, 2}, fill=1} end os.exit(0, true)"
  assert(run(0, { "--profile", "-e", code }):find("%d +3 +96 B +[%d.]+ [%d -]+  core/fill: fill\n"))
end)
