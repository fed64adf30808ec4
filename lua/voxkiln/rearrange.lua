-- Moving voxels about: what crop, pad, flip, slice and permute are made of.
local array = require("voxkiln.array")
local dtype = require("voxkiln.dtype")
local grid = require("voxkiln.grid")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local vector = require("voxkiln.vector")
local volume = require("voxkiln.volume")

local rearrange = {}

local TILE = 64 -- the side of the template's transposing tile

---@param v Volume
---@return table<string, Kernel>
local function kernels_for(v)
  return kernel.builtin("core/rearrange", { BYTES = dtype.info[v.dtype].size })
end

-- A volume on `g` whose voxel p is v's voxel start + step * p, or `outside`.
---@param v Volume
---@param g Grid
---@param start number[]
---@param step number[]
---@param outside number
---@return Volume
function rearrange.window(v, g, start, step, outside)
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
  local g = grid.new({ size = size, origin = grid.to_world(v.grid, from) }, v.grid)
  return rearrange.window(v, g, from, { 1, 1, 1 }, outside)
end

-- The vector whose component i is component order[i] of `v`.
---@param v any[]
---@param order integer[]
---@return Vector
function rearrange.reorder(v, order)
  return vector.new(v[order[1]], v[order[2]], v[order[3]])
end

---@param size Vector
---@return number[]
local function strides_of(size)
  return { 1, size.x, size.x * size.y }
end

-- A volume on `g` whose axis i is v's axis order[i].
---@param v Volume
---@param g Grid
---@param order integer[]
---@return Volume
function rearrange.permute(v, g, order)
  if order[1] == 1 and order[2] == 2 then
    return volume.share(v, g)
  end
  local result, size = volume.empty(g, v.dtype), g.size
  if order[1] == 1 then
    kernels_for(v).swap_rows:launch(launch.elements(g.voxels), result, size, v)
    return result
  end
  local b = order[2] == 1 and 2 or 3
  local c = 5 - b
  local to, from = strides_of(size), rearrange.reorder(strides_of(v.size), order)
  local tiles = ((size[1] + TILE - 1) // TILE) * ((size[b] + TILE - 1) // TILE) * size[c]
  kernels_for(v).transpose:launch(
    { grid = math.floor(tiles), block = launch.THREADS },
    result,
    { to[b], to[c] },
    v,
    { from[1], from[c] },
    { size[1], size[b], size[c] }
  )
  return result
end

return rearrange
