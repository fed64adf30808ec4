-- The files that a command names. Their names and options are checked before any is read.
local arguments = require("voxkiln.front.cli.arguments")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local registry = require("voxkiln.declare.registry")
local source = require("voxkiln.io.source")
local types = require("voxkiln.declare.types")
local values = require("voxkiln.front.cli.values")
local vox = require("voxkiln")

local files = {}

-- An option that another format may have too, with its own default and choices.
---@param own Parameter
---@param other Parameter?
---@return Parameter
local function joined(own, other)
  local fields = {}
  for key, value in pairs(own) do
    fields[key] = value
  end
  fields.type, fields.optional = own.type or "choice", true
  if other and other.default ~= own.default then
    fields.default = nil
  end
  if other and other.choices and own.choices then
    local seen = {}
    fields.choices = {}
    for _, list in ipairs({ other.choices, own.choices }) do
      for _, choice in ipairs(list) do
        if not seen[choice] then
          table.insert(fields.choices, choice)
        end
        seen[choice] = true
      end
    end
  end
  return fields
end

-- The options of read or write, with the types that the formats give their own. Given a format,
-- they leave out those of the others.
---@param verb "read"|"write"
---@param format Format?
---@return table<string, Parameter>
function files.options(verb, format)
  local declared, of_operation = {}, assert(registry.find(verb)).options
  for name, parameter in pairs(of_operation) do
    declared[name] = parameter.type ~= "any" and parameter or nil
  end
  for _, candidate in ipairs(format and { format } or formats.all()) do
    for name, own in pairs(candidate[verb .. "_options"] or {}) do
      declared[name] = joined(own, declared[name])
      declared[name].help = format and own.help or of_operation[name].help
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
  local format = (verb == "read" and formats.of_input or formats.of)(path)
  local declared = files.options(verb, format)
  for name in pairs(parts) do
    if format and not declared[name] and files.options(verb)[name] then
      arguments.misuse("%s", formats.refusal(name, format))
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
  local kind = core.file_info(path)
  local format = kind == "folder" and formats.of_store(path) or kind == "file" and formats.of(path)
    or {}
  return format.open and "volume" or format.read and (next(format.write or {})) or nil
end

-- vox.read takes a PNG in colour for three volumes.
---@param path string
---@return Picture? # if it is one
local function read_picture(path)
  local h, format = source.open(path, {})
  if not (h and format.name == "PNG" and h.dtype == "u8" and h.channels >= 3) then
    return nil
  end
  local width, planes = h.size[1], {}
  for channel = 1, 3 do
    local plane <close> = vox.read(path, { channel = channel - 1 })
    planes[channel] = core.array_read(plane, 0, plane.voxels)
  end
  local result = require("voxkiln.values.picture").empty(width, h.size[2])
  for first = 0, #planes[1] - 1, width do
    local row = {}
    for i = first + 1, first + width do
      row[#row + 1] = string.char(planes[1]:byte(i), planes[2]:byte(i), planes[3]:byte(i))
    end
    core.array_write(result, 3 * first, table.concat(row))
  end
  return result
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
  local pending = values.pending(function()
    local may_be_picture = parameter.type:find("picture") and path:lower():find("%.png$")
    local value = may_be_picture and not next(options) and read_picture(path)
    if value then
      return value
    end
    value = vox.read(path, options)
    check(class.of(value))
    return value
  end, { path })
  pending.options = options
  return pending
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
    return vox.read_scan(path, values.load_all(o)).geometry
  end, { path })
end

return files
