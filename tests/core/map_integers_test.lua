-- Whole numbers in vox.map, against Lua's integers and against answers worked out with Python's.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local BIG, NAN = 1 << 53, 0 / 0

-- Each case is an expression and the same in Lua. They share one kernel.
local function check(name, draw, dtype, cases)
  local a, left = t.volume({ 40, 1, 1 }, name, draw)
  local b, right = t.volume({ 40, 1, 1 }, name, draw)
  local text, outputs = "", {}
  for i, case in ipairs(cases) do
    text, outputs[i] = ("%s r%d = %s;"):format(text, i, case[1]), "r" .. i
  end
  local results = { vox.map(text, { a = a, b = b }, { outputs = outputs, dtype = dtype }) }
  for i, case in ipairs(cases) do
    local f = assert(load("local a, b = ... return " .. (case[2] or case[1])))
    t.equal(results[i], engine.list(#left, function(k)
      return f(left[k + 1], right[k + 1])
    end), case[1])
  end
end

t.case("bits of 16-bit voxels survive f32", function()
  local a, b = t.row({ 65535, 40000 }, "u16"), t.row({ 65535, 12345 }, "u16")
  t.equal(vox.map("(a<<16|b)&255", { a = a, b = b }), { 255, 57 })
  check("u16", function()
    return math.random(0, 65535)
  end, "f32", {
    { "(a * 65536 + b) & 255" },
    { "(a << 16 | b) >> 9 & 1023" },
    { "(a << 16 | b) - (a << 16)" },
    { "a * b % 1009" },
    { "a & 0xFFFFFFFE" },
    { "~(a << 12) & 4095" },
    { "a * b + 1 > b * a", "1" },
    { "a * b + 1 - b * a ? 5 : 6", "5" },
    { "floor((a * 65536 + b) / 1000)", "(a * 65536 + b) // 1000" },
    { "(1 << (b & 63) | a) & 255" },
  })
end)

t.case("64-bit voxels keep every digit", function()
  check("i64", function()
    return math.random(-1 << 61, 1 << 61)
  end, "i64", {
    { "a" },
    { "a + b - 1" },
    { "a > b ? -a : b", "a > b and -a or b" },
    { "max(a, b) - abs(a)", "math.max(a, b) - math.abs(a)" },
    { "a + 1 > a && a != a - 1", "1" },
    { "a % 1000003", "math.fmod(a, 1000003)" },
    { "a >> 7", "a // 128" },
    { "a & b | 5" },
    { "a & 0xFFFFFFFFFFFFFF0F" },
    { "a * b & 0xffffffffffff" },
    { "floor(a / -1000)", "a // -1000" },
    { "ceil(a / 1000)", "-(-a // 1000)" },
    { "(int)(a * 4096 / 8192)", "(a - math.fmod(a, 2)) // 2" },
    { "(a << 40) >> 41", "a // 2" },
    { "a - 9007199254740993" },
  })
end)

t.case("a number is compared exactly with 64-bit voxels", function()
  local a = t.row({ BIG, BIG + 1, -BIG - 1 }, "i64")
  t.equal(vox.map("a == t", { a = a, t = BIG + 1 }), { 0, 1, 0 })
  t.equal(vox.map("a == t", { a = a, t = -BIG - 1 }), { 0, 0, 1 })
  t.equal(vox.map("a == t", { a = a, t = 2.0 ^ 53 }), { 1, 0, 0 })
  t.equal(vox.map("a[1,0] - a", { a = a }, { border = "constant", value = -BIG + 2 }):get(2), 3)
end)

t.case("exact results saturate, and what is divided by 0 is as for floats", function()
  local a = t.row({ math.maxinteger, math.mininteger, 3 }, "i64")
  local text = [[
    sum = a + a; cube = a * a * a; rest = a % (a - 3); down = floor(a / (a - 3));
    top = 18446744073709551615 - (a & 1); modulo = (a << 50) % 1000000007
  ]]
  local sum, cube, rest, down, top, modulo = vox.map(text, { a = a }, {
    outputs = { "sum", "cube", "rest", "down", "top", "modulo" },
    dtype = { "i64", "f64", "f64", "f32", "u64", "i32" },
  })
  t.equal(sum, { math.maxinteger, math.mininteger, 6 })
  t.equal(cube, { 2.0 ^ 189, -2.0 ^ 189, 27 })
  t.equal({ rest, down }, { { 3, -2.0 ^ 63, NAN }, { 1, 0, math.huge } })
  t.equal(vox.map("a - 0xFFFFFFFFFFFFFFF0", { a = top }), { 14, 15, 14 })
  t.equal(modulo, { 534549410, -433510734, 696883979 })
end)

t.case("floats beside exact integers are still computed in f32", function()
  local inputs = { a = t.row({ 65535 }, "u16"), f = t.row({ 0.1 }), t = 0.1 }
  t.equal(vox.map("((a << 16 | 1) & 1) + (f > t)", inputs), { 1 })
end)

t.once("slips that C would pass in silence get one warning", function()
  local function warnings(texts)
    local code = [[
      local function row(data, dtype) return vox.volume{size={2, 1, 1}, dtype=dtype, data=data} end
      local inputs = {a=row({5, 2}, "u8"), m=row({0, 1}, "u8"), f=row({1, 0}), w=row({1, 2}, "i64")}
      for _, text in ipairs{"%s"} do
        vox.map(text, inputs)
        vox.map(text, inputs)
      end
    ]]
    return engine.run(0, { "-e", code:format(table.concat(texts, '", "')) })
  end
  local output = warnings({ "(1<a<3) + a*~m", "(a == m == 1) + ~f", "~(a > 2) | ~m", "w * w % 7" })
  t.contains(output, "'<' at column 5", "1 < a && a < 3", "'==' at column 9", "2^117")
  t.equal(select(2, output:gsub("warning", "")), 6, output)
  t.equal(select(2, output:gsub("with !", "")), 3, output)
  local sound = "((1 < a) < 3) + (a < 3 == m < 1) + ~a + (m & ~f) + ((~m | f) & 1) + !m"
  t.equal(warnings({ sound }), "")
end)

engine.plain("a list of release 0.1 still covers its expressions", function()
  local cache = "cache"
  local list = t.tests .. "/core/fixtures/version_1_map.list"
  engine.run(0, { "precompile", "--arch=emulate", "--from", list, VOXKILN_CACHE = cache })
  local work = t.read(list):match("\n# It was recorded from: ([^\n]*)")
  local words = { "--device=emulate", "--no-compile", "-e", work, VOXKILN_CACHE = cache }
  t.equal(engine.run(0, words), "15.0\n")
end)
