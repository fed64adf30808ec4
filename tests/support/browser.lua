-- A headless Chromium, driven through the DevTools protocol over two named pipes.
local t = require("support.testing")

local Browser = {}
Browser.__index = Browser

local NAMES = "chromium chromium-browser google-chrome"
-- Its sandbox does not start as root. No name resolves, so it reaches only the test's own.
local FLAGS = "--headless --no-sandbox --disable-gpu --disable-background-networking "
  .. "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "
  .. "--window-size=1200,900 --remote-debugging-pipe"

local function quoted(text)
  return '"' .. text:gsub('[\\"]', "\\%0"):gsub("\n", " ") .. '"'
end

-- Returns the reply's JSON.
function Browser:call(method, params)
  self.id = self.id + 1
  local session = self.session and (',"sessionId":"%s"'):format(self.session) or ""
  self.to:write(
    ('{"id":%d,"method":"%s","params":{%s}%s}\0'):format(self.id, method, params, session)
  )
  self.to:flush()
  while true do
    local bytes = {}
    repeat
      bytes[#bytes + 1] = assert(self.from:read(1), "the browser ended")
    until bytes[#bytes] == "\0"
    local reply = table.concat(bytes)
    if reply:find(('^{"id":%d,'):format(self.id)) then
      return reply
    end
  end
end

-- The value of a JavaScript expression, as text.
function Browser:value(expression)
  local code = quoted(("encodeURIComponent(%s)"):format(expression))
  local reply = self:call("Runtime.evaluate", '"expression":' .. code)
  local encoded =
    assert(not reply:find("exceptionDetails") and reply:match('"value":"(.-)"'), reply)
  return (
    encoded:gsub("%%(%x%x)", function(digits)
      return string.char(tonumber(digits, 16))
    end)
  )
end

-- With the mouse, so it fails on an element that is hidden or covered.
function Browser:click(selector)
  local place = self:value(([[(e => {
    e.scrollIntoView({block: "center", inline: "center"});
    const box = e.getBoundingClientRect();
    return `"x":${box.x + box.width / 2},"y":${box.y + box.height / 2}`;
  })(document.querySelector(%s))]]):format(quoted(selector)))
  for _, event in ipairs({ "mousePressed", "mouseReleased" }) do
    local params = ('"type":"%s","button":"left","clickCount":1,%s'):format(event, place)
    self:call("Input.dispatchMouseEvent", params)
  end
end

function Browser:type(text)
  self:call("Input.insertText", '"text":' .. quoted(text))
end

function Browser:__close()
  self.to:close() -- at which it quits
  self.from:read("a")
  self.from:close()
  self.process:close()
end

-- Opens a file, if one is given. It keeps its own files in `folder`, by default the case's. Skips
-- the case if there is no browser. Close it.
return function(path, folder)
  folder = folder or t.path()
  local _, found = t.shell(("for name in %s; do command -v $name; done"):format(NAMES))
  local program = found:match("[^\n]+") or t.skip("no browser; install chromium")
  local to, from = folder .. "/to_browser", folder .. "/from_browser"
  t.shell(("mkfifo %s %s"):format(t.quote(to), t.quote(from)))
  local command = "exec timeout 300 %s %s --user-data-dir=%s 3<%s 4>%s >/dev/null 2>&1"
  local profile = t.quote(folder .. "/profile")
  command = command:format(t.quote(program), FLAGS, profile, t.quote(to), t.quote(from))
  local self = setmetatable({ id = 0, process = assert(io.popen(command)) }, Browser)
  self.to = assert(io.open(to, "wb"))
  self.from = assert(io.open(from, "rb"))
  local target = self:call("Target.createTarget", '"url":"about:blank"'):match('"targetId":"%w+"')
  local attached = self:call("Target.attachToTarget", target .. ',"flatten":true')
  self.session = attached:match('"sessionId":"(%w+)"')
  if path then
    self:call("Page.navigate", '"url":' .. quoted("file://" .. path))
  end
  while path and self:value("location.protocol + document.readyState") ~= "file:complete" do
    t.shell("sleep 0.05")
  end
  return self
end
