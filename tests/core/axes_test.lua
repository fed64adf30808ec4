-- Reductions along an axis, profile, stack and pad, against loops in Lua.
local engine = require("support.engine")
local reference = require("support.filters")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local AXES, NAN = { "x", "y", "z" }, 0 / 0
local PLACE = { spacing = { 0.5, 0.25, 2 }, origin = { 3, -4, 5.5 }, unit = "mm" }

-- Quarters, so that float sums are exact in any order.
local function noise(size, name)
  return t.volume(size, name, function()
    local value = math.random(name == "u8" and 0 or -255, 255)
    return name ~= "f32" and value or value % 19 == 0 and NAN or value / 4
  end)
end

-- The statistics of the voxels that have each key, which counts from 0.
local function by_key(data, size, inside, key)
  local found = { sum = {}, min = {}, max = {}, mean = {}, count = {} }
  for i = 0, #data - 1 do
    local k, value = 1 + key(i % size[1], i // size[1] % size[2], i // size[1] // size[2]),
      data[i + 1]
    local counts = value == value and (not inside or inside[i + 1] > 0)
    local count, is_first = (found.count[k] or 0) + (counts and 1 or 0), (found.count[k] or 0) == 0
    found.sum[k] = (found.sum[k] or 0) + (counts and value or 0)
    for _, name in ipairs({ "min", "max" }) do
      found[name][k] = counts and (is_first and value or math[name](found[name][k], value))
        or found[name][k] or NAN
    end
    found.count[k], found.mean[k] = count, found.sum[k] / count
  end
  return found
end

local function check(size, name, mask, inside)
  local v, data = noise(size, name)
  for axis, letter in ipairs(AXES) do
    local lines = by_key(data, size, inside, function(x, y, z)
      return axis == 1 and z * size[2] + y or (axis == 2 and z or y) * size[1] + x
    end)
    for _, statistic in ipairs({ "sum", "min", "max", "mean" }) do
      local what = ("%s along %s of %s"):format(statistic, letter, v)
      t.near(vox[statistic](v, { axis = letter, mask = mask }), lines[statistic], 1e-5, what)
    end
    local planes = by_key(data, size, inside, function(...)
      return (select(axis, ...))
    end)
    local profile = v:profile({ axis = letter, mask = mask })
    t.equal({ profile:column("mean"), profile:column("voxels") }, { planes.mean, planes.count })
  end
end

t.case("lines and planes of every shape, long ones in several parts", function()
  local sizes = { { 37, 9, 5 }, { 3, 140, 2 }, { 2, 3, 140 }, { 4200, 2, 1 }, { 1, 1, 1 } }
  for _, size in ipairs(sizes) do
    check(size, "f32")
  end
  check({ 33, 4, 3 }, "u8")
  check({ 5, 4, 3 }, "f32", t.volume({ 5, 4, 3 }, "u8", function()
    return math.random(0, 1)
  end))
end)

t.case("images have slice's grid, and types that lose nothing", function()
  local v = vox.volume({ size = { 4, 3, 2 }, dtype = "u8", fill = 255 }):with(PLACE)
  for _, axis in ipairs(AXES) do
    assert(v:max({ axis = axis }).grid == v:slice({ [axis] = 0 }).grid)
  end
  local o = { axis = "x" }
  t.equal({ v:sum(o).dtype, v:mean(o).dtype, v:min(o).dtype }, { "i64", "f32", "u8" })
  local top = math.maxinteger
  local long = vox.volume({ size = { 3, 2 }, dtype = "i64", data = { top, top, -top, top, 1, 1 } })
  t.equal({ long:sum(o), long:mean(o) }, { { top, top }, { 2.0 ^ 63 / 3, 2.0 ^ 63 / 3 } })
  local profile = v:profile()
  t.equal(profile.columns, { "index", "position", "mean", "voxels", "unit" })
  t.equal(profile:column("position"), { 5.5, 7.5 })
end)

t.case("float sums repeat exactly", function()
  local v = t.volume({ 70, 130, 3 }, "f32", function()
    return math.random() * 10 ^ math.random(-20, 20)
  end)
  for _, axis in ipairs(AXES) do
    assert(v:sum({ axis = axis }):equals(v:sum({ axis = axis })))
    t.equal(v:profile({ axis = axis }):column("mean"), v:profile({ axis = axis }):column("mean"))
  end
end)

t.case("pad sees each border as the filters do, however wide", function()
  local size = { 3, 2, 4 }
  local v, data = noise(size, "i16")
  for _, border in ipairs(reference.BORDERS) do
    local o = { width = { 7, 0, 9 }, after = { 1, 5, 2 }, border = border }
    local padded = v:pad(o)
    local _, expected = t.volume(padded.size, "i16", function(x, y, z)
      return reference.filter(data, size, { { x - 7, y, z - 9 } }, o, reference.max)[1]
    end)
    t.equal(padded, expected, border)
    assert(v:stream():pad(o):equals(padded), border)
  end
  t.fails(function() v:pad({ width = 1, border = "wrap", value = 1 }) end, 'border="constant"')
end)

t.case("stack undoes slice, whichever slices were taken", function()
  local v = noise({ 5, 4, 6 }, "i16"):with(PLACE)
  for _, axis in ipairs(AXES) do
    local images = engine.list(v.size[axis], function(i)
      return v:slice({ [axis] = i })
    end)
    assert(vox.stack(images, { axis = axis }):equals(v), axis)
  end
  local back = vox.stack({ v:slice({ z = 5 }), v:slice({ z = 2 }) })
  t.equal({ back.spacing.z, back.origin.z, back.direction[3].z }, { 6, 15.5, -1 })
  local low, high = v:crop({ size = { 5, 4, 2 } }), v:crop({ from = { 0, 0, 2 } })
  assert(vox.stack({ low, high:stream() }):equals(v))
end)

t.once("stack finds a common type, and says what does not fit", function()
  local byte, short = t.row({ 200, 1 }, "u8"), t.row({ -5, 2 }, "i8")
  local mixed = vox.stack({ byte, short }, { axis = "x", spacing = 3 })
  t.equal({ mixed, mixed.dtype, mixed.size }, { { 200, -5, 1, 2 }, "i16", { 2, 2, 1 } })
  assert(mixed.grid == vox.grid({ size = { 2, 2, 1 }, spacing = { 3, 1, 1 } }))
  for phrase, images in pairs({
    ["item 1 must be a volume"] = {},
    ["item 2 must be a volume"] = { byte, 3 },
    ["items 1 and 2"] = { byte, t.row({ 1 }) },
    ["items 1 and 3"] = { byte, byte, byte:with({ spacing = 2 }) },
    ["has 2 slices"] = { vox.stack({ byte, byte }) },
  }) do
    t.fails(function() vox.stack(images, { axis = "y" }) end, phrase)
  end
  local uneven = "v=vox.volume{size={2,2,4}} vox.stack{v:slice{z=0}, v:slice{z=1}, v:slice{z=3}}"
  t.contains(engine.run(0, { "-e", uneven }), "not evenly spaced", "spacing=")
end)

t.slow("streamed, they give the same", function()
  local field = stream.field({ 33, 12, 300 }):with(PLACE)
  local loaded = {}
  for _, axis in ipairs(AXES) do
    loaded["max " .. axis], loaded["sum " .. axis] = true, true
  end
  stream.compare({
    inputs = { a = field, n = (field * 3):astype({ dtype = "u8" }) },
    memory = 350000,
    code = [[
      local results = {}
      for _, axis in ipairs{"x", "y", "z"} do
        results["max " .. axis] = a:max{axis=axis, mask=n}
        results["sum " .. axis] = n:sum{axis=axis}
        results["profile " .. axis] = n:profile{axis=axis}
      end
      for _, border in ipairs{"nearest", "reflect", "mirror", "wrap"} do
        results[border] = n:pad{width={1, 2, 310}, border=border}
      end
      local values, counts = n:unique()
      results.unique = {values:totable(), counts:totable()}
      local few = n:threshold{above=7}
      results.nonzero = {few:nonzero():totable(), few:nonzero{coordinates=true}:totable()}
      results.stack = vox.stack{a, a}
      return results
    ]],
    loaded = loaded,
  })
end)

t.once("they work from the shell", function()
  local v = vox.volume({ size = { 2, 1, 2 }, dtype = "u8", data = { 0, 2, 6, 2 } })
  v:write(t.path("v.nrrd"))
  for _, line in ipairs({
    "max v.nrrd top.nrrd axis=z",
    "min v.nrrd low.nrrd --axis z",
    "stack low.nrrd top.nrrd both.nrrd stream=true",
    "pad both.nrrd out.nrrd width=1,0,0 border=nearest",
    "sum v.nrrd sum.csv",
  }) do
    engine.run(0, { line:match(("(%S+) "):rep(select(2, line:gsub(" ", ""))) .. "(%S+)") })
  end
  t.equal(vox.read(t.path("out.nrrd")), { 0, 0, 2, 2, 6, 6, 2, 2 })
  t.equal(vox.read(t.path("sum.csv"))[1].sum, 10)
  t.contains(engine.run(2, { "max", "v.nrrd", "axis=z" }), "needs a file to write")
  t.equal(engine.run(0, { "unique", "v.nrrd" }), "value,count\n0,1\n2,2\n6,1\n")
  t.equal(engine.run(0, { "nonzero", "v.nrrd" }), "1\n2\n3\n")
  t.contains(engine.run(0, { "profile", "v.nrrd" }), "index,position,mean,voxels\n0,0")
end)
