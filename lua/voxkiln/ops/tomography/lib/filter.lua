-- The first half of a filtered backprojection: the weights that a scan calls for, and the ramp.
local coverage_of = require("lib.coverage")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local span = require("lib.span")
local upload = require("lib.upload")
local array, launch, vector = kit.array, kit.launch, kit.vector

local filter = {}

filter.NAMES = { "ramp", "shepp-logan", "cosine", "hann" } -- in the order of filter.cu

local LONGEST_SHARED = 4096 -- the FFT that fits in 48 KiB
local SCRATCH_VALUES = 1 << 22 -- for longer ones, so that they stay in the GPU's L2 cache
local CENTRED, LEAST_BLEND = 2, 16 -- columns

---@class Reach how far the detector extends from the axis in every view, as Upright places
---@field narrow number on its shorter side
---@field wide number
---@field sign integer of the longer side
---@field step number a column

---@param o Orbit
---@return Reach
local function find_reach(o)
  local behind, ahead, step = math.huge, math.huge, math.abs(o.views[1].across[2])
  for _, view in ipairs(o.views) do
    local first = view.across[1]
    local last = first + view.across[2] * (o.detector[1] - 1)
    behind = math.min(behind, -math.min(first, last) - view.slack)
    ahead = math.min(ahead, math.max(first, last) - view.slack)
  end
  if math.min(behind, ahead) <= 0 then
    orbit.refuse("the axis of rotation does not fall inside the detector")
  end
  local sign = ahead > behind and 1 or -1
  return {
    narrow = math.min(behind, ahead),
    wide = math.max(behind, ahead),
    sign = sign,
    step = step,
  }
end

---@class Weights
---@field covered Coverage
---@field repeats integer how often the scan measures each line, unless Parker weights see to that
---@field short_arc number
---@field blend number

---@param covered Coverage
---@param needed number
---@param words string
local function check_arc(covered, needed, words)
  if not covered.is_full and covered.arc < needed - math.max(covered.step, math.rad(1)) then
    orbit.refuse("the views cover %.1f degrees, but %s are needed", math.deg(covered.arc), words)
  elseif covered.hole then
    orbit.refuse("the angles have a gap of %.1f degrees", math.deg(covered.hole))
  end
end

---@param g Geometry
---@param o Orbit
---@param reach Reach
---@return Weights
local function choose_weights(g, o, reach)
  local covered = coverage_of(o.angles, 2 * math.pi)
  local excess = reach.wide - reach.narrow
  if covered.is_full and not covered.hole then
    local blend = math.min(reach.narrow, math.max(excess, LEAST_BLEND * reach.step))
    blend = excess > CENTRED * reach.step and blend or 0
    return { covered = covered, repeats = 2, short_arc = 0, blend = blend }
  elseif excess > reach.narrow then
    check_arc(covered, 2 * math.pi, "with the detector this far to one side, 360")
  end
  if g.beam == "parallel" then
    covered = coverage_of(o.angles, math.pi)
    check_arc(covered, math.pi, "180")
    return { covered = covered, repeats = 1, short_arc = 0, blend = 0 }
  end
  local needed = math.pi + 2 * math.atan(reach.narrow)
  check_arc(covered, needed, ("180 and the fan, %.1f,"):format(math.deg(needed)))
  return { covered = covered, repeats = 1, short_arc = covered.arc, blend = 0 }
end

---@class Filtering
---@field geometry Geometry of the filtered projections
---@field detector integer[] the real one
---@field orbit Orbit
---@field views table[] the Views of templates/tomography/filter.cu
---@field scan table its Scan

-- The ramp spreads each row beyond the detector's shorter side, and the backprojection needs that
-- part too. So the filtered rows reach equally far on both sides of the axis.
---@param g Geometry
---@return Filtering
local function plan_filtering(g)
  local o = orbit.of(g)
  local reach = find_reach(o)
  local weights = choose_weights(g, o, reach)
  local extra = math.ceil((reach.wide - reach.narrow) / reach.step - 0.01)
  local grows_before = reach.sign * o.views[1].across[2] > 0
  local widened, views = {}, {}
  for i, view in ipairs(o.views) do
    local centre = vector.add(view.centre, view.u, (grows_before and -extra or extra) / 2)
    widened[i] = { source = view.source, centre = centre, u = view.u, v = view.v }
    -- FDK's weight over the backprojector's, but for the voxel's volume.
    local gain = weights.covered.shares[i] / weights.repeats * view.radius / view.distance
    views[i] = {
      warp = view.warp,
      across = { per_column = view.across[2], per_row = 0, constant = view.across[1] },
      up = { per_column = 0, per_row = view.up[2], constant = view.up[1] },
      angle = weights.covered.angles[i],
      gain = gain * vector.length(view.v),
    }
  end
  local columns, rows = table.unpack(o.detector)
  return {
    geometry = geometry.new({
      beam = g.beam,
      detector = { columns + extra, rows },
      views = widened,
      unit = g.unit,
      isocenter = g.isocenter,
    }),
    detector = g.detector,
    orbit = o,
    views = views,
    scan = {
      is_cone = g.beam == "cone",
      is_warped = o.is_warped,
      short_arc = weights.short_arc,
      overlap = reach.sign * reach.narrow,
      blend = weights.blend,
      columns = columns,
      margin = grows_before and extra or 0,
      width = columns + extra,
    },
  }
end

-- Refuses a scan that cannot be reconstructed this way.
---@param g Geometry
---@return Filtering
function filter.plan(g)
  return geometry.remember(g, "filtering", plan_filtering)
end

---@param filtering Filtering
---@return integer
local function transform_length(filtering)
  local length = 16
  while length < 2 * filtering.geometry.detector[1] do
    length = 2 * length
  end
  return length
end

-- The most that `apply` allocates for so many rows in all, its result included.
---@param filtering Filtering
---@param rows integer
---@return integer
function filter.bytes(filtering, rows)
  local length = transform_length(filtering)
  local scratch = length > LONGEST_SHARED and math.min(rows * length, SCRATCH_VALUES) or 0
  return 4 * filtering.geometry.detector[1] * rows + 40 * length + 9 * scratch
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
---@param o {filter: string, cutoff: number}
---@param scale number
---@param batch? ViewBatch what `projections` and the result have, if not all
---@return Volume
function filter.apply(projections, filtering, o, scale, batch)
  local columns, height = table.unpack(filtering.geometry.detector)
  local views = batch and batch.views or span.all(#filtering.views)
  local rows = batch and batch.rows or span.all(height)
  local held = batch and batch.held or span.all(filtering.detector[2])
  local out = kit.volume.empty(kit.grid.bare(columns, rows.count, views.count), "f32")
  local length, kind = transform_length(filtering), 0
  while filter.NAMES[kind + 1] ~= o.filter do
    kind = kind + 1
  end
  local plan <close> = kit.fft.plan(length)
  local room, jobs = plan.room, launch.divide_up(out.size.y, 2) * out.size.z
  local is_shared = length <= LONGEST_SHARED
  local shape = {
    grid = math.min(jobs, is_shared and 1 << 20 or launch.divide_up(SCRATCH_VALUES, length)),
    block = math.min(math.max(length // 16, 32), launch.THREADS),
    shared = is_shared and 8 * room or 0,
  }
  local kernels = kit.kernels("tomography/filter", { SHARED = is_shared })
  local response <close> = array.empty("f32", length)
  local scratch <close> = array.empty("f32", 2 * room * (is_shared and 1 or shape.grid))
  local structs <close> = upload(kernels.filter, "views", filtering.views, views)
  local one = { grid = 1, block = shape.block }
  kernels.prepare:launch(one, response, scratch, plan.fields, kind, o.cutoff, scale)
  kernels.filter:launch(shape, out, rows, projections, filtering.detector, held, views.count,
    structs, filtering.scan, plan.fields, response, scratch)
  return out
end

return filter
