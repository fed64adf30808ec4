local iterate = require("lib.iterative.iterate")
local options = require("lib.options")
local vox = require("voxkiln")

-- a + factor * b
---@param a Volume
---@param factor number
---@param b Volume
---@return Volume
local function add(a, factor, b)
  return vox.map("a + factor * b", { a = a, factor = factor, b = b })
end

-- The square of a / b, or 0 once there is nothing left to gain.
---@param a number
---@param b number
---@return number
local function squared_ratio(a, b)
  return b > 0 and (a / b) ^ 2 or 0
end

vox.operation({
  name = "cgls",
  summary = "Reconstructs any scan by conjugate gradients on the least-squares problem.",
  description = [[
    It minimises |p - A x| with the matched pair of project and backproject, in far fewer iterations
    than sirt. It takes no bounds, and on noisy data it goes on to fit the noise, so stop early.
  ]],
  options = options.iterative({}),
  results = options.estimate,
  stream = true,
  example = [[
    local g = vox.parallel{views=12, detector={24, 1}}
    local p = vox.phantom{size={16, 16, 1}}:project{geometry=g}
    local slice, residuals = p:cgls{geometry=g, iterations=10}
    assert(slice.size.x == 24 and residuals[10] < 0.05)
  ]],
  run = function(projections, o)
    local measured <close>, x = iterate.start(projections, o)
    local on, g, rays = x.grid, o.geometry, o.supersample
    local function forward(v)
      return v:project({ geometry = g, matched = true, supersample = rays })
    end
    local function backward(p)
      return p:backproject({ geometry = g, like = on, matched = true, supersample = rays })
    end

    local simulated = forward(x)
    local residual = iterate.replace(simulated, add(measured, -1, simulated))
    local direction, last_slope = vox.volume({ like = x }), 0
    local result, residuals = iterate.run("cgls", measured, o, function()
      local gradient = backward(residual)
      local slope = iterate.norm(gradient)
      direction =
        iterate.replace(direction, add(gradient, squared_ratio(slope, last_slope), direction))
      gradient:free()
      local change <close> = forward(direction)
      local length = squared_ratio(slope, iterate.norm(change))
      x = iterate.replace(x, add(x, length, direction))
      residual, last_slope = iterate.replace(residual, add(residual, -length, change)), slope
      return x, iterate.norm(residual)
    end)
    residual:free()
    direction:free()
    return result, residuals
  end,
})
