local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local hyperstack = require("voxkiln.io.hyperstack")
local kit = require("voxkiln.kit")
local ledger = require("voxkiln.base.ledger")
local output = require("voxkiln.io.output")
local paths = require("voxkiln.base.paths")
local ranks = require("voxkiln.stream.ranks")
local slices = require("voxkiln.io.slices")
local vox = require("voxkiln")

local OPTIONS = { unit = formats.unit }

-- A format's second file never replaces one that is not its own. It may take another name instead,
-- unless it is a slice's.
---@param format Format
---@param path string
---@param o table
---@param is_slice? boolean
local function check_companion(format, path, o, is_slice)
  local usual, chosen
  if format.companion then
    usual, chosen = format.companion(path, o)
  end
  if usual ~= chosen and (is_slice or not chosen) then
    kit.fail("cannot write %s: that would replace %s, which is not a part of it; remove that "
      .. "file, or use another name", path, usual)
  elseif chosen and usual ~= chosen and not core.file_info(chosen) then
    kit.warn("%s is not a part of %s, so it stays, and the voxels go to %s", usual, path, chosen)
  end
  if chosen then
    ledger.note_written(chosen)
  end
end

---@param value Volume
---@param path string
---@param o table
---@param format Format
local function write_volume(value, path, o, format)
  local write = format.write.volume
  local v <close> = kit.volume.share(value, o.unit and grid.convert(value.grid, o.unit))
  local name_of = slices.namer(path)
  if name_of and o.append then
    kit.fail("cannot write %s: append= is for one file, not for slices", path)
  end
  for z = 0, name_of and v.size.z - 1 or 0 do
    check_companion(format, name_of and name_of(z) or path, o, name_of ~= nil)
  end
  if v.streamed then
    core.sweep_folder(paths.folder(path)) -- what a killed run left there may be as large as this
  end
  if name_of then
    slices.write(v, name_of, function(batch)
      if format.write_slices then
        return format.write_slices(batch, o)
      end
      for _, slice in ipairs(batch) do
        write(slice.volume, slice.path, o)
      end
    end)
  elseif v.streamed then
    output.feed(v, function(fed)
      write(fed, path, o)
    end)
  else
    write(v, path, o)
  end
end

---@param value table
---@param path string
---@param o table
local function write_several(value, path, o)
  if not formats.holds_several(path) or slices.namer(path) then
    kit.fail("cannot write %s: for several volumes, the name must end in .ome.tif or .zarr", path)
  end
  local format = assert(formats.of(path))
  o = formats.check_options(format, "write_options", o, OPTIONS)
  local stack = hyperstack.of(value, o)
  ranks.meet("writing " .. path)
  format.write_hyperstack(stack, path, o)
  ledger.note_written(path)
end

vox.operation({
  name = "write",
  summary = "Writes a file, in the format that its extension names.",
  description = [[
    The file appears whole or not at all, and a failed write leaves the old one. A volume goes to
    one file for each slice if the name has a place for the number, as in out/slice_%04d.tif.

    OME-TIFF and Zarr take several volumes too: a list of channels, a table of channels by name, or
    a list with one of those for each time point.
  ]],
  inputs = { formats.written_classes() .. "|table", { name = "path", type = "path" } },
  options = formats.declare_options(OPTIONS, "write_options"),
  results = {},
  stream = true,
  example = [[
    local v = vox.volume{size={4, 3, 2}, dtype="u16", fill=7}
    v:write("sevens.npy")
    assert(vox.read("sevens.npy"):equals(v))
  ]],
  ---@param value any
  ---@param path string
  run = function(value, path, o)
    local kind = kit.class.of(value)
    if kind == "table" then
      return write_several(value, path, o)
    end
    local function writer_of(format)
      return format and format.write and format.write[kind]
    end
    local format = formats.of(path)
    local write = writer_of(format)
    if not write then
      local problem = "cannot write %s: for %s, the name must end in one of %s"
      kit.fail(problem, path, kit.class.describe(value), formats.list(writer_of))
    end
    o = formats.check_options(assert(format), "write_options", o, OPTIONS)
    if o.unit and kind == "picture" then
      kit.warn("unit= is not used, since a picture has no lengths; read the volume with it")
    end
    ranks.meet("writing " .. path)
    if assert(format).is_store then
      write(value, path, o)
    else
      ranks.first("writing " .. path, function()
        local writer = kind == "volume" and write_volume or write
        writer(value, path, o, assert(format))
      end)
    end
    ledger.note_written(path)
  end,
})
