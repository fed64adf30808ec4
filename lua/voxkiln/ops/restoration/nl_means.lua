local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local THREADS = 128
-- Pairs of voxels in one launch, which then takes a tenth of a second or so.
local PAIRS = { cuda = 5e10, cpu = 2e8, emulate = 2e6 }

---@class MeansOptions: Border
---@field h number
---@field sigma number
---@field patch integer[]
---@field search integer[]

-- An axis of one voxel has nothing to compare.
---@param v Volume
---@param radii integer[]
---@return Vector
local function radii_within(v, radii)
  return kit.vector.build(function(axis)
    return v.size[axis] > 1 and radii[axis] or 0
  end)
end

---@param radii Vector
---@return integer
local function box_voxels(radii)
  return (2 * radii.x + 1) * (2 * radii.y + 1) * (2 * radii.z + 1)
end

-- The template's Job.
---@param v Volume
---@param o MeansOptions
---@param patch Vector
---@return table
local function job_of(v, o, patch)
  local scale, log2_e = 2.0 ^ -math.floor(math.log(o.h, 2)), 1 / math.log(2)
  local border, outside = kit.border.arguments(o, kit.dtype.real(v.dtype))
  return {
    ["in"] = v,
    size = v.size,
    search = radii_within(v, o.search),
    border = border,
    outside = outside,
    scale = scale,
    decay = log2_e / (o.h * scale) ^ 2 / box_voxels(patch),
    bias = math.min(2 * log2_e * (o.sigma / o.h) ^ 2, 1e30),
  }
end

---@param v Volume
---@param o MeansOptions
---@return Volume
local function nl_means(v, o)
  local patch, real, is_flat = radii_within(v, o.patch), kit.dtype.real(v.dtype), v.size.z == 1
  local params = { T = v.dtype, PX = patch.x, PY = patch.y, PZ = patch.z, FLAT = is_flat }
  local k, job = kit.kernels("restoration/nl_means", params).nl_means, job_of(v, o, patch)
  local rows = 16 // kit.dtype.info[real].size
  local tile = { 32 - 2 * patch.x, 4 * rows, is_flat and 1 or rows }
  local pairs_each = tile[1] * tile[2] * tile[3] * box_voxels(job.search)
  local batch = math.ceil(PAIRS[kit.device().kind] / pairs_each)
  local out = kit.volume.empty(v, real)
  kit.in_batches("nl_means", kit.launch.count_tiles(v.size, tile), batch, function(first, count)
    k:launch({ grid = count, block = THREADS }, out, job, first)
  end)
  return out
end

vox.operation({
  name = "nl_means",
  summary = "Non-local means: averages each voxel with those whose surroundings look like its own.",
  description = [[
    Each voxel within `search` has the weight exp(-max(d^2 - 2 sigma^2, 0) / h^2), where d^2 is the
    mean squared difference between the two patches. The time grows with the voxels of the search,
    and only slowly with the patch. NaN and infinity stay as they are, and do not spread. Devices
    agree to about 1e-6 of the largest value.
  ]],
  options = kit.options.border({
    h = {
      type = "finite",
      range = { 1e-30, 1e30 },
      help = "the strength, in grey values; about the noise level, or 0.6 of it with sigma",
    },
    sigma = { type = "finite", range = { 0 }, default = 0, help = "the noise level, if known" },
    patch = { type = "integers", range = { 0, 4 }, default = 1, help = "its radius, in voxels" },
    search = {
      type = "integers",
      range = { 0, 50 },
      default = 5,
      help = "how far to look for similar patches, in voxels",
    },
  }, "mirror"),
  results = {
    {
      type = "volume",
      help = "a volume of f32, or of f64 from f64 and integers of 32 bits or more",
    },
  },
  halo = function(o)
    local reach = kit.vector.build(function(axis)
      return o.search[axis] + o.patch[axis]
    end)
    return reach, o.border == "wrap"
  end,
  memory = function(v)
    return kit.dtype.info[kit.dtype.real(v.dtype)].size
  end,
  example = [[
    local noisy = vox.map("(x >= 8) + 0.1 * sin(x * y * z)", {}, {like=vox.grid{size={16, 8, 4}}})
    local clean = noisy:nl_means{h=0.1, search=2}
    assert(clean:get(7, 4, 2) < 0.1 and clean:get(8, 4, 2) > 0.9)
  ]],
  run = nl_means,
})
