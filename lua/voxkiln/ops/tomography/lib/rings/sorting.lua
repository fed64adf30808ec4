-- Vo, Atwood and Drakopoulos's removal of dead, large and small stripes (Optics Express, 2018).
-- It works on traces: volumes whose x is the view, y the column and z the row.
local kit = require("voxkiln.kit")
local stripes = require("lib.rings.stripes")
local array, launch, volume = kit.array, kit.launch, kit.volume

local sorting = {}

local LONGEST_SHARED = 4096 -- keys that a block sorts in shared memory
local SCRATCH_KEYS = 1 << 22 -- for all blocks that sort longer traces
local BAND_VOXELS = 1 << 26 -- enough to fill a GPU
local BAND_BYTES = 16 -- for each voxel of a band
local RUN = 256 -- columns for each thread of `slide`

---@class SortingOptions
---@field radius integer
---@field large_radius integer
---@field snr number

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("tomography/sort_views")
end

-- A block for each trace.
---@param traces Volume
---@return table
local function each_trace(traces)
  return { grid = traces.size.y * traces.size.z }
end

-- Sorts each trace in place. `order` has the view of each value: `is_known` if it does already.
---@param traces Volume
---@param order Array|false
---@param is_known boolean
local function sort(traces, order, is_known)
  local length, count = 8, traces.size.y * traces.size.z
  while length < traces.size.x do
    length = 2 * length
  end
  local room, is_shared = length + length // 16, length <= LONGEST_SHARED
  local shape = {
    grid = is_shared and count or math.min(count, launch.divide_up(SCRATCH_KEYS, length)),
    shared = is_shared and 8 * room or 0,
  }
  local scratch <close> = not is_shared and array.empty("u64", room * shape.grid)
  kernels().sort:launch(shape, traces, order, is_known, traces.size.x, count, length, scratch)
end

-- The median across columns.
---@param traces Volume
---@param radius integer
---@return Volume
local function across(traces, radius)
  local size, out = traces.size, volume.empty(traces.grid, "f32")
  local k = kit.kernels("tomography/slide_median", { RADIUS = radius }).slide
  k:launch(launch.threads(size.x * launch.divide_up(size.y, RUN) * size.z), out, traces, size, RUN)
  return out
end

-- Room for one number for each trace.
---@param traces Volume
---@return Volume
local function new_scores(traces)
  return volume.empty(kit.grid.bare(1, traces.size.y, traces.size.z), "f32")
end

-- Flags the columns whose score is far from the usual one, and their neighbours.
---@param scores Volume
---@param usual Volume
---@param snr number
---@param margin integer columns at each end that are never flagged
---@return Volume
local function flag(scores, usual, snr, margin)
  local columns, rows = scores.size.y, scores.size.z
  local ratios <close> = volume.empty(kit.grid.bare(columns, rows, 1), "f32")
  kernels().divide:launch(launch.elements(ratios.voxels), ratios, scores, usual, ratios.voxels)
  local sorted <close> = volume.share(ratios, ratios.grid)
  sort(sorted, false, false)
  local flags = volume.empty(ratios.grid, "u8")
  kernels().flag:launch({ grid = rows }, flags, ratios, sorted, columns, snr, margin)
  return flags
end

---@param traces Volume
---@param o SortingOptions
---@return integer count
local function fill_dead(traces, o)
  local scores <close> = new_scores(traces)
  kernels().roughness:launch(each_trace(traces), scores, traces, traces.size.x)
  local usual <close> = across(scores, o.large_radius)
  local flags <close> = flag(scores, usual, o.snr, 2)
  kernels().interpolate:launch(each_trace(traces), traces, flags, traces.size.x)
  return flags:count()
end

---@param sorted Volume
---@param o SortingOptions
---@return integer count
local function replace_large(sorted, o)
  local smooth <close> = across(sorted, o.large_radius)
  local scores <close>, shape, views = new_scores(sorted), each_trace(sorted), sorted.size.x
  local usual <close> = new_scores(sorted)
  kernels().trimmed_sum:launch(shape, scores, sorted, views)
  kernels().trimmed_sum:launch(shape, usual, smooth, views)
  local flags <close> = flag(scores, usual, o.snr, 0)
  kernels().replace:launch(shape, sorted, smooth, flags, views)
  return flags:count()
end

---@param v Volume
---@param order integer[]
---@return Volume
local function permute(v, order)
  return volume.permute(v, kit.grid.bare(table.unpack(kit.vector.reorder(v.size, order))), order)
end

---@param projections Volume
---@param row integer
---@param count integer
---@return Volume
local function read_traces(projections, row, count)
  local size = projections.size
  local band <close> = volume.read_box(projections, { 0, row, 0 }, { size.x, count, size.z })
  local nothing <close> = volume.zeros(kit.grid.bare(size.x, count, 1), "f32")
  local finite <close> = stripes.correct(band, nothing)
  return permute(finite, { 3, 1, 2 })
end

-- Corrects traces in place, and returns how many were dead and how many were large stripes.
---@param traces Volume
---@param o SortingOptions
---@return integer[]
local function correct(traces, o)
  local dead = fill_dead(traces, o)
  local order <close> = array.empty("u32", traces.voxels)
  sort(traces, order, false)
  local large = replace_large(traces, o)
  sort(traces, order, true) -- a median makes ties, which go by view
  local smooth <close> = across(traces, o.radius)
  kernels().unsort:launch(each_trace(traces), traces, smooth, order, traces.size.x)
  return { dead, large }
end

-- Bands are thin enough to need little memory beside the result.
---@param projections Volume
---@return integer
local function band_rows(projections)
  local size = projections.size
  local most = math.min(BAND_VOXELS, kit.memory.room() // BAND_BYTES, projections.voxels // 2)
  return math.max(math.floor(most // (size.x * size.z)), 1)
end

---@param projections Volume
---@param o SortingOptions
---@return Volume
---@return {interpolated: integer, replaced: integer}
local function in_memory(projections, o)
  local held <close> = kit.memory.holding({ volume.empty(projections.grid, "f32") })
  local found = { interpolated = 0, replaced = 0 }
  kit.in_batches("remove_rings", projections.size.y, band_rows(projections), function(row, count)
    local traces <close> = read_traces(projections, row, count)
    local dead, large = table.unpack(correct(traces, o))
    local band <close> = permute(traces, { 2, 3, 1 })
    volume.write_box(held[1], { 0, row, 0 }, band)
    found.interpolated, found.replaced = found.interpolated + dead, found.replaced + large
  end)
  return table.remove(held), found
end

-- Slabs of sinograms are corrected, and then turned back into views.
---@param projections Volume
---@param o SortingOptions
---@return Volume
---@return {interpolated: integer, replaced: integer}
local function streamed(projections, o)
  local size, counts = projections.size, {}
  local sinograms <close> = kit.map_slabs({
    label = "remove_rings",
    grid = kit.grid.bare(size.x, size.z, size.y),
    reads = function(row, count)
      return { { volume = projections, from = { 0, row, 0 }, size = { size.x, count, size.z } } }
    end,
    memory = BAND_BYTES,
    run = function(slab, rows)
      local traces <close> = read_traces(rows, 0, rows.size.y)
      local found = correct(traces, o)
      local out = permute(traces, { 2, 1, 3 })
      counts[slab.z] = found
      return out
    end,
  })
  local found = { interpolated = 0, replaced = 0 }
  for _, of_rank in ipairs(kit.ranks.gather("remove_rings", counts)) do
    for _, pair in pairs(of_rank) do
      found.interpolated, found.replaced = found.interpolated + pair[1], found.replaced + pair[2]
    end
  end
  return volume.permute(sinograms, projections.grid, { 1, 3, 2 }), found
end

---@param projections Volume
---@param o SortingOptions
---@return Volume
---@return {interpolated: integer, replaced: integer}
function sorting.remove(projections, o)
  return (projections.streamed and streamed or in_memory)(projections, o)
end

return sorting
