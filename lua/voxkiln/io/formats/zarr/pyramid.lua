-- The levels of a pyramid, each made from the one before.
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")
local vector = kit.vector

local pyramid = {}

local SMALL_SIDE = 256 -- a viewer shows all of such a level at once
local NEARLY_AS_FINE = 1.5 -- a coarser axis waits until the others have caught up with it

-- A voxel of a level stands for a block of the finest one's, and lies at that block's centre.
---@class PyramidLevel
---@field size integer[]
---@field factor integer[] from the level before
---@field scale integer[] from the finest

---@param size integer[]
---@return PyramidLevel
function pyramid.base(size)
  return { size = size, factor = { 1, 1, 1 }, scale = { 1, 1, 1 } }
end

---@param level PyramidLevel
---@param factor integer[]
---@return PyramidLevel
function pyramid.after(level, factor)
  local size, scale = {}, {}
  for axis, by in ipairs(factor) do
    size[axis], scale[axis] = (level.size[axis] + by - 1) // by, level.scale[axis] * by
  end
  return { size = size, factor = factor, scale = scale }
end

---@param level PyramidLevel
---@param spacing number[] of the finest
---@return integer[]
local function next_factor(level, spacing)
  local steps = vector.build(function(axis)
    return level.size[axis] > 1 and spacing[axis] * level.scale[axis] or math.huge
  end)
  local finest = math.min(table.unpack(steps))
  return vector.build(function(axis)
    return steps[axis] < NEARLY_AS_FINE * finest and 2 or 1
  end)
end

---@param g Grid
---@param count integer? by default, enough to end in a small level
---@return PyramidLevel[]
function pyramid.plan(g, count)
  local levels = { pyramid.base(g.size) }
  while #levels ~= count do
    local last = levels[#levels]
    local longest = math.max(table.unpack(last.size))
    if count and longest == 1 then
      kit.fail("levels= can be at most %d for %s voxels", #levels, vector.join(g.size, " x "))
    elseif not count and longest <= SMALL_SIDE then
      break
    end
    table.insert(levels, pyramid.after(last, next_factor(last, g.spacing)))
  end
  return levels
end

-- Averaging would make labels that no object has.
---@param v Volume
---@return "mean"|"mode"
function pyramid.method_for(v)
  local is_named, look = kit.volume.is_mask_or_labels(v), kit.volume.looks_like(v)
  if is_named and look == "grey" then
    kit.warn_once("takes u32 as labels, but these look like grey values; give downsample=\"mean\" "
      .. 'to average them in the pyramid, or downsample="mode"')
  elseif not is_named and look == "labels" then
    kit.warn_once("these %s voxels look like labels, so the pyramid does not average them; give "
      .. 'downsample="mode" to say so, or downsample="mean"', v.dtype)
  end
  return (is_named or look == "labels") and "mode" or "mean"
end

---@param v Volume in memory
---@param g Grid
---@param factor integer[]
---@param method "mean"|"mode"
---@return Volume
local function shrink_whole(v, g, factor, method)
  local result = kit.volume.empty(g, v.dtype)
  local kernels = kernel.builtin("io/pyramid", { T = v.dtype })
  kernels[method]:launch(kit.launch.elements(g.voxels), result, g.size, v, v.size, factor)
  return result
end

-- The voxels of `level`, from those of the level before. Its grid is only a size.
---@param v Volume
---@param level PyramidLevel
---@param method "mean"|"mode"
---@param room integer bytes that it may take, or else it is streamed
---@return Volume
function pyramid.shrink(v, level, method, room)
  local g, factor = grid.new({ size = level.size }), level.factor
  local bytes = kit.dtype.info[v.dtype].size
  if not v.streamed and g.voxels * bytes <= room then
    return shrink_whole(v, g, factor, method)
  end
  return kit.map_slabs({
    label = "pyramid",
    grid = g,
    memory = bytes,
    reads = function(z, depth)
      local first = z * factor[3]
      local size = { v.size.x, v.size.y, math.min(depth * factor[3], v.size.z - first) }
      return { { volume = v, from = { 0, 0, first }, size = size } }
    end,
    run = function(slab, part)
      return shrink_whole(part, slab.grid, factor, method)
    end,
  })
end

return pyramid
