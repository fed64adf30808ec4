-- The program as a process: signals, pipes and the standard files. The time-outs only end a hang.
local core = require("voxkiln.core")
local engine = require("support.engine")
local open_terminal = require("support.terminal")
local stream = require("support.stream")
local t = require("support.testing")

local SIGNALS = { HUP = 1, INT = 2, PIPE = 13, TERM = 15 }
local SCRATCH = "s = vox.volume{size={2, 2, 2}, fill=1, stream=true} + 1 "

local function shell(command, ...)
  return t.shell(("cd %s && %s"):format(t.quote(t.path()), command:format(...)))
end

-- The command must die of the signal, which a shell tells from any status. Returns its output.
local function dies_of(signal, command)
  local line = "cd %s && exec timeout --foreground -s KILL 60 %s 2>&1"
  local pipe = assert(io.popen(line:format(t.quote(t.path()), command)))
  local output = pipe:read("a")
  t.equal({ select(2, pipe:close()) }, { "signal", SIGNALS[signal] }, command .. "\n" .. output)
  t.equal(stream.leftovers(), "")
  return output
end

local function open_repl()
  local command = t.command({ XDG_STATE_HOME = t.path() })
  local terminal = open_terminal(("cd %s && exec %s"):format(t.quote(t.path()), command))
  terminal:expect(">$")
  return terminal
end

local function sending(signal)
  return ("signal = io.popen('sleep 0.1; kill -%s $PPID') "):format(signal)
end

-- The work would take far longer than the time-out, or for ever.
local function check_interrupted(work, preparation)
  local code = ("%s; %s%s"):format(preparation or "", sending("INT"), work)
  t.contains(dies_of("INT", t.command({ "-e", code })), "interrupted")
end

t.once("Ctrl-C stops Lua, wherever it loops", function()
  local forever = "function() while true do end end"
  for _, work in ipairs({
    "while true do end",
    "while true do pcall(@) end",
    "while true do xpcall(@, debug.traceback) end",
    "coroutine.wrap(@)()",
    "while true do coroutine.resume(coroutine.create(@)) end",
    "coroutine.wrap(function() while true do pcall(coroutine.wrap(@)) end end)()",
    "while true do pcall(vox.grid, {size={1, 1, 1}}) end",
    "require('voxkiln.errors').nearest('a', setmetatable({}, {__index=tostring}))",
  }) do
    check_interrupted((work:gsub("@", forever)))
  end
end)

t.once("Ctrl-C in a script's command stops the script", function()
  local code = "while true do os.execute('kill -INT $$') end"
  t.contains(dies_of("INT", t.command({ "-e", code })), "interrupted")
  t.equal(engine.run(0, { "-e", "print(os.execute('exit 2'))" }), "nil\texit\t2\n")
end)

t.once("Ctrl-C ends a shell's loop", function()
  local code = "print('run') signal = io.popen('kill -INT 0') while true do end"
  t.write("loop.sh", ("for i in 1 2 3; do %s; done"):format(t.command({ "-e", code })))
  local _, output = shell("setsid --fork --wait bash loop.sh")
  t.equal(select(2, output:gsub("run\n", "")), 1, output)
end)

t.case("Ctrl-C stops a long launch", function()
  local preparation = [[
    local out, k = vox.array{dtype="u32", length=1}, vox.kernel{source=[=[
      __global__ void slow(unsigned *out) {
        volatile unsigned x = 1;
        for (int i = 0; i < 1000000; i++) x = x * 3 + 1;
        if (x == 0) *out = 1;
      }]=]}
  ]]
  check_interrupted("k:launch({grid=1 << 23, block=1}, out); vox.sync()", preparation)
end)

if not t.is_sanitized then
  engine.on("cpu emulate", "Ctrl-C stops a block that never ends, and the next one runs", function()
    local preparation = [[
      local out, k = vox.array{dtype="f32", length=1}, vox.kernel{source=[=[
        __global__ void spin(volatile float *out, bool is_endless) {
          __syncthreads();
          while (is_endless) *out = sinf(*out + 1);
          *out = 7;
        }]=]}
    ]]
    check_interrupted("k:launch({grid=1, block=64}, out, true)", preparation)
    check_interrupted("k:launch({grid=8, block=64}, out, true)", preparation)
    t.write("spin.lua", (preparation:gsub("local ", "")))
    local terminal <close> = open_repl()
    terminal:press("dofile 'spin.lua' " .. sending("INT"))
    terminal:press("k:launch({grid=8, block=64}, out, true)", "Enter"):expect("interrupted.*\n>$")
    terminal:press("k:launch({grid=8, block=64}, out, false) print(out:get(0))", "Enter")
    terminal:expect("\n7.0\n>$")
    terminal:press("C-d"):expect("status 0$")
  end)
end

engine.plain("Ctrl-C stops the widest median", function()
  local preparation = [[
    local v = vox.map("x * 0.37 + y * 41.3 + z * 9.1", {}, {like=vox.grid{size={256, 256, 256}}})
    vox.volume{size={6, 6, 6}}:median{radius=5}]]
  check_interrupted("v:median{radius=127}", preparation)
end)

engine.plain("Ctrl-C stops a compile, with all that the compiler started", function()
  t.write("c++", "#!/bin/sh\nexec 9>lock; flock 9; kill -INT $PPID; sleep 1000; true\n")
  shell("chmod +x c++ && mkdir tmp")
  local code = "vox.kernel{source='__global__ void f() {}'}"
  local words = { "-e", code, VOXKILN_CXX = t.path("c++"), TMPDIR = t.path("tmp") }
  t.contains(dies_of("INT", t.command(words)), "interrupted")
  t.equal(shell("flock -w 30 lock true"), 0)
  t.equal(core.list_folder(t.path("tmp")), {})
end)

engine.plain("Ctrl-C stops precompile", function()
  local values = "N=" .. table.concat(engine.list(5000, tostring), ",")
  local file = t.write("f.cu", "__global__ void f(int *out) { *out = %(N)s; }")
  local command = t.command({ "precompile", file, values, VOXKILN_CACHE = t.path("cache") })
  local status, output = t.shell("timeout --preserve-status -k 30 -s INT 0.5 " .. command)
  t.equal({ status, output }, { 130, "voxkiln: interrupted\n" })
end)

engine.plain("a signal in the middle of a write leaves the old file, and nothing else", function()
  local code = SCRATCH .. [[
    local boxes = require "voxkiln.kit.boxes"
    function boxes.request()
      assert(#vox.files(".voxkiln-*.part") == 1)
      %s while true do end
    end
    s:write("out.nrrd")]]
  t.write("out.nrrd", "old")
  for signal in pairs(SIGNALS) do
    dies_of(signal, t.command({ "-e", code:format(sending(signal)) }))
    t.equal(t.read(t.path("out.nrrd")), "old")
  end
end)

engine.plain("a REPL that is told to stop cleans up, at work or at its prompt", function()
  t.write("lines", SCRATCH .. sending("TERM") .. "while true do end\nprint('went on')\n")
  local output = dies_of("TERM", t.command({}) .. " <lines")
  assert(output:find("signal 15") and not output:find("went on"), output)
  local terminal <close> = open_repl()
  terminal:press(SCRATCH, "Enter"):expect("\n>$")
  assert(stream.leftovers() ~= "")
  terminal:press(sending("TERM"), "Enter"):expect("signal 15.*status 143$")
  t.equal(stream.leftovers(), "")
end)

engine.plain("work that never looks up still dies of the signal that it was sent", function()
  local stuck = "string.find(('a'):rep(1000), ('a*'):rep(50) .. 'b')"
  local again = "signal = io.popen('while sleep 0.3; kill -INT $PPID 2>/dev/null; do :; done') "
  dies_of("TERM", t.command({ "-e", sending("TERM") .. stuck }))
  dies_of("INT", t.command({ "-e", again .. stuck }))
end)

t.once("a signal that was ignored at the start stays ignored", function()
  local code = "io.popen('kill -INT $PPID; kill -HUP $PPID'):close() print('went on')"
  t.equal({ shell("trap '' INT HUP; %s", t.command({ "-e", code })) }, { 0, "went on\n" })
end)

engine.plain("under | head it cleans up, and ends without a word", function()
  local command = t.command({ "-e", SCRATCH .. "while true do print(1) end" })
  local _, output = shell("{ timeout 60 %s; echo $? >status; } | head -1", command)
  t.equal({ output, t.read(t.path("status")), stream.leftovers() }, { "1\n", "141\n", "" })
end)

t.once("output that cannot be written fails the run, however it ends", function()
  for _, code in ipairs({ "print(1)", "io.write(1)", "io.write(1) os.exit(0)" }) do
    for _, place in ipairs({ ">/dev/full", ">&-" }) do
      local status, output = shell("%s %s", t.command({ "-e", code }), place)
      t.equal({ status, output }, { 1, "voxkiln: cannot write to standard output\n" }, code)
    end
  end
  t.equal({ shell("%s >&-", t.command({ "-e", "" })) }, { 0, "" })
end)

t.once("no file takes the place of a closed standard file", function()
  local code = "local f <close> = io.open('data', 'w') print('out') io.stderr:write('err')"
  for _, closed in ipairs({ ">&-", "2>&-", "<&- >&- 2>&-" }) do
    shell("%s %s", t.command({ "-e", code }), closed)
    t.equal(t.read(t.path("data")), "", closed)
  end
end)
