-- The 3D Manufacturing Format, for printers: XML in a ZIP archive.
local files = require("voxkiln.io.meshes")

---@type Format
return {
  name = "3MF",
  extensions = { "3mf" },
  read = function(path, o)
    return require("voxkiln.io.formats.3mf.read")(path, o)
  end,
  write = {
    mesh = function(m, path, o)
      require("voxkiln.io.formats.3mf.write")(m, path, o)
    end,
  },
  read_options = {
    series = { type = "integer", optional = true, range = { 0, math.huge } },
    shift = files.shift,
  },
  write_options = {
    name = { type = "string", optional = true, help = "the part's; by default the file's" },
  },
}
