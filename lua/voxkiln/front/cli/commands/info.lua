local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")

local USAGE = "info FILE [NAME=VALUE...]"

---@param name string
---@param value any left out if false
local function show(name, value)
  if value then
    print(("%-11s%s"):format(name, value))
  end
end

---@param h Header
---@param g Grid
local function show_volume(h, g)
  local vector, axes = require("voxkiln.base.vector"), g.direction
  local bytes = g.voxels * require("voxkiln.base.dtype").info[h.dtype].size
  local names = h.channel_names
    and (" (%s)"):format(table.concat(h.channel_names, ", "):gsub("%c", " "))
  show("size", vector.join(g.size, " x "))
  show("dtype", ("%s, %s in all"):format(h.dtype, core.format_size(bytes)))
  show("spacing", vector.join(g.spacing, " x "))
  show("unit", g.unit or "none")
  show("origin", g.origin)
  show("direction", ("x %s, y %s, z %s"):format(axes[1], axes[2], axes[3]))
  show("channels", (h.channels or 1) > 1 and h.channels .. (names or ""))
  show("times", (h.times or 1) > 1 and h.times)
  show("series", (h.series or 1) > 1 and h.series)
end

---@type Command
return {
  usage = { { USAGE, "describe a file or a folder of slices, by its headers" } },
  has_options = true,
  complete = function(words, typed)
    local options = require("voxkiln.front.cli.files").options("read")
    return require("voxkiln.front.cli.candidates").of_options(options, words, typed, 1)
  end,
  run = function(words)
    local vox, source = require("voxkiln"), require("voxkiln.io.source")
    local files = require("voxkiln.front.cli.files")
    local paths, named = require("voxkiln.front.cli.words").split(words, files.options("read"))
    if #paths ~= 1 then
      local hint = paths[2] and ", and quote a pattern of slices" or ""
      arguments.misuse("write it as: voxkiln %s%s", USAGE, hint)
    end
    local o = files.prepare_options("read", paths[1], named, "")
    files.check_exists(paths[1])
    local h, format, label = source.open(paths[1], o)
    local found = h and require("voxkiln.io.header").grid(label, h, o) or vox.read(label, o)
    show("format", format.name)
    if h then
      show_volume(h, found)
    else
      show("holds", require("voxkiln.front.summary")(found))
    end
  end,
}
