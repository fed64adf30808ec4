local kit = require("voxkiln.kit")
local openpnm = require("lib.openpnm")
local vox = require("voxkiln")

vox.operation({
  name = "write_network",
  summary = "Writes the pores and throats of a network as one file, for ParaView or OpenPNM.",
  description = [[
    A .vtp file has a point for each pore and a line for each throat, with all their numbers. A .csv
    file is laid out for OpenPNM's network_from_csv, with its names, and in metres if the tables
    have a unit. The tables may have been sorted or filtered, but every throat needs both its pores.
  ]],
  inputs = {
    { name = "pores", type = "data table" },
    { name = "throats", type = "data table" },
    { name = "path", type = "path" },
  },
  results = {},
  example = [[
    local pores = vox.table({{label=1, centroid_x=0, centroid_y=0, centroid_z=0},
      {label=2, centroid_x=3, centroid_y=4, centroid_z=0}})
    vox.write_network(pores, vox.table({{a=1, b=2}}), "network.csv")
    assert(vox.read("network.csv")[1]["throat.conns[1]"] == 1)
  ]],
  ---@param pores DataTable
  ---@param throats DataTable
  ---@param path string
  run = function(pores, throats, path)
    local extension = path:lower():match("%.(%w+)$")
    if extension == "vtp" then
      pores:write(path, { lines = throats })
    elseif extension == "csv" then
      openpnm(pores, throats):write(path)
      if #throats < #pores then
        kit.warn(
          "with fewer throats than pores, OpenPNM reads their ends as floats; after loading, "
          .. 'set net["throat.conns"] = net["throat.conns"].astype(int)')
      end
    else
      kit.fail("cannot write %s: the name must end in .vtp for ParaView or .csv for OpenPNM", path)
    end
  end,
})
