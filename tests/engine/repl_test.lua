-- The REPL, through a pipe and on a terminal.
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
    ["{vox.table{{a = 1}, {a = 2, b = 'x'}}}"] = "{table of 2 rows: a, b}",
    ["vox.flip"] = "operation volume:flip{axis=}",
    ["print, function() end"] = "function\tfunction of stdin:1",
    ["vox.texture(vox.volume{size={1, 1, 1}})"] = "texture",
    ["{('x'):rep(300)}"] = '{"' .. ("x"):rep(200) .. '"... 300 bytes}',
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

t.once("? explains an operation, a value, a family or a word", function()
  for input, phrases in pairs({
    ["flip?"] = { "volume:flip{axis=}", "Example:" },
    ["help flip"] = { "volume:flip{axis=}" },
    ["v = vox.volume{size={2, 3, 4}}\n?v"] = { "volume 2 x 3 x 4", "spacing", "h_maxima" },
    ["flip = 3\n?flip"] = { "volume:flip{axis=}" },
    ["?tomography"] = { "fbp", "sirt" },
    ["?ring"] = { "remove_rings" },
    ["?gausian"] = { "did you mean gaussian?" },
  }) do
    t.contains(select(2, pipe(input)), table.unpack(phrases))
  end
end)

t.once("--profile reports after each statement", function()
  local output =
    select(2, pipe("g = vox.grid{size={1, 1, 1}}\n'between'\nn = vox.clock()", "--profile"))
  assert(
    output:find("  grid\n.*\nbetween\n.*  clock\n") and not output:find("between.*grid"),
    output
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
  t.equal({ pipe(stopped) }, { 130, "interrupted\n" })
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

local function open_terminal(words, ...)
  return require("support.terminal")(repl_command(words or {}), ...)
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
  terminal:press("_.d", "Tab"):expect("\ndirection +dtype\n> _.d$")
  terminal:press("C-u", "_:erode{radius=1, sh", "Tab", "Tab"):expect('shape="b$')
  terminal:press("Tab"):expect('\nball" +box"\n')
  terminal
    :press("a", "Tab", ", ", "Tab")
    :expect('\nborder= +value=\n> _:erode{radius=1, shape="ball",$')
  terminal
    :press("C-u", "_:distance{signed=t", "Tab")
    :expect("\ntable +tonumber +tostring +true +type")
  t.write("my scans/a.tif", "")
  terminal:press("C-u", "vox.read('my", "Tab", "Tab"):expect("vox.read%('my scans/a.tif$")
  terminal:press("C-u", "C-d"):expect("status 0")
end)

engine.plain("history outlives the run, and can be searched", function()
  do
    local terminal <close> = open_terminal()
    terminal:expect(">$")
    terminal:press("'first \\\\ µ' .. 1", "Enter"):expect("\nfirst \\ µ1\n>$")
    terminal:press("20 + 2", "Enter"):expect("\n22\n>$")
  end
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
  terminal:expect("^compiling %[[= ]+%] %d+/1000, %d+ %a+ left")
  terminal:press("C-c"):expect("^voxkiln: interrupted\nstatus 130$")
end)

-- Each stage waits for a file, so the work lasts until the test has seen what it should.
engine.plain("long work is named, an outer bar outranks an inner, and both are erased", function()
  t.write(
    "wait.lua",
    [[
    local core, vox = require("voxkiln.core"), require("voxkiln")
    local function wait(name, step)
      repeat step() os.execute("sleep 0.02") until core.file_info(name)
    end
    vox.operation{name="dawdle", inputs={}, returns="nothing", run=function()
      wait("1", os.time)
      core.note("a note")
      local outer <close> = core.progress("outer", 4)
      local inner <close> = core.progress("inner", 9)
      wait("2", function() core.progress_update(inner, 3) end)
      wait("3", function() core.progress_update(outer, 1) core.progress_update(inner, 4) end)
    end}
    require("voxkiln.declare.registry").find("dawdle").family = "core"
    vox.dawdle()
    print("done")
  ]]
  )
  local terminal <close> = open_terminal({ "run", "wait.lua" }, 40)
  for i, pattern in ipairs({
    "^dawdle . %d+ s$",
    "^voxkiln: a note\ninner %[======== +%] 3/9, %d+$",
    "^voxkiln: a note\nouter %[====== +%] 1/4, %d+$",
  }) do
    terminal:expect(pattern)
    t.write(tostring(i), "")
  end
  terminal:expect("^voxkiln: a note\ndone\nstatus 0$")
end)
