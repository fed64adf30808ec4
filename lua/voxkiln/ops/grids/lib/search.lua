-- Follows a fit from the coarsest level to the finest. Gauss-Newton finds only the nearest match,
-- so on the small levels other starts challenge it.
local correlation = require("lib.correlation")
local fitting = require("lib.fitting")
local frame = require("lib.frame")
local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local affine, vector = kit.affine, kit.vector

local search = {}

local SMALL = 80 ^ 3 -- voxels of the largest level on which other starts are tried
local TURNED = { [2] = 40 ^ 2, [3] = 20 ^ 3 } -- and of the smallest that tells turns apart
local TURNS = 12 -- Gauss-Newton makes up the 15 degrees between them
local SURE = 0.99 -- a correlation that leaves nothing to look for
local CLEARLY = 1.1 -- how much a challenger must outscore, or a symmetric object would flip
local NEGATIVE = 0.8 -- the worth of an inverted match, which stripes have half a period off
local ROUGH = { tolerance = 0.05, iterations = 20, share = 1 / 4 }

-- Fisher's statistic: a match over a sliver is worth less than one over the whole.
---@param pose FitPose
---@return number
local function score(pose)
  if pose.problem then
    return 0
  end
  local r = math.min(math.abs(pose.correlation), 0.9999)
  return math.log((1 + r) / (1 - r)) * math.sqrt(pose.overlap) * (pose.gain < 0 and NEGATIVE or 1)
end

---@param pose FitPose
---@return boolean
local function is_sure(pose)
  return not pose.problem and pose.correlation > SURE and pose.overlap > 0.25
end

-- Whether two maps are within a voxel of each other, at the centre and at the ends of each axis.
---@param level Level
---@param a Affine
---@param b Affine
---@param f FitFrame
---@return boolean
local function are_close(level, a, b, f)
  local apart = affine.build(function(i, j)
    return a[i][j] - b[i][j]
  end)
  local to_voxels = affine.to_voxels(level.moving.voxels.grid)
  for _, point in ipairs({ { 0, 0, 0 }, { 0.5, 0, 0 }, { 0, 0.5, 0 } }) do
    local gap = matrix.apply(apart, matrix.apply(f.to_world, point))
    if vector.length(affine.turn(to_voxels, gap)) > 1 then
      return false
    end
  end
  return true
end

---@param level Level
---@param best FitPose
---@param map Affine
---@param o Fitting
---@return FitPose
local function challenge(level, best, map, o)
  if are_close(level, best.map, map, o.frame) then
    return best
  end
  local other = fitting.refine(level, map, o)
  return score(other) > CLEARLY * score(best) and other or best
end

-- A specimen that was taken out and put back is most often turned about the scanner's axis.
---@param level Level
---@param best FitPose
---@param start Affine
---@param o Fitting
---@return FitPose
local function try_turns(level, best, start, o)
  for i = 1, TURNS - 1 do
    if is_sure(best) then
      break
    end
    local turns = (i + 1) // 2 * (i % 2 == 0 and -1 or 1) / TURNS -- the smallest first
    local map = affine.compose(start, frame.motion(o.frame, "rigid", { [6] = 2 * math.pi * turns }))
    best = challenge(level, best, correlation.shifted(level, map), o)
  end
  return best
end

---@param level Level
---@param best FitPose
---@param start Affine
---@param o Fitting
---@return FitPose
local function try_shifts(level, best, start, o)
  if not is_sure(best) then
    best = challenge(level, best, start, o)
    best = challenge(level, best, correlation.shifted(level, start), o)
  end
  return best
end

-- The finest level with at most `voxels`, or else the coarsest.
---@param levels Level[]
---@param voxels number
---@return integer
local function first_within(levels, voxels)
  for i, level in ipairs(levels) do
    if level.fixed.voxels.voxels <= voxels then
      return i
    end
  end
  return #levels
end

---@param o Fitting
---@param model MotionModel
---@return Fitting
local function roughly(o, model)
  return {
    frame = o.frame,
    model = model,
    samples = o.samples * ROUGH.share,
    iterations = math.min(o.iterations, ROUGH.iterations),
    tolerance = math.max(o.tolerance, ROUGH.tolerance),
  }
end

-- The last steps discount outliers, such as hot voxels or a crack that one scan has. That would
-- flatter the correlation, so the rough fit's is kept.
---@param level Level
---@param rough FitPose
---@param o Fitting
---@return FitPose
local function polished(level, rough, o)
  if rough.problem then
    return fitting.refine(level, rough.map, o)
  end
  local pose = fitting.refine(level, rough.map, o, rough)
  pose.correlation, pose.overlap = rough.correlation, rough.overlap
  return pose
end

---@param levels Level[]
---@param start Affine from the fixed world to the moving one
---@param o Fitting
---@param looks_round boolean whether to try other starts
---@return FitPose
function search.best(levels, start, o, looks_round)
  local small, dimensions = first_within(levels, SMALL), o.frame.dimensions
  local turned = o.model ~= "translation" and TURNED[dimensions]
    and math.max(first_within(levels, 2 ^ dimensions * TURNED[dimensions]), small)
  local bar <close>, map, best = kit.progress("register", #levels + 1), start, nil
  for i = #levels, 1, -1 do
    local level, rough = levels[i], roughly(o, o.model)
    if o.model == "affine" and i == #levels then -- far from the match, it would only distort
      map = fitting.refine(level, map, roughly(o, "rigid")).map
    end
    best = fitting.refine(level, map, rough)
    if looks_round and i >= small then
      best = try_shifts(level, best, start, rough)
      best = i == turned and try_turns(level, best, start, rough) or best
    end
    if looks_round and i == small then -- an outline may match well while the detail is far off
      best = challenge(level, best, correlation.shifted(level, best.map), rough)
    end
    map = best.problem and map or best.map
    bar:update(#levels + 1 - i)
  end
  return polished(levels[1], best, o)
end

-- The map of a pose, fitted again on another level, unless that blurs away what there is to match.
---@param level Level
---@param pose FitPose
---@param o Fitting
---@return Affine
function search.corrected(level, pose, o)
  local again = polished(level, fitting.refine(level, pose.map, roughly(o, o.model)), o)
  local holds = not again.problem and again.step <= o.tolerance and fitting.is_determined(again)
  return holds and again.map or pose.map
end

return search
