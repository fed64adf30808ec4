-- The end of a report: the script, options and versions that made it.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local html = require("voxkiln.front.report.html")
local paths = require("voxkiln.base.paths")

-- The outermost of the user's files on the stack, since a helper module may be the caller.
---@return string?
local function running_script()
  local path
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "S")
    if not frame then
      return path
    end
    path = errors.is_users(frame) and frame.source:match("^@(.*)") or path
  end
end

-- As it would be typed to a shell. For `-e`, the first word is the code.
---@return string?
local function command_line()
  local words, given = {}, rawget(_G, "arg")
  for i = 0, type(given) == "table" and given[0] and #given or -1 do
    local word = tostring(given[i])
    words[i + 1] = word:find("^[%w_./=,:+@%%-]+$") and word or paths.quote(word)
  end
  return words[1] and table.concat(words, " ")
end

-- An option keeps every digit, so that the run can be repeated.
---@param value any
---@param depth integer
---@return string
local function describe(value, depth)
  if type(value) == "number" then
    return core.format_number(value)
  elseif class.of(value) ~= "table" or (getmetatable(value) or {}).__tostring then
    return tostring(value)
  elseif depth > 4 then
    return "{...}"
  end
  local parts, named = {}, {}
  for i, item in ipairs(value) do
    parts[i] = describe(item, depth + 1)
  end
  for key, item in pairs(value) do
    named[#named + 1] = not parts[key] and ("%s=%s"):format(key, describe(item, depth + 1)) or nil
  end
  table.sort(named)
  return "{" .. table.concat(table.move(named, 1, #named, #parts + 1, parts), ", ") .. "}"
end

---@param options table
---@return string
local function list_options(options)
  local facts = {}
  for name, value in pairs(options) do
    facts[#facts + 1] = { tostring(name), describe(value, 1) }
  end
  table.sort(facts, function(a, b)
    return a[1] < b[1]
  end)
  return #facts > 0 and html.element("h3", "Options") .. html.facts(facts) or ""
end

---@return string
local function list_versions()
  local device = core.device()
  local facts = {
    { "Voxkiln", core.version },
    { "Lua", _VERSION:match("[%d.]+") },
    { "device", ("%s (%s)"):format(device.name, device.target) },
    { "compiler", core.kernel_compiler() or "none was used" },
    { "date", os.date("!%Y-%m-%d %H:%M:%S UTC") },
  }
  return html.element("h3", "Versions") .. html.facts(facts)
end

---@param wanted string|boolean
---@return string
local function show_script(wanted)
  local path = wanted == true and running_script() or wanted
  local file <close>, problem = io.open(type(path) == "string" and path or "", "rb")
  local source = file and file:read("a")
  if type(wanted) == "string" and not source then
    errors.fail("cannot read the script %s", problem or wanted .. ": it is a folder")
  end
  local command = wanted and command_line()
  local summary = source and html.element("summary", "The script, " .. path)
  return (command and html.element("h3", "Command line") .. html.code(command) or "")
    .. (source and "<details>" .. summary .. html.code(source) .. "</details>" or "")
end

---@param o {options: table, script: string|boolean}
---@return string
return function(o)
  local heading = html.element("h2", "How this was made")
  return heading .. list_options(o.options) .. list_versions() .. show_script(o.script)
end
