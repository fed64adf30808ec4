local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local SIZE = { 19, 14, 301 }

-- A corridor that runs the length of z and back, `turns` times over.
local function serpentine(turns, planes)
  return (
    t.volume({ 2 * turns + 1, 24, planes }, "u8", function(x, y, z)
      local is_bend = z == (x % 4 == 1 and planes - 1 or 0)
      return y == 3 and (x % 2 == 0 or is_bend) and 200 - x or 0
    end)
  )
end

t.slow("reconstruct gives the same values, both ways and at each connectivity", function()
  local a = stream.field(SIZE)
  a:set(4, 4, 100, 0 / 0)
  stream.compare({
    inputs = { a = a, mask = stream.field(SIZE):threshold({ above = -0.7 }) },
    code = [[
      local low = vox.map("z == 290 ? a : -9", {a=a})
      local high = vox.map("z == 7 ? a + 1 : 9", {a=a}, {dtype="i8"})
      return {
        faces = low:reconstruct{limit=a, connectivity=1},
        edges = high:reconstruct{limit=a, connectivity=2, method="erosion"},
        corners = low:reconstruct{limit=a, mask=mask},
      }
    ]],
  })
end)

t.slow("a level follows a corridor that crosses every seam many times", function()
  local limit = serpentine(7, 240)
  local seed = vox.volume({ like = limit, dtype = "u8" }):set(0, 3, 0, 200)
  t.equal(seed:reconstruct({ limit = limit, connectivity = 1 }):get(14, 3, 0), 186)
  stream.compare({
    inputs = { seed = seed, limit = limit },
    ranks = { #stream.rank_counts() },
    code = [[return {
      spread = seed:reconstruct{limit=limit, connectivity=1},
      plateau = (limit:threshold{above=0} + seed):astype{dtype="u8"}:local_maxima{},
    }]],
  })
end)

t.slow("peaks and pits are the same", function()
  local a = stream.field(SIZE)
  stream.compare({
    inputs = {
      a = a,
      steps = (a * 2):astype({ dtype = "i16" }), -- which has wide plateaus
      mask = stream.field(SIZE):threshold({ above = -1 }),
    },
    code = [[return {
      h_maxima = a:h_maxima{h=0.8},
      h_minima = steps:h_minima{h=2, connectivity=1, mask=mask},
      too_high = a:h_maxima{h=50},
      extended_maxima = steps:extended_maxima{h=1, connectivity=1},
      extended_minima = a:extended_minima{h=0.5, mask=mask},
      suppress_maxima = steps:suppress_maxima{h=3, connectivity=1},
      suppress_minima = a:suppress_minima{h=1, mask=mask},
    }]],
  })
end)

t.slow("plateaus are the same, and a flat image has none", function()
  local steps = (stream.field(SIZE, 2.5) * 1.5):astype({ dtype = "i32" })
  stream.compare({
    inputs = { steps = steps, mask = stream.field(SIZE):threshold({ above = -0.5 }) },
    code = [[
      local flat = steps:copy():fill{value=3}
      return {
        maxima = steps:local_maxima{connectivity=1},
        minima = steps:local_minima{connectivity=2, mask=mask},
        flat = flat:local_maxima{connectivity=1},
        dented = flat:set(1, 1, 300, 2):local_maxima{connectivity=1},
      }
    ]],
  })
end)

t.slow("a seed beyond its limit is reported at its place in the volume", function()
  local status, output = stream.run(#stream.rank_counts(), {
    "--memory=40K",
    "-e",
    [[local limit = vox.volume{size={16, 16, 300}, stream=true}
      limit:copy():set(3, 4, 250, 2):reconstruct{limit=limit}]],
  })
  t.equal(status, 1, output)
  t.contains(output, "at 3, 4, 250 it is 2 against 0")
  t.equal(stream.leftovers(), "")
end)
