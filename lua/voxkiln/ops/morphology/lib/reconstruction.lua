-- Reconstruction and the h-transform, as tasks for spreading.lua.
local kit = require("voxkiln.kit")
local spreading = require("lib.spreading")
local array, dtype = kit.array, kit.dtype

local reconstruction = {}

---@alias Extrema "maxima"|"minima"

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
local function h_transform(f, extrema, output, o)
  local range <close> = array.zeros("u64", 2)
  local task = { template = "morphology/h_maxima", volumes = { f }, mask = o.mask, notes = range }
  task.params = {
    T = f.dtype,
    CONN = o.connectivity,
    HVAL = dtype.info[f.dtype].is_float and o.h or WHOLE_H[output](o.h),
    MINIMA = extrema == "minima" and 1 or 0,
  }
  function task.begin(work, part, mask)
    work.kernels.begin:launch(work.first_pass, work.levels, part, mask, range, output ~= "values")
  end
  function task.finish(work, part, mask)
    if output ~= "peaks" then
      return work:to_values(part, mask, output == "values")
    end
    local peaks, shape = kit.volume.empty(part.grid, "u8"), kit.launch.elements(part.voxels)
    work.kernels.mark_peaks:launch(shape, peaks, work.levels, part, mask, range)
    return peaks
  end
  return spreading.run(task)
end

---@param extrema Extrema
---@param output "peaks"|"values"|"order"
---@return fun(f: Volume, o: table): Volume
function reconstruction.h_transform(extrema, output)
  return function(f, o)
    return h_transform(f, extrema, output, o)
  end
end

---@param seed Volume
---@param limit Volume
---@param z integer where they begin, if they are slabs
---@param index integer
---@param method string
local function report_crossing(seed, limit, z, index, method)
  local size = seed.size
  kit.fail("for %s the seed must nowhere be %s the limit, but at %d, %d, %d it is %s against %s",
    method, method == "dilation" and "above" or "below", index % size.x, index // size.x % size.y,
    z + index // (size.x * size.y), kit.format_number(array.get(seed, index), seed.dtype == "f32"),
    kit.format_number(array.get(limit, index), seed.dtype == "f32"))
end

-- The result has the narrowest type that holds both.
---@param seed Volume
---@param o {limit: Volume, method: string, connectivity: integer, mask: Volume?}
---@return Volume
function reconstruction.reconstruct(seed, o)
  local limit = o.limit
  local task = { template = "morphology/reconstruct", volumes = { seed, limit }, mask = o.mask }
  task.params = {
    T = dtype.common(seed.dtype, limit.dtype),
    CONN = o.connectivity,
    EROSION = o.method == "erosion" and 1 or 0,
  }
  function task.begin(work, seeds, limits, mask)
    local crossing <close> = array.zeros("u64", 1)
    work.kernels.begin:launch(work.first_pass, work.levels, seeds, limits, mask, crossing)
    local inverted_index = string.unpack("<i8", array.read(crossing))
    if inverted_index ~= 0 then
      report_crossing(seeds, limits, work.z, ~inverted_index, o.method)
    end
  end
  function task.finish(work, ...)
    return work:to_values(...)
  end
  return spreading.run(task)
end

return reconstruction
