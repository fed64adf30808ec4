local noise = require("support.segmentation").noise
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local SIZE = { 23, 13, 90 }
local MEMORY = 23 * 13 * 320 -- little more than the thinnest slab needs

t.slow("watershed gives the same labels and lines at each connectivity", function()
  local field = stream.field(SIZE):with({ spacing = { 0.5, 0.25, 2 }, unit = "mm" })
  -- Few levels make wide plateaus, and ties that only far ancestors break.
  local terraces = (field * 1.5):astype({ dtype = "i8" })
  field:set(5, 5, 40, 0 / 0)
  stream.compare({
    inputs = {
      field = field,
      terraces = terraces,
      markers = noise(SIZE, 0.004):label():with({ spacing = field.spacing, unit = "mm" }),
    },
    memory = MEMORY,
    code = [[return {
      faces = terraces:watershed{markers=markers, lines=true},
      edges = field:watershed{markers=markers, connectivity=2, mask=terraces},
      corners = terraces:watershed{markers=markers, connectivity=3, lines=true},
    }]],
  })
end)

t.slow("a plateau that winds through all slabs is shared at its middle", function()
  local size = { 23, 13, 120 }
  local corridor = vox.map("y == 0 && (x % 2 == 0 || z == (x % 4 == 1 ? 119 : 0)) && x < 9", {},
    { like = vox.grid({ size = size }), dtype = "u8" })
  local ends = vox.volume({ size = size, dtype = "u8" }):set(0, 0, 0, 1):set(8, 0, 119, 2)
  local labels = corridor:watershed({ markers = ends, mask = corridor })
  t.equal({ labels:get(4, 0, 59), labels:get(4, 0, 60) }, { 1, 2 })
  stream.compare({
    inputs = { corridor = corridor, ends = ends },
    memory = MEMORY + corridor.voxels,
    ranks = { #stream.rank_counts() },
    code = [[return {
      labels = corridor:watershed{markers=ends, mask=corridor},
      mixed = corridor:load():watershed{markers=ends, mask=corridor, lines=true},
    }]],
  })
end)

t.slow("split gives the same labels and count", function()
  stream.compare({
    inputs = { m = stream.field(SIZE, 2):threshold({ above = 0 }) },
    memory = MEMORY,
    code = [[
      local results = {}
      results.labels, results.count = m:split{h=0.3}
      assert(results.count > select(2, m:label()))
      return results
    ]],
  })
end)
