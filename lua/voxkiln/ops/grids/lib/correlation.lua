-- Phase correlation: the shift, to a voxel, at which a level's two volumes match best.
local kit = require("voxkiln.kit")
local affine, array, launch, vector = kit.affine, kit.array, kit.launch, kit.vector

local correlation = {}

-- Twice the fixed volume, so that shifts of up to its own size do not wrap round.
---@param g Grid
---@return Grid
local function padded(g)
  local size = vector.build(function(axis)
    return g.size[axis] > 1 and kit.fft.length(2 * g.size[axis]) or 1
  end)
  return kit.grid.box(g, vector.build(function(axis)
    return (g.size[axis] - size[axis]) // 2
  end), size)
end

---@param image Image
---@param g Grid
---@param map Affine from the world of `g` to the image's
---@return Array
local function spectrum(image, g, map)
  local v, faded <close> = image.voxels, kit.volume.empty(g, "f32")
  local from_world = affine.compose(affine.to_voxels(v.grid), map)
  local to_source = affine.compose(from_world, affine.to_world(g))
  kit.kernels("core/correlate").windowed:launch(launch.elements(g.voxels), faded, g.size, v, v.size,
    affine.fields(to_source), image.mean, image.scale)
  return kit.fft.real(faded, "xyz")
end

-- In voxels from 0, the shorter way round.
---@param v Volume
---@return Vector
local function peak(v)
  local best <close> = array.zeros("u64", 1)
  kit.kernels("core/correlate").find_peak:launch(launch.reduction(v.voxels), best, v, v.voxels)
  local index = string.unpack("<I4", array.read(best, 0, 4))
  return vector.build(function(axis)
    local length = v.size[axis]
    local at = index % length
    index = index // length
    return 2 * at > length and at - length or at
  end)
end

-- `map`, after the best shift of the fixed world.
---@param level Level
---@param map Affine from the fixed world to the moving one
---@return Affine
function correlation.shifted(level, map)
  local g = padded(level.fixed.voxels.grid)
  local fixed <close> = spectrum(level.fixed, g, affine.scaling({ 1, 1, 1 }))
  local moving <close> = spectrum(level.moving, g, map)
  local bins = array.length(moving) // 2
  kit.kernels("core/correlate").cross_power:launch(launch.elements(bins), moving, fixed, bins)
  local matches <close> = kit.fft.real_inverse(moving, g, "xyz")
  local shift = affine.turn(affine.to_world(g), peak(matches))
  return affine.compose(map, affine.scaling({ 1, 1, 1 }, shift))
end

return correlation
