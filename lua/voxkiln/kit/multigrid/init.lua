-- Solves for the potential in a network of conductances between voxels: conjugate gradients, with a
-- cycle of aggregation multigrid as the preconditioner.
local array = require("voxkiln.values.array")
local build_levels = require("voxkiln.kit.multigrid.levels")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local memory = require("voxkiln.kit.memory")
local statistics = require("voxkiln.kit.statistics")

-- Groups move as one, so a coarser level is too stiff and corrects too little. Two visits, each
-- stretched by less than 2, make that up and keep the cycle positive definite.
local STRETCH = 1.8
local MOST_VISITS = 16 -- to a level in a cycle: small levels cost their launches

---@class CycleLevel: GraphLevel
---@field spare Array
---@field source Array
---@field x Array
---@field kept Array|false the first visit's result, on a level that has two

---@class Multigrid
---@field levels CycleLevel[]
---@field arrays Array[]
---@field kernels table
local Multigrid = memory.owner("arrays")

-- One step of the smoother can overshoot, and stretching that would make the cycle indefinite. Two
-- steps cannot.
---@param level CycleLevel
---@param x Array
---@param source Array
function Multigrid:solve_last(level, x, source)
  local k, count = self.kernels, level.count
  if level.inverse then
    k.multiply:launch({ grid = count }, x, level.inverse, source, count)
  else
    k.begin:launch(launch.elements(count), level.spare, source, level.steps, count)
    k.smooth:launch(launch.threads(count), x, level.graph, level.spare, source, level.steps)
  end
end

-- `x` has had the smoother's step from zero.
---@param depth integer
---@param x Array
---@param source Array
function Multigrid:visit(depth, x, source)
  local k, level, coarse = self.kernels, self.levels[depth], self.levels[depth + 1]
  local groups = level.groups
  if not groups then
    return self:solve_last(level, x, source)
  end
  local shape, coarse_shape = launch.threads(level.count), launch.threads(coarse.count)
  k.residual:launch(shape, level.spare, level.graph, x, source)
  k.add_members:launch(coarse_shape, coarse.source, coarse.x, coarse.steps, level.spare,
    groups.members, groups.firsts, coarse.count)
  self:visit(depth + 1, coarse.x, coarse.source)
  if coarse.kept then
    k.begin_again:launch(coarse_shape, coarse.kept, coarse.source, coarse.spare, coarse.graph,
      coarse.x, coarse.steps, STRETCH)
    coarse.x, coarse.spare = coarse.spare, coarse.x
    self:visit(depth + 1, coarse.x, coarse.source)
  end
  k.correct:launch(shape, level.spare, x, groups.group_of, level.count, coarse.x, coarse.kept,
    STRETCH, coarse.count)
  k.smooth:launch(shape, x, level.graph, level.spare, source, level.steps)
end

-- An approximate solution, which is linear in the source and symmetric.
---@param x Array
---@param source Array
function Multigrid:cycle(x, source)
  local level = self.levels[1]
  self.kernels.begin:launch(launch.elements(level.count), x, source, level.steps, level.count)
  self:visit(1, x, source)
end

---@class Descent
---@field x Array the solution so far, in f64
---@field correction Array what a cycle would add to it
---@field power number what that would dissipate
---@field solver Multigrid
---@field source Array
---@field residuals Array
---@field direction Array
---@field keep number how much of the last direction is in the next
local Descent = memory.owner("x", "residuals", "direction", "correction")

function Descent:precondition()
  self.solver:cycle(self.correction, self.residuals)
  self.power = statistics.dot(self.residuals, self.correction)
end

-- The residuals are updated and not computed, so rounding can make them better than they are.
function Descent:restart()
  local level = self.solver.levels[1]
  self.solver.kernels.true_residual:launch(launch.threads(level.count), self.residuals, level.graph,
    self.x, self.source)
  self:precondition()
  self.keep = 0
end

function Descent:step()
  local k, level, before = self.solver.kernels, self.solver.levels[1], self.power
  if before <= 0 then
    return
  end
  local shape, outflow = launch.threads(level.count), self.correction
  k.turn:launch(launch.elements(level.count), self.direction, self.correction, self.keep,
    level.count)
  k.apply:launch(shape, outflow, level.graph, self.direction)
  local length = before / statistics.dot(self.direction, outflow)
  k.advance:launch(shape, self.x, self.residuals, self.direction, outflow, length, level.count)
  self:precondition()
  self.keep = self.power / before
end

-- Starts conjugate gradients from zero.
---@param source Array
---@return Descent
function Multigrid:descend(source)
  local count = self.levels[1].count
  local descent = setmetatable({ solver = self, source = source, keep = 0 }, Descent)
  descent.x, descent.direction = array.zeros("f64", count), array.zeros("f32", count)
  descent.residuals, descent.correction = array.copy(source), array.empty("f32", count)
  descent:precondition()
  return descent
end

-- A level has a second visit if the work on it then stays well below that on the finest.
---@param levels CycleLevel[]
---@param keep Keep
local function plan_visits(levels, keep)
  local visits = 1
  for depth, level in ipairs(levels) do
    level.spare = keep("f32", level.count)
    if depth > 1 then
      level.source, level.x = keep("f32", level.count), keep("f32", level.count)
      local is_cheap = 2 * visits * level.count <= levels[1].count * 0.75 ^ (depth - 1)
      level.kept = depth < #levels and visits < MOST_VISITS and is_cheap
        and keep("f32", level.count)
      visits = visits * (level.kept and 2 or 1)
    end
  end
end

---@param nodes Nodes at least one
---@param network {leaks: Array, by_axis: number[], factors: Array?}
---@return Multigrid
return function(nodes, network)
  local self = { arrays = memory.holding({}), kernels = kernel.builtin("core/multigrid") }
  local function keep(dtype, length)
    table.insert(self.arrays, array.empty(dtype, length))
    return self.arrays[#self.arrays]
  end
  self.levels = build_levels({
    nodes = nodes.fields,
    leaks = network.leaks,
    by_axis = network.by_axis,
    factors = network.factors or false,
    starts = false,
    links = false,
  }, keep)
  plan_visits(self.levels, keep)
  return setmetatable(self, Multigrid)
end
