-- The file that --record writes and `precompile --from` reads: a header, then a variant a line.
-- docs/precompiling.md has the format. Users store these, so every version must stay readable.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")

local variant_list = {}

-- Version 2 added the keys that may repeat. A list without them stays at 1, for older programs.
local HEADER, VERSION = "voxkiln variants", 2
local REPEATED = { ["@include"] = "include", ["@define"] = "defines", ["@option"] = "options" }
local LARGEST = 64 << 20

---@class Variant
---@field origin Origin
---@field params table<string, any>
---@field instance string
---@field line? integer

---@param text string
---@return string
local function quote(text)
  return '"'
    .. text:gsub('[%c"%%]', function(c)
      return ("%%%02X"):format(c:byte())
    end)
    .. '"'
end

---@param text string
---@return string
local function unquote(text)
  return (
    text:gsub("%%(%x%x)", function(digits)
      return string.char(tonumber(digits, 16))
    end)
  )
end

-- Paths under the list's own folder are stored relative to it, so that a project can move.
---@param path string
---@param list string
---@return string
local function portable(path, list)
  local real = core.real_path(path) or path
  local home = (core.real_path(paths.folder(list)) or "") .. "/"
  if (real .. "/"):sub(1, #home) ~= home then
    return real
  end
  return #real < #home and "." or real:sub(#home + 1)
end

---@param value string|number|boolean
---@return string
local function format_value(value)
  if type(value) == "string" then
    return quote(value)
  end
  return value == 0 and 1 / value < 0 and "-0.0" or core.format_number(value --[[@as number]])
end

---@param variant Variant
---@param list string the list's path
---@return string
local function format_line(variant, list)
  local origin, words = variant.origin, {}
  local function add(key, value)
    words[#words + 1] = value ~= nil and key .. "=" .. format_value(value) or nil
  end
  add("@builtin", origin.builtin)
  add("@file", origin.file and portable(origin.file, list))
  add("@source", origin.source)
  add("@folder", origin.source and origin.folder and portable(origin.folder, list))
  add("@entry", variant.instance ~= "" and variant.instance or nil)
  for _, key in ipairs(origin.compiling and errors.sorted_keys(REPEATED) or {}) do
    for _, value in ipairs(origin.compiling[REPEATED[key]]) do
      add(key, key == "@include" and portable(value, list) or value)
    end
  end
  for _, name in ipairs(errors.sorted_keys(variant.params)) do
    add(name, variant.params[name])
  end
  return table.concat(words, " ")
end

local NOT_FINITE = {
  inf = math.huge, ["-inf"] = -math.huge, nan = math.abs(0 / 0), ["-nan"] = 0 / 0,
}

---@param line string
---@param folder string
---@return Variant? variant nil if the line is malformed
local function parse_line(line, folder)
  local fields, at, compiling = {}, line:find("%S"), nil
  while at and at <= #line do
    local key, text, after = line:match('^(@?[%w_]+)="([^"]*)"%s*()', at)
    local value = key and unquote(text) ---@type string|number|nil
    if not key then
      key, text, after = line:match("^([%w_]+)=(%S+)%s*()", at)
      value = key and (tonumber(text) or NOT_FINITE[text])
    end
    if not value then
      return nil
    elseif REPEATED[key] then
      compiling = compiling or { include = {}, defines = {}, options = {} }
      table.insert(compiling[REPEATED[key]],
        key == "@include" and paths.join(folder, value --[[@as string]]) or value)
    else
      fields[key] = value
    end
    at = after
  end
  local function take(key)
    local value = fields[key]
    fields[key] = nil
    return value and (key == "@file" or key == "@folder") and paths.join(folder, value) or value
  end
  local origin = {
    builtin = take("@builtin"),
    file = take("@file"),
    source = take("@source"),
    folder = take("@folder"),
    compiling = compiling,
  }
  local instance = take("@entry") or ""
  return (origin.builtin or origin.file or origin.source)
    and { origin = origin, params = fields, instance = instance }
    or nil
end

---@param path string
---@return string
local function read_text(path)
  local kind, size = core.file_info(path)
  if kind == "folder" or (kind and size > LARGEST) then
    errors.fail("%s is not a list of variants: it is %s",
      path, kind == "folder" and "a folder" or "over 64 MiB")
  end
  local file <close>, problem = io.open(path, "rb")
  if not file then
    errors.raise("cannot read " .. problem,
      kind and "failed" or "missing_file", not kind and path or nil)
  end
  return (assert(file):read("a"):gsub("^\u{feff}", ""))
end

---@param path string
---@return Variant[]
function variant_list.read(path)
  local text = read_text(path)
  local uncommented = ("\n" .. text):gsub("\n%s*#[^\n]*", "")
  local version = tonumber(uncommented:match("^%s*" .. HEADER .. "%s+(%d+)%f[%s\0]"))
  if not version then
    errors.fail("%s is not a list of variants: it must be UTF-8 text that begins '%s %d'",
      path, HEADER, 1)
  elseif version > VERSION then
    errors.fail("%s is a list of version %d, which needs a newer voxkiln", path, version)
  end
  local variants, number = {}, 0
  for line in (text .. "\n"):gmatch("(.-)\n") do
    number = number + 1
    if line:find("^%s*[^%s#]") and not line:find("^%s*" .. HEADER) then
      local variant = parse_line(line, paths.folder(path))
      if not variant then
        errors.fail('%s:%d: expected @builtin="name", @file= or @source=, and then NAME=value',
          path, number)
      end
      variants[#variants + 1], variant.line = variant, number
    end
  end
  return variants
end

-- Starts a recording that adds to the list at `path`. Returns the function to tell of each variant
-- and the function that saves them.
---@param path string
---@return fun(variant: Variant)
---@return fun()
function variant_list.recorder(path)
  local lines, needs_repeats = {}, false
  -- Read at saving time too, so that runs in parallel lose as little as possible of each other.
  local function save()
    local text, known = ("%s %d\n"):format(HEADER, 1), {}
    if (select(2, core.file_info(path)) or 0) ~= 0 and core.file_info(path) then
      for _, variant in ipairs(variant_list.read(path)) do
        known[format_line(variant, path)] = true
      end
      text = read_text(path):gsub("[^\n]$", "%0\n")
    end
    local added = { needs_repeats and text:gsub(HEADER .. "%s+1%f[%s]", HEADER .. " 2", 1) or text }
    for _, line in ipairs(errors.sorted_keys(lines)) do
      added[#added + 1] = not known[line] and line .. "\n" or nil
    end
    core.write_file(path, table.concat(added))
  end
  save() -- a bad path should fail now, not after the run
  return function(variant)
    lines[format_line(variant, path)] = true
    needs_repeats = needs_repeats or variant.origin.compiling ~= nil
  end, save
end

return variant_list
