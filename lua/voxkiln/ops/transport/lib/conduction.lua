-- Steady conduction or diffusion between two plates.
local kit = require("voxkiln.kit")
local paths = require("lib.paths")
local sample = require("lib.sample")

-- What a cycle would still gain is less than the error, by at most the preconditioned system's
-- least eigenvalue. In a maze, the worst case that was tried, the error was 12 times as much.
local CAUTION = 50

---@param conductor table
---@param x Array
---@return number
local function dissipation(conductor, x)
  local shape = kit.launch.reduction(#x)
  local parts <close> = kit.array.empty("f64", shape.grid --[[@as integer]])
  kit.kernels("transport/conduction").dissipate:launch(shape, parts, conductor, x)
  local sum = 0
  for _, part in ipairs(parts:totable()) do
    sum = sum + part
  end
  return sum
end

---@param label string
---@param descent Descent
---@param conductor table
---@param o SampleOptions
---@return number conductance
local function solve(label, descent, conductor, o)
  local conductance = math.huge -- it only falls, so it need not be measured while the end is far
  local function error_left()
    return CAUTION * math.abs(descent.power) / conductance
  end
  kit.solve(label, o, function(done)
    descent:step()
    if error_left() <= o.tolerance or done + 1 == o.iterations then
      conductance = dissipation(conductor, descent.x)
    end
    if error_left() <= o.tolerance then
      descent:restart()
    end
    return nil, error_left()
  end)
  return conductance
end

-- `medium` is each voxel's conductivity as f32, at most 1; without it, that of the mask is 1.
---@param label string
---@param mask Volume
---@param medium Volume?
---@param o SampleOptions
---@return number effective conductivity
---@return Volume potential
return function(label, mask, medium, o)
  local axis, periodic = sample.axes(mask, o)
  local spanning <close> = paths(mask, o.axis, periodic)
  local nodes <close> = kit.nodes(spanning, { periodic = periodic })
  if nodes.count == 0 then
    return 0.0, nodes:spread(false, mask.grid, 0 / 0)
  end
  kit.memory.need(nodes.count * (medium and 66 or 54) + 4 * mask.voxels, "the solver")
  local weights = sample.weights(mask)
  local conductor = { nodes = nodes.fields, medium = medium or false, by_axis = weights }
  conductor.axis = axis - 1
  local leaks <close> = kit.array.empty("f32", nodes.count)
  local source <close> = kit.array.empty("f32", nodes.count)
  local factors <close> = medium and kit.array.empty("f32", 3 * nodes.count)
  kit.kernels("transport/conduction").connect:launch(kit.launch.threads(nodes.count), leaks, source,
    factors or false, conductor)
  local network = { leaks = leaks, by_axis = weights, factors = factors }
  local solver <close> = kit.multigrid(nodes, network)
  local descent <close> = solver:descend(source)
  local when_full = weights[axis] * mask.voxels / mask.size[axis] ^ 2
  local conductance = solve(label, descent, conductor, o)
  return conductance / when_full, nodes:spread(descent.x, mask.grid, 0 / 0)
end
