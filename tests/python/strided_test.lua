-- The copies from and to other libraries' views, which Python itself asks for only on a GPU.
local kit = require("voxkiln.kit")
local strided = require("voxkiln.front.python.strided")
local t = require("support.testing")

t.case("a reversed, unaligned, big-endian view is gathered and scattered", function()
  local bytes = kit.array.from_bytes("-" .. (">I2I2I2I2I2I2"):pack(1, 2, 300, 4, 5, 600))
  local view =
  { bytes = bytes, first = 5, axes = { { 2, 6 }, { 2, -4 } }, element = "u16", is_swapped = true }
  local packed = strided.gather(view, "u16", { size = { 2, 2 } })
  t.equal(packed:totable(), { 300, 600, 1, 4 })
  strided.scatter(view, kit.array.from_list("u16", { 7, 8, 900, 10 }),
    kit.array.from_list("u16", { 0, 8, 0, 0 }))
  t.equal(kit.array.read(bytes), "-" .. (">I2I2I2I2I2I2"):pack(900, 2, 7, 10, 5, 600))
end)

t.case("halves and bfloats keep their values", function()
  local function widened(element, bits)
    local bytes = kit.array.from_bytes(("<I2"):rep(#bits):pack(table.unpack(bits)))
    local axes = { { #bits, 2 } }
    local view = { bytes = bytes, first = 0, axes = axes, element = element, is_swapped = false }
    return strided.gather(view, "f32", #bits):totable()
  end
  t.equal(widened("f16", { 0x3e00, 0x8001, 0x7bff, 0xfc00 }), { 1.5, -2 ^ -24, 65504, -math.huge })
  t.equal(widened("bf16", { 0x3fc0, 0xff80 }), { 1.5, -math.huge })
end)
