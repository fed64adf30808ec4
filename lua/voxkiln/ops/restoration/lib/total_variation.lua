-- The iteration of tv_denoise. An iteration reads one voxel around each, so a streamed volume goes
-- through several in each pass, with that much overlap, and comes out as it would in memory.
local kit = require("voxkiln.kit")
local launch, volume = kit.launch, kit.volume

local RADIUS, SIDE = 1023 / 1024, 28 -- as in the template
local DEPTH = 64 -- planes that a block of two_steps makes, of which it repeats four
local FIRST_STEP, CONVEXITY = 1, 0.3 -- the fewest iterations on noisy scans, at most weights
local SLAB_BYTES = 24 -- two states

---@class VariationStep
---@field keep number
---@field ahead number
---@field dual number

---@class Variation
---@field input Volume
---@field change Volume from the input, in units
---@field field Volume the dual field, packed
---@field unit number
---@field centre number
---@field bounds number[]
---@field problem {slope: number[], low: number, high: number}
---@field length number? of the next primal step
---@field kernels table<string, Kernel>
local Variation = kit.memory.owner("change", "field")

-- The finest spacing over each axis's own, and 0 for an axis of one voxel.
---@param v Volume
---@return Vector
local function slopes(v)
  local finest = kit.grid.spacings(v.grid)
  return kit.vector.build(function(axis)
    return v.size[axis] > 1 and finest / v.spacing[axis] or 0
  end)
end

-- From this weight on the result is constant. A higher one would only cost digits.
---@param v Volume
---@param range number
---@return number
local function flattening_weight(v, range)
  local length = 0
  for axis, slope in ipairs(slopes(v)) do
    length = length + (slope > 0 and v.size[axis] / slope or 0)
  end
  return range * length > 1e-30 and range * length or math.huge
end

---@param v Volume
---@param dtype string
---@return Volume
local function zeros(v, dtype)
  return kit.map_slabs({
    label = "tv_denoise",
    inputs = { v },
    run = function(_, part)
      return volume.zeros(part, dtype)
    end,
  })
end

-- Close the result. It takes over `field`, the dual field of an earlier run.
---@param v Volume
---@param o {weight: number, min: number, max: number}
---@param field Volume?
---@return Variation
function Variation.new(v, o, field)
  local low, high = v:min() + 0.0, v:max() + 0.0
  local unit = math.min(o.weight, flattening_weight(v, high - low)) / RADIUS
  local centre = low > 0 and low or high < 0 and high or 0
  return setmetatable({
    input = v,
    change = zeros(v, "f32"),
    field = field or zeros(v, "u64"),
    unit = unit,
    centre = centre,
    bounds = { o.min, o.max },
    problem = { slope = slopes(v), low = (o.min - centre) / unit, high = (o.max - centre) / unit },
    kernels = kit.kernels("restoration/total_variation", { T = v.dtype }),
  }, Variation)
end

---@param part Volume
---@return table
function Variation:scaled(part)
  return { voxels = part, size = part.size, centre = self.centre, per_unit = 1 / self.unit }
end

-- The primal steps shrink as the dual ones grow. The very first takes the estimate that the dual
-- field stands for, which is what makes a warm start.
---@return VariationStep
function Variation:next_step()
  local slope, length = self.problem.slope, self.length
  local ahead = length and 1 / math.sqrt(1 + 2 * CONVEXITY * length) or 0
  self.length = length and length * ahead or FIRST_STEP
  local norm = 4 * math.max(kit.vector.dot(slope, slope), 1)
  return { keep = length and 1 / (1 + length) or 0, ahead = ahead, dual = 1 / (norm * self.length) }
end

---@param state {input: Volume, change: Volume, field: Volume}
---@param first VariationStep
---@param second VariationStep
function Variation:two_steps(state, first, second)
  local part = state.input
  local change, field = volume.empty(part, "f32"), volume.empty(part, "u64")
  self.kernels.two_steps:launch(launch.tiles(part.size, { SIDE, SIDE, DEPTH }), change, field,
    state.change, state.field, self:scaled(part), self.problem, first, second, DEPTH)
  state.change:free()
  state.field:free()
  state.change, state.field = change, field
end

-- Takes the steps in memory.
---@param state {input: Volume, change: Volume, field: Volume}
---@param steps VariationStep[]
function Variation:take(state, steps)
  local part, kernels = state.input, self.kernels
  local paired = kit.device().like_gpu and part.size.z > 1 and #steps // 2 * 2 or 0
  for i = 1, paired, 2 do
    self:two_steps(state, steps[i], steps[i + 1])
  end
  local ahead <close> = paired < #steps and volume.empty(part, "f32") or nil
  for i = paired + 1, #steps do
    local shape, step = launch.elements(part.voxels), steps[i]
    kernels.primal:launch(shape, ahead, state.change, state.field, self:scaled(part), self.problem,
      step)
    kernels.dual:launch(shape, state.field, ahead, part.size, self.problem, step)
  end
end

---@param steps VariationStep[]
function Variation:take_in_slabs(steps)
  local old <close> = kit.memory.holding({ self.change, self.field })
  self.change, self.field = kit.map_slabs({
    label = "tv_denoise",
    inputs = { self.input, old[1], old[2] },
    halo = #steps,
    memory = SLAB_BYTES,
    run = function(_, part, change, field)
      local state = { input = part, change = volume.share(change), field = volume.share(field) }
      self:take(state, steps)
      return state.change, state.field
    end,
  })
end

-- The iterations of one pass, whose overlap should be no more than half of a slab.
---@return integer
function Variation:pass_length()
  local bytes = SLAB_BYTES + kit.memory.voxel_bytes({ self.input, self.change, self.field })
  return math.max(kit.stream.depth(self.input, 2 * bytes, 0) // 4, 1)
end

---@param count integer
function Variation:iterate(count)
  local is_streamed = self.input.streamed
  while count > 0 do
    local steps = {}
    for i = 1, is_streamed and math.min(count, self:pass_length()) or count do
      steps[i] = self:next_step()
    end
    if is_streamed then
      self:take_in_slabs(steps)
    else
      self:take(self, steps)
    end
    count = count - #steps
  end
end

-- The duality gap over the objective.
---@return number
function Variation:gap()
  local gap, objective = 0, 0
  for _, sums in ipairs(kit.gather_slabs({
    label = "tv_denoise",
    inputs = { self.input, self.change, self.field },
    halo = 1,
    memory = 1,
    run = function(slab, part, change, field)
      local shape = launch.reduction(part.voxels)
      local sums <close> = kit.array.empty("f64", 2 * shape.grid)
      self.kernels.measure:launch(shape, sums, change, field, self:scaled(part), self.problem,
        { slab.skip, slab.skip + slab.depth })
      return kit.array.to_list(sums)
    end,
  })) do
    for i = 1, #sums, 2 do
      gap, objective = gap + sums[i], objective + sums[i + 1]
    end
  end
  return objective == 0 and 0 or math.max(gap / objective, 0)
end

---@return Volume
function Variation:estimate()
  return kit.map_slabs({
    label = "tv_denoise",
    inputs = { self.input, self.change },
    memory = 8,
    run = function(_, part, change)
      local out = volume.empty(part, kit.dtype.real(part.dtype))
      self.kernels.finish:launch(launch.elements(part.voxels), out, part, change, part.voxels,
        self.unit, self.bounds[1], self.bounds[2])
      return out
    end,
  })
end

return Variation
