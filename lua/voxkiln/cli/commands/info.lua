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
  local vector, axes = require("voxkiln.vector"), g.direction
  local bytes = g.voxels * require("voxkiln.dtype").info[h.dtype].size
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
  run = function(words)
    local vox, source = require("voxkiln"), require("voxkiln.io.source")
    local o = source.check(require("voxkiln.cli.options").parse(words, 1, USAGE))
    local h, format, label = source.open(words[1], o)
    local found = h and require("voxkiln.io.header").grid(label, h, o) or vox.read(label, o)
    show("format", format.name)
    if h then
      show_volume(h, found)
    else
      show("holds", found)
    end
  end,
}
