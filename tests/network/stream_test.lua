local stream = require("support.stream")
local t = require("support.testing")

t.slow("contacts, percolation, drainage and networks are the same in slabs", function()
  local field = stream.field({ 24, 20, 160 }):with({ spacing = { 0.3, 0.4, 0.5 }, unit = "um" })
  local pores = field:threshold({ above = -0.6 })
  assert(pores:percolating():count() > 0)
  local phases = field:classify({ levels = { -1, -0.5, 0, 0.4, 1 } })
  stream.compare({
    inputs = { v = field, m = pores, labels = phases },
    memory = 260000,
    code = [[
      local diameters, curve, breakthrough = m:drainage{inlet="high"}
      local pores, throats, basins = m:pore_network{}
      return {
        contacts = labels:contacts{intensity=v, background=true},
        along = m:percolating{},
        across = v:threshold{above=0.3}:percolating{axis="x"},
        diameters = diameters, curve = curve, breakthrough = breakthrough,
        intruded = m:with{spacing=1}:drainage{inlet="all"},
        pores = pores, throats = throats, basins = basins,
      }]],
  })
end)
