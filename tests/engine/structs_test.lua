-- Namespaces, __device__ variables, structs by their fields, and surfaces.
local engine = require("support.engine")
local t = require("support.testing")
local uses = require("support.toolkit_uses")
local vox = require("voxkiln")

local ONE, array = engine.ONE, engine.array
local k = engine.kernels(uses.structs)

t.case("kernels and variables are found in namespaces", function()
  local fetch, out = k["astra::fetch"], array("f32", 1)
  fetch:constant("astra::detail::table", { { 1, 2, 3 }, { 4, 500 } })
  fetch:constant("source", array("f32", { 10, 20 }))
  fetch:constant("astra::twin", 3)
  fetch:constant("other::twin", { 9 })
  collectgarbage()
  fetch:launch(ONE, out)
  t.equal(out, { 523 })
  k["other::fetch"]:launch(ONE, out)
  t.equal(out, { 9 })
  t.equal(fetch:constant("table"), { 1, 2, 3, 4, 500, 0 })
  t.fails(function()
    fetch:constant("twin", 1)
  end, "astra::twin", "other::twin")
  t.fails(function()
    return k.fetch
  end, "astra::fetch, other::fetch")
end)

t.case("a __device__ variable keeps what kernels leave in it", function()
  local fetch, out = k["astra::fetch"], array("f32", 1)
  fetch:constant("source", array("f32", 2))
  fetch:constant("calls", 100)
  for _ = 1, 2 do
    fetch:launch(ONE, out)
    k["other::fetch"]:launch(ONE, out)
  end
  t.equal(fetch:constant("calls"), { 102 })
end)

t.case("without an entry, the one kernel outside namespaces is meant", function()
  local source = [[
    namespace n { __global__ void f(int) {} __global__ void f(float) {} __global__ void g() {} }
    namespace m { __global__ void f(int); __global__ void f(float); __global__ void f(int) {} }
    __global__ void plain(int *out) { *out = 1; }
  ]]
  t.equal(vox.kernel({ source = source }).entry, "plain")
end)

local function job(changes)
  local fields = {
    first = -7,
    flag = true,
    scale = 2,
    shift = { 5 },
    data = t.row({ 10, 20 }),
    size = t.row({ 1 }).size,
    items = { { 1, 2 }, { tag = 3, weight = 0.5 } },
    real = 1.5,
    out = array("f32", 9),
  }
  for name, value in pairs(changes or {}) do
    fields[name] = value ~= "none" and value or nil
  end
  return fields
end
local EXPECTED = { -7, 1, 40, 5, 0, 1, 3, 0.5, 1.5 }

t.case("a struct is given by its fields, with volumes for its pointers", function()
  local fields = job()
  k.given:launch(ONE, 0, fields)
  t.equal(fields.out, EXPECTED)
end)

t.case("a volume that a constant points at stays apart from its copies", function()
  local out = vox.volume({ size = { 9, 1, 1 } })
  k.from_constant:constant("kept", job({ out = out }))
  local earlier = out:with({ unit = "mm" })
  collectgarbage()
  k.from_constant:launch(ONE)
  t.equal(out, EXPECTED)
  t.equal(earlier:count(), 0)
  out:free()
  t.fails(function()
    k.from_constant:launch(ONE)
  end, "freed")
end)

t.case("a wrong, missing or unknown field is named", function()
  for phrase, changes in pairs({
    ["(job) lacks its field scale"] = { scale = "none" },
    ["(job) has no field absent; it has first, flag, scale, shift,"] = { absent = 1 },
    ["(job.first) must be i16"] = { first = 40000 },
    ["(job.data) must be a volume or an array of f32, not"] = { data = array("u8", 2) },
    ["(job.shift) holds 2 values, not 3"] = { shift = { 1, 2, 3 } },
    ["(job.items[2].weight) must be f64"] = { items = { { 1, 2 }, { 1, "x" } } },
    ["(job.items[1]) has tag twice"] = { items = { { 1, 2, tag = 1 } } },
  }) do
    t.fails(function()
      k.given:launch(ONE, 0, job(changes))
    end, "kernel given: argument 2 " .. phrase)
  end
end)

t.case("a list serves for a const pointer, once or as an array", function()
  local out, items = array("f64", 1), { { 0, 0 }, { tag = 3, weight = 0.5 } }
  k.weigh:launch(ONE, out, items, { { 0, 0 }, { 10, 0 } })
  t.equal(out, { 11.5 })
  local kept = k.weigh:array("items", items)
  t.equal(#kept, 32)
  t.equal(k.weigh:bytes("items", items), ("<i8di8d"):pack(0, 0, 3, 0.5))
  k.weigh:launch(ONE, out, kept, k.weigh:array("pairs", { 0, 0, 20, 0 }))
  t.equal(out, { 21.5 })
  t.fails(function()
    k.weigh:launch(ONE, { 0 }, kept, { 0, 0, 0, 0 })
  end, "argument 1 (out) must be a volume or an array of f64")
  t.fails(function()
    k.weigh:array("gone", {})
  end, "has no pointer called gone")
end)

t.case("a struct with bit-fields takes only its bytes", function()
  local out = array("i32", 1)
  k.bits:launch(ONE, out, ("<i4"):pack(5 << 4))
  t.equal(out, { 5 })
  t.fails(function()
    k.bits:launch(ONE, out, { low = 0, high = 5 })
  end, "as a string of 4 bytes")
end)

t.case("kernels write to surfaces, which can be sampled and read back", function()
  local s = engine.kernels(uses.surfaces)
  local v = vox.volume({ size = { 2, 1, 2 }, spacing = 3, data = { 1, 2, 3, 4 } })
  local surface, out = v:texture({ surface = true }), array("f32", 1)
  s.volume:launch({ grid = 1, block = v.size }, surface)
  t.equal(surface:volume(), { 2, 4, 6, 8 })
  t.equal(surface:volume().spacing, v.spacing)
  t.equal(v, { 1, 2, 3, 4 })
  s.sample:launch(ONE, out, surface)
  t.equal(out, { 3 })

  local layers = vox.volume({ size = { 3, 1, 2 }, dtype = "u16" }):texture({
    layout = "layered",
    surface = true,
  })
  s.layers:launch({ grid = 1, block = 3 }, layers,
    t.row({ 7, 8, 9 }, "u16"):texture({ layout = "2d", surface = true }))
  t.equal(layers:volume(), { 0, 0, 0, 8, 9, 9 })
  t.fails(function()
    s.volume:launch(ONE, v:texture())
  end, "a texture made with surface=true")
end)
