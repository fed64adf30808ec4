-- The way round a fault of CUDA's assembler, which engine/device/cuda/negation.h describes.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function kernel(body)
  return vox.kernel({
    source = ("__global__ void f(int *out, int a, int b, int c) { %s }"):format(body),
  })
end

local AT_RISK = "out[0] = max(max(a, -b), c); out[1] = min(c, min(-a, b));"

t.case("a negation survives inside two maxima or minima", function()
  local out = vox.array({ dtype = "i32", length = 2 })
  kernel(AT_RISK):launch({ grid = 1, block = 1 }, out, 5, 9, 1)
  t.equal(out, { 5, -5 })
end)

engine.on("cpu", "only the negations that would be fused are spelled anew", function()
  t.need_nvrtc()
  local mended = kernel(AT_RISK).ptx
  assert(not mended:find("neg.s32") and mended:find("not.b32"))
  t.contains(kernel("out[0] = max(-a, b);").ptx, "neg.s32")
  t.contains(kernel("out[0] = max(-a, b); out[1] = max(out[0], c);").ptx, "neg.s32")
end)
