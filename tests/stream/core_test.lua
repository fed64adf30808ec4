local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local SIZE = { 21, 26, 403 }

t.slow("map, arithmetic and rearranging give the same voxels", function()
  local place = { spacing = { 0.5, 0.25, 2 }, origin = { 3, -4, 5.5 }, unit = "mm" }
  stream.compare({
    inputs = { a = stream.field(SIZE):with(place), b = stream.field(SIZE):with(place) },
    code = [[
      local changed = a:copy()
      changed:set(3, 4, 200, 77):set(0, 0, 402, -1)
      return {
        map = vox.map("a * k + b - z + y / 2", {a=a, b=b, k=3}),
        ramp = vox.map("x + z", {}, {like=a, dtype="u16"}),
        sum = 2 - a / b + 1,
        mask = a:threshold{above=0.3},
        bytes = (a * 100):astype{dtype="u8"},
        crop = a:crop{from={2, 3, 100}, size={9, 20, 250}},
        pad = a:pad{width={1, 2, 90}, value=7},
        flip = a:flip{axis="z"}:flip{axis="x"},
        turned = a:permute{axes="xzy"},
        rolled = a:permute{axes="zxy"},
        moved = a:with{origin={0, 0, 0}},
        side = a:slice{x=5},
        changed = changed,
        original = a,
        filled = b:copy():fill{value=2.5},
        voxel = a:get(20, 25, 402),
        same = {a:equals(a * 1), a:equals(changed)},
      }
    ]],
    loaded = { side = true },
  })
end)

t.slow("reductions and histograms give the same numbers", function()
  local field = stream.field({ 40, 32, 300 })
  field:set(1, 2, 3, 0 / 0)
  stream.compare({
    inputs = {
      a = field,
      big = vox.map("a * 1e12", { a = field }, { dtype = "i64" }),
      mask = vox.map("z > 140 && a > -1", { a = field }, { dtype = "u8" }),
    },
    memory = 4 * field.voxels // 8,
    code = [[
      return {
        exact = {a:min(), a:max(), a:count(), big:sum(), big:min{mask=mask}, mask:sum(), a:otsu()},
        nothing = a:max{mask=mask * 0},
        floats = {a:sum(), a:mean{mask=mask}, a:std(), a:std{mask=mask}},
        histogram = {a:histogram{bins=50, mask=mask}},
        percentiles = a:percentile{q={0, 37.5, 100}},
      }
    ]],
    tolerances = { floats = 1e-8 },
  })
end)

t.slow("filters agree at the seams and at each kind of border", function()
  stream.compare({
    inputs = { a = stream.field(SIZE) },
    code = [[
      local gx, _, gz = a:gradient{method="sobel"}
      return {
        gaussian = a:gaussian{sigma=0.7},
        wide = a:gaussian{sigma={1, 0.5, 2}, border="reflect"},
        wrapped = a:gaussian{sigma=0.7, border="wrap"},
        median = a:median{radius=1, border="mirror"},
        ball = a:dilate{radius=2, shape="ball", border="constant", value=1},
        opening = a:opening{radius=1, border="wrap"},
        top_hat = a:top_hat{radius={1, 1, 2}},
        gx = gx,
        gz = gz,
      }
    ]],
  })
end)

t.scan("a slab that cannot hold its halo is cut into bands of rows", function()
  stream.compare({
    inputs = { a = stream.field({ 16, 160, 120 }) },
    code = [[return {
      blurred = a:gaussian{sigma=1.5},
      wrapped = a:closing{radius={0, 2, 3}, border="wrap"},
    }]],
  })
end)

t.slow("users' operations stream by their declarations", function()
  stream.compare({
    inputs = { a = stream.field(SIZE), b = stream.field(SIZE) },
    code = [=[
      local k = vox.kernel{source=[[
        __global__ void rise(float *out, const float *in, int area, int count) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < count) out[i] = i + 2 * area < count ? in[i + 2 * area] - in[i] : 0;
        }]]}
      vox.operation{name="rise", halo={0, 0, 2}, options={plus={type="aligned"}}, run=function(v, o)
        local out = vox.volume{like=v}
        k:launch({over=v.voxels, block=64}, out, v, v.size.x * v.size.y, v.voxels)
        return (out + o.plus):with{origin={v.origin.x + 1, v.origin.y, v.origin.z}}, v
      end}
      vox.operation{name="greedy", halo=0, memory=0, run=function(v)
        local hoard <close> = vox.array{dtype="f64", length=5 * v.voxels}
        return v + 1
      end}
      vox.operation{name="centred", stream=true, run=function(v) return v - v:max() end}
      local rise, same = a:rise{plus=b}
      return {rise=rise, same=same, greedy=a:greedy(), centred=a:centred()}
    ]=],
  })
end)
