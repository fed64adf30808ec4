-- An operation that does nothing, between a read and a write.
---@type table
local declaration = {
  name = "convert",
  summary = "Changes a file's format, or takes a part of it.",
  family = "commands",
  inputs = { { name = "input", type = "volume|mesh|data table" } },
  options = {},
  method_of = {},
  results = { { type = "volume|mesh|data table", help = "a volume, or a mesh, or a table" } },
  is_one_file = true,
  prepare = function(call)
    require("voxkiln.front.cli.every_channel")(call)
  end,
  call = function(value)
    return value
  end,
}

local command = require("voxkiln.front.cli.operate")(declaration)
command.usage = {
  {
    "convert IN OUT [NAME=VALUE...]",
    "change a file's format, with the options of read and write",
  },
}
return command
