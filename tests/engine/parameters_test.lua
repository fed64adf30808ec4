-- Parameters, through the compiler. tests/unit has the text that they fill in.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local ONE, array = engine.ONE, engine.array

t.case("literals reach the kernel exactly", function()
  local floats = { 0.1, 1 / 3, 16777217, 3.4028234e38, 1.4e-45, -math.huge, 0 / 0, 1e10, -0.0 }
  local doubles = { 0.1, 1 / 3, 2 ^ 53 + 2, 1.7976931348623157e308, 5e-324, math.huge, 0 / 0 }
  local head, body, params = {}, {}, { SIDE = 512 / 2, LOW = math.mininteger, STEP = -3 }
  for kind, values in pairs({ float = floats, double = doubles }) do
    for i, value in ipairs(values) do
      params[kind .. i] = value
      head[#head + 1] = ("// %%param %s%d %s\n"):format(kind, i, kind)
      body[#body + 1] = ("%ss[%d] = %%(%s%d)s;\n"):format(kind, i - 1, kind, i)
    end
  end
  table.sort(head)
  table.sort(body)
  local source = table.concat(head)
    .. [[
    // %param LOW integer
    __global__ void f(float *floats, double *doubles, long long *integers) {
      integers[0] = sizeof(char[%(SIDE)s]), integers[1] = %(LOW)s, integers[2] = 10-%(STEP)s;
  ]]
    .. table.concat(body)
    .. "}"
  local narrow, wide, integers = array("f32", #floats), array("f64", #doubles), array("i64", 3)
  vox.kernel({ source = source, params = params }):launch(ONE, narrow, wide, integers)
  t.equal(narrow, array("f32", floats))
  t.equal(1 / narrow:get(#floats - 1), -math.huge)
  t.equal(wide, doubles)
  t.equal(integers, { 256, math.mininteger, 13 })
end)

local LATE = [[
  // %param T dtype = u8
  // %param H T late = 200
  // %param N integer 1..100000 late = 46341
  // %param BIG integer late = 46341
  // %param F float late = 0.1
  // %param D double late = -0.7
  __global__ void f(double *out, float x) {
    out[0] = %(H)s + %(H)s, out[1] = sizeof(%(H)s) + 10 * sizeof(%(N)s), out[2] = 1000000 / %(N)s;
    out[3] = %(BIG)s * %(BIG)s, out[4] = x * %(F)s + %(F)s * %(F)s, out[5] = x / %(F)s;
    out[6] = x-%(D)s * %(D)s / 3, out[7] = sqrtf(%(F)s);
  }
]]

local function late_results(kernel)
  local out = array("f64", 8)
  kernel:launch(ONE, out, 3)
  return out:totable()
end

t.case("kernels that share a launch-time variant keep their own values", function()
  local kernels = { vox.kernel({ source = LATE, params = { H = 0 } }) }
  local compiles = vox.stats().compiles
  for h = 1, 99 do
    kernels[h + 1] = vox.kernel({ source = LATE, params = { H = h, BIG = h << 20 } })
  end
  t.equal(vox.stats().compiles, compiles)
  for _, h in ipairs({ 7, 99, 7, 7, 1 }) do
    local results = late_results(kernels[h + 1])
    t.equal({ results[1], results[4] }, { 2 * h, h * h << 40 })
  end
  t.equal(kernels[2].specialized, false)
  t.contains(kernels[2].source, "vk_late.p_H + vk_late.p_H")
end)

t.case("the literal and launch-time variants agree bit for bit", function()
  local f = engine.as_f32
  local tenth = f(0.1)
  local expected = { 400, 41, 21, 46341 ^ 2, f(f(3 * tenth) + f(tenth * tenth)), f(3 / tenth) }
  expected[7], expected[8] = 3 - 0.7 * 0.7 / 3, f(math.sqrt(tenth))
  t.equal(late_results(vox.kernel({ source = LATE })), expected)

  local script = ([[
    local k, out = vox.kernel{source=%q}, vox.array{dtype="f64", length=8}
    k:launch({over=1, block=1}, out, 3)
    print(k.specialized, ("%%a "):rep(8):format(table.unpack(out:totable())))
  ]]):format(LATE)
  local printed = "true\t" .. ("%a "):rep(8):format(table.unpack(expected)) .. "\n"
  t.equal(engine.run(0, { "--specialize", "-e", script, VOXKILN_CACHE = "own" }), printed)
  -- Once it is in the cache, the literal one is preferred.
  t.equal(engine.run(0, { "--no-compile", "-e", script, VOXKILN_CACHE = "own" }), printed)
end)

t.case("a bad parameter names the script, the template's line and the value", function()
  for phrase, params in pairs({
    ["source:2: the parameter H is 256, but must fit u8"] = { H = 256 },
    ["source:3: the parameter N is '1; f()', but must be a number"] = { N = "1; f()" },
    ["has no parameter h; did you mean H?"] = { h = 1 },
    ["the parameter F must be a number or a string, not a table"] = { F = {} },
    ["params must be named"] = { 1 },
  }) do
    t.fails(function()
      vox.kernel({ source = LATE, params = params })
    end, "parameters_test.lua:", phrase)
  end
end)

t.case("source is the filled text, and ptx its PTX", function()
  local source = "__global__ void answer(int *out) { *out = %(A)s %% 100000; }"
  local kernel = vox.kernel({ source = source, params = { A = 154321 } })
  t.equal(kernel.source, "__global__ void answer(int *out) { *out = 154321 % 100000; }")
  t.equal({ kernel.entry, kernel.specialized }, { "answer", true })
  t.need_nvrtc()
  t.contains(kernel.ptx, ".entry _Z6answerPi", "54321")
  assert(#kernel.ptx < 2000, "the prelude has left its own things in the PTX")
end)
