-- Launches: shapes, arguments, constants and entries.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local ONE, array = engine.ONE, engine.array

local k = engine.kernels([==[
  struct Ray { float3 from; int steps; double length; };
  enum Side : short { LEFT, RIGHT };
  typedef unsigned short Count;

  __global__ void scale(float *out, const float *__restrict__ in, Count count, float factor) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = in ? in[i] * factor : -1;
  }
  extern "C" __global__ void scalars(double *out, unsigned char a, signed char b, short c,
      unsigned d, long long e, size_t f, double g, bool h, Side i) {
    double all[] = {(double)a, (double)b, (double)c, (double)d, double(e % 1000), (double)f, g,
                    (double)h, (double)i};
    for (int n = 0; n < 9; n++) out[n] = all[n];
  }
  static __global__ void compounds(double *out, int3 a, float4 b, Ray ray, const float2 *pairs,
                                   const void *anything) {
    double all[] = {(double)a.x, (double)a.z, b.w, ray.from.z, (double)ray.steps, ray.length,
                    pairs[1].y, (double)*(const unsigned char *)anything};
    for (int n = 0; n < 8; n++) out[n] = all[n];
  }
  __global__ void __launch_bounds__(1024) visit(int *visits, int3 size) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
        z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < size.x && y < size.y && z < size.z)
      atomicAdd(&visits[(z * size.y + y) * size.x + x], 1 + x + 100 * y + 10000 * z);
  }
  __global__ void extent(unsigned *out) {
    unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
    for (int n = 0; n < 6; n++) atomicMax(&out[n], all[n]);
  }

  __constant__ float weights[2][2] = {{1, 2}, {3, 4}};
  static __constant__ int offset;
  __constant__ Ray rays[1];
  __constant__ const int fixed[2] = {5, 6};
  __global__ void tables(float *out, int i) {
    for (int n = 0; n < 4; n++) out[n] = weights[n / 2][n % 2] + offset;
    out[4] = rays[0].steps + fixed[i];
  }

  template <int Step, class T> __global__ void stride(T *out, T start) { *out = start + Step; }
  namespace inner { __global__ void nested(int *out) { *out = 8; } }
  #define DECLARE(name) __global__ void name(int *out) { *out = 9; }
  DECLARE(by_macro)
  #if 0
  __global__ void left_out(int *out) {}
  #endif
]==])

local RAY = string.pack("<fffid", 1, 2, 3, -40, 0.125)

t.case("a launch writes its arguments in place, and false is the null pointer", function()
  local v = t.row({ 1, 2, 3 })
  k.scale:launch({ over = 3 }, v, v, 2, 1.5)
  t.equal(v, { 1.5, 3, 3 })
  k.scale:launch({ over = 3 }, v, false, 1, 0)
  t.equal(v, { -1, 3, 3 })
end)

t.case("scalars of every width arrive", function()
  local out = array("f64", 9)
  k.scalars:launch(ONE, out, 255, -128, -32768, 2 ^ 32 - 1, math.maxinteger, 2 ^ 63, 0.1, true, 1)
  t.equal(out, { 255, -128, -32768, 2 ^ 32 - 1, 807, 2 ^ 63, 0.1, 1, 1 })
end)

t.case("vectors are lists, and structs are packed strings", function()
  local out, pairs = array("f64", 8), array("f32", { 1, 2, 3, 4 })
  local function launch(a, ray)
    k.compounds:launch(ONE, out, a, { 0, 0, 0, 2.5 }, ray, pairs, array("i16", { 77 }))
  end
  launch(vox.grid({ size = { 4, 5, 6 } }).size, RAY)
  t.equal(out, { 4, 6, 2.5, 3, -40, 0.125, 4, 77 })
  t.fails(function()
    launch({ 4, 5 }, RAY)
  end, "argument 2 (a) must be a list of 3 i32")
  t.fails(function()
      launch({ 4, 5, 6 }, RAY .. "x")
    end,
    "argument 4 (ray) must be a struct, as a table of from, steps, length",
    "or a string of 24 bytes, not a string of 25")
end)

t.case("a wrong argument is named, and nothing runs", function()
  local v, freed = t.row({ 7 }), t.row({ 7 })
  freed:free()
  for phrase, arguments in pairs({
    ["takes 4 arguments, but got 3: argument 4 (factor) is missing"] = { v, v, 1 },
    ["takes 4 arguments, but got 5"] = { v, v, 1, 2, 3 },
    ["argument 2 (in) must be a volume or an array of f32, not a volume of u8"] = {
      v,
      t.row({ 1 }, "u8"),
      1,
      2,
    },
    ["argument 1 (out) must be a volume or an array of f32, not 0"] = { 0, v, 1, 2 },
    ["(count) must be u16 (whole numbers from 0 to 65535), not 65536"] = { v, v, 65536, 2 },
    ["not -1"] = { v, v, -1, 2 },
    ["not 0.5"] = { v, v, 0.5, 2 },
    ["(factor) must be f32 (numbers up to 3.4e38 in size), not 1e+39"] = { v, v, 1, 1e39 },
    ["not a string"] = { v, v, 1, "2" },
    ["not a volume of f32"] = { v, v, 1, v },
    ["the volume was freed"] = { v, freed, 1, 2 },
  }) do
    t.fails(function()
      k.scale:launch(ONE, table.unpack(arguments))
    end, "launch_test.lua:", phrase)
  end
  t.equal(v, { 7 })
  t.fails(function()
    k.scalars:launch(ONE, array("f64", 9), 0, 0, 0, 0, 0, 0, 0, 2, 0)
  end, "argument 9 (h) must be true or false, not 2")
  t.fails(function()
    k.scale.launch(ONE, v, v, 1, 2)
  end, "with a colon")
end)

t.case("every thread of a shape runs once", function()
  for _, case in ipairs({
    { { 300, 1, 1 }, { over = 300 } },
    { { 33, 9, 1 }, { over = { 33, 9 } } },
    { { 33, 5, 3 }, { over = { 33, 5, 3 } } },
    { { 7, 5, 9 }, { over = { 7, 5, 9 }, block = { 3, 2, 4 } } },
    { { 16, 8, 16 }, { grid = { 1, 1, 2 }, block = { 16, 8, 8 } } },
  }) do
    local visits = vox.volume({ size = case[1], dtype = "i32" })
    k.visit:launch(case[2], visits, case[1])
    local expected = t.volume(case[1], "i32", function(x, y, z)
      return 1 + x + 100 * y + 10000 * z
    end)
    t.equal(visits, expected)
  end
  local out = array("u32", 6)
  k.extent:launch({ over = 0 }, out)
  t.equal(out, { 0, 0, 0, 0, 0, 0 })
  k.extent:launch({ grid = { 2, 3, 4 }, block = { 5, 6, 7 } }, out)
  t.equal(out, { 2, 3, 4, 5, 6, 7 })
end)

t.case("a shape beyond the GPU's limits is refused on every device", function()
  local out = array("u32", 6)
  for phrase, shape in pairs({
    ["at most 1024 threads, and 64 along z, not 33 x 32 x 1"] = { grid = 1, block = { 33, 32 } },
    ["not 1 x 1 x 65"] = { grid = 1, block = { 1, 1, 65 } },
    ["at most 65535 blocks along y and z"] = { grid = { 1, 65536 }, block = 1 },
    ["at most 2147483647 blocks along x"] = { over = 1 << 40 },
    ["bytes of shared memory here"] = { grid = 1, block = 1, shared = 1 << 20 },
    ["block must be one to three whole numbers"] = { grid = 1, block = 0 },
    ["grid must be one to three whole numbers"] = { grid = 10 / 4, block = 1 },
    ["over must be one to three whole numbers"] = { over = { 1, 1, 1, 1 } },
    ["needs either grid and block, or over"] = { grid = 1 },
    ["not blocks"] = { over = 1, blocks = 1 },
    ["the shape comes first"] = out,
  }) do
    t.fails(function()
      k.extent:launch(shape, out)
    end, phrase)
  end
end)

t.case("tables start as declared, and each kernel keeps what it was given", function()
  local function read(kernel)
    local out = array("f32", 5)
    kernel:launch(ONE, out, 1)
    return out
  end
  local first, second = k.tables, vox.kernel({ source = k.tables.source, entry = "tables" })
  t.equal(read(first), { 1, 2, 3, 4, 6 })
  first:constant("weights", { 5, 6, 7 })
  first:constant("rays", RAY)
  second:constant("weights", array("f32", { 9, 9, 9, 9 }))
  for _ = 1, 2 do
    t.equal(read(first), { 5, 6, 7, 0, -34 })
    t.equal(read(second):get(3), 9)
  end
  first:constant("offset", { 10 })
  t.equal(read(first), { 15, 16, 17, 10, -34 })
end)

t.case("a wrong table is refused", function()
  for phrase, arguments in pairs({
    ["there is no __constant__ weight; the template has weights"] = { "weight", { 1 } },
    ["weights holds 4 values, not 5"] = { "weights", { 1, 2, 3, 4, 5 } },
    ["an array of f32, not an array of u8"] = { "weights", array("u8", 4) },
    ["weights[2] must be"] = { "weights", { 1, { 3, 4 } } },
    ["offset[1] must be i32"] = { "offset", { 0.5 } },
    ["rays[1] must be a struct"] = { "rays", { 1 } },
    ["rays holds 24 bytes, not 48"] = { "rays", RAY .. RAY },
    ["fixed is declared const"] = { "fixed", { 1 } },
  }) do
    t.fails(function()
      k.tables:constant(table.unpack(arguments))
    end, phrase)
  end
end)

t.case("an entry may be a C++ instance, in a namespace, or declared by a macro", function()
  local out = array("i32", 1)
  k["stride<-3, int>"]:launch(ONE, out, 10)
  t.equal(out, { 7 })
  t.fails(function()
    k["stride<-3, int>"]:launch(ONE, out, 0.5)
  end, "argument 2 (start) must be i32")
  k["inner::nested"]:launch(ONE, out)
  t.equal(out, { 8 })
  k.by_macro:launch(ONE, out)
  t.equal(out, { 9 })
end)

t.case("a missing entry lists those that there are", function()
  for entry, phrase in pairs({
    [""] = "several kernels; choose an entry from scale, scalars, compounds, visit, extent, tables",
    left_out = "has no kernel left_out; it has scale,",
    ["scale); f("] = "is not a kernel's name",
  }) do
    t.fails(function()
      return k[entry]
    end, phrase)
  end
end)

t.case("a PyCUDA template runs unchanged", function()
  local size = { 7, 6, 5 }
  local image = t.volume(size, "f32", function(x, y, z)
    local is_ridge, is_plateau = y == 1 and z == 1, y == 4 and z == 3 and x < 4
    return is_ridge and (x == 6 and 9 or 8) or is_plateau and 7 or (x + y + z == 15 and 4 or 0)
  end)
  local function open(entry)
    local params = { NX = 14 / 2, NY = 6, NZ = 5, MARGIN = 1 }
    return vox.kernel({ file = "fixtures/pycuda.cu", entry = entry, params = params })
  end
  local mark, spread = open("mark"), open("spread")
  local shape = { grid = 4, block = 64 }
  local peaks = vox.volume({ like = image, dtype = "u8" })
  mark:constant("floor_value", { 2.5 })
  mark:launch(shape, image, peaks)
  repeat
    local changed = array("u8", 1)
    spread:launch(shape, image, peaks:copy(), peaks, changed)
  until changed:get(0) == 0
  local expected = t.volume(size, "u8", function(x, y, z)
    local value = image:get(x, y, z)
    return (value == 9 or value == 7) and 1 or 0
  end)
  t.equal(peaks, expected)
end)
