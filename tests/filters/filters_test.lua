local reference = require("support.filters")
local t = require("support.testing")
local vox = require("voxkiln")

local function noise(size, name, low, high)
  return t.volume(size, name, function()
    return math.random(low or 0, high or 200)
  end)
end

local function with_border(border, o)
  o.border, o.value = border, border == "constant" and 120 or nil
  return o
end

local function check_gaussian(size, name, o)
  local v, data = noise(size, name)
  t.near(v:gaussian(o), reference.gaussian(data, size, o), 2e-4, o.border)
end

local COMBINE = { dilate = reference.max, erode = reference.min, median = reference.median }

local function check(operation, v, o)
  local offsets = reference.offsets(o.radius, o.shape)
  local expected = reference.filter(v:totable(), v.size, offsets, o, COMBINE[operation])
  local result = v[operation](v, o)
  t.equal(result, expected, ("%s, %s, %s"):format(operation, v, o.border))
  t.equal(result.dtype, v.dtype)
end

t.case("gaussian, with each border, across tiles and on sides shorter than its reach", function()
  for _, border in ipairs(reference.BORDERS) do
    for _, size in ipairs({ { 37, 35, 3 }, { 1, 2, 41 } }) do
      check_gaussian(size, "u8", with_border(border, { sigma = { 0.6, 2, 1 } }))
    end
  end
end)

t.case("a wide gaussian goes axis by axis, even when far wider than the volume", function()
  for _, border in ipairs(reference.BORDERS) do
    check_gaussian({ 5, 3, 34 }, "f32", with_border(border, { sigma = { 11, 2.5, 11 } }))
  end
  check_gaussian({ 1031, 1, 1 }, "f32", { sigma = { 11, 0, 0 }, border = "reflect" })
end)

t.case("gaussian keeps the grid, and wide integers' digits", function()
  local v = vox.volume({ size = { 5, 4, 3 }, dtype = "i32", fill = (1 << 30) + 1, spacing = 2 })
  local blurred = v:gaussian({ sigma = 0.3 })
  t.equal({ blurred.dtype, blurred.spacing.x }, { "f64", 2 })
  t.near(blurred, v, 1e-5)
  t.equal(v:gaussian({ sigma = 0 }).dtype, "f64")
end)

t.case("dilate and erode by a box, with each border", function()
  for _, border in ipairs(reference.BORDERS) do
    local o = with_border(border, { radius = { 1, 1, 1 } })
    check("dilate", noise({ 35, 33, 5 }, "u8"), o)
    check("erode", noise({ 2, 3, 37 }, "u8"), o)
  end
end)

t.case("a box of any radius", function()
  for _, border in ipairs(reference.BORDERS) do
    local v = noise({ 300, 1, 2 }, "u8", 0, 110)
    v:set(math.random(0, 299), 0, 0, 250)
    check("dilate", v, with_border(border, { radius = { 47, 0, 0 } }))
    check("dilate", v:permute({ axes = "zyx" }), with_border(border, { radius = { 0, 0, 41 } }))
  end
  local v = noise({ 50, 43, 45 }, "u8")
  t.equal(v:erode({ radius = 1 << 24 }):max(), v:min())
end)

t.case("a ball and an ellipsoid, with each border", function()
  for _, border in ipairs(reference.BORDERS) do
    local v = noise({ 9, 7, 3 }, "u8")
    check("dilate", v, with_border(border, { radius = { 2, 2, 2 }, shape = "ball" }))
    check("dilate", v, with_border(border, { radius = { 3, 0, 5 }, shape = "ball" }))
  end
  local spot = vox.volume({ size = { 13, 13, 13 }, dtype = "u8" })
  spot:set(6, 6, 6, 1)
  t.equal(spot:dilate({ radius = 5, shape = "ball" }):count(), 515) -- lattice points within 5
end)

-- Specks of `value` on 0, or with `is_holed` the other way round.
local function specks(size, value, is_holed)
  return t.volume(size, "u8", function()
    return (math.random(60) == 1) ~= is_holed and value or 0
  end)
end

t.case("a mask by a ball, with each border, across words and on short sides", function()
  for _, border in ipairs(reference.BORDERS) do
    local o = { shape = "ball", border = border }
    for radius, size in pairs({ [{ 3, 2, 1 }] = { 131, 3, 2 }, [{ 2, 1, 3 }] = { 3, 7, 11 } }) do
      o.radius, o.value = radius, border == "constant" and 255 or nil
      check("dilate", specks(size, 255, false), o)
      o.value = nil
      check("erode", specks(size, 1, true), o)
    end
    local spot = vox.volume({ size = { 200, 2, 1 }, dtype = "u8" })
    spot:set(20, 0, 0, 7)
    o.radius = { 140, 1, 0 }
    check("dilate", spot, o)
  end
end)

t.case("a third value in a mask or its border gets the grey result", function()
  local o = { radius = { 2, 2, 2 }, shape = "ball", border = "nearest" }
  for _, third in ipairs({ 1, 7 }) do
    for _, x in ipairs({ 0, 8 }) do
      local v = vox.volume({ size = { 9, 5, 3 }, dtype = "u8" })
      v:set(4, 0, 0, 3)
      v:set(x, 4, 2, third)
      check("dilate", v, o)
    end
    o.border, o.value = "constant", third
    check("dilate", specks({ 9, 7, 5 }, 3, false), o)
    o.border, o.value = "nearest", nil
  end
end)

t.case("median, by networks and bit by bit, with each border", function()
  for _, border in ipairs(reference.BORDERS) do
    check("median", noise({ 34, 9, 3 }, "f32", -99), with_border(border, { radius = { 1, 1, 1 } }))
    check("median", noise({ 2, 1, 67 }, "f32", -99), with_border(border, { radius = { 1, 1, 1 } }))
    check("median", noise({ 9, 4, 3 }, "f32", -99), with_border(border, { radius = { 3, 4, 1 } }))
  end
  check(
    "median",
    noise({ 5, 4, 9 }, "i64", t.limits("i64")),
    { radius = { 1, 0, 2 }, border = "wrap" }
  )
end)

t.case("a wide median, across blocks, shared among lanes, and by bisection", function()
  check("median", noise({ 259, 2, 1 }, "u16", 0, 65535),
    { radius = { 3, 5, 0 }, border = "mirror" })
  for _, border in ipairs({ "reflect", "constant" }) do
    check("median", noise({ 70, 1, 2 }, "i8", -128, 127),
      with_border(border, { radius = { 22, 2, 4 } }))
    check("median", noise({ 3, 2, 1 }, "f32", -99),
      with_border(border, { radius = { 1600, 1, 0 } }))
  end
  check("median", noise({ 2, 1, 2 }, "u16", 0, 65535), { radius = { 18, 18, 18 }, border = "wrap" })
end)

t.case("a 2D image is filtered in its plane", function()
  local v, data = noise({ 7, 6, 1 }, "u8")
  local o = { radius = 1, border = "constant" }
  local offsets = reference.offsets({ 1, 1, 0 })
  t.equal(v:median(o), reference.filter(data, v.size, offsets, o, reference.median))
  t.equal(v:erode(o), reference.filter(data, v.size, offsets, o, reference.min))
end)

t.case("NaN is passed over by erode, and is the highest value to median", function()
  local nan = 0 / 0
  local v = vox.volume({
    size = { 1, 2, 6 },
    data = { 1, 1, nan, nan, -2, -2, -nan, -nan, nan, nan, nan, nan },
  })
  t.equal(v:erode({ radius = 1 }), { 1, 1, -2, -2, -2, -2, -2, -2, nan, nan, nan, nan })
  t.equal(v:median({ radius = 1 }), { 1, 1, 1, 1, nan, nan, nan, nan, nan, nan, nan, nan })
end)

t.case("opening twice is opening once, and flips and transposes commute", function()
  local v = noise({ 11, 9, 7 }, "u8")
  local o = { radius = 1 }
  for _, operation in ipairs({ "opening", "closing" }) do
    local once = v[operation](v, o)
    assert(not once:equals(v))
    t.equal(once[operation](once, o), once, operation)
    t.equal(vox[operation](v:flip({ axis = "y" }), o), once:flip({ axis = "y" }))
    t.equal(vox[operation](v:permute({ axes = "zxy" }), o), once:permute({ axes = "zxy" }))
  end
  t.equal(v:top_hat(o), v - v:erode(o):dilate(o))
  t.equal(v:top_hat({ radius = 1, dark = true }), v:dilate(o):erode(o) - v)
end)

t.once("top_hat saturates", function()
  t.equal(t.row({ -30000, 30000, -30000 }, "i16"):top_hat({ radius = 1 }), { 0, 32767, 0 })
end)

t.once("bad options are named", function()
  local v = noise({ 3, 3, 3 }, "u8")
  for phrase, call in pairs({
    ["fit the volume's type u8"] = { "erode", radius = 1, border = "constant", value = -1 },
    ['value is for border="constant"'] = { "gaussian", sigma = 1, value = 2 },
    ["more than 2^24 voxels"] = { "median", radius = 1000 },
    ["radius must be one whole number or three"] = { "dilate", radius = 1.5 },
  }) do
    local operation = table.remove(call)
    t.fails(function()
      v[operation](v, call)
    end, operation, phrase)
  end
end)

t.large("every type keeps its extreme values", function()
  for _, name in ipairs(t.dtypes()) do
    local low, high = t.limits(name)
    local extremes = { low, high, 0, 1, 100 }
    local v = t.volume({ 34, 5, 4 }, name, function()
      return extremes[math.random(#extremes)]
    end)
    check("dilate", v, { radius = { 1, 1, 1 }, border = "nearest" })
    check("erode", v, { radius = { 0, 2, 1 }, border = "mirror", shape = "ball" })
    check("median", v, { radius = { 1, 1, 1 }, border = "reflect" })
    check("median", v, { radius = { 0, 0, 5 }, border = "reflect" })
  end
end)

t.large("the radii that take the most registers and shared memory", function()
  check("median", noise({ 33, 9, 7 }, "u16"), { radius = { 2, 2, 2 }, border = "nearest" })
  check("median", noise({ 33, 9, 1 }, "u16"), { radius = { 3, 3, 0 }, border = "nearest" })
  check_gaussian({ 45, 35, 3 }, "f32", { sigma = { 12, 10, 10 }, border = "reflect" })
  check_gaussian({ 45, 35, 3 }, "f64", { sigma = { 5, 12, 5 }, border = "reflect" })
  check_gaussian({ 45, 35, 3 }, "f64", { sigma = { 1, 1, 1 }, border = "wrap" })
end)
