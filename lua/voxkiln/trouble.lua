-- Turns whatever a script raised into the text that its user sees.
local errors = require("voxkiln.errors")
local registry = require("voxkiln.registry")

local trouble = {}

local MOST_FRAMES = 12

-- The lines of the user's own code that led here, after the innermost.
---@return string
local function callers()
  local lines, level = {}, 3
  repeat
    local frame = debug.getinfo(level, "Sl")
    if frame and errors.is_users(frame) then
      lines[#lines + 1] = ("\n  called from %s:%d"):format(frame.short_src, frame.currentline)
    end
    level = level + 1
  until not frame or #lines > MOST_FRAMES
  return table.concat(lines, "", 2)
end

-- Lua shows a byte that it cannot place as a number.
---@param problem string
---@return string
function trouble.explain_syntax(problem)
  local byte = tonumber(problem:match("near '<\\(%d+)>'$") or 0)
  if byte >= 0xfe then
    return problem .. "; this is not UTF-8 text; save it as UTF-8"
  elseif byte >= 0x80 then
    return problem .. "; that is not ASCII: look for a curly quote or a no-break space"
  end
  return problem
end

-- A message handler for xpcall.
---@param problem any
---@return string
function trouble.explain(problem)
  local message = tostring(problem)
  local unknown = message:match("attempt to call a nil value %(field '([%w_]+)'%)")
  local nearest = unknown and errors.nearest(unknown, registry.names())
  if nearest then
    message = ("%s; did you mean vox.%s?"):format(message, nearest)
  elseif message:find("a nil value %(global 'vox'%)") then
    message = message .. '; begin with: local vox = require "voxkiln"'
  end
  return os.getenv("VOXKILN_TRACEBACK") and debug.traceback(message, 2) or message .. callers()
end

return trouble
