local derivatives = require("lib.derivatives")
local regions = require("lib.regions")
local vox = require("voxkiln")

local TRUNCATE = 6 -- at 4, a second derivative is off by several parts in a thousand

vox.operation({
  name = "hessian_eigenvalues",
  summary = "The principal curvatures of the values: of tubes, plates and blobs.",
  description = [[
    They are the eigenvalues of the matrix of second Gaussian derivatives, per unit length squared,
    on any grid. A bright plate has one that is far below 0, a bright tube two and a bright blob
    three. A 2D image has only `low` and `high`, and `middle` is their mean.

    From a sigma of 1 on, the derivatives are SciPy's with truncate=6, to 1e-5 of the largest. Below
    that they turn into central differences. They are exactly 0 where the values are constant. A NaN
    spreads as far as the filter reaches. The results are f32, or f64 from f64 and from integers of
    32 bits or more.
  ]],
  options = {
    sigma = { type = "numbers", range = { 0, derivatives.MOST_SIGMA }, help = "in voxels" },
    border = derivatives.border,
  },
  results = {
    { name = "low", type = "volume", help = "the lowest eigenvalue" },
    { name = "middle", type = "volume", help = "the middle one" },
    { name = "high", type = "volume", help = "the highest" },
  },
  halo = function(o)
    return (derivatives.reach(o.sigma, TRUNCATE))
  end,
  memory = derivatives.holding(3, 8),
  example = [[
    local saddle = vox.map("x * x - 3 * y * y", {}, {like=vox.grid{size={13, 13, 13}}})
    local low, middle, high = saddle:hessian_eigenvalues{sigma=1}
    assert(math.abs(low:get(6, 6, 6) + 6) < 1e-3 and math.abs(high:get(6, 6, 6) - 2) < 1e-3)
  ]],
  ---@param o {sigma: Vector, border: string}
  run = function(v, o)
    local scale <close> = derivatives.scale(v, o.sigma, TRUNCATE, "sigma")
    local results = derivatives.results(v.grid, v.dtype, 3)
    ---@type Derivation
    local job = {
      makes = "EIGENVALUES",
      volume = v,
      source = derivatives.field({ v }),
      target = derivatives.field(results),
      scale = scale,
      finish = derivatives.frame(v.grid, 1),
      border = o.border,
    }
    regions.each("hessian_eigenvalues", regions.whole(v), function(region)
      derivatives.run(job, region)
    end)
    return table.unpack(results)
  end,
})
