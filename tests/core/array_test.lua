-- What arrays can do on the device, against Lua's own loops and sort.
local t = require("support.testing")
local vox = require("voxkiln")

local NAN = 0 / 0

local function array(name, data)
  return vox.array({ dtype = name, data = data })
end

t.case("statistics take an array", function()
  local a = array("f32", { 8, NAN, 0, 2, 6 })
  t.equal({ a:sum(), a:min(), a:max(), a:mean(), a:count() }, { 16, 0, 8, 4, 3 })
  t.equal({ a:std(), a:percentile({ q = 25 }) }, { math.sqrt(10), 1.5 })
  t.equal({ a:histogram({ bins = 2 }) }, { { 2, 2 }, { 0, 4, 8 } })
  t.equal(a:astype({ dtype = "u8" }), { 8, 0, 0, 2, 6 })
  t.fails(function() a:sum({ axis = "x" }) end, "no axes")
  t.fails(function() a:sum({ mask = t.row({ 1, 1, 1, 1, 1 }) }) end, "such as a mask")
end)

t.case("an empty array is no special case", function()
  local a = array("f32", {})
  t.equal({ a:sum(), a:max(), a:mean(), a:percentile({ q = 5 }) }, { 0, NAN, NAN, NAN })
  t.equal({ #a:sort({ descending = true }), #a:unique(), #a:nonzero() }, { 0, 0, 0 })
  t.equal({ #a:astype({ dtype = "u8" }), #t.row({ 0 }):nonzero() }, { 0, 0 })
end)

for _, name in ipairs({ "u8", "i64", "f32" }) do
  t.case("sort, unique and nonzero of " .. name, function()
    local data, sorted, places, values, counts = {}, {}, {}, {}, {}
    for i = 1, 2500 do
      data[i] = name == "u8" and math.random(0, 40) or math.random(-20, 20) << 40
      sorted[i], places[#places + 1] = data[i], data[i] ~= 0 and i - 1 or nil
    end
    table.sort(sorted)
    for i, value in ipairs(sorted) do
      if value ~= sorted[i - 1] then
        values[#values + 1], counts[#counts + 1] = value, 0
      end
      counts[#counts] = counts[#counts] + 1
    end
    local a = array(name, data)
    t.equal({ a:sort(), a:nonzero(), a:unique() }, { sorted, places, values, counts })
    t.equal(a, data, "the array itself")
  end)
end

t.case("NaN sorts last either way, and is one value", function()
  local a = array("f32", { NAN, 1, -0.0, NAN, 3, 0 })
  t.equal(a:sort({ descending = true }), { 3, 1, 0, 0, NAN, NAN })
  t.equal({ a:unique() }, { { 0, 1, 3, NAN }, { 2, 1, 1, 2 } })
  t.fails(function() a:sort({ by = "n" }) end, "by= is for a table")
  t.fails(function() vox.table({ { n = 1 } }):sort() end, "needs by")
end)

t.case("nonzero gives a volume's indices or coordinates", function()
  local m = vox.volume({ size = { 5, 4, 3 }, dtype = "u8" }):set(4, 0, 0, 9):set(1, 3, 2, 1)
  t.equal({ m:nonzero(), m:nonzero({ coordinates = true }) }, { { 4, 56 }, { 4, 0, 0, 1, 3, 2 } })
end)

t.case("an array becomes a volume, and the two then change apart", function()
  local a = array("u8", { 1, 2, 3, 4, 5, 6 })
  local v = vox.volume({ size = { 3, 2 }, data = a })
  a:set(4, 99)
  t.equal({ v.dtype, v:get(1, 1), v:set(0, 0, 0, 7) and a:get(0) }, { "u8", 5, 1 })
  local streamed = vox.volume({ size = { 3, 2 }, data = a, dtype = "f32", stream = true })
  t.equal({ streamed.dtype, streamed.streamed, streamed:sum() }, { "f32", true, 115 })
  t.fails(function() vox.volume({ size = { 3, 3 }, data = a }) end, "6 values", "9 voxels")
end)

t.case("arrays become a mesh, once they are checked", function()
  local function triangle(changes)
    local o = { vertices = array("f32", { 0, 0, 0, 2, 0, 0, 0, 2, 0 }), faces = { { 0, 1, 2 } } }
    for name, value in pairs(changes) do
      o[name] = value
    end
    return vox.mesh(o)
  end
  local faces = array("u32", { 0, 1, 2 })
  local m = triangle({ faces = faces, values = array("u8", { 1, 2, 3 }) })
  faces:set(2, 1000000)
  t.equal({ m:area(), m.faces, m.values }, { 2, { 0, 1, 2 }, { 1, 2, 3 } })
  t.equal(triangle({ faces = array("i64", { 2, 1, 0 }), vertices = m.vertices }):area(), 2)
  for phrase, changes in pairs({
    ["from 0 to 2, but has 3"] = { faces = array("u32", { 0, 1, 3 }) },
    ["but has -1"] = { faces = array("i64", { 0, 1, -1 }) },
    ["integer type"] = { faces = array("f32", { 0, 1, 2 }) },
    ["has 2 in all"] = { faces = array("u32", { 0, 1 }) },
    ["finite numbers, but has"] = { vertices = array("f32", { 0, NAN, 0 }) },
    ["but has inf"] = { normals = array("f32", { 0, math.huge, 0 }) },
    ["values has 1 items"] = { values = array("f32", { 0 }) },
  }) do
    t.fails(function() triangle(changes) end, phrase)
  end
end)
