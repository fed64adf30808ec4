-- Finds a file's format by its extension. A format is a folder in formats/ whose init.lua returns
-- a table, and no list names it:
--
--   name           "NRRD", for messages
--   extensions     {"nrrd", "nhdr"}: lower case, with no first dot; "nii.gz" beats "gz"
--   write          {CLASS = function(value, path, options)}: `value:write(path)` exists for every
--                  class that some format names here
--   write_slices   function(slices, options), if it can write several Slices at once (slices.lua)
--   write_hyperstack  function(stack, path, options), for several channels or time points
--                  (hyperstack.lua). Every rank calls it
--   holds_several  function(path), if only some of its names can take those
--   read           function(path, options), which returns the value, such as a mesh; or else
--   open           function(path, options), which returns a volume's Header (see header.lua) and
--                  allocates nothing; regions, channels, units and folders of slices then work
--   open_all       function(label, files, options): the Header of a folder whose files say where
--                  they belong, as DICOM's do
--   recognises     function(path), for files whose names have no known extension
--   is_store       function(folder), if it keeps a volume as a folder: whether this is one. A path
--                  that leads into such a folder has the format too, and every rank calls `write`
--   check_output   function(path), which refuses a store that could not be written
--   companion      function(path, options), if writing makes a second file: its usual name, and the
--                  one that it will have, or nil if it would replace a file that is not its own
--   is_bare        true if its files, in a folder with others, are only the data of those
--   is_described   function(path, options), of a bare file: whether it can be read with no header
--   yields         true if its files count in a folder only when no others can be read. A new
--                  format needs this, so that folders which have its files read as they did
--   write_options  {NAME = parameter}, as in vox.operation: checked, with defaults filled in, and
--   read_options   refused for a format that does not declare them
--
-- Every format is also given `options.unit`, if the user gave one, and should convert to it. A
-- volume is converted already. `read` may ask for from, size, spacing, channel, time and series by
-- declaring them. The path to read is a file that exists. Report a bad one with formats.fail,
-- and what it states but is not applied with formats.warn.
--
-- Write whole or not at all: core.write_file(path, bytes), or in pieces
--
--   local output <close> = core.output_open(path)
--   core.output_write(output, bytes); core.output_array(output, array); core.output_commit(output)
--
-- All formats load with the first read or write, so require heavy modules inside the functions.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local ledger = require("voxkiln.base.ledger")
local paths = require("voxkiln.base.paths")
local types = require("voxkiln.declare.types")

local formats = {}

---@class Format
---@field name string
---@field extensions string[]
---@field write? table<string, fun(value: any, path: string, options: table)>
---@field write_slices? fun(slices: Slice[], options: table)
---@field write_hyperstack? fun(stack: Hyperstack, path: string, options: table)
---@field holds_several? fun(path: string): boolean
---@field is_store? fun(folder: string): boolean
---@field check_output? fun(path: string)
---@field read? fun(path: string, options: table): any
---@field open? fun(path: string, options: table): Header
---@field open_all? fun(label: string, files: string[], options: table): Header
---@field recognises? fun(path: string): boolean
---@field companion? fun(path: string, options: table): string?, string?
---@field is_bare? boolean
---@field is_described? fun(path: string, options: table): boolean
---@field yields? boolean
---@field write_options? table<string, Parameter>
---@field read_options? table<string, Parameter>

---@alias OptionsField "read_options"|"write_options"

---@type Format[]?
local loaded

---@return Format[]
function formats.all()
  if not loaded then
    local found, folders = {}, assert(core.list_folder(paths.lua .. "/io/formats"))
    for i, name in ipairs(paths.sort_naturally(folders)) do
      found[i] = require("voxkiln.io.formats." .. name)
    end
    loaded = found
  end
  return loaded
end

---@type Parameter
formats.unit = { type = "unit", optional = true, help = "converts to this, or names a missing one" }

-- The packed file that each unpacked copy was made from.
---@type table<string, string>
formats.origins = {}

-- The path by which the user knows a file.
---@param path string
---@return string
function formats.origin(path)
  return formats.origins[path] or path
end

---@param path string
---@param problem string
---@param ... any
---@return any # it never does, but may follow `or`
function formats.fail(path, problem, ...)
  return errors.fail("cannot read %s: %s", formats.origin(path), problem:format(...))
end

local said, said_in_read, has_spacing = {}, {}, false

-- The slices of one volume are alike, so what is said of one is not said of the others.
---@param o table the options of vox.read
function formats.begin_read(o)
  said_in_read, has_spacing = {}, o.spacing ~= nil
end

---@param say fun(message: string)
---@param path string
---@param remark string
local function say_once(say, path, remark)
  path = formats.origin(path)
  local key = ("%s %s %s"):format(path, core.file_stamp(path), remark)
  if not (said[key] or said_in_read[remark]) then
    say(path .. " " .. remark)
  end
  said[key], said_in_read[remark] = true, true
end

-- The remark follows the path, as in "has two origins". It is made once of a file.
---@param path string
---@param remark string
---@param ... any
function formats.warn(path, remark, ...)
  say_once(core.warn, path, remark:format(...))
end

---@param path string
---@param remark string
---@param ... any
function formats.note(path, remark, ...)
  say_once(core.note, path, remark:format(...))
end

-- For a doubt that the user's spacing= settles.
---@param path string
---@param remark string
---@param ... any
function formats.warn_of_spacing(path, remark, ...)
  if not has_spacing then
    formats.warn(path, remark .. "; spacing= sets the voxel size", ...)
  end
end

-- Whether a path that is to be read is a file, a folder or something else. It must exist.
---@param path string
---@return "file"|"folder"|"other"
function formats.kind_of(path)
  local kind, problem = core.file_info(path)
  if kind == "file" then
    ledger.note_read(formats.origin(path))
  end
  return kind or errors.raise("cannot read " .. problem, "missing_file", path)
end

-- make(fields), where what it refuses is the file's fault.
---@generic T
---@param path string
---@param make fun(fields: table): T
---@param fields table
---@return T
function formats.make(path, make, fields)
  local is_sound, made = pcall(make, fields)
  return is_sound and made or formats.fail(path, "%s", errors.bare(tostring(made)))
end

---@type table<string, Format>?
local by_extension

---@return table<string, Format>
local function index_extensions()
  local index = {}
  for _, format in ipairs(formats.all()) do
    for _, extension in ipairs(format.extensions) do
      index[extension] = index[extension] or format
    end
  end
  return index
end

-- By the longest extension that is known. This is asked several times of each slice in a folder.
---@param path string
---@return Format?
local function of_name(path)
  by_extension = by_extension or index_extensions()
  local dot = path:find(".", 1, true)
  while dot do
    local format = by_extension[path:sub(dot + 1):lower()]
    if format then
      return format
    end
    dot = path:find(".", dot + 1, true)
  end
end

-- Whether a folder has files of volumes, such as slices, which no store has.
---@param folder string
---@return boolean
local function has_volumes(folder)
  for _, file in ipairs(paths.matching(folder)) do
    if core.file_info(file) == "file" and (formats.of_file(file) or {}).open then
      return true
    end
  end
  return false
end

-- A folder of other files may be named like a store, so one that exists must have the metadata.
---@param path string
---@return Format?
local function of_enclosing_store(path)
  for extension, after in path:gmatch("(%.%w+)()/") do
    local format, folder = of_name(extension) or {}, path:sub(1, after - 1)
    local is_last = path:find("^/*$", after)
    if format.is_store and (is_last or not core.file_info(folder) or format.is_store(folder)) then
      return format
    end
  end
end

-- By the path's extension, or that of a store which it leads into.
---@param path string
---@return Format?
function formats.of(path)
  return of_name(path) or of_enclosing_store(path)
end

-- Of a folder that is a store. One sign of it, its name or its metadata, is not enough if the
-- folder has files of volumes.
---@param path string
---@return Format?
function formats.of_store(path)
  for _, format in ipairs(formats.all()) do
    local has_metadata = format.is_store and format.is_store(path)
    if has_metadata and formats.of(path) == format then
      return format
    elseif has_metadata or format.is_store and of_name(paths.name(path)) == format then
      return not has_volumes(path) and format or nil
    end
  end
end

-- Of a path that is to be read, as far as that is known before a folder's files are chosen.
---@param path string
---@return Format?
function formats.of_input(path)
  local found = formats.of(path)
  if found and found.is_store and core.file_info(path) == "folder" then
    return formats.of_store(path)
  end
  return found
end

-- Whether a file of this name can take several channels or time points.
---@param path string
---@return boolean
function formats.holds_several(path)
  local format = formats.of(path)
  return format ~= nil and format.write_hyperstack ~= nil
    and (not format.holds_several or format.holds_several(path))
end

local PACKINGS = { gz = "deflate", bz2 = "bzip2" }

-- The name of what a file holds, and its codec if it is packed and no format unpacks it itself.
---@param path string
---@return string
---@return "deflate"|"bzip2"|nil
function formats.inner(path)
  local codec = PACKINGS[path:sub(-4):lower():match("%.(%w+)$")]
  if not codec or of_name(path) then
    return path
  end
  return path:match("^(.*)%."), codec
end

-- Of a file that exists: by its name, or else by what it holds.
---@param path string
---@return Format?
function formats.of_file(path)
  local found = of_name((formats.inner(path)))
  if found and not found.is_store then
    return found
  end
  for _, format in ipairs(formats.all()) do
    if format.recognises and format.recognises(path) then
      return format
    end
  end
end

-- The extensions of the formats that suit, for a message.
---@param suits fun(format: Format): any
---@return string
function formats.list(suits)
  local extensions = {}
  for _, format in ipairs(formats.all()) do
    extensions[#extensions + 1] = suits(format) and "." .. table.concat(format.extensions, " .")
      or nil
  end
  return table.concat(extensions, " ")
end

-- The classes that can be written, as the type of an input.
---@return string
function formats.written_classes()
  local classes = {}
  for _, format in ipairs(formats.all()) do
    for name in pairs(format.write or {}) do
      classes[name] = true
    end
  end
  return table.concat(errors.sorted_keys(classes), "|")
end

-- Adds the formats' own options to an operation's, unchecked until the format is known.
---@param common table<string, Parameter>
---@param field OptionsField
---@return table<string, Parameter>
function formats.declare_options(common, field)
  local declared, takers = {}, {}
  for _, format in ipairs(formats.all()) do
    for name, parameter in pairs(format[field] or {}) do
      local help = ("%s: %s"):format(format.name, parameter.help or name)
      if takers[name] == parameter then -- one that formats share is described once
        help = ("%s, %s"):format(format.name, declared[name].help)
      elseif declared[name] then
        help = declared[name].help .. "; " .. help
      end
      declared[name], takers[name] = { type = "any", optional = true, help = help }, parameter
    end
  end
  for name, parameter in pairs(common) do
    declared[name] = parameter
  end
  return declared
end

-- Why another format's option cannot be given.
---@param name string
---@param format Format
---@return string
function formats.refusal(name, format)
  local hint = name == "dtype" and format.open
    and "; it describes raw data, and the operation astype changes a volume's type"
  return ("%s= does not apply to %s files%s"):format(name, format.name, hint or "")
end

-- The options as the format takes them. Those in `common` have been checked.
---@param format Format
---@param field OptionsField
---@param given table
---@param common table<string, any>
---@return table
function formats.check_options(format, field, given, common)
  local own, options = format[field] or {}, {}
  for name, value in pairs(given) do
    if not (own[name] or common[name]) then
      errors.fail("%s", formats.refusal(name, format))
    end
    options[name] = value
  end
  for name, declared in pairs(own) do
    local parameter = setmetatable({ type = declared.choices and "choice" }, { __index = declared })
    if options[name] == nil then
      options[name] = parameter.default
    end
    if options[name] ~= nil then
      options[name] = types.check(options[name], parameter, name)
    elseif not parameter.optional then
      errors.fail("%s files need %s: %s", format.name, name, types.wants(parameter))
    end
  end
  return options
end

return formats
