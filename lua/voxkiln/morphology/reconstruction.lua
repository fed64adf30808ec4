-- Runs the templates that are built on templates/morphology/reconstruction.cuh.
local array = require("voxkiln.array")
local core = require("voxkiln.core")
local dtype = require("voxkiln.dtype")
local errors = require("voxkiln.errors")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local volume = require("voxkiln.volume")
local worklist = require("voxkiln.worklist")

local reconstruction = {}

---@alias Extrema "maxima"|"minima"

-- The levels of a volume's reconstruction, before any is set, and the launches that cover them.
---@param v Volume
---@return Array levels
---@return Shape first_pass
---@return integer tiles
local function prepare(v)
  local bytes, size = dtype.info[v.dtype].size, v.size
  local tile = { 16, 16, bytes == 8 and 6 or 16 }
  local shifted = { size.x + tile[1] // 2, size.y + tile[2] // 2, size.z + tile[3] // 2 }
  local first_pass = { grid = worklist.count_tiles(shifted, tile), block = launch.THREADS }
  return array.empty("u" .. 8 * bytes, v.voxels), first_pass, worklist.count_tiles(size, tile)
end

-- The levels' memory, as a volume like `v`.
---@param levels Array
---@param v Volume
---@return Volume
local function reinterpret(levels, v)
  return volume.wrap(core.array_share(levels, v.dtype), v.grid)
end

-- An integer step of 2.5 counts as 3 for whether a peak stands out, and as 2 for how far its top
-- extends. For a result that must be an integer, h is rounded.
---@type table<string, fun(h: number): number>
local WHOLE_H = {
  peaks = math.ceil,
  order = math.floor,
  values = function(h)
    return math.floor(h + 0.5)
  end,
}

-- The h-maxima or h-minima transform. It gives a mask of the peaks, or the transform's values, or
-- values that are only in the same order as those, but never saturate.
---@param f Volume
---@param extrema Extrema
---@param output "peaks"|"values"|"order"
---@param o {h: number, connectivity: integer, mask: Volume?}
---@return Volume
function reconstruction.h_transform(f, extrema, output, o)
  local kernels = kernel.builtin(
    "morphology/h_maxima",
    volume.sized(f, {
      T = f.dtype,
      CONN = o.connectivity,
      HVAL = dtype.info[f.dtype].is_float and o.h or WHOLE_H[output](o.h),
      MINIMA = extrema == "minima" and 1 or 0,
    })
  )
  local mask <close> = volume.as_mask(o.mask)
  local range <close> = array.zeros("u64", 2)
  local levels <close>, first_pass, tiles = prepare(f)
  kernels.begin:launch(first_pass, levels, f, mask, range, output ~= "values")
  worklist.converge(kernels.spread, tiles, levels, f, mask)

  if output == "peaks" then
    local peaks = volume.empty(f.grid, "u8")
    kernels.mark_peaks:launch(launch.elements(f.voxels), peaks, levels, f, mask, range)
    return peaks
  end
  kernels.to_values:launch(launch.elements(f.voxels), levels, f, mask, output == "values")
  return reinterpret(levels, f)
end

---@param seed Volume
---@param limit Volume
---@param index integer
---@param method string
local function report_crossing(seed, limit, index, method)
  local size = seed.size
  errors.fail(
    "for %s the seed must nowhere be %s the limit, but at %d, %d, %d it is %s against %s",
    method,
    method == "dilation" and "above" or "below",
    index % size.x,
    index // size.x % size.y,
    index // (size.x * size.y),
    core.format_number(core.array_get(seed, index), seed.dtype == "f32"),
    core.format_number(core.array_get(limit, index), seed.dtype == "f32")
  )
end

-- `seed` and `limit` have one type.
---@param seed Volume
---@param limit Volume
---@param o {method: string, connectivity: integer, mask: Volume?}
---@return Volume
function reconstruction.reconstruct(seed, limit, o)
  local kernels = kernel.builtin(
    "morphology/reconstruct",
    volume.sized(seed, {
      T = seed.dtype,
      CONN = o.connectivity,
      EROSION = o.method == "erosion" and 1 or 0,
    })
  )
  local mask <close> = volume.as_mask(o.mask)
  local crossing <close> = array.zeros("u64", 1)
  local levels <close>, first_pass, tiles = prepare(seed)
  kernels.begin:launch(first_pass, levels, seed, limit, mask, crossing)
  local inverted_index = string.unpack("<i8", core.array_read(crossing, 0, 8))
  if inverted_index ~= 0 then
    report_crossing(seed, limit, ~inverted_index, o.method)
  end
  worklist.converge(kernels.spread, tiles, levels, seed, limit, mask)
  kernels.to_values:launch(launch.elements(seed.voxels), levels, seed, limit, mask)
  return reinterpret(levels, seed)
end

return reconstruction
