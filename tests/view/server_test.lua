-- The viewer's HTTP server and its guard, with Python's sockets as the client.
local c_module = require("voxkiln.base.c_module")
local engine = require("support.engine")
local t = require("support.testing")
local terminal = require("support.terminal")
local vox = require("voxkiln")

local web = c_module("web")

local CLIENT = [[
import socket, sys
port, token = int(sys.argv[1]), sys.argv[2]
def send(line="GET /TOKEN/ HTTP/1.1", headers="Host: localhost:8\r\n"):
    s = socket.create_connection(("127.0.0.1", port))
    s.sendall(f"{line}\r\n{headers}\r\n".replace("TOKEN", token).encode("latin-1"))
    return s
def receive(s):
    import http.client
    r = http.client.HTTPResponse(s)
    r.begin()
    return r
def show(*words, **headers):
    r = receive(send(*words, **headers))
    print(r.status, r.read().decode(), flush=True)
]]

local function start_client(port, token, script)
  local path = t.write("client.py", CLIENT .. script)
  return assert(io.popen(("python3 %s %d %s 2>&1"):format(t.quote(path), port, token)))
end

local function client_of(server, script)
  return start_client(server:port(), server:token(), script)
end

local function take(server, count)
  local all = {}
  while #all < count do
    local some = server:take(30)
    assert(#some > 0, "no request came")
    table.move(some, 1, #some, #all + 1, all)
  end
  return all
end

t.once("a request with the token reaches Lua, and its answer the client", function()
  local server <close> = web.listen(0)
  local other <close> = web.listen(0)
  assert(server:token():match("^" .. ("%x"):rep(32) .. "$") and server:token() ~= other:token())
  local client <close> = client_of(server, [[
r = receive(send("GET /TOKEN/slice.png?z=3&a=%00%3Cb+c&flag HTTP/1.1",
                 "Host: [::1]:99\r\nOrigin: http://[::1]:99\r\n"))
print(r.status, r.read(), r.headers)]])
  local request = take(server, 1)[1]
  t.equal({ request.name, request.query.z, request.query.a, request.query.flag },
    { "slice.png", "3", "\0<b c", "" })
  assert(server:is_open(request.id))
  server:answer(request.id, 200, "image/png", "a\0b")
  t.contains(client:read("a"), [[200 b'a\x00b']], "image/png", "no-referrer", "default-src 'self'")
  t.fails(function()
    server:answer(request.id, 200, "text/plain", "")
  end, "no such request")
end)

t.once("what the guard refuses is told why, and never reaches Lua", function()
  local server <close> = web.listen(0)
  local cases = {
    { [["GET / HTTP/1.1"]], "403 The token" },
    { [["GET /" + "0" * 32 + "/ HTTP/1.1"]], "403 The token" },
    { [["GET /TOKENx/ HTTP/1.1"]], "403 The token" },
    { [[headers=""]], "403 The Host" },
    { [[headers="Host: other.example\r\n"]], "403 The Host" },
    { [[headers="Host: localhost.other.example\r\n"]], "403 The Host" },
    { [[headers="Host: 127.0.0.1:80@other.example\r\n"]], "403 The Host" },
    { [[headers="Host: localhost:8\r\nOrigin: http://localhost:9\r\n"]], "403 The Origin" },
    { [[headers="Host: localhost\r\nOrigin: null\r\n"]], "403 The Origin" },
    { [["POST /TOKEN/ HTTP/1.1"]], "405 The viewer takes only GET" },
    { [[headers="Host: localhost\r\nContent-Length: 9999999999\r\n"]], "413 The viewer" },
    { [[headers="Host: localhost\r\nTransfer-Encoding: chunked\r\n"]], "413 The viewer" },
    { [["GET /TOKEN/a?b=" + "c" * 3000 + " HTTP/1.1"]], "414 The URL" },
    { [["GET /TOKEN/a?" + "b=1&" * 60 + " HTTP/1.1"]], "414 The URL" },
    { [["GET /TOKEN/../init.lua HTTP/1.1"]], "404 The viewer has nothing" },
    { [["GET /TOKEN/a%2fb HTTP/1.1"]], "404 The viewer has nothing" },
    { [[headers="Host: localhost\r\nX: " + "y" * 40000 + "\r\n"]], "431" },
    { [[headers="no colon\r\n"]], "400" },
  }
  local lines = {}
  for i, case in ipairs(cases) do
    lines[i] = ("show(%s)"):format(case[1])
  end
  local client <close> = client_of(server, table.concat(lines, "\n"))
  for _, case in ipairs(cases) do
    t.equal(client:read("l"):sub(1, #case[2]), case[2], case[1])
  end
  t.equal(server:take(0), {})
end)

t.once("only so many requests wait, and closing answers them", function()
  local server <close> = web.listen(0)
  local client <close> = client_of(server, [[
import select
sockets = [send() for _ in range(65)]
refused = select.select(sockets, [], [])[0][0]
print(receive(refused).status, flush=True)
print(sum(s.recv(12) in (b"", b"HTTP/1.1 503") for s in sockets if s is not refused))]])
  t.equal(client:read("l"), "429")
  t.equal(#server:take(0), 64)
  server:close()
  t.equal(client:read("l"), "64")
end)

t.once("a closed tab is noticed, and the next is served", function()
  local server <close> = web.listen(0)
  local client <close> = client_of(server, "s = send()\nshow('GET /TOKEN/next HTTP/1.1')")
  local requests = take(server, 2)
  local left = requests[1].name == "" and 1 or 2
  server:answer(requests[3 - left].id, 200, "text/plain", "here")
  t.equal(client:read("a"), "200 here\n")
  client:close()
  assert(not server:is_open(requests[left].id))
  server:answer(requests[left].id, 200, "text/plain", ("x"):rep(1 << 20))
end)

t.once("it listens on loopback alone, and a port in use gives nil", function()
  local server <close> = web.listen(0)
  t.contains(t.read("/proc/net/tcp"), (" 0100007F:%04X 00000000:0000 0A"):format(server:port()))
  t.equal(web.listen(server:port()), nil)
end)

-- Not sanitized, since libedit keeps two strings.
engine.plain("the prompt attends to requests between keys", function()
  local script = t.write("serve.lua", [[
    server = require("voxkiln.base.c_module")("web").listen(0)
    require("voxkiln.front.repl").watch(server:descriptor(), function()
      for _, request in ipairs(server:take(0)) do
        server:answer(request.id, 200, "text/plain", tostring(shown))
      end
    end)
    print("at", server:port(), server:token())]])
  local screen <close> = terminal(t.command({ XDG_STATE_HOME = t.path() }))
  screen:expect(">$")
  screen:press(("dofile%q"):format(script), "Enter", "shown = 6 * 7", "Enter", "shown + ")
  local port, token = screen:expect("> shown %+$"):match("at%s+(%d+)%s+(%x+)")
  local client <close> = start_client(port, token, "show()")
  t.equal(client:read("a"), "200 42\n")
  screen:press("1", "Enter"):expect("43\n>$")
  screen:press("dropped"):expect("dropped$")
  screen:press("C-c"):expect("\n>$")
  screen:press("C-d"):expect("status 0")
end)

t.once("pictures are encoded in memory", function()
  local v = t.volume({ 40, 24, 1 }, "u8", function(x, y)
    return 3 * x + 5 * y
  end)
  local pixels = string.char(table.unpack(v:totable()))
  t.equal(vox.read(t.write("a.png", web.png(pixels, 40, 24))), v)
  local jpeg = web.jpeg(pixels:gsub(".", "%0%0%0"), 40, 24, 90)
  local frame = assert(jpeg:find("\xff\xc0", 1, true))
  t.equal({ jpeg:sub(1, 2), jpeg:sub(-2) }, { "\xff\xd8", "\xff\xd9" })
  t.equal({ (">I2I2B"):unpack(jpeg, frame + 5) }, { 24, 40, 3, frame + 10 })
  t.fails(function()
    web.png(pixels, 41, 24)
  end, "of that size")
end)
