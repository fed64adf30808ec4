-- The viewer as a program: from the shell, a script, the REPL and Python, with Python as a client.
local c_module = require("voxkiln.base.c_module")
local f = require("view.fixtures")
local install = require("support.install")
local queue = require("voxkiln.front.view.queue")
local t = require("support.testing")
local terminal = require("support.terminal")
local vox = require("voxkiln")

local on_cpu = vox.device().kind == "cpu" and t.case or type

local CLIENT = [[
import http.client, json, socket, sys
port, token = int(sys.argv[1]), sys.argv[2]
connection = http.client.HTTPConnection("127.0.0.1", port, timeout=100)
def get(target):
    connection.request("GET", f"/{token}/{target}")
    answer = connection.getresponse()
    return answer.status, answer.read()
def names():
    return [layer["name"] for layer in json.loads(get("scene")[1])["layers"] ]
SLICE = "version=1&corner=8,8,6&right=1,0,0&down=0,1,0&size=30,24&l0=1,0,255,3,0,0,0,0"
FRAME = SLICE + "&azimuth=30&elevation=20&up=0,0,1&zoom=1&look_at=17,26,35&t0=1,80,0,0,200,1,255"
]]

local function client(url, script)
  local port, token = url:match("http://127%.0%.0%.1:(%d+)/(%x+)/")
  local path = t.write("client.py", CLIENT .. script)
  return select(2, t.shell(("python3 %s %s %s"):format(t.quote(path), assert(port, url), token)))
end

-- The running program's output, and its lines up to the URL.
local function start(words)
  local process, said = assert(io.popen("timeout 300 " .. t.command(words) .. " 2>&1 </dev/null")),
    ""
  repeat
    said = said .. assert(process:read("L"), said)
  until said:find("http://")
  return process, said
end

local function written(name, value)
  value:write(t.path(name))
  return t.path(name)
end

on_cpu("the command serves files, outlives bad requests and closed tabs, and ends when told",
  function()
    local taken <close> = c_module("web").listen(0)
    local process <close>, said = start({
      "view",
      written("scan.nrrd", f.scan()),
      written("part.ply", f.mesh()),
      "--port",
      taken:port(),
      "from=0,0,1",
      SSH_CONNECTION = "client 50000 gpu-host 2222",
      USER = "ada",
    })
    local port = said:match("127%.0%.0%.1:(%d+)/")
    t.contains(said, ("port %d is in use, so the viewer has taken %s"):format(taken:port(), port),
      ("ssh -N -L %s:127.0.0.1:%s -p 2222 ada@gpu-host\n"):format(port, port))
    t.equal(client(said, [[
with socket.create_connection(("127.0.0.1", port)) as tab:
    tab.sendall(f"GET /{token}/frame?{FRAME} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
print(names(), get("")[1][:15], get("frame?" + FRAME)[1][:2])
print(get("slice?" + SLICE.replace("30,24", "9999,1")), get("slice?version=7")[0], get("x.js")[0])
print(json.loads(get("probe?" + SLICE)[1])["values"][0], get("resume?version=1")[0])]]), ([[
['scan.nrrd', 'part.ply'] b'<!DOCTYPE html>' b'\xff\xd8'
(400, b'a side must be from 1 to 4096') 409 404
%d 200
]]):format(f.scan():get(8, 8, 7)))
    process:read("a")
    t.equal({ process:close() }, { true, "exit", 0 })
  end)

t.once("the command explains its mistakes, and completes its options", function()
  local scan = written("scan.nrrd", f.scan())
  for phrase, words in pairs({
    ["write it as: voxkiln view FILE..."] = {},
    ["did you mean port"] = { scan, "prot=1" },
    ["none of the files takes level="] = { scan, "level=1" },
    ["from 1 to 65535"] = { scan, "--port=70000" },
  }) do
    local status, output = t.voxkiln({ "view", table.unpack(words) })
    t.equal(status, 2, output)
    t.contains(output, phrase)
  end
  t.contains(select(2, t.voxkiln({ "completion", "--line", "voxkiln view a.tif --po" })), "--port")
  t.equal(select(2, t.voxkiln({ "completion", "--line", "voxkiln view a.tif " })), "files\n")
  t.contains(select(2, t.voxkiln({ "--help" })), "voxkiln view FILE...")
end)

on_cpu("in a Slurm job the tunnel jumps over the login node, and names stay words", function()
  local _, output = t.voxkiln({
    "view",
    written("scan.nrrd", f.scan()),
    "wait=false",
    SSH_CONNECTION = "client 50000 login 22",
    USER = "a b",
    SLURMD_NODENAME = "node7",
  })
  t.contains(output, " -J 'a b@login' 'a b@node7'\n")
end)

on_cpu("the REPL stays usable, its page follows, and Ctrl-C stops a wait", function()
  local screen <close> = terminal(t.command({ XDG_STATE_HOME = t.path() }), 200)
  screen:expect(">$")
  local scan = written("scan.nrrd", f.scan())
  screen:press(("first = vox.read%q"):format(scan), "Enter", "first:view()",
    "Enter")
  local url = screen:expect("/\n>$")
  t.equal(client(url, "print(names())"), "['first']\n")
  screen:press("second = first:copy() second:view{overlay=first} first:free() print(42)", "Enter")
  screen:expect("42\n>$")
  t.equal(
    client(url,
      [[print(names(), get("slice?" + SLICE.replace("n=1", "n=2") + "&l1=1,0,9,3,0,0,0,0")[0])]]),
    "['second', 'first'] 200\n")
  screen:press("second:view{wait=true}", "Enter"):expect("Ctrl%-C stops$")
  screen:press("C-c"):expect("interrupted.*\n>$")
  t.contains(client(url, [[print(get("state")[1])]]), '{"is_waiting": false, "version": 3}')
end)

local PYTHON = [[
import contextlib, io, json, sys, threading, time, urllib.request
import numpy as np, voxkiln as vox
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
def get(target):
    return json.load(opener.open(url + target, timeout=100))
def go_on():
    while not get("state")["is_waiting"]:
        time.sleep(0.01)
    seen.append(get("scene")["layers"][0]["kind"])
    get("resume?version=2")
scan, seen = np.arange(24, dtype=np.uint8).reshape(2, 3, 4), []
sys.ps1 = ">>> "
with contextlib.redirect_stdout(io.StringIO()) as printed:
    vox.view(scan, overlay={"bright": scan > 20})
    url = printed.getvalue().split()[-1]
    seen += [layer["name"] for layer in get("scene")["layers"] ]
    seen += get("probe?version=1&corner=1,2,1&right=1,0,0&down=0,1,0&size=1,1"
                "&l0=1,0,9,3,0,0,0,0&l1=1,0,9,3,0,0,0,0")["values"]
    del sys.ps1
    threading.Thread(target=go_on).start()
    vox.asvolume(scan > 3).view()
print(*seen)
]]

if vox.device().kind ~= "emulate" then
  t.case("Python's prompt returns at once and is served meanwhile, and its scripts wait", function()
    local output = install.run(
      install.with_python() .. "VOXKILN_DEVICE=%s timeout 200 python3 -W error %s",
      vox.device().kind, t.write("look.py", PYTHON))
    t.contains(output, "image bright 21 1 mask\n")
  end)
end

-- A server whose requests come in the given batches. It lists its answers.
local function mock_server(batches, closed)
  local server, id = { answers = {} }, 0
  function server.take()
    local requests = {}
    for i, words in ipairs(table.remove(batches, 1) or {}) do
      id = id + 1
      requests[i] = { id = id, name = words[1], query = { pane = words[2] } }
    end
    return requests
  end

  function server.is_open(_, number)
    return number ~= closed
  end

  function server.answer(_, number, status)
    table.insert(server.answers, number .. ":" .. status)
  end

  return server
end

t.once("stale requests are dropped, even half done, and slices do not wait for a frame", function()
  local server, drawn = mock_server({
    {
      { "frame", "a3" },
      { "slice", "a0" },
      { "slice", "a0" },
      { "slice", "b0" },
      { "slice", "a1" },
      { "broken" },
    },
    { { "slice", "a0" } },
    { { "frame", "a3" } },
  }, 5), {}
  queue.new(server, function(request, pause)
    assert(request.name ~= "broken")
    for _ = 1, request.name == "frame" and 3 or 0 do
      pause()
    end
    table.insert(drawn, request.id)
    return "text/plain", ""
  end):serve(0)
  t.equal(table.concat(server.answers, " "), "2:204 3:200 4:200 5:204 6:500 7:200 1:204 8:200")
  t.equal(drawn, { 3, 4, 7, 8 })
end)

local LEAK = [[
  package.path = %q .. "/?.lua;" .. package.path
  local f = require("view.fixtures")
  local scan, labels, mesh = f.scan(), f.labels(), f.mesh()
  require("voxkiln.front.repl").is_interactive = true -- so that the scene is kept, and counts
  for _ = 1, 2 do
    vox.view({scan, labels, mesh, scan:stream()}, {wait=true})
    collectgarbage()
    collectgarbage() -- which frees what the first has finalised
    local resident = io.open("/proc/self/statm"):read("a"):match(" (%%d+)") * 4
    print("used", vox.stats().bytes_in_use, collectgarbage("count") // 1, resident)
  end]]

local FRAMES = [[
import time
more = "&l1=1,0,1,3,1,0,0,0&l2=1,12,22,2,1,0,0,0&l3=1,0,255,3,2,0,0,0"
for version, count in (1, 400), (2, 10000):
    for i in range(count):
        query = FRAME.replace("n=1", f"n={version}").replace("h=30", f"h={i % 360}")
        query = query.replace("8,6", f"8,{i % 12}") + f"{more}&pane={i}&fine={i // 2 % 2}"
        assert get(("frame?", "slice?")[i % 2] + query)[0] == 200
        time.sleep(0.0005)  # within the server's rate
    get(f"resume?version={version}")
]]

if vox.device().kind ~= "emulate" then
  t.large("10,000 frames leak nothing", function()
    local process <close>, said = start({ "--scratch", t.path(), "-e", LEAK:format(t.tests) })
    t.equal(client(said, FRAMES), "")
    local used = {}
    for device, lua, resident in process:read("a"):gmatch("used\t(%S+)\t(%S+)\t(%S+)") do
      used[#used + 1] = {
        device = tonumber(device),
        lua = tonumber(lua),
        resident = tonumber(resident),
      }
    end
    t.equal(used[2].device, used[1].device, "bytes on the device")
    assert(used[2].lua < used[1].lua + 64, ("%g KiB more in Lua"):format(used[2].lua - used[1].lua))
    assert(used[2].resident < used[1].resident + 4096,
      ("%d KiB resident, after %d"):format(used[2].resident, used[1].resident))
  end)
end
