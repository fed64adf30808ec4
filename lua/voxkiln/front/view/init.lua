-- The viewer's session. There is one server, from the first `view` until the program ends, so an
-- open page follows each later one.
local address = require("voxkiln.front.view.address")
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local queue = require("voxkiln.front.view.queue")
local ranks = require("voxkiln.stream.ranks")
local repl = require("voxkiln.front.repl")
local respond = require("voxkiln.front.view.routes")
local scenes = require("voxkiln.front.view.scene")

local view = {}

local LONGEST_TAKE = 60 -- seconds

---@type Showing
local showing = { version = 0, is_waiting = false }

---@type Queue?
local requests

-- Answers what has come.
---@param seconds? number to wait for a request, if none has
function view.attend(seconds)
  assert(requests):serve(seconds or 0)
end

-- Nil until there has been a view.
---@return WebServer?
function view.server()
  return requests and requests.server
end

-- For Python, whose own thread attends to the descriptor that this returns.
---@param is_at_prompt boolean
---@return integer?
function view.share(is_at_prompt)
  repl.is_interactive = is_at_prompt
  return requests and requests.server:descriptor()
end

---@param port integer?
---@return Queue
local function start(port)
  local web = c_module("web") --[[@as WebModule]]
  local server = web.listen(port or 0)
  if not server then
    server = web.listen(0) or kit.fail("no port is free")
    kit.warn("port %d is in use, so the viewer has taken %d", port, server:port())
  end
  repl.watch(server:descriptor(), view.attend)
  return queue.new(server, function(request, pause)
    return respond(showing, request.name, request.query, pause)
  end)
end

---@param server WebServer
---@param is_first boolean
local function announce(server, is_first)
  local tunnel = is_first and address.ssh_line(server:port())
  if tunnel then
    print(("On your own machine, run\n  %s\nand then open"):format(tunnel))
  end
  print(address.url(server))
  io.stdout:flush()
end

-- A script then goes on without the memory that the view held.
---@param seconds number
local function wait(seconds)
  local _ <close> = setmetatable({}, {
    __close = function()
      showing.is_waiting = false
    end,
  })
  local last = core.seconds() + seconds
  showing.is_waiting = true
  while showing.is_waiting and core.seconds() < last do
    view.attend(math.max(math.min(last - core.seconds(), LONGEST_TAKE), 0))
  end
  if not repl.is_interactive then
    showing.scene = nil
    collectgarbage()
  end
end

---@param given any
---@param o table the options of view
function view.present(given, o)
  if ranks.count > 1 then
    kit.fail("cannot run on several ranks; write the volume, and view the file")
  end
  local scene, is_first = scenes.new(given, o), not requests
  requests = requests or start(o.port)
  if not is_first and o.port and o.port ~= requests.server:port() then
    kit.warn_once("the viewer stays on port %d, where its page is", requests.server:port())
  end
  showing.scene, showing.version = scene, showing.version + 1
  collectgarbage() -- the scene before, with its textures
  announce(requests.server, is_first)
  if o.wait == true or o.wait == nil and not repl.is_interactive then
    core.note("the viewer is open; Continue on the page goes on, and Ctrl-C stops")
    wait(math.huge)
  elseif o.wait then
    wait(o.wait)
  end
end

return view
