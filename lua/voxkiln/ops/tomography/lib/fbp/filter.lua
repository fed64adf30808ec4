-- The first half of a filtered backprojection: a scan's weights, and the ramp.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local span = require("lib.span")
local upload = require("lib.upload")
local weights = require("lib.fbp.weights")
local array, launch = kit.array, kit.launch

local filter = {}

filter.NAMES = { "ramp", "shepp-logan", "cosine", "hann" } -- in the order of filter.cu

local LONGEST_SHARED = 4096 -- the FFT that fits in 48 KiB
local SCRATCH_VALUES = 1 << 22 -- for longer ones, so that they stay in the GPU's L2 cache
local TAIL_FLOATS = 6 -- for both ends of a row

---@alias FilterOptions {filter: string, cutoff: number, [string]: any} those of fbp

-- Refuses a scan that cannot be reconstructed this way.
---@param g Geometry
---@return Filtering
function filter.plan(g)
  return geometry.remember(g, "filtering", weights.for_circle)
end

-- Long enough that no column reaches another by the way round.
---@param filtering Filtering
---@param o? FilterOptions
---@return integer
local function transform_length(filtering, o)
  if o and o.extend then
    return kit.fft.length(2 * (filtering.scan.width + filtering.tail))
  end
  local length = 16
  while length < 2 * filtering.scan.width do
    length = 2 * length
  end
  return length
end

-- One of the template's blocks, with about 16 samples for each thread.
---@param length integer
---@return integer
local function threads_for(length)
  local threads = 32
  while 16 * threads < length and threads < launch.THREADS do
    threads = 2 * threads
  end
  return threads
end

-- The most that `apply` allocates for so many rows in all, its result included.
---@param filtering Filtering
---@param rows integer
---@param o? FilterOptions
---@return integer
function filter.bytes(filtering, rows, o)
  local length = transform_length(filtering, o)
  local scratch = length > LONGEST_SHARED and math.min(rows * length, SCRATCH_VALUES) or 0
  local row = filtering.scan.width + (o and o.extend and 2 * TAIL_FLOATS or 0)
  return 4 * row * rows + 40 * length + 9 * scratch
end

-- The rows to filter so as to have `wanted` of one view, and the real detector's that go into them.
-- Rows share their transforms in pairs, and the same pairs give the same rounding.
---@param filtering Filtering
---@param view integer from 0
---@param wanted Span
---@return Span rows
---@return Span held
function filter.sources(filtering, view, wanted)
  local o = filtering.orbit
  local pairs_of_rows = span.aligned(wanted, 2, math.maxinteger)
  local held = orbit.real_rows(o, o.views[view + 1], pairs_of_rows, filtering.detector[2])
  return span.aligned(wanted, 2, o.detector[2]), held
end

-- `projections` are f32. The result is multiplied by `scale`.
---@param projections Volume
---@param filtering Filtering
---@param o FilterOptions
---@param scale number
---@param batch? ViewBatch what `projections` and the result have, if not all
---@return Volume
function filter.apply(projections, filtering, o, scale, batch)
  local views = batch and batch.views or span.all(#filtering.views)
  local rows = batch and batch.rows or span.all(filtering.orbit.detector[2])
  local held = batch and batch.held or span.all(filtering.detector[2])
  local out = kit.volume.empty(kit.grid.bare(filtering.scan.width, rows.count, views.count), "f32")
  local length, kind = transform_length(filtering, o), 0
  while filter.NAMES[kind + 1] ~= o.filter do
    kind = kind + 1
  end
  local plan <close> = kit.fft.plan(length)
  local room, jobs = plan.room, launch.divide_up(out.size.y, 2) * out.size.z
  local is_shared = length <= LONGEST_SHARED
  local shape = {
    grid = math.min(jobs, is_shared and 1 << 20 or launch.divide_up(SCRATCH_VALUES, length)),
    block = threads_for(length),
    shared = is_shared and 8 * room or 0,
  }
  local kernels = kit.kernels("tomography/filter", { SHARED = is_shared })
  local response <close> = array.empty("f32", length)
  local scratch <close> = array.empty("f32", 2 * room * (is_shared and 1 or shape.grid))
  local structs <close> = upload(kernels.filter, "views", filtering.views, views)
  local one = { grid = 1, block = shape.block }
  kernels.prepare:launch(one, response, scratch, plan.fields, kind, o.cutoff, scale)
  local tails <close> = o.extend and array.empty("f32", 2 * jobs * TAIL_FLOATS) or false
  if tails then
    kernels.fit_tails:launch(launch.threads(4 * jobs), tails, rows, projections, filtering.detector,
      held, views.count, structs, filtering.scan)
  end
  kernels.filter:launch(shape, out, rows, projections, filtering.detector, held, views.count,
    structs, filtering.scan, plan.fields, response, scratch, tails)
  return out
end

return filter
