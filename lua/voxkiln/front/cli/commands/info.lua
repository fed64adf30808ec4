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

---@param info table from vox.info
local function show_volume(info)
  local vector, axes = require("voxkiln.base.vector"), info.direction
  local names = info.channel_names
    and (" (%s)"):format(table.concat(info.channel_names, ", "):gsub("%c", " "))
  show("size", vector.join(info.size, " x "))
  show("dtype", ("%s, %s in all"):format(info.dtype, core.format_size(info.bytes)))
  show("spacing", vector.join(info.spacing, " x "))
  show("unit", info.unit or "none")
  show("origin", info.origin)
  show("direction", ("x %s, y %s, z %s"):format(axes[1], axes[2], axes[3]))
  show("channels", (info.channels > 1 or names) and info.channels .. (names or ""))
  local step = info.time_step and (", %s s apart"):format(core.format_number(info.time_step))
  show("times", info.times > 1 and info.times .. (step or ""))
  show("levels", info.levels > 1 and info.levels)
  show("labels", info.labels and info.labels[1] and table.concat(info.labels, ", "):gsub("%c", " "))
  show("series", info.series > 1 and info.series)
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
    local files = require("voxkiln.front.cli.files")
    local paths, named = require("voxkiln.front.cli.words").split(words, files.options("read"))
    if #paths ~= 1 then
      local hint = paths[2] and ", and quote a pattern of slices" or ""
      arguments.misuse("write it as: voxkiln %s%s", USAGE, hint)
    end
    local o = files.prepare_options("read", paths[1], named, "")
    files.check_exists(paths[1])
    local info, value = require("voxkiln").info(paths[1], o)
    show("format", info.format)
    if value then
      show("holds", require("voxkiln.front.summary")(value))
    else
      show_volume(info)
    end
  end,
}
