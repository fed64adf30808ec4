local t = require("support.testing")
local vox = require("voxkiln")

t.case("map matches Lua over whole and partial chunks, with mixed types", function()
  local size = { 43, 17, 13 }
  local a, left = t.volume(size, "u8", function()
    return math.random(0, 255)
  end)
  local b, right = t.volume(size, "f32", function()
    return math.random(-2000, 2000) / 4
  end)
  local flat, indexed = {}, {}
  for i = 1, #left do
    flat[i] = left[i] * 2 + right[i] > 100.25 and 1 or 0
    indexed[i] = i - 1 + left[i]
  end
  t.equal(vox.map("a * 2 + b > t", { a = a, b = b, t = 100.25 }, { dtype = "u8" }), flat)
  t.equal(vox.map("(z * 17 + y) * 43 + x + a", { a = a }, { dtype = "u32" }), indexed)
end)

t.case("coordinates are right in volumes of any shape", function()
  for _, size in ipairs({
    { 1, 1, 5000 },
    { 1, 5000, 1 },
    { 5000, 1, 1 },
    { 3, 7, 499 },
    { 257, 2, 17 },
  }) do
    local inputs = { nx = size[1], ny = size[2] }
    local indices = vox.map("(z * ny + y) * nx + x", inputs, { like = vox.grid({ size = size }) })
    for i, value in ipairs(indices:totable()) do
      t.equal(value, i - 1)
    end
  end
end)

t.case("the syntax is C's, with real division", function()
  local cases = {
    { "1 / 2 + a / 4", 2.25 },
    { "a % 4 - -a * 2", 17 },
    { "1 + 2 < 4 == 1 && !(a > 9) || 0", 1 },
    { "a > 9 ? 1 : a > 5 ? 2 : 3", 2 },
    { "(a & 5 | 0x10) + (a << 2) + (a >> 1) + ~0", 51 },
    { "(int)(a / 2) + (int)-1.5f + 1e1 + .5", 12.5 },
    { "clamp(a, 0, 5) + min(a, 1) + max(a, 8) + abs(-a) + pow(2, 3) + sqrtf(16)", 33 },
    { "isnan(max(nan, a)) + isinf(inf) + floor(pi) + fmax(nan, a)", 12 },
  }
  -- One kernel for all: the voxel at x evaluates case x.
  local text, expected = "0", {}
  for i, case in ipairs(cases) do
    text, expected[i] = ("x == %d ? (%s) : %s"):format(i - 1, case[1], text), case[2]
  end
  t.equal(
    vox.map(text, { a = vox.volume({ size = { #cases, 1, 1 }, dtype = "u8", fill = 7 }) }),
    expected
  )
end)

t.case("the result is rounded and saturated, and wide integers keep their digits", function()
  t.equal(
    vox.map("a * 100", { a = t.row({ -1, 0.015, 3, 0 / 0 }) }, { dtype = "u8" }),
    { 0, 2, 255, 0 }
  )
  t.equal(
    vox.map("int + 1", { int = t.row({ 4000000001 }, "u32") }, { dtype = "u32" }),
    { 4000000002 }
  )
end)

t.case("other numbers and other sizes compile nothing", function()
  local function run(length, level)
    return vox.map(
      "a > level",
      { a = vox.volume({ size = { length, 1, 1 }, fill = 5 }), level = level }
    )
  end
  run(1, 0)
  local before = vox.stats()
  for level = 1, 9 do
    t.equal(run(level + 1, level):get(level), level < 5 and 1 or 0)
  end
  t.equal({ vox.stats().compiles, vox.stats().cache_hits }, { before.compiles, before.cache_hits })
end)

t.once("a mistake in an expression is named, and no other code gets through", function()
  local a = t.row({ 1 })
  for text, phrase in pairs({
    ["a ^ 2"] = "use pow(a, b)",
    ["a ** 2"] = "use pow(a, b)",
    ["a > 1 and a < 2"] = "use &&",
    ["a = 1"] = "use ==",
    ["aa + 1"] = "did you mean a?",
    ["sqr(a)"] = "did you mean sqrt?",
    ["pow(a)"] = "takes 2 arguments, not 1",
    ["(a + 1"] = "expected ')', but found the end",
    ["a; }"] = "';' at column 2",
    [""] = "expected a value",
    [("("):rep(500)] = "nested",
  }) do
    t.fails(function()
      vox.map(text, { a = a })
    end, "map_test.lua:", "map: ", phrase)
  end
  for phrase, inputs in pairs({
    ["or like="] = { a = 1 },
    ["voxel's indices"] = { x = a },
    ["a volume or a number"] = { a = "1" },
  }) do
    t.fails(function()
      vox.map("1", inputs)
    end, phrase)
  end
end)
