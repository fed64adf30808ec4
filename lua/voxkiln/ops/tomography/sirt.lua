local iterate = require("lib.iterative.iterate")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local vox = require("voxkiln")

-- 1 / (the operator applied to ones), and 0 for what the scan barely touches.
---@param operator fun(v: Volume): Volume
---@param like Volume
---@return Volume
local function inverse_sums(operator, like)
  local ones <close> = vox.volume({ like = like, fill = 1 })
  local sums <close> = operator(ones)
  return vox.map("s > least ? 1 / s : 0", { s = sums, least = 1e-4 * sums:max() })
end

vox.operation({
  name = "sirt",
  summary = "Reconstructs any scan by the simultaneous iterative reconstruction technique.",
  description = [[
    Each iteration is x = clamp(x + C A'(R (p - A x))), where A is project, A' is backproject, and R
    and C are the inverses of A's row and column sums. It converges slowly and smoothly, so it suits
    noisy, sparse and limited-angle scans, most of all with min=0.
  ]],
  options = options.iterative({
    min = { type = "number", default = -math.huge, help = "the lower bound on voxel values" },
    max = { type = "number", default = math.huge, help = "the upper bound" },
    relaxation = { type = "finite", default = 1, range = { 0, 2 }, help = "scales each update" },
    matched = { type = "boolean", default = false, help = "use the exact transpose of project" },
  }),
  results = options.estimate,
  stream = true,
  example = [[
    local g = vox.parallel{views=12, arc=120, detector={24, 1}}
    local p = vox.phantom{size={16, 16, 1}}:project{geometry=g}
    local slice, residuals = p:sirt{geometry=g, iterations=10, min=0}
    assert(slice:min() >= 0 and residuals[10] < residuals[1])
  ]],
  run = function(projections, o)
    if o.min > o.max then
      kit.fail("min is %g, which is above max, %g", o.min, o.max)
    end
    local measured <close>, x = iterate.start(projections, o)
    local on, rays = x.grid, o.matched and o.supersample or 1
    local function forward(v)
      return v:project({ geometry = o.geometry, matched = o.matched, supersample = o.supersample })
    end
    local function backward(p)
      return p:backproject({
        geometry = o.geometry,
        like = on,
        matched = o.matched,
        supersample = rays,
      })
    end
    local function misfit(v)
      local simulated <close> = forward(v)
      return measured - simulated
    end

    local rows <close> = inverse_sums(forward, x)
    local columns <close> = inverse_sums(backward, measured)
    local residual = misfit(x)
    local result, residuals = iterate.run("sirt", measured, o, function()
      local weighted <close> = iterate.replace(residual, residual * rows)
      local update <close> = backward(weighted)
      weighted:free()
      local inputs = { v = x, u = update, c = columns, r = o.relaxation, low = o.min, high = o.max }
      x = iterate.replace(x, vox.map("clamp(v + r * c * u, low, high)", inputs))
      residual = misfit(x)
      return x, iterate.norm(residual)
    end)
    residual:free()
    return result, residuals
  end,
})
