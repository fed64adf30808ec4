local class = require("voxkiln.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local slices = require("voxkiln.io.slices")
local vox = require("voxkiln")

---@param help string
---@return Parameter
local function choice(help)
  return { type = "integer", optional = true, range = { 0, math.huge }, help = help }
end

local OPTIONS = {
  channel = choice("which channel, from 0, if there are several"),
  time = choice("which time point, likewise"),
  series = choice("which of a file's or a folder's volumes, likewise"),
  spacing = { type = "numbers", optional = true, above = 0, help = "replaces the file's" },
  unit = formats.unit,
  from = { type = "voxel", optional = true, range = { 0, math.huge }, help = "a region's corner" },
  size = { type = "size", optional = true, above = 0, help = "a region's size" },
  step = { type = "integers", optional = true, above = 0, help = "takes every nth voxel" },
}

---@param format Format?
---@return any
local function is_read(format)
  return format and (format.open or format.read)
end

---@param path string
---@return Format
local function format_of(path)
  local kind, problem = core.file_info(path)
  local format = formats.of(path)
  if not kind then
    errors.fail("cannot read %s", problem)
  elseif kind ~= "file" then
    formats.fail(path, "it is not a regular file")
  elseif not is_read(format) then
    formats.fail(path, "its name must end in one of %s", formats.list(is_read))
  end
  return assert(format)
end

---@param path string
---@param o table
---@return Header
local function open(path, o)
  local format = format_of(path)
  if not format.open then
    formats.fail(path, "%s files cannot be slices", format.name)
  end
  return format.open(path, formats.check_options(format, "read_options", o, OPTIONS))
end

---@param label string
---@param files string[]
---@param o table
---@return Volume
local function read_slices(label, files, o)
  local h = #files == 1 and open(files[1], o)
    or slices.header(files, function(file)
      return open(file, o)
    end)
  return header.read(label, h, o)
end

---@param list any[]
---@param o table
---@return Volume
local function read_list(list, o)
  for i = 1, math.max(#list, 1) do
    if type(list[i]) ~= "string" then
      errors.fail("item %d of the list must be a path, not %s", i, class.describe(list[i]))
    end
  end
  return read_slices(list[1], list, o)
end

vox.operation({
  name = "read",
  summary = "Reads a file, or a volume from one file for each slice.",
  description = ([[
    The extension tells the format: %s.
    Slices are given by a folder, a pattern such as scan/*.tif, or a list of paths. A folder or a
    pattern may hold logs and previews too, and a gap in its numbers is an error. A list is taken
    as it is. A region keeps its place in the world.
  ]]):format(formats.list(is_read)),
  inputs = { { name = "path", type = "path|list" } },
  options = formats.declare_options(OPTIONS, "read_options"),
  returns = "a volume, or a mesh",
  example = [[
    vox.volume{size={3, 2, 1}, dtype="u8", data={1, 2, 3, 4, 5, 6}}:write("six.npy")
    local v = vox.read("six.npy", {from={1, 1, 0}, spacing=19.5, unit="um"})
    assert(v:sum() == 11 and v.origin.x == 19.5)
  ]],
  ---@param path string|string[]
  ---@param o table
  ---@return any
  run = function(path, o)
    if type(path) == "table" then
      return read_list(path, o)
    end
    local kind = core.file_info(path)
    if kind == "folder" or (not kind and path:find("[*?[{]")) then
      local files = slices.select(path, vox.files(path), o.series)
      o.series = nil
      return read_slices(path, files, o)
    end
    local format = format_of(path)
    if format.open then
      return header.read(path, open(path, o), o)
    end
    return format.read(path, formats.check_options(format, "read_options", o, { unit = true }))
  end,
})
