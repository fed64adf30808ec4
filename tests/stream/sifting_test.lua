local noise = require("support.segmentation").noise
local stream = require("support.stream")
local t = require("support.testing")

-- Long, so that an eighth of a mask's bytes holds a few planes of labels.
local SIZE = { 23, 13, 601 }

t.scan("masks are sifted and filled", function()
  stream.compare({
    inputs = { m = noise(SIZE, 0.28), solid = noise(SIZE, 0.72) },
    code = [[return {
      large = m:remove_small{min_voxels=25, connectivity=1},
      inner = m:clear_border{connectivity=1},
      between = m:clear_border{axes="z", connectivity=1},
      within = m:clear_border{mask=solid, connectivity=1},
      filled = solid:fill_holes{},
      slices = solid:fill_holes{axis="z", connectivity=2},
    }]],
  })
end)

t.slow("labels are sifted, selected and painted", function()
  local field = stream.field(SIZE)
  stream.compare({
    inputs = { labels = (field:threshold({ above = 1 }):label()), a = field },
    code = [[return {
      large = labels:remove_small{min_voxels=30},
      inner = labels:clear_border{axes="yz"},
      within = labels:clear_border{mask=a:threshold{at_most=2}},
      some = labels:select{labels={2, 50, 51, 99999}},
      bright = labels:select{intensity=a, where=function(row) return row.max > 2 end},
      sizes = labels:paint{values=labels:measure{}, column="voxels", dtype="u16"},
    }]],
  })
end)

t.scan("slices across x and y are filled, and volumes in memory mix with streamed ones", function()
  local field = stream.field({ 24, 22, 26 }, 1)
  stream.compare({
    inputs = { m = field:threshold({ above = -0.3 }), a = field },
    memory = 150000,
    ranks = { math.min(2, #stream.rank_counts()) },
    code = [[
      local held = m:load()
      return {
        x = m:fill_holes{axis="x"},
        y = a:threshold{at_most=0.5}:astype{dtype="f32"}:fill_holes{axis="y"},
        rows = held:measure{intensity=a},
        peaks = held:h_maxima{h=1, mask=m},
      }
    ]],
  })
end)

t.slow("an object that winds through every seam is one, as is a volume of one slice", function()
  local comb = t.volume({ 21, 16, 500 }, "u8", function(x, y, z)
    return y == 2 and (x % 2 == 0 or z == (x % 4 == 1 and 499 or 0)) and 1 or 0
  end)
  t.equal(select(2, comb:label()), 1)
  stream.compare({
    inputs = { comb = comb, slice = (noise({ 20, 20, 1 }, 0.5)) },
    ranks = { #stream.rank_counts() },
    code = ([[return {
      labels = comb:label{},
      kept = comb:remove_small{min_voxels=%d},
      gone = comb:remove_small{min_voxels=%d},
      flat = slice:label{connectivity=1},
      inner = slice:clear_border{connectivity=1},
    }]]):format(comb:count(), comb:count() + 1),
  })
end)
