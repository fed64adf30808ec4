local derivatives = require("lib.derivatives")
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")

---@class Frangi
---@field sigmas number[]
---@field dark boolean
---@field alpha number
---@field beta number
---@field gamma? number
---@field truncate number
---@field border string

local SIGMA = { type = "finite", above = 0, range = { 0, derivatives.MOST_SIGMA } }

---@param sigmas any
---@return number[]
local function check_sigmas(sigmas)
  local checked = {}
  for i, sigma in ipairs(type(sigmas) == "table" and sigmas or { sigmas }) do
    checked[i] = kit.check(sigma, SIGMA, "each of sigmas")
  end
  return checked[1] and checked or kit.fail("sigmas is empty; give at least one scale")
end

-- The Hessian is per sigma squared, so that a tube's response does not fall with its size.
---@param v Volume
---@param sigma number
---@param o Frangi
---@return table
local function finish(v, sigma, o)
  local f = derivatives.frame(v.grid, sigma * derivatives.spacings(v))
  local function rate(width)
    return math.min(1 / (2 * width ^ 2), kit.dtype.real(v.dtype) == "f32" and 1e38 or 1e308)
  end
  f.sign = o.dark and -1 or 1
  f.plate, f.blob, f.contrast = rate(o.alpha), rate(o.beta), rate(o.gamma or 1)
  return f
end

-- Runs every scale on a slab's own planes.
---@param makes "NORM"|"VESSELNESS"
---@param out Volume
---@param slab Slab
---@param v Volume the slab with its halo
---@param o Frangi
local function each_scale(makes, out, slab, v, o)
  local scales <close>, jobs = kit.memory.holding({}), {}
  local source, target = derivatives.field({ v }), derivatives.field({ out }, slab.skip)
  for i, sigma in ipairs(o.sigmas) do
    scales[i] = derivatives.scale(v, derivatives.round(v, sigma), o.truncate, "one of sigmas")
    jobs[i] = { makes = makes, volume = v, source = source, target = target, scale = scales[i] }
    jobs[i].finish, jobs[i].border = finish(v, sigma, o), o.border
    jobs[i].finish.keeps_out = i > 1
  end
  regions.each("vesselness", { from = { 0, 0, slab.skip }, size = slab.grid.size }, function(region)
    for _, job in ipairs(jobs) do
      derivatives.run(job, region)
    end
  end)
end

---@param v Volume
---@param o Frangi
---@param run fun(slab: Slab, part: Volume): any
---@return Job
local function pass(v, o, run)
  local halo = derivatives.reach(derivatives.round(v, math.max(table.unpack(o.sigmas))), o.truncate)
    .z
  local memory = derivatives.holding(1, 8)(v)
  return {
    label = "vesselness",
    inputs = { v },
    halo = halo,
    memory = memory,
    arguments = o,
    run = run,
  }
end

---@param v Volume
---@param o Frangi
---@return number
local function largest_norm(v, o)
  local squares = kit.gather_slabs(pass(v, o, function(slab, part)
    local square <close> = kit.volume.zeros(kit.grid.bare(1, 1, 1), kit.dtype.real(v.dtype))
    each_scale("NORM", square, slab, part, o)
    return square:get(0)
  end))
  table.sort(squares)
  return math.sqrt(squares[#squares])
end

vox.operation({
  name = "vesselness",
  summary = "How much each voxel looks like the middle of a tube: Frangi's filter.",
  description = [[
    It is the highest response over the scales, from 0 to 1. A tube of radius r responds most at a
    sigma of about 0.7 r. A sigma counts voxels along the axis of the finest spacing, and the
    Gaussian is as wide in the world along the others. In a 2D image it finds lines.

    The Hessian is multiplied by sigma squared, as in Frangi's paper, so thick tubes respond as
    strongly as thin ones. Give `gamma` to compare scans, or if a few voxels are far brighter than
    the tubes; that also saves a pass. A NaN spreads as far as the filter reaches. Devices agree to
    about 1e-5, except at single voxels where two eigenvalues of opposite signs are equally large.
  ]],
  options = {
    sigmas = { type = "finite|list", of = "finite", help = "the scales, in voxels" },
    dark = { type = "boolean", default = false, help = "finds dark tubes in place of bright ones" },
    alpha = { type = "finite", above = 0, default = 0.5, help = "higher rejects plates more" },
    beta = { type = "finite", above = 0, default = 0.5, help = "lower rejects blobs more" },
    gamma = {
      type = "finite",
      above = 0,
      optional = true,
      help = "the Hessian's norm below which tubes fade, by default half the largest",
    },
    truncate = { type = "finite", range = { 3, 10 }, default = 4, help = "the reach, in sigmas" },
    border = derivatives.border,
  },
  results = {
    { name = "vesselness", type = "volume", help = "a volume of f32, or of f64 from wider types" },
    { name = "gamma", type = "number", help = "the gamma that it used" },
  },
  stream = true,
  example = [[
    local rod = vox.map("hypot(x - 8, y - 8) < 2.5", {}, {like=vox.grid{size={17, 17, 4}}})
    local tubes = rod:vesselness{sigmas={1, 2}}
    assert(tubes:get(8, 8, 2) > 0.7 and tubes:get(2, 8, 2) < 0.01)
  ]],
  ---@param o Frangi
  run = function(v, o)
    o.sigmas = check_sigmas(o.sigmas)
    o.gamma = o.gamma or largest_norm(v, o) / 2
    return kit.map_slabs(pass(v, o, function(slab, part)
      local out = kit.volume.empty(slab.grid, kit.dtype.real(v.dtype))
      each_scale("VESSELNESS", out, slab, part, o)
      return out
    end)), o.gamma
  end,
})
