local morphology = require("support.morphology")
local reference = require("support.segmentation")
local t = require("support.testing")
local vox = require("voxkiln")

local CUBIC = { 1, 1, 1 }

-- Few heights make many plateaus and ties.
local function scene(size, name, heights)
  local relief = t.volume(size, name, function()
    return math.random(-heights, 0)
  end)
  local markers = t.volume(size, "u32", function()
    return math.random() < 0.01 and math.random(1, 0xffffffff) or 0
  end)
  return relief, { markers = markers, mask = (reference.noise(size, 0.8)) }
end

local function check(relief, o)
  local lists = { relief:totable(), o.markers:totable(), o.mask:totable() }
  local expected = reference.watershed(lists[1], lists[2], lists[3], relief.size, o.connectivity)
  t.equal(relief:watershed(o), expected, ("%s, connectivity %d"):format(relief, o.connectivity))
end

t.case("watershed is exactly its definition", function()
  for _, connectivity in ipairs({ 1, 3 }) do
    for i, size in ipairs({ { 35, 18, 3 }, { 18, 5, 19 }, { 1, 37, 23 } }) do
      local relief, o = scene(size, "f32", ({ 0, 2, 40 })[i])
      o.connectivity = connectivity
      check(relief, o)
    end
  end
end)

t.large("so it is for every signed type and connectivity, across many tiles", function()
  for i, name in ipairs({ "i8", "i16", "i32", "i64", "f32", "f64" }) do
    local relief, o = scene({ 50, 41, 35 }, name, i // 2)
    o.connectivity = i % 3 + 1
    check(relief, o)
  end
end)

t.case("flips and transposes commute with it", function()
  local relief, o = scene({ 19, 8, 7 }, "f32", 1)
  for operation, how in pairs({ flip = { axis = "x" }, permute = { axes = "zxy" } }) do
    local function moved(v)
      return v[operation](v, how)
    end
    local result = moved(relief):watershed({ markers = moved(o.markers), mask = moved(o.mask) })
    t.equal(result, moved(relief:watershed(o)), operation)
  end
end)

t.case("floods go round a ring-shaped mask, and never leave it", function()
  local ring = reference.solid({ 41, 41, 1 }, CUBIC, function(x, y)
    return math.abs(math.sqrt(x * x + y * y) - 17) < 2
  end)
  local markers = vox.volume({ like = ring, dtype = "u32" })
  markers:set(3, 20, 0, 5)
  markers:set(20, 20, 0, 6) -- outside the mask
  local labels = vox.volume({ like = ring }):watershed({ markers = markers, mask = ring })
  t.equal(labels, ring * 5)
end)

t.case("lines part the labels, except markers, and change nothing else", function()
  local flat = t.row({ 0, 0, 0, 0 })
  t.equal(flat:watershed({ markers = t.row({ 0, 1, 2, 0 }, "u32"), lines = true }), { 1, 1, 2, 2 })
  t.equal(flat:watershed({ markers = t.row({ 1, 0, 0, 2 }, "u32"), lines = true }), { 1, 1, 0, 2 })
  for _, connectivity in ipairs({ 1, 3 }) do
    local relief, o = scene({ 18, 9, 7 }, "f32", 2)
    o.connectivity = connectivity
    local plain, markers = relief:watershed(o):totable(), o.markers:totable()
    o.lines = true
    local lined = relief:watershed(o):totable()
    for i, around in ipairs(morphology.neighbours(relief.size, connectivity, math.abs)) do
      local is_frontier = false
      for _, j in ipairs(around) do
        is_frontier = is_frontier or (plain[j] ~= 0 and plain[j] ~= plain[i])
        local touches = lined[i] ~= 0 and lined[j] ~= 0 and lined[i] ~= lined[j]
        assert(not touches or (markers[i] ~= 0 and markers[j] ~= 0))
      end
      assert(lined[i] == plain[i] or (lined[i] == 0 and is_frontier and markers[i] == 0))
    end
  end
end)

t.case("NaN stops a flood, infinity does not, and no markers give no labels", function()
  local relief = t.row({ 0, math.huge, -math.huge, 0 / 0, 0 })
  t.equal(relief:watershed({ markers = t.row({ 3, 0, 0, 0, 0 }, "u32") }), { 3, 3, 3, 0, 0 })
  t.equal(relief:watershed({ markers = t.row({ 0, 0, 0, 0, 0 }, "u32") }):count(), 0)
end)

t.case("split parts touching balls, and leaves an ellipsoid and a thin object whole", function()
  local left, right = reference.ball(6, -5), reference.ball(6, 5)
  local pair = reference.solid({ 25, 15, 7 }, { 1, 1, 2 }, function(x, y, z)
    return left(x, y, z) or right(x, y, z)
  end)
  local labels, count = pair:split({ h = 1 })
  t.equal(
    { count, labels:count(), labels:get(11, 7, 3), labels:get(13, 7, 3) },
    { 2, pair:count(), 1, 2 }
  )
  t.equal(
    select(2, pair:with({ spacing = { 0.1, 0.1, 0.2 } }):split({ h = 1 })),
    1,
    "h is a length"
  )

  local ellipsoid = reference.solid({ 27, 21, 23 }, CUBIC, reference.ellipsoid(13, 6, 4))
  t.equal(ellipsoid:split({ h = 1 }), ellipsoid)
  t.equal(t.row({ 1, 0, 1, 1, 0 }, "u8"):split({ h = 5 }), { 1, 0, 2, 2, 0 })
  t.equal(t.row({ 1, 1 }, "u8"):split({ h = 1 }), { 1, 1 })
  t.equal({ select(2, t.row({ 0, 0 }, "u8"):split({ h = 1 })) }, { 0 })
end)

t.case("split gives every set voxel a label", function()
  local m = reference.noise({ 17, 9, 8 }, 0.2)
  t.equal(m:split({ h = 0.1 }):threshold({ above = 0 }), m)
end)

t.case("split at an uneven spacing gives the labels that the CPU gives", function()
  local m = reference.noise({ 40, 23, 9 }, 0.97):with({ spacing = { 0.83, 0.83, 1.3 } })
  m:write(t.path("m.nrrd"))
  local script = "local m = vox.read(%q); m:split{h=0.2}:write(%q); m:distance():write(%q)"
  script = script:format(t.path("m.nrrd"), t.path("split.npy"), t.path("distance.npy"))
  t.equal({ t.voxkiln({ "--device", "cpu", "-e", script }) }, { 0, "" })
  t.equal(m:distance(), vox.read(t.path("distance.npy")))
  t.equal(m:split({ h = 0.2 }), vox.read(t.path("split.npy")))
end)
