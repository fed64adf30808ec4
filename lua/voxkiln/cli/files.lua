-- The files that a command names. Their names and options are checked before any is read.
local arguments = require("voxkiln.cli.arguments")
local class = require("voxkiln.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local formats = require("voxkiln.io.formats")
local registry = require("voxkiln.registry")
local source = require("voxkiln.io.source")
local types = require("voxkiln.types")
local values = require("voxkiln.cli.values")
local vox = require("voxkiln")

local files = {}

-- The options of read or write, with the types that the formats give their own. Given a format,
-- they leave out those of the others.
---@param verb "read"|"write"
---@param format Format?
---@return table<string, Parameter>
function files.options(verb, format)
  local declared = {}
  for name, parameter in pairs(assert(registry.find(verb)).options) do
    declared[name] = parameter.type ~= "any" and parameter or nil
  end
  for _, candidate in ipairs(format and { format } or formats.all()) do
    for name, own in pairs(candidate[verb .. "_options"] or {}) do
      local fields = { type = own.type or "choice", optional = true }
      declared[name] = setmetatable(fields, { __index = own })
    end
  end
  return declared
end

---@param verb "read"|"write"
---@param path string
---@param parts table<string, Given>
---@param prefix string
---@return table<string, any>
function files.prepare_options(verb, path, parts, prefix)
  local format = formats.of(path)
  local declared = files.options(verb, format)
  for name in pairs(parts) do
    if format and not declared[name] and files.options(verb)[name] then
      arguments.misuse("%s= does not apply to %s files", name, format.name)
    end
  end
  return values.prepare_all(declared, parts, prefix)
end

---@param path string
function files.check_exists(path)
  local exists, problem = core.file_info(path)
  if not exists and not path:find("[*?[{]") then
    local folder, name = path:match("^(.-)([^/]*)$")
    local nearest = errors.nearest(name, core.list_folder(folder == "" and "." or folder) or {})
    local hint = nearest and ("; did you mean %s%s?"):format(folder, nearest) or ""
    error(("cannot read %s%s"):format(problem, hint), 0)
  end
end

-- What a file holds, as far as the declaration of its format tells.
---@param path string
---@return string?
function files.class_in(path)
  local format = core.file_info(path) == "file" and formats.of(path) or {}
  return format.open and "volume" or format.read and (next(format.write or {})) or nil
end

---@param path string
---@param parts table<string, Given> options of read
---@param label string
---@param parameter Parameter
---@return Pending
function files.reader(path, parts, label, parameter)
  local function check(kind)
    for name in parameter.type:gmatch("[^|]+") do
      if values.READ[name] == kind then
        return
      end
    end
    arguments.misuse("%s must be %s, but %s holds a %s", label, types.wants(parameter), path, kind)
  end
  local options = files.prepare_options("read", path, parts, label .. ".")
  files.check_exists(path)
  local kind = files.class_in(path)
  if kind then
    check(kind)
  end
  return values.pending(function()
    local value = vox.read(path, options)
    check(class.of(value))
    return value
  end, { path })
end

-- Only the header is read, unless a region is asked for.
---@param path string
---@param parts table<string, Given>
---@param label string
---@return Pending
function files.grid_reader(path, parts, label)
  local whole = files.reader(path, parts, label, { type = "volume" })
  local o = files.prepare_options("read", path, parts, "")
  return values.pending(function()
    if o.from or o.size or o.step then
      local v <close> = whole.load()
      return v.grid
    end
    local h, _, name = source.open(path, o)
    return h and require("voxkiln.io.header").grid(name, h, o) or whole.load()
  end, { path })
end

---@param path string
---@param parts table<string, Given>
---@param label string
---@return Pending
function files.geometry_reader(path, parts, label)
  local o = values.prepare_all(assert(registry.find("read_scan")).options, parts, label .. ".")
  return values.pending(function()
    return vox.read_scan(path, o).geometry
  end, { path })
end

return files
