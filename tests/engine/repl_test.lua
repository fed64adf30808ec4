-- The REPL, through a pipe and on a terminal.
local core = require("voxkiln.core")
local engine = require("support.engine")
local t = require("support.testing")

-- Files are limited to a few MiB, which stands for a disk that fills up.
local function repl_command(words)
  words.XDG_STATE_HOME, words.LC_ALL = t.path("state"), "C.UTF-8"
  return ("cd %s && ulimit -f 8192 && exec %s"):format(t.quote(t.path()), t.command(words))
end

local function pipe(text, ...)
  return t.shell(("%s <%s"):format(repl_command({ ... }), t.quote(t.write("input", text))))
end

t.once("values are printed, and statements may span lines", function()
  for input, printed in pairs({
    ["1 + 1, 'a', nil"] = "2\ta\tnil",
    ["x = 5\nx * 2\n_ + 1"] = "10\n11",
    ["\u{feff}local a = 1\r\nlocal function f()\r\nreturn a\r\nend\r\n\r\nf() +\r\n1"] = "2",
    ["{1, 'a\\n', {x = false}, [0] = 0}"] = '{1, "a\\n", {x = false}, [0] = 0}',
    ["loop = {} loop[1] = loop\nloop"] = "{{{{...}}}}",
    ["{('x'):rep(30):byte(1, -1)}"] = "{" .. ("120, "):rep(24) .. "... 6 more}",
    ["vox.array{length=3}"] = "array of 3 f32",
    ["-- nothing\n[[a\nb]]"] = "a\nb",
  }) do
    t.equal({ pipe(input) }, { 0, printed .. "\n" }, input)
  end
  t.contains(
    select(2, pipe("?with\nhelp(vox.free)\nhelp")),
    "volume:with{",
    "volume:free(",
    "core\n"
  )
end)

t.once("a pipe goes on after an error, and its status tells", function()
  t.equal({ pipe("error('first')\n1 +* 2\n3") }, { 1, "first\nunexpected symbol near '*'\n3\n" })
  local slips = { ["x = 1 +* 2"] = "*", ["for i = 1 do"] = "do", ["f(1) + )"] = ")" }
  for input, token in pairs(slips) do
    t.contains(select(2, pipe(input)), ("near '%s'"):format(token))
  end
  t.equal({ pipe("if true then") }, { 1, "voxkiln: the input ends in the middle of a statement\n" })
  local stopped = "p = io.popen('kill -INT $PPID') while true do end\nprint('went on')"
  t.equal({ pipe(stopped) }, { 1, "interrupted\n" })
end)

-- Each is a line to type, and part of the message that it earns.
local MISTAKES = {
  { "vox.kernel{source='__global__ void f() { oops; }'}", "source:1:" },
  { "vox.kernel{file='fill', params={BYTES=3}}", "must be one of 1,2,4,8" },
  { "vox.kernel{file='fill', params={BYTES=4}}:launch({over=1}, v)", "(count) is missing" },
  { "vox.read('input.npy')", "input.npy" },
  { "vox.volume{size={256, 256, 64}}:write('kept.npy')", "File too large" },
  { "vox.volume{size={1024, 1024, 1024}}", "out of device memory" },
}
local SETUP = "v = vox.volume{size={2, 2, 2}, fill=5}; v:write('kept.npy')"
local SURVIVAL = "'still ' .. v:get(1, 1, 1) + vox.read('kept.npy'):get(0, 0, 0)"

t.case("mistakes lose nothing, and leave the REPL usable", function()
  t.write("input.npy", "junk")
  local lines = { SETUP }
  for _, mistake in ipairs(MISTAKES) do
    table.move({ mistake[1], SURVIVAL }, 1, 2, #lines + 1, lines)
  end
  local status, output = pipe(table.concat(lines, "\n"), "--memory=64M")
  t.equal(status, 1)
  local messages = output:gmatch("(.-)still 10.0\n")
  for _, mistake in ipairs(MISTAKES) do
    t.contains(messages() or error(output), mistake[2])
  end
  t.equal({ t.shell("ls -A " .. t.quote(t.path())) }, { 0, "input\ninput.npy\nkept.npy\n" })
end)

-- A terminal --------------------------------------------------------------------------------------

local Terminal = {}
Terminal.__index = Terminal

local function tmux(...)
  local words = { "tmux", "-u", "-f", "/dev/null", "-S", t.path("tmux"), ... }
  for i, word in ipairs(words) do
    words[i] = t.quote(word)
  end
  return select(2, t.shell(table.concat(words, " ")))
end

-- Waits for the screen to match the pattern.
function Terminal.expect(_, pattern)
  local deadline, screen = core.seconds() + 30
  repeat
    screen = tmux("capture-pane", "-p", "-J"):gsub(" +\n", "\n"):gsub("%s+$", "")
    assert(core.seconds() < deadline, ("no '%s' on the screen:\n%s"):format(pattern, screen))
  until screen:find(pattern) or not t.shell("sleep 0.02")
  return screen
end

-- Each key is tmux's name for one, or else text.
function Terminal:press(...)
  tmux("send-keys", ...)
  return self
end

function Terminal.__close()
  tmux("kill-server")
end

local function open_terminal(words)
  if t.shell("command -v tmux") ~= 0 then
    t.skip("tmux is not installed")
  end
  local command = ("trap : INT; (%s); echo status $?; read line"):format(repl_command(words or {}))
  tmux("new-session", "-d", "-x", "120", "-y", "200", "sh", "-c", command)
  return setmetatable({}, Terminal)
end

engine.plain("lines can be edited, continued and completed", function()
  local terminal <close> = open_terminal()
  terminal:expect("Tab completes.*\n>$")
  terminal:press("2 * 34", "Left", "BSpace", "C-a", "1", "C-e", "0", "Enter"):expect("\n480\n>$")
  terminal:press("#'µmx'", "Left", "Left", "DC", "Enter"):expect("> #'µm'\n3\n>$")
  terminal:press("for i = 1, 2 do", "Enter"):expect("\n>>$")
  terminal:press("print(i) end", "Enter"):expect("\n1\n2\n>$")
  terminal:press("vox.volum", "Tab", "{siz", "Tab", "{2, 3, 4}}", "Enter")
  terminal:expect("> vox.volume{size={2, 3, 4}}\nvolume 2 x 3 x 4 f32.*>$")
  terminal:press("_.s", "Tab"):expect("\nsize +spacing\n> _.s$")
  terminal:press("C-u", "C-d"):expect("status 0")
end)

engine.plain("history outlives the run, and can be searched", function()
  do
    local terminal <close> = open_terminal()
    terminal:expect(">$")
    terminal:press("'first \\\\ µ' .. 1", "Enter"):expect("\nfirst \\ µ1\n>$")
    terminal:press("20 + 2", "Enter"):expect("\n22\n>$")
  end
  os.remove(t.path("tmux")) -- its server may not have gone yet
  local terminal <close> = open_terminal()
  terminal:expect(">$")
  terminal:press("Up", "Enter"):expect("\n22\n>$")
  terminal:press("C-r", "fir", "Enter"):expect("\nfirst \\ µ1\n>$")
end)

engine.plain("Ctrl-C and mistakes leave the terminal usable", function()
  t.write("input.npy", "junk")
  local terminal <close> = open_terminal({ "--memory=64M" })
  terminal:expect(">$")
  terminal:press(SETUP, "Enter"):expect("\n.*\n>$")
  for _, mistake in ipairs(MISTAKES) do
    terminal:press("C-l", mistake[1], "Enter"):expect(mistake[2]:gsub("%p", "%%%0") .. ".*\n>$")
  end
  terminal:press("C-l", "if half then", "Enter"):expect("\n>>$")
  terminal:press("typed"):expect("typed$")
  terminal:press("C-c"):expect("\n>$")
  for _ = 1, 2 do
    terminal:press("C-l", "print('busy') while true do end", "Enter"):expect("\nbusy$")
    terminal:press("C-c", "C-c"):expect("interrupted.*\n>$")
  end
  terminal:press(SURVIVAL, "Enter"):expect("\nstill 10.0\n>$")
end)

engine.plain("precompile shows its progress on a terminal", function()
  t.write("f.cu", "__global__ void f(int *out) { *out = %(N)s; }")
  local values = "N=" .. table.concat(engine.list(1000, tostring), ",")
  local terminal <close> = open_terminal({ "precompile", "f.cu", values, VOXKILN_CACHE = "cache" })
  terminal:expect("^compiling %[[= ]+%] %d+/1000, %d+ s left")
  terminal:press("C-c"):expect("^voxkiln: interrupted\nstatus 1$")
end)
