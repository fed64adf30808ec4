-- Textures, against the formulas of the CUDA Programming Guide's appendix on texture fetching.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local k = engine.kernels([[
  template <class T> __device__ void fetch(double *out, cudaTextureObject_t t, const float3 *at,
                                           int layout) {
    float3 p = at[threadIdx.x];
    out[threadIdx.x] = layout == 3   ? tex3D<T>(t, p.x, p.y, p.z)
                       : layout == 2 ? tex2D<T>(t, p.x, p.y)
                                     : tex2DLayered<T>(t, p.x, p.y, (int)p.z);
  }
  #define ARGUMENTS double *out, cudaTextureObject_t texture, const float3 *at, int layout
  __global__ void f32(ARGUMENTS) { fetch<float>(out, texture, at, layout); }
  __global__ void u8(ARGUMENTS) { fetch<unsigned char>(out, texture, at, layout); }
  __global__ void i8(ARGUMENTS) { fetch<signed char>(out, texture, at, layout); }
  __global__ void u16(ARGUMENTS) { fetch<unsigned short>(out, texture, at, layout); }
  __global__ void i16(ARGUMENTS) { fetch<short>(out, texture, at, layout); }
  __global__ void u32(ARGUMENTS) { fetch<unsigned>(out, texture, at, layout); }
  __global__ void i32(ARGUMENTS) { fetch<int>(out, texture, at, layout); }
]])

local LAYOUTS = { ["3d"] = 3, ["2d"] = 2, layered = 1 }

local function fetch(name, texture, layout, points)
  local out = engine.array("f64", #points // 3)
  local shape = { grid = 1, block = #out }
  k[name]:launch(shape, out, texture, engine.array("f32", points), LAYOUTS[layout])
  return out
end

-- The texels that a coordinate draws on, with their weights.
local function taps(u, n, o)
  local function texel(i)
    local folded = i % (2 * n)
    return ({
      clamp = math.min(math.max(i, 0), n - 1),
      border = i >= 0 and i < n and i,
      wrap = i % n,
      mirror = math.min(folded, 2 * n - 1 - folded),
    })[o.address]
  end
  if o.filter == "nearest" then
    return { { texel(math.floor(u)), 1 } }
  end
  local i, weight = math.floor(u - 0.5), (u - 0.5) % 1
  return { { texel(i), 1 - weight }, { texel(i + 1), weight } }
end

local function sample(voxels, size, p, o)
  local sum = 0
  for _, z in ipairs(o.layout == "3d" and taps(p[3], size[3], o) or { { p[3], 1 } }) do
    for _, y in ipairs(taps(p[2], size[2], o)) do
      for _, x in ipairs(taps(p[1], size[1], o)) do
        if x[1] and y[1] and z[1] then
          sum = sum + x[2] * y[2] * z[2] * voxels[(z[1] * size[2] + y[1]) * size[1] + x[1] + 1]
        end
      end
    end
  end
  return sum
end

-- Points lie on quarters of a texel, where even the product of three weights is exact in 8 bits.
local function check(name, o)
  local size = { 8, 4, o.layout == "2d" and 1 or 2 }
  local low, high = t.limits(name)
  local v, voxels = t.volume(size, name, function()
    return name == "f32" and math.random(-100, 100) or math.random(low, high)
  end)
  local points, expected = {}, {}
  for i = 1, 200 do
    local p = {}
    for axis, n in ipairs(size) do
      local is_layer = axis == 3 and o.layout ~= "3d"
      local reach = i % 2 * 4 * n
      p[axis] = is_layer and math.random(0, n - 1) or math.random(-reach, 2 * n + reach) / 2 + 0.25
      points[#points + 1] = (o.normalized and not is_layer) and p[axis] / n or p[axis]
    end
    expected[i] = sample(voxels, size, p, o)
  end
  local what = ("%s %s %s %s %s"):format(name, o.layout, o.filter, o.address, o.normalized)
  t.near(fetch(name, vox.texture(v, o), o.layout, points), expected, 1e-3, what)
end

for _, layout in ipairs({ "3d", "2d", "layered" }) do
  t.case(layout .. " textures, with every filter and address mode", function()
    for _, filter in ipairs({ "nearest", "linear" }) do
      for _, address in ipairs({ "clamp", "border", "wrap", "mirror" }) do
        check("f32", { layout = layout, filter = filter, address = address, normalized = true })
      end
      check("f32", { layout = layout, filter = filter, address = "clamp" })
      check("f32", { layout = layout, filter = filter, address = "border" })
    end
    for _, name in ipairs({ "u8", "i8", "u16", "i16", "u32", "i32" }) do
      check(name, { layout = layout, filter = "nearest", address = "border" })
    end
  end)
end

t.case("weights have 8 bits, except on cpu", function()
  local ramp = vox.texture(t.row({ 0, 256 }))
  local expected = vox.device().kind == "cpu" and { 25.25, 100.75 } or { 25, 101 }
  local points = { 0.5 + 25.25 / 256, 0.5, 0.5, 0.5 + 100.75 / 256, 0.5, 0.5 }
  t.equal(fetch("f32", ramp, "3d", points), expected)
end)

t.case("small integers can be scaled to 1, and then filtered", function()
  for _, name in ipairs({ "u8", "i8", "u16", "i16" }) do
    local low, high = t.limits(name)
    local texture = vox.texture(t.row({ low, high, 51 }, name), { scaled = true })
    local least = low < 0 and -1 or 0
    local points = { 0.5, 0.5, 0.5, 1.25, 0.5, 0.5, 2.5, 0.5, 0.5 }
    t.near(
      fetch("f32", texture, "3d", points),
      { least, 0.75 + low / high / 4, 51 / high },
      1e-4,
      name
    )
  end
end)

t.case("a texture is a copy, and counts as memory until it is freed", function()
  local v = t.row({ 1, 2 })
  collectgarbage()
  local before = vox.stats().bytes_in_use
  local texture = vox.texture(v)
  t.equal(vox.stats().bytes_in_use, before + 8)
  v:set(0, 0, 0, 50)
  t.equal(fetch("f32", texture, "3d", { 0.5, 0.5, 0.5 }), { 1 })
  texture:free()
  collectgarbage()
  t.equal(vox.stats().bytes_in_use, before)
  t.fails(function()
    fetch("f32", texture, "3d", { 0, 0, 0 })
  end, "the texture was freed")
  t.fails(function()
    fetch("f32", 1, "3d", { 0, 0, 0 })
  end, "argument 2 (", "must be a texture, not 1")
end)

t.case("what a GPU cannot sample is refused on every device", function()
  for phrase, case in pairs({
    ["cannot hold f64"] = { "f64", { 2, 2, 2 }, {} },
    ["linear filtering needs f32, not u8"] = { "u8", { 2, 2, 2 }, { filter = "linear" } },
    ["need normalized=true"] = { "f32", { 2, 2, 2 }, { address = "wrap" } },
    ["not 2 x 2 x 2"] = { "f32", { 2, 2, 2 }, { layout = "2d" } },
    ["at most 16384 x 16384 x 16384"] = { "u8", { 16385, 1, 1 }, {} },
  }) do
    t.fails(function()
      vox.volume({ dtype = case[1], size = case[2] }):texture(case[3])
    end, phrase)
  end
end)

engine.on("cpu emulate", "a fetch of the wrong kind is reported", function()
  local texture = vox.texture(t.row({ 1, 2 }))
  t.fails(function()
    fetch("f32", texture, "2d", { 0, 0, 0 })
  end, "need a texture of the same layout")
  t.fails(function()
    fetch("u8", texture, "3d", { 0, 0, 0 })
  end, "another type than it holds")
end)
