-- A kernel of your own, from its first launch to a tuned operation. The kernel is in
-- custom_kernel.cu, and smooths a volume but keeps its edges.
--
--   voxkiln run examples/custom_kernel.lua [SCAN] [NAME=VALUE...]      --help lists the options
--
-- It writes diffused.nrrd to the current folder. Run it twice: the second time, nothing is compiled
-- and nothing is timed.
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Smooths a volume with a kernel of our own, tuned for this device.",
  inputs = { { name = "scan", type = "volume", optional = true, help = "by default a phantom" } },
  options = {
    edge = { type = "finite", optional = true, above = 0, help = "by default 3% of the range" },
    steps = { type = "integer", default = 10, range = { 1, 10000 }, help = "how many" },
  },
})

-- 1. Fill the template and launch it. The type and PLANES become literals in the code. The size and
-- EDGE are marked late, so other values of them compile nothing.

local function params_for(v, edge)
  return { T = v.dtype, NX = v.size.x, NY = v.size.y, NZ = v.size.z, EDGE = edge }
end

local function launch(kernel, choice, out, v)
  local columns = { v.size.x, v.size.y, math.ceil(v.size.z / choice.PLANES) }
  kernel:launch({ over = columns, block = choice.block }, out, v)
end

local spike = vox.volume({ size = { 3, 3, 3 } })
spike:set(1, 1, 1, 7)
local params, spread = params_for(spike, 7), vox.volume({ like = spike })
params.PLANES = 1
local kernel = vox.kernel({ file = "custom_kernel.cu", params = params })
launch(kernel, { PLANES = 1, block = { 32, 8 } }, spread, spike)

-- 2. Check it against an answer that is known. Across a difference of EDGE the flow is halved, so a
-- seventh of 3.5 goes to each neighbour.

assert(math.abs(spread:get(1, 1, 0) - 0.5) < 1e-5 and math.abs(spread:get(1, 1, 1) - 4) < 1e-5)
print(("%s spreads a spike as it should"):format(kernel))

-- 3. Tune it. The first call on a device times every combination, and checks that their results are
-- the same. Later calls, and later runs, find the winner in the cache.

local function tuned(out, v, edge)
  return vox.tune({
    file = "custom_kernel.cu",
    params = params_for(v, edge),
    candidates = { PLANES = { 8, 1, 32 }, block = { { 32, 8 }, { 128, 2 }, { 64, 1 } } },
    key = v.voxels < 1 << 24 and "small" or "large",
    run = function(k, choice)
      launch(k, choice, out, v)
      return out
    end,
  })
end

-- 4. Declare it as an operation, which gives it a method, checked options, help and completion.

vox.operation({
  name = "diffuse",
  summary = "Smooths a volume, but not across its edges.",
  options = {
    edge = { type = "finite", above = 0, help = "differences well above this are kept" },
    steps = { type = "integer", default = 10, range = { 1, 10000 }, help = "how many" },
  },
  halo = function(o)
    return o.steps
  end,
  example = "vox.phantom{size={32, 32, 32}}:diffuse{edge=0.05}",
  run = function(v, o)
    local now, next = v:astype({ dtype = "f32" }), vox.volume({ like = v, dtype = "f32" })
    local k, choice, times = tuned(next, now, o.edge)
    if times then
      print(times)
    end
    for _ = 1, o.steps do
      launch(k, choice, next, now)
      now, next = next, now
    end
    return now
  end,
})

-- 5. Use it like any other.

local head = not args.scan and vox.phantom({ size = { 96, 96, 96 } })
local scan = args.scan or head:add_noise({ photons = 2500 })
local edge = args.edge or 0.03 * (scan:max() - scan:min())
local smooth = scan:diffuse({ edge = edge, steps = args.steps })
if head then
  local blurred = scan:gaussian({ sigma = 1 })
  local noise, ours, theirs = (scan - head):std(), (smooth - head):std(), (blurred - head):std()
  print(("the error falls from %.4f to %.4f; a Gaussian makes it %.4f"):format(noise, ours, theirs))
end
smooth:write("diffused.nrrd")
print(("wrote diffused.nrrd, with %d kernels compiled"):format(vox.stats().compiles))
