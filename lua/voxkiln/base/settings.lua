-- The run's settings, from the environment and the command line.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")

local settings = {}

local DEFAULT_CACHE_SIZE = "1G"

---@class Settings
---@field device? string
---@field memory? string
---@field scratch? string
---@field specialize? boolean
---@field check? boolean
---@field no_compile? boolean
---@field quiet? boolean
---@field in_order? boolean with the work on CUDA's default stream

---@param name string
---@return string?
local function variable(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

-- Bytes, from text such as 512M or 1.5GiB. The multiples are binary.
---@param text string
---@param what string
---@return integer
function settings.parse_size(text, what)
  local digits, prefix = text:upper():match("^%s*([%d.]+)%s*([KMGT]?)I?B?%s*$")
  local amount = digits and tonumber(digits)
  local bytes = amount and amount * 1024 ^ (prefix == "" and 0 or ("KMGT"):find(prefix))
  if not bytes or bytes < 1 or bytes >= 2 ^ 63 then
    error(("%s must be a size such as 512M or 8G, not '%s'"):format(what, text), 0)
  end
  return math.floor(bytes)
end

---@return string folders separated by colons
function settings.cache()
  return variable("VOXKILN_CACHE") or paths.xdg("XDG_CACHE_HOME", ".cache") or ""
end

---@return integer
function settings.cache_size()
  local name = "VOXKILN_CACHE_SIZE"
  return settings.parse_size(variable(name) or DEFAULT_CACHE_SIZE, name)
end

---@type Settings
local chosen = {}

---@return string
function settings.device()
  return chosen.device or variable("VOXKILN_DEVICE") or "auto"
end

-- Whether shipped kernels are used, and idle cores compile those that may be needed next.
---@return boolean
function settings.works_ahead()
  return variable("VOXKILN_AHEAD") ~= "0"
end

-- Whether kernels and halos are checked.
settings.checks = false

-- Not /tmp, which is often small or kept in memory, and which the machines of a job do not share.
---@return string
function settings.scratch()
  return chosen.scratch or variable("VOXKILN_SCRATCH") or "."
end

-- What is given here outranks the environment, also in later calls.
---@param choices? Settings
function settings.apply(choices)
  chosen = choices or chosen
  local memory = chosen.memory or variable("VOXKILN_MEMORY")
  if memory and memory:find("^[1-9]%d?%d?$") then
    error(("a memory cap of %s is in bytes; did you mean %sG?"):format(memory, memory), 0)
  end
  local device = settings.device()
  local is_known = ({ auto = true, cuda = true, cpu = true, emulate = true })[device]
  if not is_known and not device:find("^cuda:%d+$") then
    error(("unknown device '%s'; use auto, cuda, cuda:N, cpu or emulate"):format(device), 0)
  end
  settings.checks = chosen.check or (variable("VOXKILN_CHECK") or "0") ~= "0"
  core.configure({
    check = settings.checks,
    templates = paths.templates,
    device = device,
    memory = memory
      and settings.parse_size(memory, chosen.memory and "--memory" or "VOXKILN_MEMORY"),
    cache = settings.cache(),
    shipped = settings.works_ahead() and paths.shipped_kernels or "",
    cache_size = settings.cache_size(),
    specialize = chosen.specialize,
    no_compile = chosen.no_compile,
    quiet = chosen.quiet,
    in_order = chosen.in_order,
  })
end

return settings
