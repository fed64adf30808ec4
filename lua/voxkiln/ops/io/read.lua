local formats = require("voxkiln.io.formats")
local input = require("voxkiln.io.input")
local packed = require("voxkiln.io.packed")
local source = require("voxkiln.io.source")
local vox = require("voxkiln")

vox.operation({
  name = "read",
  summary = "Reads a file, or a volume from one file for each slice.",
  description = ([[
    The extension tells the format: %s.
    Any of them may be packed by gzip or bzip2.
    Slices are given by a folder, a pattern such as scan/*.tif, or a list of paths. A folder or a
    pattern may hold logs and previews too, and a gap in its numbers is an error. A list is taken
    as it is, but DICOM files are always put in the order of their positions.
    A region keeps its place in the world.
  ]]):format(formats.list(source.is_read)),
  inputs = { { name = "path", type = "path|list" } },
  options = formats.declare_options(source.options, "read_options"),
  results = { "volume|mesh|data table|list" },
  stream = true,
  example = [[
    vox.volume{size={3, 2, 1}, dtype="u8", data={1, 2, 3, 4, 5, 6}}:write("six.npy")
    local v = vox.read("six.npy", {from={1, 1, 0}, spacing=19.5, unit="um"})
    assert(v:sum() == 11 and v.origin.x == 19.5)
  ]],
  ---@param path string|string[]
  run = function(path, o)
    local h, format, label = source.open(path, o)
    if h then
      return input.read(label, h, o)
    end
    local options = formats.check_options(format, "read_options", o, { unit = true })
    return (packed.read(label, function(plain)
      return format.read(plain, options)
    end))
  end,
})
