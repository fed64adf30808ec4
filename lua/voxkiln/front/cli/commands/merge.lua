-- An operation that does nothing, between several reads and one write.
---@type table
local declaration = {
  name = "merge",
  summary = "Writes volumes as the channels or the time points of one OME-TIFF or OME-Zarr.",
  family = "commands",
  inputs = { { name = "volumes", type = "list", of = "volume" } },
  options = {},
  method_of = {},
  results = { { type = "volume", help = "the volumes together" } },
  is_one_file = true,
  extensions = ".ome.tif .zarr",
  prepare = function(call)
    if not require("voxkiln.io.formats").holds_several(call.outputs[1]) then
      require("voxkiln.front.cli.arguments").misuse(
        "cannot write %s: for several volumes, use .ome.tif or .zarr", call.outputs[1])
    end
  end,
  call = function(volumes)
    return volumes
  end,
}

local command = require("voxkiln.front.cli.operate")(declaration)
command.yields = true
command.usage = {
  { "merge IN... OUT [NAME=VALUE...]", "write volumes as the channels or times of one file" },
}
return command
