-- Two volumes at ever coarser scales, blurred alike in the world, for a fit from coarse to fine.
local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local vox = require("voxkiln")
local grid, vector, volume = kit.grid, kit.vector, kit.volume

local pyramid = {}

local FEWEST = 12 -- voxels along an axis, below which it is made no coarser
local SPLINE_VARIANCE = 1 / 3 -- voxels squared: the blur that sampling the moving volume adds
local BEFORE_HALVING = 0.8 -- the least blur, in voxels, that keeps aliasing small
local SKEWED = 0.02 -- the difference of two blurs, in voxels squared, that costs 0.01 voxel
local COVERED = 0.75 -- how much of a blurred voxel must come from voxels that count

-- Its `voxels` are f32, with NaN where they do not count.
---@class Image
---@field voxels Volume
---@field mean number
---@field grid Grid
---@field blur number[] the sigma along each axis, in the world
---@field scale number 1 over the range
---@field original {mean: number, scale: number} the same of the volume that it was made from

---@class Level
---@field fixed Image
---@field moving Image

---@param v Volume
---@param wanted number[] the variance along each axis, in world units
---@param has number[] what it has already; it is brought up to date
---@return Volume
local function blurred(v, wanted, has)
  local size, spacing = v.size, v.spacing
  local sigma = vector.build(function(axis)
    local more = math.sqrt(math.max(wanted[axis] - has[axis], 0)) / spacing[axis]
    if size[axis] == 1 or more < 0.1 then
      return 0
    end
    has[axis] = wanted[axis]
    return more
  end)
  local widest = math.max(sigma.x, sigma.y, sigma.z)
  if widest == 0 and v.dtype == "f32" then
    return volume.share(v)
  end
  -- One reach for most blurs means one kernel to compile.
  return v:gaussian({ sigma = sigma, truncate = math.min(math.max(4 / widest, 3), 10) })
end

-- The grid with half the voxels along each axis whose spacing stays within `scale`, if any does.
---@param g Grid
---@param scale number[]
---@return Grid?
local function halved(g, scale)
  local size, spacing, first = g.size, g.spacing, { 0, 0, 0 }
  for axis = 1, 3 do
    if size[axis] >= FEWEST and 2 * spacing[axis] <= 1.01 * scale[axis] then
      size[axis], spacing[axis], first[axis] = size[axis] // 2, 2 * spacing[axis], 0.5
    end
  end
  if size ~= g.size then
    return grid.new({ size = size, spacing = spacing, origin = grid.to_world(g, first) }, g)
  end
end

-- `v`, on as coarse a grid as a blur of `scale` allows.
---@param v Volume
---@param scale number[]
---@param has number[]
---@return Volume
local function shrunk(v, scale, has)
  local g = halved(v.grid, scale)
  if not g then
    return volume.share(v)
  end
  local old, new = v.spacing, g.spacing
  local smooth <close> = blurred(v, vector.build(function(axis)
    return new[axis] > old[axis] and (BEFORE_HALVING * old[axis]) ^ 2 or 0
  end), has)
  local half <close> = smooth:resample({ like = g, method = "linear", outside = 0 })
  for axis = 1, 3 do
    has[axis] = has[axis] + (new[axis] > old[axis] and old[axis] ^ 2 / 4 or 0)
  end
  return shrunk(half, scale, has)
end

---@param v Volume
---@param scales number[][] each level's blur along the axes, in world units
---@param left number the variance, in voxels squared, that is left for later
---@return Volume[] # to be closed
local function blurs(v, scales, left)
  local list, has = kit.memory.holding({}), { 0, 0, 0 }
  for i, scale in ipairs(scales) do
    local small <close> = shrunk(list[i - 1] or v, scale, has)
    local spacing = small.spacing
    list[i] = blurred(small, vector.build(function(axis)
      return scale[axis] ^ 2 - left * spacing[axis] ^ 2
    end), has)
  end
  return list
end

-- Replaces each of `list` by `expression` of it and of the blurred `counts`.
---@param list Volume[]
---@param counts Volume of 0 and 1
---@param expression string
---@param scales number[][]
---@param left number
local function restrict(list, counts, expression, scales, left)
  local shares <close> = blurs(counts, scales, left)
  for i, share in ipairs(shares) do
    local all <close> = list[i]
    local inputs = { a = all, share = share, least = COVERED * share:max(), none = 0 / 0 }
    list[i] = vox.map(expression, inputs, { dtype = "f32" })
  end
end

---@param v Volume
---@param known Volume
---@param mean number
---@param scale number
---@return Volume
local function normalized(v, known, mean, scale)
  local inputs = { a = v, known = known, mean = mean, scale = scale }
  return vox.map("known ? (a - mean) * scale : 0", inputs, { dtype = "f32" })
end

---@param v Volume
---@param mask Volume?
---@param name string
---@return Summary
---@return Volume? known a mask of the finite voxels, unless they need no care
local function survey(v, mask, name)
  local all = kit.summarize(v)
  local is_plain = all.valid == v.voxels and math.max(all.max, -all.min) < 1e30
    and all.max - 1.0 * all.min > 1e-30 and kit.dtype.real(v.dtype) == "f32"
  local known = not is_plain and vox.map("a - a == 0", { a = v }, { dtype = "u8" }) or nil
  local both <close> = known and mask and
    vox.map("a && b", { a = known, b = mask }, { dtype = "u8" })
  local found = (known or mask) and kit.summarize(v, both or known or mask) or all
  local where = mask and " within the mask" or ""
  if found.valid == 0 then
    kit.fail("%s has only NaN or infinity%s", name, where)
  elseif found.min == found.max then
    kit.fail("%s is constant%s, so there is nothing to match", name, where)
  end
  return found, known
end

-- NaN and infinity are left out of the blurs, so they do not spread.
---@param v Volume
---@param mask Volume?
---@param name string
---@param scales number[][]
---@param left number
---@return Image[]
local function images_of(v, mask, name, scales, left)
  local found, known = survey(v, mask, name)
  local mean, scale = found.sum / found.valid, 1 / (found.max - 1.0 * found.min)
  local finite <close> = known
  local list
  do
    local filled <close> = finite and normalized(v, finite, mean, scale)
    list = blurs(filled or v, scales, left)
  end
  if finite and finite:count() < v.voxels then
    restrict(list, finite, "share > least ? a / share : none", scales, left)
  end
  if mask then
    restrict(list, mask, "share > least ? a : none", scales, left)
  end
  local images, original = {}, { mean = mean, scale = scale }
  local own = finite and { mean = 0, scale = 1 } or original
  for i, voxels in ipairs(list) do
    images[i] = {
      voxels = voxels,
      grid = voxels.grid,
      blur = scales[i],
      mean = own.mean,
      scale = own.scale,
      original = original,
    }
  end
  return images
end

-- The lengths along the axes of `to` of an ellipsoid with these along the axes of `from`.
---@param lengths number[]
---@param from Grid
---@param to Grid
---@return Vector
local function seen_from(lengths, from, to)
  local own, axes, size = from.direction, to.direction, from.size
  return vector.build(function(axis)
    return vector.length(vector.build(function(k)
      return size[k] > 1 and lengths[k] * vector.dot(own[k], axes[axis]) or 0
    end))
  end)
end

---@param g Grid
---@return Vector
local function extent(g)
  return vector.build(function(axis)
    return g.size[axis] * g.spacing[axis]
  end)
end

-- Along the fixed axes: the coarser volume's voxel, and the most blur that leaves the smaller
-- volume enough voxels.
---@param fixed Grid
---@param moving Grid
---@return Vector least
---@return Vector most
local function scale_limits(fixed, moving)
  local voxel, span = seen_from(moving.spacing, moving, fixed),
    seen_from(extent(moving), moving, fixed)
  local own = extent(fixed)
  return vector.build(function(axis)
    return math.max(fixed.spacing[axis], voxel[axis])
  end), vector.build(function(axis)
    return 1.01 * math.min(own[axis], span[axis]) / FEWEST
  end)
end

-- Each level's blur along the fixed axes. It doubles along the finest axes first.
---@param fixed Grid
---@param moving Grid
---@return Vector[]
function pyramid.doubling(fixed, moving)
  local scales, scale, most = {}, scale_limits(fixed, moving)
  repeat
    table.insert(scales, vector.copy(scale))
    local finest, has_room = math.huge, {}
    for axis = 1, 3 do
      has_room[axis] = 2 * scale[axis] <= most[axis]
      finest = has_room[axis] and math.min(finest, scale[axis]) or finest
    end
    for axis = 1, 3 do
      scale[axis] = scale[axis] * (has_room[axis] and scale[axis] < 1.5 * finest and 2 or 1)
    end
  until finest == math.huge
  return scales
end

-- One level, whose blur is as nearly the same in all directions as the sizes allow.
---@param fixed Grid
---@param moving Grid
---@return Vector[]
function pyramid.round(fixed, moving)
  local widest, least, most = 0, scale_limits(fixed, moving)
  for axis, length in ipairs(fixed.size) do
    widest = math.max(widest, length > 1 and least[axis] or 0)
  end
  return {
    vector.build(function(axis)
      return math.max(least[axis], math.min(widest, most[axis]))
    end),
  }
end

-- Whether the two blurs point different ways once `map` has turned the moving volume, as those of
-- long voxels do. That skews a fit, by half a voxel for a confocal stack tilted by 10 degrees.
---@param level Level
---@param map Affine from the moving world to the fixed one
---@return boolean
function pyramid.is_skewed(level, map)
  local fixed, moving = level.fixed, level.moving
  local axes, size = fixed.voxels.direction, fixed.voxels.size
  local placed, skew = matrix.move_grid(map, moving.voxels.grid), 0
  for k, turned in ipairs(placed.direction) do
    for axis = 1, 3 do
      if size[axis] > 1 and placed.size[k] > 1 then
        local ratio = moving.blur[k] / fixed.blur[axis]
        skew = math.max(skew, math.abs((ratio - 1 / ratio) * vector.dot(turned, axes[axis])))
      end
    end
  end
  return skew > SKEWED
end

---@param levels Level[]
function pyramid.free(levels)
  for _, level in ipairs(levels) do
    level.fixed.voxels:free()
    level.moving.voxels:free()
  end
end

-- The levels from fine to coarse, in a list that frees them when it is closed.
---@param moving Volume
---@param fixed Volume
---@param mask Volume? of 0 and 1, on the fixed grid
---@param start Affine roughly, from the moving world to the fixed one
---@param plan fun(fixed: Grid, moving: Grid): Vector[] pyramid.doubling or pyramid.round
---@return Level[]
function pyramid.build(moving, fixed, mask, start, plan)
  local placed = matrix.move_grid(start, moving.grid)
  local scales, moving_scales = plan(fixed.grid, placed), {}
  for i, scale in ipairs(scales) do
    local seen = seen_from(scale, fixed.grid, placed)
    moving_scales[i] = vector.build(function(axis)
      return moving.spacing[axis] * math.max(seen[axis] / placed.spacing[axis], 1)
    end)
  end
  local fixed_images = images_of(fixed, mask, "the fixed volume", scales, 0)
  local moving_images = images_of(moving, nil, "the moving volume", moving_scales, SPLINE_VARIANCE)
  local levels = {}
  for i = 1, #scales do
    levels[i] = { fixed = fixed_images[i], moving = moving_images[i] }
  end
  return setmetatable(levels, { __close = pyramid.free })
end

return pyramid
