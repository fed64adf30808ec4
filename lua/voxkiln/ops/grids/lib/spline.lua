-- Cubic B-splines that pass through a volume's voxels.
local kit = require("voxkiln.kit")
local launch, volume = kit.launch, kit.volume

local spline = {}

local POLE = math.sqrt(3) - 2
local REACH = { f32 = 12, f64 = 24 } -- these are in templates/core/prefilter.cu too
local PITCH, HEIGHT, RUN = 128, 32, 16
local COLUMNS = { 32, 8, 32 } -- and these two in cubic.cu
local BOX = { f32 = { 24, 24, 20 }, f64 = { 24, 24, 10 } }
local TILES = { { 16, 16, 8 }, { 16, 16, 4 }, { 16, 8, 8 }, { 8, 8, 8 } }
local SLACK = 1e-3 -- voxels; more than any rounding

-- How many voxels on each side of a point its value depends on.
---@param real string
---@return integer
function spline.reach(real)
  return REACH[real] + 2
end

-- The last weight takes on the sum of those that are cut off, so that a constant stays the same.
---@param reach integer
---@return {at: number[]}
local function response(reach)
  local weights = {}
  for distance = 0, reach do
    weights[distance + 1] = math.sqrt(3) * POLE ^ distance / (distance < reach and 1 or 1 - POLE)
  end
  return { at = weights }
end

---@param v Volume in memory
---@return Volume
local function coefficients(v)
  local real, size = kit.dtype.real(v.dtype), v.size
  local kernels, weights = kit.kernels("core/prefilter", { T = v.dtype }), response(REACH[real])
  local planes <close> = volume.empty(v.grid, real)
  local tiles = launch.tiles(size, { PITCH - 2 * REACH[real], HEIGHT, 1 })
  kernels.in_planes:launch(tiles, planes, v, size, weights)
  if size.z == 1 then
    return volume.share(planes)
  end
  local out = volume.empty(v.grid, real)
  local columns = launch.tiles({ size.x * size.y, 1, size.z }, { launch.THREADS, 1, RUN })
  kernels.along_z:launch(columns, out, planes, size, weights)
  return out
end

-- The template's Tiling for the largest tile whose coefficients fit its box, if any does.
---@param rows number[][]
---@param box integer[]
---@return table?
local function tiling(rows, box)
  for _, tile in ipairs(TILES) do
    local span, least, fits = {}, {}, true
    for axis, row in ipairs(rows) do
      local low, high = -SLACK, SLACK
      for k = 1, 3 do
        local reach = row[k] * (tile[k] - 1)
        low, high = low + math.min(reach, 0), high + math.max(reach, 0)
      end
      least[axis], span[axis] = low, math.ceil(high - low) + 4
      fits = fits and span[axis] <= box[axis]
    end
    if fits then
      return { tile = tile, span = span, least = least }
    end
  end
end

---@param out Volume
---@param voxels Volume
---@param work table the Work of templates/core/resampling.cuh
---@param outside number
function spline.sample(out, voxels, work, outside)
  local kernels, rows = kit.kernels("core/cubic", { T = voxels.dtype }), work.map.rows
  local filtered <close> = coefficients(voxels)
  local source = { coefficients = filtered, voxels = voxels, outside = outside }
  local is_upright = rows[1][3] == 0 and rows[2][3] == 0
  local tiles = not is_upright and tiling(rows, BOX[out.dtype])
  if tiles then
    kernels.oblique:launch(launch.tiles(work.made.size, tiles.tile), out, source, work, tiles)
  else
    local k = is_upright and kernels.upright or kernels.sparse
    k:launch(launch.tiles(work.made.size, COLUMNS), out, source, work)
  end
end

return spline
