-- VTK's XML PolyData, for ParaView.
local files = require("voxkiln.io.meshes")
local writing = require("voxkiln.io.formats.vti.writing")

---@type Format
return {
  name = "VTP",
  extensions = { "vtp" },
  read = function(path, o)
    return require("voxkiln.io.formats.vtp.read")(path, o)
  end,
  write = {
    mesh = function(m, path, o)
      require("voxkiln.io.formats.vtp.write")(m, path, o)
    end,
    ["data table"] = function(t, path, o)
      require("voxkiln.io.formats.vtp.points")(t, path, o)
    end,
  },
  read_options = {
    array = writing.array,
    channel = { type = "integer", optional = true, range = { 0, math.huge } },
    shift = files.shift,
  },
  write_options = {
    name = { type = "string", default = writing.NAME, help = "what the mesh's values are called" },
    values = {
      type = "table",
      of = "volume",
      optional = true,
      help = "more values by name, each a volume to sample, or an array or a list of them",
    },
    lines = {
      type = "data table",
      optional = true,
      help = "for a table of points, one whose rows join the labels `a` and `b`",
    },
  },
}
