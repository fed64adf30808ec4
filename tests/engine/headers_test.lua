-- CUDA as people write it: the Toolkit's headers, C++'s, their own, and macros and options.
local engine = require("support.engine")
local t = require("support.testing")
local uses = require("support.toolkit_uses")
local vox = require("voxkiln")

local ONE, array, list = engine.ONE, engine.array, engine.list

-- What a kernel `f(double *out)` leaves in `count` numbers.
local function run(o, count, shape)
  local out = array("f64", count)
  vox.kernel(o):launch(shape or ONE, out)
  return out:totable()
end

local function body(head, code)
  return { source = head .. "\n__global__ void f(double *out) {" .. code .. "}" }
end

-- Includes ---------------------------------------------------------------------------------------

t.case("headers may include each other behind guards, to any depth", function()
  for i = 1, 60 do
    local text =
    '#ifndef H%d\n#define H%d\n#include "h%d.h"\n#include "h%d.h"\nconst int h%d = %d;\n#endif'
    t.write(("lib/h%d.h"):format(i), text:format(i, i, i % 60 + 1, (i + 6) % 60 + 1, i, i))
  end
  local o = body("#include <h1.h>", "*out = h1 + h60;")
  o.include = t.path("lib")
  t.equal(run(o, 1), { 61 })
end)

t.case("includes follow the preprocessor's rules", function()
  t.write("a/which.h", "#define WHICH 1\n#include_next <which.h>")
  t.write("b/which.h", "#define NEXT 20")
  t.write("which.h", "#define BESIDE 300")
  t.write("b/chosen.h", "#define CHOSEN 4000")
  t.write("again.h",
    "#if LEVEL == 0\n#undef LEVEL\n#define LEVEL 1\n#include \"again.h\"\n#endif\n+ 1")
  t.write("twice.h", "__global__ void NAME(double *out) { *out = VALUE; }")
  local file = t.write("rules.cu", [[
    #include <which.h>
    #include "which.h"
    #define ALIAS HEADER
    #include ALIAS
    #if __has_include("gone.h") || !__has_include(<chosen.h>)
    #include "gone.h"
    #endif
    #define LEVEL 0
    __global__ void f(double *out) {
      out[0] = WHICH + NEXT + BESIDE + CHOSEN;
      out[1] = 0
    #include "again.h"
      ;
    }
    #define NAME first
    #define VALUE 1
    #include "twice.h"
    #undef NAME
    #undef VALUE
    #define NAME second
    #define VALUE 2
    #include "twice.h"
  ]])
  local o = { file = file, entry = "f", include = { t.path("a"), t.path("b") } }
  o.defines = { HEADER = '"chosen.h"' }
  t.equal(run(o, 2), { 4321, 2 })
  o.entry = "second"
  t.equal(run(o, 1), { 2 })
end)

t.case("a change to a header, a macro, a folder or an option is compiled", function()
  t.write("a/n.h", "#define N 1")
  t.write("b/n.h", "#define N 2")
  local o = body("#include <n.h>", "out[0] = N; out[1] = M; float x = out[2]; out[2] = x * x - 1;")
  local function results(include, defines, options)
    o.include, o.defines, o.options = include, defines, options
    local out = array("f64", { 0, 0, 1 + 2 ^ -12 })
    vox.kernel(o):launch(ONE, out)
    return out
  end
  t.equal(results(t.path("a"), { M = 3 }), { 1, 3, 2 ^ -11 })
  t.equal(results(t.path("a"), { M = 0.5 }), { 1, 0.5, 2 ^ -11 })
  t.equal(results({ t.path("b"), t.path("a") }, { M = "1+1" }), { 2, 2, 2 ^ -11 })
  t.write("a/n.h", "#define N 7")
  t.equal(results(nil, nil, { "-I", t.path("a"), "-DM", "-std=c++11" }), { 7, 1, 2 ^ -11 })
  if engine.on_gpu then
    t.equal(results(t.path("a"), { M = 3 }, "--use_fast_math"), { 7, 3, 2 ^ -11 + 2 ^ -24 })
  end
end)

t.case("macros with short names leave the prelude and our headers alone", function()
  local o = body("#include <thrust/complex.h>\n#include <cuda_fp16.h>", [[
    assert(false);
    *out = abs(thrust::complex<T>(3, N)) + H / 4 + TWICE(1);
  ]])
  o.defines = { T = "float", N = 4, H = 1.0, NDEBUG = true, A = false, ["TWICE(x)"] = "2 * x" }
  t.equal(run(o, 1), { 7.25 })
end)

t.once("a wrong folder, macro or option is named", function()
  for phrase, o in pairs({
    ["cannot find the include folder"] = { include = "gone" },
    ["'a b' cannot be the name of a macro"] = { defines = { ["a b"] = 1 } },
    ["the macro A must be one line"] = { defines = { A = "1\n#error" } },
    ["the architecture is the GPU's"] = { options = "-arch=sm_70" },
    ["each begins with a dash"] = { options = "use_fast_math" },
    ["the option -I needs a value"] = { options = "-I" },
  }) do
    o.source = "__global__ void f() {}"
    t.fails(function()
      vox.kernel(o)
    end, phrase)
  end
end)

t.case("a header's host fallbacks are left out, and its inline PTX has a way round", function()
  local fallbacks = [[
    #ifndef __CUDACC__
    inline float fminf(float a, float b) { return a < b ? a : b; }
    inline float rsqrtf(float x) { return 1 / sqrtf(x); }
    #endif]]
  local ptx = [[
    __device__ int seven() {
      int x = 7;
    #ifdef %s
      asm("mov.s32 %%%%0, 7;" : "=r"(x));
    #endif
      return x;
    }]]
  local code = "*out = fminf(seven(), 9) * rsqrtf(4);"
  t.equal(run(body(fallbacks .. "\n" .. ptx:format("__CUDA_ARCH__"), code), 1), { 3.5 })
  t.equal(run(body(ptx:format("__CUDACC__"), code), 1), { 3.5 })
end)

t.case("a kernel may bring its own atomicAdd of doubles for old cards", function()
  local own = [[
    #if __CUDA_ARCH__ < 600
    __device__ double atomicAdd(double *address, double value) { return *address += value; }
    #endif]]
  t.equal(run(body(own, "atomicAdd(out, 1.5);"), 1), { 1.5 })
end)

t.case("the parts of the prelude that are left out for speed come when they are needed", function()
  local pasted = "#define INTRINSIC(name) __##name"
  t.equal(run(body(pasted, "*out = INTRINSIC(popc)(7);"), 1), { 3 })
  if engine.on_gpu then
    t.equal(run(body("", "cudaError_t e = cudaSuccess; *out = 5 + e;"), 1), { 5 })
  end
end)

-- The libraries ----------------------------------------------------------------------------------

t.case("std:: has the usual names", function()
  t.equal(run(body("", "*out = std::sqrt(16.f) + std::uint8_t(257) + std::abs(-2.5);"), 1), { 7.5 })
  t.equal(run({ source = uses.standard }, 9),
    { 65535, math.huge, 1, 2, 9, 4, math.pi / 2, 4, 7 })
end)

t.case("a template's own std:: comes first", function()
  local own = "#include <cmath>\nnamespace std { __device__ float sqrt(float) { return 5; } }"
  t.equal(run(body(own, "*out = std::sqrt(16.f);"), 1), { 5 })
end)

t.case("complex numbers, under each library's name", function()
  local out = array("f64", 30)
  vox.kernel({ source = uses.complex }):launch(ONE, out, { -3, 4 }, array("f32", { 1, 2 }))
  local e, cosh, sinh = math.exp(1), (math.exp(2) + math.exp(-2)) / 2,
    (math.exp(2) - math.exp(-2)) / 2
  t.near(out, {
    -11,
    -2,
    1,
    2,
    1,
    2,
    e * math.cos(2),
    e * math.sin(2),
    math.log(5),
    math.atan(4, -3),
    -7,
    -24,
    math.sin(1) * cosh,
    math.cos(1) * sinh,
    0,
    2,
    -0.24,
    -0.32,
    5,
    25,
    -4,
    -3,
    1,
    0,
    -11,
    -2,
    1,
    2,
    7,
    4,
  }, 1e-5)
end)

-- The value of a float of 16 bits, from its definition.
local function decode(bits, fraction)
  local bias, exponent, rest = (1 << 14 - fraction) - 1, bits % 0x8000 >> fraction,
    bits % (1 << fraction)
  local size = exponent == 2 * bias + 1 and (rest == 0 and math.huge or 0 / 0)
    or (rest / (1 << fraction) + math.min(exponent, 1)) * 2.0 ^ (math.max(exponent, 1) - bias)
  return bits >= 0x8000 and -size or size
end

for name, fraction in pairs({ half = 10, bfloat16 = 7 }) do
  local defines = { Short = name == "half" and "__half" or "__nv_bfloat16", NAME = name }
  local function kernel(entry)
    return vox.kernel({ source = uses.short_floats, defines = defines, entry = entry })
  end

  t.case(name .. " has each of its values, and rounds to the nearest even", function()
    local values, exact = array("f32", 65536), list(65536, function(i)
      return decode(i, fraction)
    end)
    kernel("widen"):launch({ over = 65536 }, values, array("u16", list(65536, math.floor)))
    t.equal(values, exact)
    local finite = 0x7fff >> fraction << fraction
    local middles, rounded = list(finite, function(i)
      return i + 1 < finite and (exact[i + 1] + exact[i + 2]) / 2 or
        1.5 * exact[i + 1] - exact[i] / 2
    end), array("u16", finite)
    kernel("narrow"):launch({ over = finite }, rounded, array("f32", middles), finite)
    t.equal(rounded, list(finite, function(i)
      return i + i % 2
    end))
  end)

  t.case("a stencil computes in " .. name, function()
    local values = list(64, function()
      return math.random(-20, 20)
    end)
    local a, b, out = array("u16", 64), array("u16", 64), array("f32", 64)
    kernel("narrow"):launch({ over = 64 }, a, array("f32", values), 64)
    kernel("stencil"):launch({ grid = 1, block = 64 }, b, a, -0.25)
    kernel("widen"):launch({ grid = 1, block = 64 }, out, b)
    t.equal(out, list(64, function(i)
      return (2 * values[i + 1] - values[(i - 1) % 64 + 1] - values[(i + 1) % 64 + 1]) / 4
    end))
    t.fails(function()
      kernel("stencil"):launch(ONE, b, out, 1)
    end, "argument 2 (in) must be a volume or an array of u16")
    t.fails(function()
      kernel("stencil"):launch(ONE, b, a, 1e39)
    end, "argument 3 (weight) must be a number")
  end)
end

t.case("cooperative groups of a block and its tiles", function()
  local out = run({ source = uses.groups }, 5 * 64, { grid = 1, block = { 16, 4 } })
  t.equal(out, list(5 * 64, function(at)
    local i, first = at // 5, at // 5 // 8 * 8
    return ({ 63 - i, 8 * first + 28, i - first, first + 3, 0x55 + 256 * (i // 8) })[at % 5 + 1]
  end))
end)

engine.on("cuda", "CUB scans a block", function()
  local values, sum = list(256, function()
    return math.random(1000)
  end), 0
  local a = array("i32", values)
  vox.kernel({ source = uses.cub }):launch({ grid = 1, block = 256 }, a)
  t.equal(a, list(256, function(i)
    sum = sum + values[i + 1]
    return sum
  end))
end)

engine.on("cuda", "cuRAND draws Philox's published numbers, and normal ones", function()
  local words, normal = array("u32", 4), vox.volume({ size = { 1024, 1024, 1 } })
  vox.kernel({ source = uses.curand }):launch({ over = normal.voxels }, words, normal)
  -- Random123's known answer for a counter and a key of zeros.
  t.equal(words, { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 })
  t.near({ normal:mean(), normal:std() }, { 0, 1 }, 0.004)
end)

engine.on("cpu emulate", "what the CPU lacks is said to run on cuda only", function()
  local ptx = '__global__ void f(int *o) { asm("mov.s32 %0, 7;" : "=r"(*o)); }'
  local redux = "__global__ void f(int *o) { *o = __reduce_add_sync(~0u, *o); }"
  for _, source in ipairs({ uses.cub, uses.curand, ptx, redux }) do
    t.fails(function()
      vox.kernel({ source = source })
    end, "on the device cuda only")
  end
end)

engine.plain("a plain mistake is not blamed on the CPU", function()
  t.need_nvrtc()
  assert(not t.fails(function()
    vox.kernel(body("", "*out = gone;"))
  end, "gone"):find("cuda only"))
end)

-- Hints and warnings -----------------------------------------------------------------------------

t.case("host code, launches and texture references get a hint", function()
  t.fails(function()
    vox.kernel({ source = "__global__ void f() {}\nvoid go() { f<<<1, 1>>>(); }" })
  end, "hint: source:2 has host code")
  t.fails(function()
    vox.kernel({ source = "__global__ void f() { f<<<1, 1>>>(); }" })
  end, "hint: source:1", "one kernel cannot launch another")
  t.fails(function()
    vox.kernel({ source = "\n\ntexture<float, 2> image;\n__global__ void f() {}" })
  end, "hint: source:3 has a texture or surface reference", "vox.texture")
end)

local function output_of(source, params)
  t.write("k.cu", source)
  return engine.run(0,
    {
      "-e",
      ("for i = 1, 2 do vox.kernel{file='k.cu', params=%s} end"):format(params),
    })
end

engine.on("cpu emulate", "a warp reduction through volatile memory is warned of", function()
  local source = [[
    __global__ void f(int *out) {
      __shared__ int s[64];
      volatile int *v = s;
      int i = threadIdx.x;
      v[i] += v[i + 32]; %s
      v[i] += v[i + 16]; %s
      *out = v[0];
    }]]
  local output = output_of(source:format("", ""), "{}")
  t.contains(output, "warning: k.cu:5: this volatile memory", "__syncwarp")
  t.equal(select(2, output:gsub("warning", "")), 1)
  t.equal(output_of(source:format("__syncthreads();", "__syncthreads();"), "{}"), "")
end)

t.once("a whole float in a division is filled as ever, with a warning", function()
  local source = "__global__ void f(double *out) {\n*out = %(H)s/4; }"
  t.contains(output_of(source, "{H=1.0}"), "warning: k.cu:2:", "%param H float")
  t.equal(output_of(source, "{H=1}") .. output_of(source, "{H=1.5}"), "")
  t.equal(output_of(source:gsub("/4", "/4.f"), "{H=1.0}"), "")
  t.equal(output_of("// %param H float\n" .. source, "{H=1.0}"), "")
end)

t.case("Python's formats are filled, and casts that look like them are not", function()
  local o = body("", [[
    out[0] = %(A).3f; out[1] = %(A)e; out[2] = %(B)i; out[3] = 0x%(B)x; out[4] = %(A)+.1e;
    float idx = 4; out[5] = 7 %(int)idx;
  ]])
  o.params = { A = 1.23456, B = 26 }
  t.equal(run(o, 6), { 1.235, 1.23456, 26, 26, 1.2, 3 })
  o.params = { B = 26 }
  t.fails(function()
    vox.kernel(o)
  end, "there is no value for A")
end)
