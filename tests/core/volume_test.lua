-- Making volumes, their elements, conversion and arithmetic.
local dtype = require("voxkiln.base.dtype")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("voxels lie x fastest, and every type holds its limits", function()
  for _, name in ipairs(dtype.names) do
    local low, high = t.limits(name)
    local v = vox.volume({
      size = { 3, 2, 2 },
      dtype = name,
      data = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 },
    })
    t.equal(
      { v:get(1, 0, 0), v:get(0, 1, 0), v:get(0, 0, 1), vox.get(v, 2, 1, 1) },
      { 1, 3, 6, 11 }
    )
    v:set(0, 0, 0, low):set(2, 1, 1, high)
    local tolerance = name == "f32" and 1e23 or 0
    t.near({ v:get(0, 0, 0), v:totable()[12] }, { low, high }, tolerance, name)
    t.near(
      vox.volume({ size = { 4099, 1, 1 }, dtype = name, fill = high }):get(4098),
      high,
      tolerance
    )
  end
  t.equal(vox.volume({ size = { 2, 2 }, dtype = "uint16" }).dtype, "u16")
end)

t.case("a value, a voxel or a size that cannot be is refused", function()
  local v = vox.volume({ size = { 3, 2, 2 }, dtype = "u8" })
  for phrase, attempt in pairs({
    ["256 does not fit u8"] = { v.set, v, 0, 0, 0, 256 },
    ["1.5 does not fit u8"] = { v.fill, v, { value = 1.5 } },
    ["to 2, 1, 1"] = { v.get, v, 3, 0, 0 },
    ["needs x, y and z"] = { v.get, v, 1 },
    ["item 2 of the list is -1"] = { t.row, { 0, -1 }, "u16" },
    ["3 values, but the volume has 4"] = { vox.volume, { size = { 2, 2, 1 }, data = { 1, 2, 3 } } },
    ["needs size= or like="] = { vox.volume },
    ["above 0"] = { vox.volume, { size = { 2, 0, 2 } } },
    ["limit"] = { vox.volume, { size = { 1 << 20, 1 << 20, 1 << 30 } } },
    ["one of u8"] = { vox.volume, { like = v, dtype = "float" } },
  }) do
    t.fails(function()
      attempt[1](table.unpack(attempt, 2))
    end, phrase)
  end
  t.equal(v:sum(), 0)
end)

t.case("a volume's grid cannot be changed behind its back", function()
  local v = vox.volume({ size = { 3, 2, 2 } })
  local size = v.size
  size.x = 9
  t.equal({ size[1], v.size.x }, { 9, 3 })
  t.fails(function()
    v.spacing = 2
  end, "with{spacing=")
end)

t.case("astype rounds halves to even and saturates", function()
  local reals = t.row({ -1e30, -2.5, -0.5, 0.5, 1.5, 254.5, 255.5, 3e9, 1e30, 0 / 0, math.huge })
  t.equal(reals:astype({ dtype = "u8" }), { 0, 0, 0, 0, 2, 254, 255, 255, 255, 0, 255 })
  local low, high = t.limits("i32")
  t.equal(reals:astype({ dtype = "i32" }), { low, -2, 0, 0, 2, 254, 256, high, high, 0, high })
  t.equal(reals:astype({ dtype = "i64" }):totable()[9], math.maxinteger)
  local wide = t.row({ math.mininteger, -129, -1, 200, (1 << 53) + 1 }, "i64")
  t.equal(wide:astype({ dtype = "i8" }), { -128, -128, -1, 127, 127 })
  t.equal(wide:astype({ dtype = "u64" }), { 0, 0, 0, 200, (1 << 53) + 1 })
  t.equal(t.row({ 2.0 ^ 63 }, "u64"):astype({ dtype = "i64" }), { math.maxinteger })
  t.equal(
    t.row({ 1e300, -math.huge }, "f64"):astype({ dtype = "f32" }),
    { (2 - 2 ^ -23) * 2 ^ 127, -math.huge }
  )
end)

t.case("equals compares values exactly, across types", function()
  assert(t.row({ 1, 0 / 0, -0.0 }):equals(t.row({ 1, 0 / 0, 0 })))
  assert(t.row({ 1, 255 }, "u8"):equals(t.row({ 1, 255 })))
  assert(not t.row({ 0, 255 }, "u8"):equals(t.row({ 0 / 0, 255 })))
  assert(not t.row({ (1 << 53) + 1 }, "i64"):equals(t.row({ 1 << 53 }, "f64")))
  assert(not t.row({ 1 }):equals(t.row({ 1 }):with({ spacing = 2 })))
  local long = vox.volume({ size = { 9001, 1, 1 } })
  for _, x in ipairs({ 0, 5000, 9000 }) do
    assert(not long:equals(long:copy():set(x, 0, 0, 1)))
  end
end)

t.case("arithmetic is real, and never wraps", function()
  local a, b = t.row({ 200, 3, 0 }, "u8"), t.row({ 100, 4, 0 }, "u8")
  t.equal(
    { a + b, b - a, a * b, a / b },
    { { 300, 7, 0 }, { -100, 1, 0 }, { 20000, 12, 0 }, { 2, 0.75, 0 / 0 } }
  )
  t.equal({ a - 1, 1 - a, a / 2, 12 / b, -b }, {
    { 199, 2, -1 },
    { -199, -2, 1 },
    { 100, 1.5, 0 },
    t.row({ 0.12, 3, math.huge }),
    { -100, -4, 0 },
  })
  t.equal((a + b).dtype, "f32")
  local wide = t.row({ 16777217 }, "i32") + 2
  t.equal({ wide.dtype, wide:get(0) }, { "f64", 16777219 })
  t.fails(function()
    return a > 1
  end, "threshold")
  t.fails(function()
    return a + {}
  end, "volumes and numbers")
end)

t.case("an array is zeroed, and counts from 0", function()
  local a = vox.array({ dtype = "i32", length = 3 })
  a:set(2, -7)
  t.equal(
    { #a, a.length, a.dtype, a:get(2), a:copy():fill({ value = 4 }), a },
    { 3, 3, "i32", -7, { 4, 4, 4 }, { 0, 0, -7 } }
  )
  t.equal(vox.array({ data = {} }), {})
  t.fails(function()
    a:get(3)
  end, "from 0 to 2")
end)

t.once("files are listed in natural order, whatever their folder is called", function()
  for _, name in ipairs({ "s10.tif", "s9.tif", "S2.tif", "s010b.tif", "notes.txt" }) do
    t.write("run [2]/" .. name, "")
  end
  local names = table.concat(vox.files(t.path("run [2]/*.tif")), " "):gsub("%S*run %[2%]/", "")
  t.equal(names, "S2.tif s9.tif s10.tif s010b.tif")
  t.equal(#vox.files(t.path("run [2]")), 5)
end)
