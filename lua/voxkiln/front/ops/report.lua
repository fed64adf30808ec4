local vox = require("voxkiln")

vox.operation({
  name = "report",
  summary = "Makes a page of text, pictures, histograms and sortable tables, to write as HTML.",
  description = [[
    An item is text, a picture, a mesh, a data table, or one of {heading=}, {text=}, {code=},
    {facts={{name, value}, ...}}, {picture=, caption=}, {table=, columns=, caption=},
    {mesh=, window=, colormap=, unit=, views=, size=, caption=} and
    {histogram=, column=, mask=, bins=, range=, log=, label=, caption=}. `r:add(item, ...)` appends
    more.

    The page needs no other file, and ends with the script, options and versions that made it. Text
    is never taken as markup. docs/reports.md has the rest.
  ]],
  inputs = {},
  options = {
    title = { type = "string", help = "of the page" },
    content = { type = "table", default = {}, help = "a list of items" },
    options = { type = "table", default = {}, help = "to record, such as those of vox.arguments" },
    script = {
      type = "boolean|path",
      default = true,
      help = "false leaves out the script and its command line, and a path names another",
    },
  },
  results = { "report" },
  example = [[
    local v = vox.volume{size={2, 2, 1}, data={1, 2, 2, 9}}
    local r = vox.report{title="Four voxels", content={"They are not alike.", v:picture{zoom=64}}}
    r:add({histogram={1, 2, 2, 9}}, vox.table{{name="mean", value=v:mean()}})
    r:write("report.html")
  ]],
  ---@param o table
  run = function(o)
    return require("voxkiln.front.report").new(o)
  end,
})
