-- What a batch's function depends on, beside its file: the values of the variables that it uses
-- from outside, and its text. Both follow the user's other functions that it reaches that way.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")
local registry = require("voxkiln.declare.registry")

local fingerprint = {}

local CHUNK = 1 << 26 -- bytes of an array that are on the host at a time
local NIL = {} -- stands for it, since a variable that was nil may be set in the next run
local DEEPEST = 50
local LIBRARIES = " _G coroutine debug io math os package string table utf8 "

---@class Fingerprint
---@field values table<string, string> a hash for each variable
---@field code string
---@field numbers table<string, number> the variables that are numbers, as they were
---@field work function

---@class Walk
---@field known table<any, string> what has been described, or is being
---@field files table<string, true> of the batch, which may grow or shrink
---@field texts table<function, string>

---@param f function
---@return string
local function text_of(f)
  local info, lines, number = debug.getinfo(f, "S"), {}, 0
  for line in paths.contents(info.source:match("^@(.*)") or ""):gmatch("[^\n]*") do
    number = number + 1
    if number >= info.linedefined and number <= info.lastlinedefined then
      table.insert(lines, line:match("^%s*(.-)%s*$"))
    end
  end
  return lines[1] and table.concat(lines, "\n") or string.dump(f, true)
end

-- Its upvalues, and the globals whose names are among its constants.
---@param f function
---@return table<string, any>
local function variables_of(f)
  local found = {}
  for i = 1, debug.getinfo(f, "u").nups do
    local name, value = debug.getupvalue(f, i)
    if name ~= "_ENV" then
      found[name] = value == nil and NIL or value
    else
      local code = string.dump(f, true)
      for key, global in next, value do
        -- Lua 5.4 dumps a short string after its length plus one, with the top bit set.
        local dumped = type(key) == "string" and #key < 127 and string.char(#key + 0x81) .. key
        if dumped and code:find(dumped, 1, true) then
          found[key] = key == "arg" and { table.unpack(global) } or global
        end
      end
    end
  end
  return found
end

---@param a Array
---@return string
local function hash_array(a)
  local bytes, hashes = #a * dtype.info[a.dtype].size, { a.dtype }
  for offset = 0, bytes - 1, CHUNK do
    table.insert(hashes, core.hash_text(array.read(a, offset, math.min(CHUNK, bytes - offset))))
  end
  return table.concat(hashes)
end

local describe

-- The batch's own paths are left out. Keys go in order, so that a cycle is cut at the same place in
-- every run.
---@param t table
---@param walk Walk
---@param depth integer
---@return string
local function describe_table(t, walk, depth)
  local lines, named, length = {}, {}, rawlen(t)
  for key, item in next, t do
    local is_listed = math.type(key) == "integer" and key >= 1 and key <= length
    if not (is_listed or walk.files[item]) then
      named[describe(key, walk, depth)] = item
    end
  end
  for i = 1, length do
    if not walk.files[rawget(t, i)] then
      table.insert(lines, describe(rawget(t, i), walk, depth))
    end
  end
  for _, key in ipairs(errors.sorted_keys(named)) do
    table.insert(lines, key .. "=" .. describe(named[key], walk, depth))
  end
  return core.hash_text(table.concat(lines, ","))
end

-- What stays on disk is known only by its size and grid.
---@param value any
---@param walk Walk
---@param depth integer
---@return string
local function describe_object(value, walk, depth)
  local kind, meta = class.of(value), getmetatable(value)
  if kind == "array" then
    local is_there, hash = pcall(hash_array, value) -- it may have been freed
    return is_there and hash or kind
  elseif (kind == "volume" or kind == "mesh") and value.streamed then
    return tostring(value)
  elseif kind ~= type(value) then
    local is_there, parts = pcall(meta.encode, value) -- a kernel has none
    return kind .. describe(is_there and parts, walk, depth)
  elseif type(value) == "function" and errors.is_users(debug.getinfo(value, "S")) then
    walk.texts[value] = walk.texts[value] or core.hash_text(text_of(value))
    return describe_table(variables_of(value), walk, depth)
  end
  return type(value) == "table" and describe_table(value, walk, depth) or kind
end

---@param value any
---@param walk Walk
---@param depth integer
---@return string
function describe(value, walk, depth)
  local kind = type(value)
  if kind == "number" then
    return core.format_number(value)
  elseif kind == "string" or kind == "boolean" or kind == "nil" then
    return ("%q"):format(value)
  elseif not walk.known[value] and depth < DEEPEST then
    walk.known[value] = kind
    walk.known[value] = describe_object(value, walk, depth + 1)
  end
  return walk.known[value] or kind
end

---@param files string[]
---@return Walk
local function start_walk(files)
  local walk = { known = {}, files = {}, texts = {} }
  for name, module in pairs(package.loaded) do
    if name:find("^voxkiln") or LIBRARIES:find(" " .. name .. " ", 1, true) then
      walk.known[module] = "library"
    end
  end
  for _, file in ipairs(files) do
    walk.files[file] = true
  end
  return walk
end

-- `depends`, if it is given, stands for all the variables.
---@param work function
---@param files string[]
---@param depends any
---@return Fingerprint
function fingerprint.of(work, files, depends)
  local walk, hashes, plain = start_walk(files), {}, {}
  local is_users = errors.is_users(debug.getinfo(work, "S"))
  if depends == nil and not is_users and not registry.of_function(work) then
    errors.warn_once("cannot see into a function that is not Lua, so results are recalled even if "
      .. "it has changed; say what they depend on with depends=")
  end
  local variables = is_users and depends == nil and variables_of(work) or { depends = depends }
  walk.known[work], walk.texts[work] = "itself", is_users and core.hash_text(text_of(work)) or ""
  for _, name in ipairs(errors.sorted_keys(variables)) do
    hashes[name] = core.hash_text(describe(variables[name], walk, 0))
    if depends == nil and type(variables[name]) == "number" then
      plain[name] = variables[name]
    end
  end
  local texts = {}
  for _, text in pairs(walk.texts) do
    texts[text] = true
  end
  local code = core.hash_text(table.concat(errors.sorted_keys(texts)))
  return { values = hashes, code = code, numbers = plain, work = work }
end

-- The hashes of the variables, or false for a number that the function has changed since: that
-- counts or sums, and does not steer it.
---@param taken Fingerprint
---@return table<string, string|false>
function fingerprint.settings(taken)
  local now, settings = next(taken.numbers) and variables_of(taken.work) or {}, {}
  for name, hash in pairs(taken.values) do
    settings[name] = (taken.numbers[name] == nil or taken.numbers[name] == now[name]) and hash
  end
  return settings
end

-- The name of a variable that was different for an earlier run, if any.
---@param taken Fingerprint
---@param record Record
---@return string?
function fingerprint.changed(taken, record)
  for _, names in ipairs(record.settings and { taken.values, record.settings } or {}) do
    for _, name in ipairs(errors.sorted_keys(names)) do
      local now, before = taken.values[name], record.settings[name]
      -- With the same text, a name is missing only where it is a global that is nil.
      local is_used = now and before or record.code == taken.code
      if is_used and before ~= false and now ~= before then
        return name
      end
    end
  end
end

return fingerprint
