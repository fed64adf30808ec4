local t = require("support.testing")
local vox = require("voxkiln")

local function pixels(p)
  local list = {}
  for y = 0, p.size[2] - 1 do
    for x = 0, p.size[1] - 1 do
      list[#list + 1] = { p:get(x, y) }
    end
  end
  return list
end

local function greys(p)
  local list = pixels(p)
  for i, rgb in ipairs(list) do
    t.equal(rgb, { rgb[1], rgb[1], rgb[1] })
    list[i] = rgb[1]
  end
  return list
end

local function numbered()
  return t.volume({ 2, 3, 4 }, "u8", function(x, y, z)
    return x + 10 * y + 50 * z
  end)
end

local AS_IS = { 0, 255 }

t.case("a slice across each axis, by default the middle one in z", function()
  local v = numbered()
  t.equal(greys(v:picture({ window = AS_IS })), { 100, 101, 110, 111, 120, 121 })
  t.equal(greys(v:picture({ y = 1, window = AS_IS })), { 10, 11, 60, 61, 110, 111, 160, 161 })
  local p = v:picture({ x = 1, window = AS_IS })
  t.equal({ p.size, (p:get(2, 3)), tostring(p) }, { { 3, 4 }, 171, "picture 3 x 4" })
end)

t.case("the window is the slice's finite range, unless given", function()
  local v = t.row({ -10, 0, 40, 0 / 0, math.huge, -math.huge })
  t.equal(greys(v:picture()), { 0, 51, 255, 0, 255, 0 })
  t.equal(greys(v:picture({ window = { -1, 4 } })), { 0, 51, 255, 0, 255, 0 })
  t.equal(greys(numbered():picture({ z = 3 })), { 0, 12, 121, 134, 243, 255 })
  for value, grey in pairs({ [0] = 0, [1] = 255, [-1] = 0 }) do
    t.equal(greys(t.row({ value }):picture()), { grey })
  end
  t.equal(greys(t.row({ 0 / 0 }):picture()), { 0 })
end)

t.case("pixels are square, and zoom scales them", function()
  local v = numbered():with({ spacing = { 1, 2, 3 } })
  local p = v:picture({ z = 0, window = AS_IS })
  t.equal(greys(p), { 0, 1, 0, 1, 10, 11, 10, 11, 20, 21, 20, 21 })
  t.equal(v:picture({ x = 0, zoom = 10 }).size, { 30, 60 })
  t.equal(greys(v:picture({ z = 0, zoom = 1e-9, window = AS_IS })), { 11 })
end)

t.case("a mask has one colour", function()
  local v, mask = t.row({ 0, 100, 100 }, "u8"), t.row({ 255, 255, 0 }, "u8")
  local function show(color, opacity)
    return pixels(v:picture({ overlay = mask, window = AS_IS, color = color, opacity = opacity }))
  end
  t.equal(show(), { { 153, 0, 0 }, { 193, 40, 40 }, { 100, 100, 100 } })
  t.equal(show("cyan", 1)[2], { 0, 255, 255 })
  t.equal(show({ 0.2, 0.4, 1 }, 1)[1], { 51, 102, 255 })
end)

t.case("labels have distinct colours that depend on the label alone", function()
  local labels = t.volume({ 40, 1, 2 }, "f32", function(x, _, z)
    return z == 0 and x or 39 - x
  end)
  local function show(z)
    return pixels(labels:picture({ z = z, overlay = labels, opacity = 1 }))
  end
  local colours, reversed, seen = show(0), show(1), {}
  t.equal(colours[1], { 0, 0, 0 })
  for i = 2, 40 do
    local a, b, key = colours[i], colours[i - 1], table.concat(colours[i], " ")
    assert(math.abs(a[1] - b[1]) + math.abs(a[2] - b[2]) + math.abs(a[3] - b[3]) > 150, key)
    assert(not seen[key], key)
    seen[key] = true
    t.equal(reversed[41 - i], a)
  end
end)

t.case("a picture is written as RGB", function()
  local v = t.row({ 0, 100 }, "u8")
  local p <close> = v:picture({ window = AS_IS, overlay = v, color = { 0.2, 0.4, 1 }, opacity = 1 })
  for _, name in ipairs({ "a.png", "a.tif" }) do
    p:write(t.path(name))
    for channel, value in ipairs({ 51, 102, 255 }) do
      t.equal(vox.read(t.path(name), { channel = channel - 1 }), { 0, value })
    end
  end
end)

t.case("bad options are named", function()
  local v = numbered()
  for phrase, options in pairs({
    ["z must be from 0 to 3, not 4"] = { z = 4 },
    ["one of x, y and z"] = { x = 0, z = 0 },
    ["low below its high"] = { window = { 1, 1 } },
    ["limit of 2^28 pixels"] = { zoom = 1e300 },
    ["differ in size"] = { overlay = t.row({ 1 }) },
    ["color must be one of blue"] = { color = { 255, 0, 0 } },
  }) do
    t.fails(function()
      v:picture(options)
    end, phrase)
  end
  t.fails(function()
    v:picture():get(2, 0)
  end, "from 0, 0 to 1, 2")
end)
