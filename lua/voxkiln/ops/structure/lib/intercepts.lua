-- How often lines cross a mask's boundary, by direction: see templates/structure/intercepts.cu.
--
-- The lines run through the centres of voxels, so they do not see the staircase of the voxels'
-- faces. Their steps are about equally long in the world, and so all miss the same fine detail.
local bits = require("lib.bits")
local kit = require("voxkiln.kit")
local array, vector = kit.array, kit.vector

local intercepts = {}

local FINEST_STEPS, COARSEST_STEPS = 2, 1.5 -- a step is at least so many voxels of those axes
local MOST_RATIO = 4 -- an axis that is finer still is taken several voxels at a time

---@class Intercept
---@field direction Vector of unit length, in the world
---@field rate number crossings per unit length
---@field once number the share of the steps that cross
---@field twice number the same for steps of twice the length

-- The length of a step, how far one may be off, and the voxels to take at a time along each axis.
---@param g Grid
---@return number, number, integer[]
local function scales(g)
  local coarsest, finest, strides = select(2, kit.grid.spacings(g)), math.huge, { 1, 1, 1 }
  for axis = 1, g.size.z > 1 and 3 or 2 do
    strides[axis] = math.max(math.floor(coarsest / g.spacing[axis] / MOST_RATIO), 1)
    finest = math.min(finest, strides[axis] * g.spacing[axis])
  end
  return math.max(FINEST_STEPS * finest, COARSEST_STEPS * coarsest), 0.501 * finest, strides
end

-- The steps of the lattice in a thin shell, one of each opposite pair, and the shell's radius.
---@param g Grid
---@return integer[][]
---@return number
local function shell(g)
  local radius, slack, strides = scales(g)
  local to_world, most, steps = kit.affine.to_world(g), {}, {}
  for axis, row in ipairs(kit.affine.to_voxels(g)) do
    most[axis] = math.floor((radius + slack) * vector.length(row) / strides[axis]) * strides[axis]
  end
  for z = 0, g.size.z > 1 and most[3] or 0, strides[3] do
    for y = z > 0 and -most[2] or 0, most[2], strides[2] do
      for x = (z > 0 or y > 0) and -most[1] or 0, most[1], strides[1] do
        if math.abs(vector.length(kit.affine.turn(to_world, { x, y, z })) - radius) <= slack then
          table.insert(steps, { x, y, z })
        end
      end
    end
  end
  return steps, radius
end

-- Half of the longest step along each axis.
---@param steps integer[][]
---@return integer[]
local function margin_of(steps)
  local margin = { 0, 0, 0 }
  for _, step in ipairs(steps) do
    for axis, length in ipairs(step) do
      margin[axis] = math.max(margin[axis], math.abs(length) // 2)
    end
  end
  return margin
end

-- The pairs and the crossings of each step, in turn.
---@param m Volume
---@param region Volume?
---@param steps integer[][]
---@return integer[]
local function count(m, region, steps)
  local x, y, z = table.unpack(margin_of(steps))
  if m.size.x <= 2 * x or m.size.y <= 2 * y or m.size.z <= 2 * z then
    local least = vector.join({ 2 * x + 1, 2 * y + 1, 2 * z + 1 }, " x ")
    kit.fail("the volume is too thin: it needs at least %s voxels", least)
  end
  local job = {
    label = "anisotropy",
    inputs = { m, region or false },
    halo = { 0, 2 * z },
    memory = 2,
  }
  function job.run(slab, part, inside)
    local mask <close> = bits.pack(part)
    local within <close> = inside and bits.pack(inside)
    local counts <close> = array.zeros("u64", 2 * #steps)
    local last = { m.size.x - 1 - x, m.size.y - 1 - y, m.size.z - 1 - z - slab.z }
    local shape = { grid = { kit.launch.reduction(#mask).grid, #steps } }
    kit.kernels("structure/intercepts").count_crossings:launch(shape, counts, mask, within,
      part.size, slab.depth, { { x, y, z - slab.z }, last }, steps)
    return array.to_list(counts)
  end
  local sums = {}
  for _, of_slab in ipairs(kit.gather_slabs(job)) do
    for i, number in ipairs(of_slab) do
      sums[i] = (sums[i] or 0) + number
    end
  end
  return sums
end

---@param m Volume
---@param region Volume?
---@return Intercept[]
---@return number step its length
function intercepts.of(m, region)
  local steps, radius = shell(m.grid)
  local n, found = #steps, {}
  for i = 1, n do
    steps[n + i] = { 2 * steps[i][1], 2 * steps[i][2], 2 * steps[i][3] }
  end
  local sums = count(m, region, steps)
  local function share(i)
    if sums[2 * i - 1] == 0 then
      kit.fail("the mask is too thin: it has no two voxels %s apart", vector.join(steps[i], ", "))
    end
    return sums[2 * i] / sums[2 * i - 1]
  end
  for i = 1, n do
    local step = kit.affine.turn(kit.affine.to_world(m.grid), steps[i])
    local length, once, twice = vector.length(step), share(i), share(n + i)
    -- The rate falls as the step grows. The doubled step says how fast, up to `radius`.
    local rate = (once + (twice / 2 - once) * (radius / length - 1)) / length
    local direction = vector.scale(step, 1 / length)
    found[i] = { direction = direction, rate = rate, once = once, twice = twice }
  end
  return found, radius
end

return intercepts
