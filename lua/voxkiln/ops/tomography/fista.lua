local Descent = require("lib.iterative.descent")
local choose_tv = require("lib.iterative.strength")
local iterate = require("lib.iterative.iterate")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local subsets = require("lib.iterative.subsets")
local vox = require("voxkiln")

local MOST_ITERATIONS = 1000
local SETTLED, LOOK_BACK = 1e-3, 10 -- the share by which the objective falls in so many iterations
local SUBSET_VIEWS, MOST_SUBSETS = 30, 16

---@param objectives number[]
---@return boolean
local function has_settled(objectives)
  local last, earlier = objectives[#objectives], objectives[#objectives - LOOK_BACK]
  return last == 0 or earlier ~= nil and math.abs(earlier - last) <= SETTLED * last
end

---@param descent FistaDescent
---@param measured Volume
---@param o table
---@return number[] residuals
local function solve(descent, measured, o)
  local objectives = {}
  local stops = setmetatable({ iterations = o.iterations or MOST_ITERATIONS }, { __index = o })
  local _, residuals = iterate.run("fista", measured, stops, function()
    local norm = descent:iterate()
    table.insert(objectives, descent.objective)
    if not o.iterations and has_settled(objectives) then
      stops.iterations = #objectives
    end
    return descent.x, norm
  end)
  if not o.iterations and #objectives == MOST_ITERATIONS and not has_settled(objectives) then
    kit.warn("it had not converged after %d iterations; give more iterations=, or a higher tv=",
      MOST_ITERATIONS)
  end
  return residuals
end

---@param o table
local function check(o)
  if o.min > o.max then
    kit.fail("min is %g, which is above max, %g", o.min, o.max)
  elseif o.subsets and o.subsets > o.geometry.views then
    kit.fail("%d subsets are more than the scan's %d views", o.subsets, o.geometry.views)
  end
end

vox.operation({
  name = "fista",
  summary = "Reconstructs a sparse, noisy or limited-angle scan, regularised by total variation.",
  description = [[
    It minimises |p - A x|^2 / 2 + tv * TV(x) between min and max, where A is the matched project
    and TV is that of tv_denoise. It finds its own step. Without `tv` it chooses one from the noise
    of the projections and the size of the voxels. Without `iterations` it stops when ten of them
    lower the objective by under 0.1%, and warns if 1000 do not get there.
  ]],
  options = options.iterative({
    tv = {
      type = "finite",
      range = { 0 },
      optional = true,
      help = "the weight of total variation; by default it is chosen",
    },
    strength = {
      type = "finite",
      range = { 0 },
      default = 1,
      help = "multiplies tv; more gives flatter regions, and less keeps finer detail",
    },
    iterations = {
      type = "integer",
      range = { 1, math.huge },
      optional = true,
      help = "passes through all the views; by default, until it has converged",
    },
    tv_iterations = {
      type = "integer",
      range = { 1, 1000 },
      default = 10,
      help = "of tv_denoise in each step",
    },
    subsets = {
      type = "integer",
      range = { 1, 1000 },
      optional = true,
      help = "ordered subsets to begin with, by default one for every 30 views and at most 16",
    },
    min = { type = "number", default = 0, help = "the lower bound on voxel values" },
    max = { type = "number", default = math.huge, help = "the upper bound" },
  }),
  results = {
    options.estimate[1],
    options.estimate[2],
    { name = "tv", type = "number", help = "the weight that it used" },
  },
  stream = true,
  cannot = { shear = "warn" },
  example = [[
    local g = vox.parallel{views=8, detector={24, 1}}
    local disc = vox.map("hypot(x - 9, y - 7) < 5", {}, {like=vox.grid{size={16, 16, 1}}})
    local slice = disc:project{geometry=g}:fista{geometry=g, like=disc, iterations=20}
    assert(math.abs(slice:get(9, 7) - 1) < 0.1 and slice:get(1, 1) < 0.1)
  ]],
  run = function(projections, o)
    check(o)
    local measured <close>, x = iterate.start(projections, o)
    local whole = subsets.whole(measured, x.grid, o)
    local descent <close> = Descent.new(whole, x, setmetatable({
      tv = o.strength * (o.tv or choose_tv(whole, o.stream)),
      subsets = o.subsets or math.max(math.min(o.geometry.views // SUBSET_VIEWS, MOST_SUBSETS), 1),
    }, { __index = o }))
    local residuals = solve(descent, measured, o)
    return kit.volume.share(descent.x), residuals, descent.o.tv
  end,
})
