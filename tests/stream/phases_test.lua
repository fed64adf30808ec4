local stream = require("support.stream")
local t = require("support.testing")

t.slow("levels, phases and grown labels are the same in slabs", function()
  local field = stream.field({ 11, 13, 160 }):with({ spacing = { 0.3, 0.4, 0.5 } })
  local labels = field:threshold({ above = 1.6 }):label() * 3
  stream.compare({
    inputs = { v = field, labels = labels:astype({ dtype = "u32" }) },
    memory = 60000,
    code = [[
      local inside = v:threshold{above=-1}
      local levels = v:multi_otsu{mask=inside}
      local renumbered, count = labels:relabel{by="size"}
      return {
        levels = levels,
        phases = v:classify{levels=levels, mask=inside, first=1},
        sauvola = v:local_threshold{radius=3, method="sauvola", levels=true},
        mean = v:local_threshold{radius={1, 2, 4}, mask=inside},
        grown = labels:expand_labels{distance=1.5},
        cells = labels:expand_labels{distance=math.huge},
        renumbered = renumbered, count = count,
        measured = labels:measure{intensity={a=v, b=-v}},
      }]],
  })
end)
