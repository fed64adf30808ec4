-- Gauss-Newton at one level of a pyramid: it finds the map, gain and offset for which
-- gain * moving(map(x)) + offset is nearest to fixed(x), which is where they correlate best.
local frame = require("lib.frame")
local kit = require("voxkiln.kit")
local affine, array = kit.affine, kit.array

local fitting = {}

local PARAMETERS = { translation = 3, rigid = 6, affine = 12 }
local RUN = 32 -- voxels; the same number is in templates/core/register.cu
local LONGEST_STEP = 2 -- voxels; the linear model holds no farther
local DAMPING = 1e-6 -- of the stiffest parameter, so that one with no effect stays put
local SLACKEST = 3e-5 -- of the same: the least stiffness of one that the volumes determine
local SAMPLES_EACH = 4 -- the fewest for each unknown
local FLAT = 1e-6 -- a variance that is only rounding, over the mean square
local OUTLYING = 5 -- root mean square residuals at which a voxel has half its weight
local LEAST_RESIDUAL = 0.05 -- of the fixed deviation; the blurs alone may differ by that much
local INVERTED = -0.15 -- a correlation below which one volume is taken as the other's negative

---@class Fitting
---@field frame FitFrame
---@field model MotionModel
---@field samples number
---@field iterations integer
---@field tolerance number in voxels

---@class FitPose
---@field map Affine from the fixed world to the moving one
---@field problem? "apart"|"flat" why there is no fit; the fields below are then absent
---@field correlation number
---@field gain number between the values as the kernel scales them
---@field offset number
---@field residual number their root mean square difference then, or a little more
---@field overlap number the share of the fixed samples that the moving volume covers
---@field step number the last one, in voxels
---@field stiffness number[][] the normal matrix of the parameters, in voxels

---@param image Image
---@return table
local function image_fields(image)
  return { voxels = image.voxels, size = image.voxels.size, mean = image.mean, scale = image.scale }
end

-- What stays the same of the template's Job.
---@param level Level
---@param o Fitting
---@return table
local function new_job(level, o)
  local size = level.fixed.voxels.size
  local all = kit.launch.divide_up(size.x, RUN) * size.y * size.z
  local stride = math.max(math.floor(level.fixed.voxels.voxels / o.samples), 1)
  local to_world = affine.to_world(level.fixed.voxels.grid)
  return {
    fixed = image_fields(level.fixed),
    moving = image_fields(level.moving),
    to_frame = affine.fields(affine.compose(o.frame.from_world, to_world)),
    runs = kit.launch.divide_up(all, stride),
    stride = stride,
  }
end

-- A function that gives the template's Sums for a map. Voxels that a `known` pose would not
-- predict count less.
---@param level Level
---@param o Fitting
---@return fun(map: Affine, known: FitPose?): number[]
local function summing(level, o)
  local kernels, job = kit.kernels("core/register", { MODEL = o.model:upper() }), new_job(level, o)
  local columns, shape = PARAMETERS[o.model] + 3, kit.launch.elements(job.runs * RUN)
  local count = columns * (columns + 1) // 2 + 1
  local to_world = affine.to_world(level.fixed.voxels.grid)
  local to_voxels = affine.to_voxels(level.moving.voxels.grid)
  return function(map, known)
    job.expected = known and { known.gain, known.offset, 1 / (OUTLYING * known.residual) }
      or { 0, 0, 0 }
    local from_world = affine.compose(to_voxels, map)
    local axes = affine.compose(from_world, o.frame.to_world)
    job.to_moving, job.frame_axes = affine.fields(affine.compose(from_world, to_world)), {}
    for i = 1, 3 do
      job.frame_axes[i] = { axes[1][i], axes[2][i], axes[3][i] }
    end
    local partial <close> = array.empty("f32", count * shape.grid)
    local totals <close> = array.empty("f64", count)
    kernels.accumulate:launch(shape, partial, job)
    kernels.merge:launch({ grid = count }, totals, partial, shape.grid)
    return array.to_list(totals)
  end
end

-- The statistics of the samples' rows. `moving` and `fixed` are the columns of the two values.
---@class Moments
---@field weight number
---@field moving integer
---@field fixed integer
---@field mean fun(i: integer): number
---@field covariance fun(i: integer, j: integer): number

---@param sums number[]
---@param model MotionModel
---@return Moments
local function moments_of(sums, model)
  local one = PARAMETERS[model] + 2
  local function sum(i, j)
    return i < j and sums[j * (j - 1) // 2 + i] or sums[i * (i - 1) // 2 + j]
  end
  local weight = sum(one, one)
  local function mean(i)
    return sum(i, one) / weight
  end
  local function covariance(i, j)
    return sum(i, j) / weight - mean(i) * mean(j)
  end
  return {
    weight = weight, moving = one - 1, fixed = one + 1, mean = mean, covariance = covariance,
  }
end

---@param m Moments
---@param column integer
---@return boolean
local function varies(m, column)
  return m.covariance(column, column) > FLAT * m.mean(column) ^ 2
end

---@param m Moments
---@param map Affine
---@param all number the weight of the fixed samples
---@param unknowns integer
---@return FitPose
local function judge(m, map, all, unknowns)
  if m.weight < SAMPLES_EACH * unknowns then
    return { map = map, problem = "apart" }
  elseif not (varies(m, m.moving) and varies(m, m.fixed)) then
    return { map = map, problem = "flat" }
  end
  local shared, own = m.covariance(m.moving, m.fixed), m.covariance(m.moving, m.moving)
  local deviation = math.sqrt(m.covariance(m.fixed, m.fixed))
  local correlation = shared / (math.sqrt(own) * deviation)
  return {
    map = map,
    correlation = math.min(math.max(correlation, -1), 1),
    gain = shared / own,
    offset = m.mean(m.fixed) - shared / own * m.mean(m.moving),
    residual = deviation * math.sqrt(math.max(1 - correlation ^ 2, LEAST_RESIDUAL ^ 2)),
    overlap = m.weight / all,
  }
end

-- The normal equations of the parameters, with the gain and the offset eliminated.
---@param m Moments
---@param freedoms Freedom[]
---@param gain number
---@return number[][] stiffness
---@return number[] force
local function normal_equations(m, freedoms, gain)
  local covariance, moving, stiffness, force = m.covariance, m.moving, {}, {}
  local function partial(i, j)
    return covariance(i, j) -
      covariance(i, moving) * covariance(j, moving) / covariance(moving, moving)
  end
  local stiffest = 0
  for i, a in ipairs(freedoms) do
    stiffness[i], force[i] = {}, partial(a.column, m.fixed) / (gain * a.lever)
    for j = 1, i do
      stiffness[i][j] = partial(a.column, freedoms[j].column) / (a.lever * freedoms[j].lever)
      stiffness[j][i] = stiffness[i][j]
    end
    stiffest = math.max(stiffest, stiffness[i][i])
  end
  for i, row in ipairs(stiffness) do
    row[i] = row[i] + DAMPING * stiffest
  end
  return stiffness, force
end

---@param a number[]
---@param b number[]
---@return number
local function dot(a, b)
  local sum = 0
  for i = 1, #a do
    sum = sum + a[i] * b[i]
  end
  return sum
end

-- Noise adds to the stiffness, so Gauss-Newton's steps fall short. The secant rule finds the factor
-- from how much of the last step's force is left.
---@param last? {step: number[], force: number[], factor: number}
---@param force number[]
---@return number
local function stretch(last, force)
  if not last then
    return 1
  end
  local left = dot(last.step, force) / dot(last.step, last.force)
  return math.min(math.max(last.factor / math.max(1 - left, 0.5), 0.25), 8)
end

-- While the match is poor, the regression's gain is near 0 and may have either sign.
---@param m Moments
---@param pose FitPose
---@param sign integer
---@return number
local function steady_gain(m, pose, sign)
  local ratio = math.sqrt(m.covariance(m.fixed, m.fixed) / m.covariance(m.moving, m.moving))
  return sign * ratio * math.max(sign * pose.correlation, 0.5)
end

---@param map Affine
---@param step number[]
---@param factor number
---@param freedoms Freedom[]
---@param o Fitting
---@return Affine
local function stepped(map, step, factor, freedoms, o)
  local parameters = {}
  for i, freedom in ipairs(freedoms) do
    parameters[freedom.column] = factor * step[i] / freedom.lever
  end
  return affine.compose(map, frame.motion(o.frame, o.model, parameters))
end

-- The pose's statistics are those before its last step.
---@param level Level
---@param map Affine where to start
---@param o Fitting
---@param near? FitPose a fit on this level, with which outliers can be told
---@return FitPose
function fitting.refine(level, map, o, near)
  local sum, pose, sign, last = summing(level, o), near, nil, nil
  local freedoms = frame.freedoms(o.frame, o.model, level.fixed.voxels.spacing)
  for _ = 1, o.iterations do
    local sums = sum(map, near and pose)
    local m = moments_of(sums, o.model)
    pose = judge(m, map, sums[#sums], #freedoms + 2)
    if pose.problem then
      return pose
    end
    sign = sign or pose.correlation < INVERTED and -1 or 1
    local stiffness, force = normal_equations(m, freedoms, steady_gain(m, pose, sign))
    local step = kit.linear.solve(stiffness, force)
    if not step then
      return { map = map, problem = "flat" }
    end
    local length = math.sqrt(dot(step, step))
    local factor = math.min(stretch(last, force), LONGEST_STEP / length)
    map, last = stepped(map, step, factor, freedoms, o),
      {
        step = step,
        force = force,
        factor = factor,
      }
    pose.map, pose.step, pose.stiffness = map, length * math.max(factor, 1), stiffness
    if pose.step <= o.tolerance then
      break
    end
  end
  return pose --[[@as FitPose]]
end

-- Whether every motion changes the moving volume. Turning a ball, say, does not.
---@param pose FitPose
---@return boolean
function fitting.is_determined(pose)
  local stiffest, slackest = 0, math.huge
  for i, row in ipairs(pose.stiffness) do
    local push = {}
    for j = 1, #row do
      push[j] = i == j and 1 or 0
    end
    local gives = kit.linear.solve(pose.stiffness, push)
    stiffest, slackest = math.max(stiffest, row[i]), math.min(slackest, gives and 1 / gives[i] or 0)
  end
  return slackest > SLACKEST * stiffest
end

return fitting
