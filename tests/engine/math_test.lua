-- CUDA's math library and intrinsics, against Lua's own arithmetic and known values.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local exp, log, sqrt, pi, nan, inf = math.exp, math.log, math.sqrt, math.pi, 0 / 0, math.huge

-- A row is an expression and its value. I(), U(), L(), F() and D() hide a number of that type from
-- the compiler, so that the device itself computes.
local function evaluate(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    lines[i] = ("out[%d] = %s;"):format(i - 1, row[1])
  end
  local out = engine.array("f64", #rows)
  local kernel = vox.kernel({
    params = { BODY = table.concat(lines, "\n") },
    source = [[
      template <class T> __device__ T hide(T x) { volatile T hidden = x; return hidden; }
      #define I hide<int>
      #define U hide<unsigned>
      #define L hide<long long>
      #define F hide<float>
      #define D hide<double>
      __global__ void f(double *out) { int n; float s, c; double u, v; %(BODY)s }
    ]],
  })
  kernel:launch(engine.ONE, out)
  return out:totable()
end

local function check(rows, tolerance)
  for i, value in ipairs(evaluate(rows)) do
    t.near(value, rows[i][2], rows[i][3] or tolerance, rows[i][1])
  end
end

t.case("library functions, for float and double", function()
  local x, rows = 0.75, {}
  local functions = {
    { sqrt = sqrt(x), rsqrt = 1 / sqrt(x), cbrt = x ^ (1 / 3), fabs = x },
    { exp = exp(x), exp2 = 2 ^ x, exp10 = 10 ^ x, expm1 = exp(x) - 1 },
    { log = log(x), log2 = log(x, 2), log10 = log(x, 10), log1p = log(1 + x) },
    { sin = math.sin(x), cos = math.cos(x), tan = math.tan(x) },
    { sinpi = sqrt(0.5), cospi = -sqrt(0.5) },
    { asin = math.asin(x), acos = math.acos(x), atan = math.atan(x) },
    {
      sinh = (exp(x) - exp(-x)) / 2,
      cosh = (exp(x) + exp(-x)) / 2,
      tanh = 1 - 2 / (exp(2 * x) + 1),
    },
    { asinh = log(2), atanh = log(7) / 2, erf = 0.7111556336535151, erfc = 0.2888443663464849 },
    { tgamma = 1.2254167024651776, lgamma = log(1.2254167024651776) },
    { floor = 0, ceil = 1, trunc = 0, round = 1, rint = 1, nearbyint = 1 },
  }
  local of_two = {
    { pow = x ^ -2, atan2 = math.atan(x, -2), hypot = sqrt(x * x + 4), fmod = x, remainder = x },
    { copysign = -x, fdim = x + 2, fmin = -2, fmax = x },
  }
  for arguments, groups in pairs({ ["(@(.75))"] = functions, ["(@(.75), @(-2))"] = of_two }) do
    for _, group in ipairs(groups) do
      for name, value in pairs(group) do
        local floats, doubles = arguments:gsub("@", "F"), arguments:gsub("@", "D")
        rows[#rows + 1] = { name .. "f" .. floats, value, 2e-6 }
        rows[#rows + 1] = { name .. floats, value, 2e-6 }
        rows[#rows + 1] = { "sizeof " .. name .. floats, 4 }
        rows[#rows + 1] = { name .. doubles, value }
      end
    end
  end
  table.sort(rows, function(a, b)
    return a[1] < b[1]
  end)
  check(rows, 4e-15)
end)

---@format disable-next
t.case("intrinsics and special cases", function()
  check({
    { "__popc(U(0xf0f00001))", 9 }, { "__popcll(L(-2))", 63 },
    { "__clz(I(0))", 32 }, { "__clz(I(255))", 24 }, { "__clzll(L(0))", 64 },
    { "__clzll(L(1))", 63 },
    { "__ffs(I(0))", 0 }, { "__ffs(I(40))", 4 }, { "__ffsll(L(1ll << 40))", 41 },
    { "__brev(U(0x12345678))", 0x1e6a2c48 }, { "__brevll(L(6)) >> 32", 0x60000000 },
    { "__byte_perm(U(0x33221100), U(0x77665544), U(0x0537))", 0x00553377 },
    { "__funnelshift_l(U(0x89abcdef), U(0x01234567), U(40))", 0x23456789 },
    { "__funnelshift_r(U(0x89abcdef), U(0x01234567), U(8))", 0x6789abcd },
    { "__mul24(I(0x1fffffe), I(3))", -6 }, { "__umul24(U(0x1000002), U(3))", 6 },
    { "__mulhi(I(-65536), I(131072))", -2 }, { "__umulhi(U(0xffffffff), U(16))", 15 },
    { "__mul64hi(L(-(1ll << 40)), L(1ll << 30))", -64 }, { "__umul64hi(L(-1), L(16))", 15 },
    { "__sad(I(-3), I(4), U(10))", 17 }, { "__usad(U(9), U(4), U(10))", 15 },
    { "abs(I(-3))", 3 }, { "llabs(L(-(1ll << 40)))", 2 ^ 40 }, { "abs(F(-1.5))", 1.5 },
    { "min(I(-1), U(1))", 1 }, { "max(L(-1), L(1ll << 40))", 2 ^ 40 },
    { "min(F(NAN), F(2))", 2 }, { "fmaxf(F(2), F(NAN))", 2 }, { "fmin(D(NAN), D(NAN))", nan },
    { "sqrt(I(16))", 4 }, { "pow(I(2), I(10))", 1024, 1e-12 }, { "fmax(F(1), I(2))", 2 },
    { "sizeof(sqrt(2)) + sizeof(pow(1.f, 2)) + 100 * sizeof(ldexp(1.f, 2))", 412 },
    { "roundf(F(2.5))", 3 }, { "rintf(F(2.5))", 2 }, { "round(D(-0.5))", -1 },
    { "lrintf(F(3.5))", 4 }, { "llround(D(-2.5))", -3 },
    { "sinpif(F(1001))", 0 }, { "cospi(D(-2.5))", 0 }, { "cospif(F(-3))", -1 },
    { "sinpi(D(-0.5))", -1 }, { "sinpi(D(INFINITY))", nan },
    { "(sincosf(F(1), &s, &c), s / c)", math.tan(1), 1e-6 },
    { "(sincospi(D(0.125), &u, &v), u / v)", math.tan(pi / 8), 1e-15 },
    { "(frexpf(F(48), &n), n)", 6 }, { "modf(F(-2.25), &s)", -0.25 }, { "ldexpf(F(3), I(4))", 48 },
    { "norm3df(F(2), F(3), F(6))", 7, 2e-6 }, { "acosh(D(1.25))", log(2), 1e-15 },
    { "nextafterf(F(1), F(2))", 1 + 2 ^ -23 }, { "FLT_EPSILON + DBL_MIN", 2 ^ -23 },
    { "isnan(F(NAN)) && !isinf(D(NAN)) && isinf(-INFINITY) && !isfinite(F(INFINITY))", 1 },
    { "signbit(F(-0.f)) != 0", 1 }, { "logf(F(0))", -inf }, { "F(FLT_MIN) / F(4)", 2 ^ -128 },
    { "__float2int_rn(F(2.5))", 2 }, { "__float2int_rz(F(-2.7))", -2 },
    { "__float2int_rd(F(-2.1))", -3 }, { "__float2int_ru(F(2.1))", 3 },
    { "__float2int_rn(F(3e9))", 2 ^ 31 - 1 }, { "__float2int_rn(F(NAN))", 0 },
    { "__float2uint_rz(F(-5))", 0 }, { "__float2ll_rd(F(-1e30))", -2 ^ 63 },
    { "__float2ull_ru(F(1.5))", 2 }, { "__double2int_rn(D(-1e10))", -2 ^ 31 },
    { "__double2uint_rd(D(1e10))", 2 ^ 32 - 1 }, { "__double2ll_ru(D(1e15 + 0.5))", 1e15 + 1 },
    { "__double2ull_rz(D(-1))", 0 }, { "__double2float_rn(D(16777217))", 2 ^ 24 },
    { "__int2float_rn(I(16777219))", 16777220 }, { "__ll2float_rn(L(-3))", -3 },
    { "__float_as_int(F(-2))", -2 ^ 30 }, { "__float_as_uint(F(1))", 0x3f800000 },
    { "__int_as_float(I(0x3fc00000))", 1.5 }, { "__uint_as_float(U(0xff800000))", -inf },
    { "__double_as_longlong(D(2))", 2 ^ 62 }, { "__longlong_as_double(L(1))", 5e-324 },
    { "__saturatef(F(1.5))", 1 }, { "__saturatef(F(NAN))", 0 },
    -- Only fma rounds once.
    { "F(4097) * F(4097) - F(16785408)", 0 }, { "fmaf(F(4097), F(4097), F(-16785408))", 1 },
    { "__fmaf_rn(F(4097), F(4097), F(-16785408))", 1 }, { "__fma_rn(D(2), D(3), D(4))", 10 },
    { "__fsub_rn(__fmul_rn(F(3), F(5)), __fadd_rn(F(1), __fdiv_rn(F(1), F(4))))", 13.75 },
    { "__dsub_rn(__dmul_rn(D(3), D(5)), __dadd_rn(D(1), __ddiv_rn(D(1), D(4))))", 13.75 },
    { "__frcp_rn(F(8)) + __fsqrt_rn(F(9)) + __frsqrt_rn(F(16)) + __dsqrt_rn(D(100))", 13.375 },
    { "__expf(F(1))", exp(1), 1e-5 }, { "__exp10f(F(0.5))", sqrt(10), 1e-5 },
    { "__logf(F(3))", log(3), 1e-5 }, { "__log2f(F(8))", 3, 1e-5 }, { "__log10f(F(100))", 2, 1e-5 },
    { "__sinf(F(1))", math.sin(1), 1e-5 }, { "__cosf(F(1))", math.cos(1), 1e-5 },
    { "__tanf(F(1))", math.tan(1), 1e-5 }, { "__powf(F(2), F(1.5))", sqrt(8), 1e-5 },
    { "(__sincosf(F(1), &s, &c), s / c)", math.tan(1), 1e-5 },
    { "__fdividef(F(1), F(8))", 0.125, 1e-6 },
    { "make_float3(1, 2, 3).z + make_uchar4(1, 2, 3, 4).w", 7 },
    { "alignof(float4) + 100 * alignof(short2) + 10000 * sizeof(double3)", 240416 },
  }, 0)
end)

engine.on("cuda cpu", "%option fmad lets a product and a sum round once", function()
  local out = engine.array("f32", 1)
  local source =
  "// %option fmad\n__global__ void f(float *o, float a, float b) { *o = a * a - b; }"
  if not engine.on_gpu and not t.read("/proc/cpuinfo"):find("%f[%w]fma ") then
    t.skip("this processor has no fused multiply-add")
  end
  vox.kernel({ source = source }):launch(engine.ONE, out, 4097, 16785408)
  t.equal(out, { 1 })
end)
