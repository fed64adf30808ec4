-- Turns whatever a script raised into the text that its user sees.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")
local registry = require("voxkiln.declare.registry")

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

-- What Lua says of the habits of Python, C and MATLAB, and what to write.
local SYNTAX_HINTS = {
  { "'%)' expected.* near '='$", "options go in braces: v:f{name=1}, or f(path, {name=1})" },
  { "near '!'$", "Lua writes ~= and not, for != and !" },
  { "symbol near '[#%%]'$", "a comment starts with --" },
  { "symbol near '//'$", "a comment starts with --" },
  { "symbol near '%['$", "a list goes in braces: {1, 2, 3}" },
  { "error near 'voxkiln'$", 'begin with: local vox = require "voxkiln"' },
  { "function arguments expected", "a method is called as v:f(), and a field is read as v.size" },
  { "near '<\\25[45]>'$", "this is not UTF-8 text; save it as UTF-8" },
  { "near '<\\[12]%d%d>'$", "that is not ASCII: look for a curly quote or a no-break space" },
}

---@param problem string
---@return string
function trouble.explain_syntax(problem)
  for _, known in ipairs(SYNTAX_HINTS) do
    if problem:find(known[1]) then
      return problem .. "; " .. known[2]
    end
  end
  return problem
end

---@param path string
---@return string?
local function hint_for_file(path)
  if path:find("^~/") then
    return 'only the shell expands ~, and not in quotes; in Lua, write os.getenv("HOME")'
  end
  local name = paths.name(path)
  local nearest = errors.nearest(name, core.list_folder(paths.folder(path)) or {})
  return nearest
    and nearest ~= name
    and ("did you mean %s?"):format(path:sub(1, -1 - #name) .. nearest)
    or nil
end

-- The variables of the user's innermost function, and the globals.
---@return string[]
local function variables()
  local names, level = {}, 1
  repeat
    level = level + 1
    local frame = debug.getinfo(level, "S")
  until not frame or errors.is_users(frame)
  for i = 1, debug.getinfo(level, "S") and math.huge or 0 do
    names[i] = debug.getlocal(level, i)
    if not names[i] then
      break
    end
  end
  for name in pairs(_G) do
    names[#names + 1] = type(name) == "string" and name or nil
  end
  table.sort(names)
  return names
end

---@param name string
---@return string?
local function hint_for_global(name)
  if name == "vox" then
    return 'begin with: local vox = require "voxkiln"'
  end
  local nearest = registry.find(name) and "vox." .. name or errors.nearest(name, variables())
  return nearest and ("did you mean %s?"):format(nearest)
end

---@param name string
---@return string?
local function hint_for_operation(name)
  local nearest = errors.nearest(name, registry.names())
  return nearest and ("did you mean vox.%s?"):format(nearest)
end

---@param name string
---@return string
local function hint_for_field(name)
  return ("%s is not a method; write v.%s, with a dot and no brackets"):format(name, name)
end

---@param name string
---@return string?
local function hint_for_argument(name)
  local given = rawget(_G, "arg")
  local has_none = type(given) == "table" and tostring(given[0]):find("%.lua$") and not given[1]
  return has_none
    and name == "path"
    and ("if it comes from arg, write: voxkiln run %s FILE"):format(given[0])
    or nil
end

-- Lua's own errors have no cause but their text.
---@type [string, fun(found: string): string?][]
local HINTS = {
  { "attempt to call a nil value %(field '([%w_]+)'%)", hint_for_operation },
  { "a nil value %(global '([%w_]+)'%)", hint_for_global },
  { "attempt to call a table value %(method '([%w_]+)'%)", hint_for_field },
  { "attempt to call a number value %(method '([%w_]+)'%)", hint_for_field },
  { "attempt to call a string value %(method '([%w_]+)'%)", hint_for_field },
  { "cannot open (.*): No such file or directory$", hint_for_file },
}
local BY_CAUSE = { missing_file = hint_for_file, missing_input = hint_for_argument }

-- A message handler for xpcall.
---@param problem any
---@return string
function trouble.explain(problem)
  local message, cause, subject = tostring(problem), errors.cause(problem)
  local advice = subject and BY_CAUSE[cause](subject)
  message = advice and message .. "; " .. advice or message
  for _, known in ipairs(HINTS) do
    local found = message:match(known[1])
    local hint = found and known[2](found)
    message = hint and message .. "; " .. hint or message
  end
  message = os.getenv("VOXKILN_TRACEBACK") and debug.traceback(message, 2) or message .. callers()
  return errors.mark(message, cause)
end

return trouble
