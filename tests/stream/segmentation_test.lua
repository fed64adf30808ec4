local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

-- Long, so that an eighth of a mask's bytes holds a few planes of labels.
local SIZE = { 23, 13, 601 }
local PLACE = { spacing = { 0.5, 0.25, 2 }, origin = { 3, -4, 5.5 }, unit = "mm" }

local function noise(size, density)
  return (t.volume(size, "u8", function()
    return math.random() < density and 1 or 0
  end))
end

t.case("label gives the same numbers at each connectivity", function()
  stream.compare({
    inputs = { sparse = noise(SIZE, 0.12):with(PLACE), dense = noise(SIZE, 0.32) },
    code = [[
      local results = {counts={}}
      results.faces, results.counts[1] = dense:label{connectivity=1}
      results.edges, results.counts[2] = sparse:label{connectivity=2}
      results.corners, results.counts[3] = sparse:label{}
      return results
    ]],
  })
end)

t.case("measure gives the same table", function()
  local field = stream.field(SIZE):with(PLACE)
  local labels = field:threshold({ above = 0.8 }):label()
  field:set(5, 5, 300, 0 / 0)
  stream.compare({
    inputs = { labels = labels, a = field, counts = (field * 9000):astype({ dtype = "i16" }) },
    code = [[return {
      floats = labels:measure{intensity=a},
      integers = labels:astype{dtype="i16"}:measure{intensity=counts},
      none = labels:copy():fill{value=0}:measure{intensity=a},
    }]],
  })
end)

t.scan("measure takes more objects than its tables have room for", function()
  local labels, count = noise({ 23, 13, 150 }, 0.1):label({ connectivity = 1 })
  local memory = 100000
  assert(count * 112 > 3 * memory, "the sums alone would fit")
  stream.compare({
    inputs = { labels = labels, a = stream.field(labels.size) },
    memory = memory,
    ranks = { #stream.rank_counts() },
    code = "return {all = labels:measure{intensity=a}}",
  })
end)

t.case("masks are sifted and filled", function()
  stream.compare({
    inputs = { m = noise(SIZE, 0.28), solid = noise(SIZE, 0.72) },
    code = [[return {
      large = m:remove_small{min_voxels=25, connectivity=1},
      inner = m:clear_border{connectivity=1},
      between = m:clear_border{axes="z", connectivity=1},
      filled = solid:fill_holes{},
      slices = solid:fill_holes{axis="z", connectivity=2},
    }]],
  })
end)

t.case("labels are sifted, selected and painted", function()
  local field = stream.field(SIZE)
  stream.compare({
    inputs = { labels = (field:threshold({ above = 1 }):label()), a = field },
    code = [[return {
      large = labels:remove_small{min_voxels=30},
      inner = labels:clear_border{axes="yz"},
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

t.case("an object that winds through every seam is one, as is a volume of one slice", function()
  local comb = t.volume({ 21, 16, 500 }, "u8", function(x, y, z)
    return y == 2 and (x % 2 == 0 or z == (x % 4 == 1 and 499 or 0)) and 1 or 0
  end)
  t.equal(select(2, comb:label()), 1)
  stream.compare({
    inputs = { comb = comb, slice = noise({ 20, 20, 1 }, 0.5) },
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

local UNITS = { KiB = 1 << 10, MiB = 1 << 20 }

t.scan("what cannot stream says how much memory it needs, and runs in that much", function()
  local a = stream.field({ 60, 56, 52 }, 3):astype({ dtype = "f64" })
  a:write(t.path("a.nrrd"))
  a:threshold({ above = 0 }):write(t.path("m.nrrd"))
  vox.volume({ like = a, dtype = "u8" }):set(5, 5, 5, 1):write(t.path("seeds.nrrd"))
  local reads = [[local function read(name) return vox.read(name .. ".nrrd", {stream=true}) end ]]
  for _, call in ipairs({
    'read("a"):watershed{markers=read("seeds"), mask=read("a")}',
    'read("m"):split{h=1}',
    'read("m"):local_thickness{}',
  }) do
    local status, output = stream.run(1, { "--memory=1M", "-e", reads .. call })
    t.equal(status, 1, output)
    t.contains(output, "cannot stream", "raise --memory")
    local amount, unit = output:match("needs about ([%d.]+) (%a+)")
    local memory = math.ceil(1.02 * amount * UNITS[unit]) -- the message rounds
    status, output = stream.run(1, { "--memory=" .. memory, "-e", reads .. call })
    t.equal(status, 0, output)
    t.contains(output, "loads the whole volume")
  end
end)
