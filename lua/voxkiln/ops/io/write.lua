local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local output = require("voxkiln.io.output")
local paths = require("voxkiln.base.paths")
local ranks = require("voxkiln.stream.ranks")
local slices = require("voxkiln.io.slices")
local vox = require("voxkiln")

local OPTIONS = { unit = formats.unit }

---@param value Volume
---@param path string
---@param o table
---@param write fun(v: Volume, path: string, o: table)
local function write_volume(value, path, o, write)
  local v <close> = kit.volume.share(value, o.unit and grid.convert(value.grid, o.unit))
  local name_of = slices.namer(path)
  if v.streamed then
    core.sweep_folder(paths.folder(path)) -- what a killed run left there may be as large as this
  end
  if name_of then
    slices.write(v, name_of, function(slice, name)
      write(slice, name, o)
    end)
  elseif v.streamed then
    output.feed(v, function(fed)
      write(fed, path, o)
    end)
  else
    write(v, path, o)
  end
end

vox.operation({
  name = "write",
  summary = "Writes a file, in the format that its extension names.",
  description = [[
    The file appears whole or not at all, and a failed write leaves the old one. A volume goes to
    one file for each slice if the name has a place for the number, as in out/slice_%04d.tif.
  ]],
  inputs = { formats.written_classes(), { name = "path", type = "path" } },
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
    ranks.meet("writing " .. path)
    ranks.first("writing " .. path, function()
      local writer = kind == "volume" and write_volume or write
      writer(value, path, o, write)
    end)
  end,
})
