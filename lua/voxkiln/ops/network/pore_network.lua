local kit = require("voxkiln.kit")
local tables = require("lib.tables")
local vox = require("voxkiln")

-- In voxels. Less makes pores of the steps along a slanted channel, and more merges small ones.
local USUAL_H = 0.75

vox.operation({
  name = "pore_network",
  summary = "Divides a pore space into pores, and finds the throats between them.",
  description = [[
    As in SNOW, the pores are the basins of a watershed of the distance, and a throat is where two
    share a face. Row n of the pores is label n. Its columns xmin to zmax say which faces of the
    volume it touches. A throat joins the pores `a` and `b`. Its size factors, divided by a
    viscosity or multiplied by a diffusivity, are conductances from centre to centre.

    `write_network` saves the two tables for OpenPNM or for ParaView.
  ]],
  options = {
    h = {
      type = "finite",
      above = 0,
      optional = true,
      help = "as in split; by default 0.75 of a voxel's longest side",
    },
  },
  results = {
    { name = "pores", type = "data table", help = "the table of pores" },
    { name = "throats", type = "data table", help = "the table of throats" },
    { name = "labels", type = "volume", help = "the pores as labels of u32" },
  },
  stream = true,
  cannot = { shear = "refuse" },
  example = [[
    local two_discs = vox.map("min(hypot(x - 10, y - 10), hypot(x - 24, y - 10)) < 8", {},
      {like=vox.grid{size={35, 21}}, dtype="u8"})
    local pores, throats = two_discs:pore_network{}
    assert(#pores == 2 and #throats == 1 and throats[1].inscribed_diameter == 8)
  ]],
  ---@param o {h: number?}
  run = function(m, o)
    if m:count() == m.voxels then
      kit.fail("every voxel is set, so there are no walls; give a mask of the pores")
    end
    local _, coarsest = kit.grid.spacings(m.grid)
    local labels = m:split({ h = o.h or USUAL_H * coarsest, connectivity = 1 })
    local depth <close> = m:distance()
    local regions = labels:measure({ intensity = depth })
    local contacts = labels:contacts({ intensity = depth })
    local pores = tables.pores(regions, contacts, m.grid)
    return pores, tables.throats(contacts, pores, m.grid), labels
  end,
})
