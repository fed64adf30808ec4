-- A real terminal, through tmux.
local core = require("voxkiln.core")
local t = require("support.testing")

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

-- The screen with its colours, as escape sequences.
function Terminal.styled()
  return tmux("capture-pane", "-p", "-e")
end

-- Each key is tmux's name for one, or else text.
function Terminal:press(...)
  tmux("send-keys", ...)
  return self
end

function Terminal.__close()
  tmux("kill-server")
end

-- Runs a shell command, and then prints its status.
return function(command, columns, rows)
  if t.shell("command -v tmux") ~= 0 then
    t.skip("tmux is not installed")
  end
  os.remove(t.path("tmux")) -- an earlier server may not have gone yet
  command = ("trap : INT TERM; (%s); echo status $?; read line"):format(command)
  tmux("new-session", "-d", "-x", columns or 120, "-y", rows or 200, "sh", "-c", command)
  return setmetatable({}, Terminal)
end
