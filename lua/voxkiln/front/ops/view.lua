local vox = require("voxkiln")

local LAYERS = "volume|mesh|path|table"

vox.operation({
  name = "view",
  summary = "Shows volumes, labels and meshes in a browser: three slices and a view in 3D.",
  description = [[
    It prints the page's address, and over ssh the command that forwards its port. A script then
    waits until you press Continue on the page. At a prompt it returns at once, and the page
    follows each new view.

    Several layers are a list, or a table by name. A layer is a volume, a mesh, a file, or
    {data=, name=, kind=, colormap=, window=, table=, read=}. A file gives all of its channels, time
    points and labels, and of a pyramid only what is on screen is read. docs/viewer.md has the rest.
  ]],
  inputs = { { name = "layers", type = LAYERS, help = "the first volume's axes are the slices'" } },
  options = {
    overlay = { type = LAYERS, optional = true, help = "more layers, on any grid" },
    window = { type = "interval", optional = true, help = "the first layer's black and white" },
    colormap = {
      type = "string",
      optional = true,
      help = "of the first layer: one of picture's, or a colour such as green",
    },
    port = {
      type = "integer",
      optional = true,
      range = { 1, 65535 },
      help = "to listen on; by default, or if it is in use, any free one",
    },
    wait = {
      type = "boolean|finite",
      optional = true,
      above = 0,
      help = "whether to wait for Continue, or the most seconds to; by default only scripts do",
    },
  },
  results = {},
  stream = true,
  example = [[
    local scan = vox.phantom{size={64, 64, 64}}
    scan:view{overlay=scan:threshold{above=0.5}, wait=false}
  ]],
  ---@param layers any
  run = function(layers, o)
    require("voxkiln.front.view").present(layers, o)
  end,
})
