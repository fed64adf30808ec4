-- What a path, a folder, a pattern or a list of paths holds.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local kit = require("voxkiln.kit")
local packed = require("voxkiln.io.packed")
local paths = require("voxkiln.base.paths")
local slices = require("voxkiln.io.slices")

local source = {}

---@param help string
---@return Parameter
local function choice(help)
  return { type = "integer", optional = true, range = { 0, math.huge }, help = help }
end

-- Those of vox.read that every format of volumes takes.
---@type table<string, Parameter>
source.options = {
  channel = {
    type = "integer|string",
    optional = true,
    help = "which channel, by name or from 0, if there are several",
  },
  time = choice("which time point, from 0"),
  series = choice("which of a file's or a folder's volumes, from 0"),
  spacing = { type = "numbers", optional = true, above = 0, help = "replaces the file's" },
  unit = formats.unit,
  from = { type = "voxel", optional = true, range = { 0, math.huge }, help = "a region's corner" },
  size = { type = "size", optional = true, above = 0, help = "a region's size" },
  step = { type = "integers", optional = true, above = 0, help = "takes every nth voxel" },
  stream = { type = "boolean", optional = true, help = "leaves it on disk, to work in slabs" },
}

-- For a caller other than vox.read, which checks its own.
---@param o table
---@return table
function source.check(o)
  for name, parameter in pairs(source.options) do
    if o[name] ~= nil then
      o[name] = kit.check(o[name], parameter, name)
    end
  end
  return o
end

---@param format Format?
---@return any
function source.is_read(format)
  return format and (format.open or format.read)
end

local CAD_SOLIDS = { step = true, stp = true, iges = true, igs = true, sldprt = true }

---@param path string
---@return Format
local function format_of(path)
  if formats.kind_of(path) ~= "file" then
    formats.fail(path, "it is not a regular file")
  end
  local format = formats.of_file(path)
  if CAD_SOLIDS[path:lower():match("%.(%w+)$")] then
    formats.fail(path, "it is a CAD model and not a mesh; export it as STL")
  elseif not format and path:lower():gsub("%.zip$", ""):find("%.zarr$") then
    formats.fail(path, "a store must be a folder; if this is an archive of one, unpack it")
  elseif not source.is_read(format) and formats.of_store(paths.folder(path)) then
    formats.fail(path, "it is a part of a store; read the folder %s", paths.folder(path))
  elseif not source.is_read(format) then
    formats.fail(path, "its name must end in one of %s, with or without .gz or .bz2",
      formats.list(source.is_read))
  end
  return assert(format)
end

---@param format Format
---@param o table
---@return table
local function options_for(format, o)
  return formats.check_options(format, "read_options", o, source.options)
end

---@param path string
---@param format Format
---@param o table
---@return Header
local function open_file(path, format, o)
  return packed.open(path, function(plain)
    return format.open(plain, options_for(format, o))
  end)
end

---@param files string[]
---@param o table
---@return Header
local function open_slices(files, o)
  local function open(file)
    local format = format_of(file)
    if not format.open then
      formats.fail(file, "%s files cannot be slices", format.name)
    end
    return open_file(file, format, o)
  end
  return #files == 1 and open(files[1]) or slices.header(files, open)
end

-- Leaves out the files whose format yields, if others can be read.
---@param files string[]
---@param o table
---@return string[]
local function without_yielding(files, o)
  local kept, yielding = {}, {}
  for _, file in ipairs(files) do
    local format = formats.of((formats.inner(file)))
    table.insert(format and format.yields and yielding or kept, file)
  end
  for _, file in ipairs(yielding[1] and kept or {}) do
    local format = formats.of_file(file) or {}
    if format.open and (not format.is_described or format.is_described(file, o)) then
      formats.note(yielding[1], "is left out, since there are other images; to read it, name it")
      return kept
    end
  end
  return files
end

-- Beside files of volumes that are not packed, those that are count as their backups.
---@param files string[]
---@return string[]
local function without_backups(files)
  local plain, has_volumes = {}, false
  for _, file in ipairs(files) do
    if not select(2, formats.inner(file)) then
      plain[#plain + 1] = file
      has_volumes = has_volumes or (formats.of_file(file) or {}).open ~= nil
    end
  end
  return has_volumes and plain or files
end

-- A format whose files say where they belong, if most of the volumes' files are in it.
---@param files string[]
---@return Format?
---@return string[]
local function self_ordered(files)
  local found, own, others = nil, {}, 0
  for _, file in ipairs(files) do
    local format = formats.of_file(file)
    if format and format.open_all then
      found, own[#own + 1] = format, file
    elseif format and format.open then
      others = others + 1
    end
  end
  return #own >= others and found or nil, own
end

---@param list any[]
---@return string[]
local function check_list(list)
  for i = 1, math.max(#list, 1) do
    if type(list[i]) ~= "string" then
      kit.fail("item %d of the list must be a path, not %s", i, kit.class.describe(list[i]))
    end
    format_of(list[i])
  end
  return list
end

-- The header is nil for a file that does not hold a volume. `o` has the options of vox.read, and
-- loses `series` if that chose among a folder's files.
---@param path string|string[]
---@param o table
---@return Header?
---@return Format
---@return string label for messages
function source.open(path, o)
  formats.begin_read(o)
  local is_list = type(path) == "table"
  local label = is_list and check_list(path --[[@as any[] ]])[1] or path --[[@as string]]
  local kind = core.file_info(label)
  local store = not is_list and kind == "folder" and formats.of_store(label)
  if store then
    return store.open(label, options_for(store, o)), store, label
  elseif not (is_list or kind == "folder" or (not kind and label:find("[*?[{]"))) then
    local format = format_of(label)
    return format.open and open_file(label, format, o), format, label
  end
  local files = path --[[@as string[] ]]
  if not is_list then
    files = without_backups(without_yielding(paths.matching(label), o))
  end
  local format, own = self_ordered(files)
  if format and not (is_list and #own < #files) then
    local function open_all(plain)
      return format.open_all(label, plain, options_for(format, o))
    end
    return packed.open_all(own, open_all), format, label
  elseif not is_list then
    files, o.series = slices.select(label, files, o.series), nil
  end
  return open_slices(files, o), format_of(files[1]), label
end

return source
