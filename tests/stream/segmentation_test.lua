local noise = require("support.segmentation").noise
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

-- Long, so that an eighth of a mask's bytes holds a few planes of labels.
local SIZE = { 23, 13, 601 }
local PLACE = { spacing = { 0.5, 0.25, 2 }, origin = { 3, -4, 5.5 }, unit = "mm" }

t.slow("label gives the same numbers at each connectivity", function()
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

t.slow("measure gives the same table", function()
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

if not t.is_sanitized and vox.device().kind == "cpu" then
  t.slow("host memory is the cap and a constant while labels are made and measured", function()
    local function peak(side)
      local code = [[
        local like = vox.grid{size={%d, 300, 300}}
        local a = vox.map("sin(x / 2) + sin(y / 3) + sin(z / 2)", {}, {like=like, stream=true})
        a:threshold{above=1.2}:label{}:measure{intensity=a}]]
      return stream.peak_host_bytes("16M", code:format(side))
    end
    peak(1) -- compiles
    local excess = peak(300) - peak(1)
    assert(excess < (16 + 24) << 20, excess)
  end)
end

local UNITS = { KiB = 1 << 10, MiB = 1 << 20 }

t.scan("what cannot stream says how much memory it needs, and runs in that much", function()
  local a = stream.field({ 60, 56, 52 }, 3):astype({ dtype = "f64" })
  a:threshold({ above = 0 }):write(t.path("m.nrrd"))
  local reads = [[local function read(name) return vox.read(name .. ".nrrd", {stream=true}) end ]]
  for _, call in ipairs({
    'read("m"):ambient_occlusion{}',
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
