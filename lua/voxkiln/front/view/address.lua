-- Tells the user how to reach the page.
local paths = require("voxkiln.base.paths")

local address = {}

---@param text string
---@return string
local function word(text)
  return text:find("^%w[%w_.@:-]*$") and text or paths.quote(text)
end

-- The command that forwards a port from the user's own machine, if this run came by ssh. In a
-- Slurm job, the connection is that to the login node, which is then a jump on the way.
---@param port integer
---@return string?
function address.ssh_line(port)
  local host, ssh_port = (os.getenv("SSH_CONNECTION") or ""):match("^%S+ %d+ (%S+) (%d+)$")
  if not host then
    return nil
  end
  local user, node = os.getenv("USER") or os.getenv("LOGNAME"), os.getenv("SLURMD_NODENAME")
  local login = user and user .. "@" or ""
  local way = (ssh_port == "22" and "" or "-p " .. ssh_port .. " ") .. word(login .. host)
  if node then
    local jump = (host:find(":") and "[%s]" or "%s"):format(host)
    jump = ssh_port == "22" and jump or jump .. ":" .. ssh_port
    way = ("-J %s %s"):format(word(login .. jump), word(login .. node))
  end
  return ("ssh -N -L %d:127.0.0.1:%d %s"):format(port, port, way)
end

---@param server WebServer
---@return string
function address.url(server)
  return ("http://127.0.0.1:%d/%s/"):format(server:port(), server:token())
end

return address
