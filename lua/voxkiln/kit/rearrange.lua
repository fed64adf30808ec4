-- Moving voxels about: what crop, pad, flip, slice and permute are made of.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local passes = require("voxkiln.kit.passes")
local vector = require("voxkiln.base.vector")
local volume = require("voxkiln.values.volume")

local rearrange = {}

local TILE = 64 -- the side of the template's transposing tile

---@param v Volume
---@return table<string, Kernel>
local function kernels_for(v)
  return kernel.builtin("core/rearrange", { BYTES = dtype.info[v.dtype].size })
end

-- Each slab of the result is a window on the part of `v` that it sees.
---@param v Volume
---@param g Grid
---@param start number[]
---@param step number[]
---@param outside number
---@return Volume
local function window_in_slabs(v, g, start, step, outside)
  local function seen(z, depth)
    local from, size, corner = {}, {}, { start[1], start[2], start[3] + step[3] * z }
    for axis, length in ipairs({ g.size.x, g.size.y, depth }) do
      local ends, last = corner[axis] + step[axis] * (length - 1), v.size[axis] - 1
      from[axis] = math.min(math.max(math.min(corner[axis], ends), 0), last)
      size[axis] = math.max(math.min(math.max(corner[axis], ends), last) - from[axis] + 1, 1)
      corner[axis] = corner[axis] - from[axis]
    end
    return { volume = v, from = from, size = size }, corner
  end
  return passes.map({
    label = "copying",
    grid = g,
    memory = dtype.info[v.dtype].size,
    reads = function(z, depth)
      return { (seen(z, depth)) }
    end,
    run = function(slab, part)
      return rearrange.window(part, slab.grid, select(2, seen(slab.z, slab.depth)), step, outside)
    end,
  })
end

-- A volume on `g` whose voxel p is v's voxel start + step * p, or `outside`.
---@param v Volume
---@param g Grid
---@param start number[]
---@param step number[]
---@param outside number
---@return Volume
function rearrange.window(v, g, start, step, outside)
  if v.streamed then
    return window_in_slabs(v, g, start, step, outside)
  end
  local pattern = array.pattern(v.dtype, outside)
  local result = volume.empty(g, v.dtype)
  local shape = launch.elements(g.voxels)
  kernels_for(v).window:launch(shape, result, g.size, v, v.size, start, step, pattern)
  return result
end

-- The box of `size` voxels at `from`, which keep their places in the world.
---@param v Volume
---@param from number[]
---@param size number[]
---@param outside number
---@return Volume
function rearrange.box(v, from, size, outside)
  return rearrange.window(v, grid.box(v.grid, from, size), from, { 1, 1, 1 }, outside)
end

-- Copies a box between two volumes in memory, a run of neighbouring voxels at a time.
---@param to Volume
---@param at integer[]
---@param from Volume
---@param from_at integer[]
---@param size integer[]
function rearrange.copy_box(to, at, from, from_at, size)
  local bytes, outer, inner = dtype.info[to.dtype].size, to.size, from.size
  local rows = size[1] == outer.x and size[1] == inner.x and size[2] or 1
  for z = 0, size[3] - 1 do
    for y = 0, size[2] - 1, rows do
      local target = ((at[3] + z) * outer.y + at[2] + y) * outer.x + at[1]
      local source = ((from_at[3] + z) * inner.y + from_at[2] + y) * inner.x + from_at[1]
      core.array_copy(to, target * bytes, from, source * bytes, rows * size[1] * bytes)
    end
  end
end

---@param size Vector
---@return number[]
local function strides_of(size)
  return { 1, size.x, size.x * size.y }
end

---@param v Volume
---@param g Grid
---@param order integer[]
---@return Volume
local function permute_in_slabs(v, g, order)
  return passes.map({
    label = "permute",
    grid = g,
    memory = dtype.info[v.dtype].size,
    reads = function(z, depth)
      local from, size = { 0, 0, 0 }, v.size
      from[order[3]], size[order[3]] = z, depth
      return { { volume = v, from = from, size = size } }
    end,
    run = function(slab, part)
      return rearrange.permute(part, slab.grid, order)
    end,
  })
end

-- A volume on `g` whose axis i is v's axis order[i].
---@param v Volume
---@param g Grid
---@param order integer[]
---@return Volume
function rearrange.permute(v, g, order)
  if order[1] == 1 and order[2] == 2 then
    return volume.share(v, g)
  elseif v.streamed then
    return permute_in_slabs(v, g, order)
  end
  local result, size = volume.empty(g, v.dtype), g.size
  if order[1] == 1 then
    kernels_for(v).swap_rows:launch(launch.elements(g.voxels), result, size, v)
    return result
  end
  local b = order[2] == 1 and 2 or 3
  local c = 5 - b
  local to, from = strides_of(size), vector.reorder(strides_of(v.size), order)
  local tiles = ((size[1] + TILE - 1) // TILE) * ((size[b] + TILE - 1) // TILE) * size[c]
  kernels_for(v).transpose:launch({ grid = math.floor(tiles), block = launch.THREADS }, result,
    { to[b], to[c] }, v, { from[1], from[c] }, { size[1], size[b], size[c] })
  return result
end

return rearrange
