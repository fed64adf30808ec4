-- Small stacks in memory that stand for a scan of any size: some of its views, or their mean,
-- binned on the first view's upright detector. Only the views and rows that they need are read.
local coverage_of = require("lib.coverage")
local curve = require("lib.curve")
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local span = require("lib.span")
local sweep = require("lib.calibration.sweep")
local launch, volume = kit.launch, kit.volume

local rebin = {}

local BATCH_PIXELS = 1 << 25
local MOST_AVERAGED = 720 -- views

---@class Binning as in templates/tomography/rebin.cu
---@field size integer[]
---@field bin integer[]
---@field corner integer[]

---@class Turning a scan, and what is known of its turn
---@field projections Volume
---@field geometry Geometry
---@field orbit Orbit
---@field sweep Sweep
---@field across number[] the tangent of column 0's fan angle, and the step to the next
---@field fan number the widest of those angles that both sides of the axis have
---@field rise number rows from the source's level to the ray that meets the opposite source
---@field level number the row that is level with the source
---@field is_leaning boolean whether the rays are too far from level for any to have an opposite

-- A curved detector has the orbit of a flat one.
---@param g Geometry
---@return Orbit
function rebin.orbit(g)
  return orbit.of(curve.to_filter(g))
end

---@param projections Volume
---@param g Geometry
---@return Turning
function rebin.turning(projections, g)
  local o = rebin.orbit(g)
  local view, is_cone, rows = o.views[1], g.beam == "cone", o.detector[2]
  local across = is_cone and view.across or { 0, 0 }
  local last = across[1] + across[2] * (o.detector[1] - 1)
  local level = is_cone and orbit.zero_of(view.up) or (rows - 1) / 2
  local is_off = math.abs(level - (rows - 1) / 2) > rows / 2 and rows >= 16
  return {
    projections = projections,
    geometry = g,
    orbit = o,
    sweep = sweep.new(o.angles, o.rise ~= 0),
    across = across,
    fan = math.atan(math.min(math.abs(across[1]), math.abs(last))),
    rise = math.pi * o.rise / (2 * view.radius) / view.up[2],
    level = level,
    is_leaning = is_off or math.abs(o.lean) * o.detector[1] > 1,
  }
end

---@param t Turning
---@param row number? as the user gave it
function rebin.check_row(t, row)
  local last = t.orbit.detector[2] - 1
  if row and (row < 0 or row > last) then
    kit.fail("row must be from 0 to %d, not %g", last, row)
  end
end

-- All of the columns, and the rows that are on the detector of those from `first`.
---@param t Turning
---@param bin integer[]
---@param first integer
---@param rows integer
---@return Binning
function rebin.window(t, bin, first, rows)
  local columns, height = table.unpack(t.orbit.detector)
  local count = math.max(math.min(rows, height) // bin[2], 1)
  first = math.max(math.min(first, height - count * bin[2]), 0)
  return { size = { columns // bin[1], count }, bin = bin, corner = { 0, first } }
end

---@param t Turning
---@param view integer from 0
---@return {warp: Warp, shift: number[]}
local function place(t, view)
  local own, first, zero_of = t.orbit.views[view + 1], t.orbit.views[1], orbit.zero_of
  return {
    warp = own.warp,
    shift = { zero_of(own.across) - zero_of(first.across), zero_of(own.up) - zero_of(first.up) },
  }
end

-- The real detector's rows that a window is taken from, when it is lifted by up to `lift`.
---@param t Turning
---@param wanted table<integer, any> by the view
---@param window Binning
---@param lift number
---@return Span
local function held_rows(t, wanted, window, lift)
  local height, held = t.projections.size.y, span.all(0)
  for view in pairs(wanted) do
    local shift = place(t, view).shift
    local rows = span.between(math.floor(window.corner[2] + shift[2] - lift),
      math.ceil(window.corner[2] + window.size[2] * window.bin[2] + shift[2] + lift))
    held = span.union(held,
      orbit.real_rows(t.orbit, t.orbit.views[view + 1], rows, height, shift[1]))
  end
  if t.geometry.curved then -- its rows are drawn in toward the source's level
    held = span.union(held, span.sampled(t.level - 1, t.level + 1, height))
  end
  return held.count > 0 and held or span.all(1)
end

-- Boxes of neighbouring views, of which two and a copy as f32 fit in memory.
---@param t Turning
---@param wanted table<integer, any>
---@param held Span
---@return {from: integer[], size: integer[]}[]
local function boxes_of(t, wanted, held)
  local size, boxes, open = t.projections.size, {}, nil
  local most = math.min(kit.memory.room() // 32, BATCH_PIXELS) // (size.x * held.count + 16)
  for view = 0, size.z - 1 do
    if not wanted[view] then
      open = nil
    elseif open and open.size[3] < most then
      open.size[3] = open.size[3] + 1
    else
      open = { from = { 0, held.first, view }, size = { size.x, held.count, 1 } }
      boxes[#boxes + 1] = open
    end
  end
  return boxes
end

-- The Batch of rebin.cu.
---@param t Turning
---@param values Volume
---@param held Span
---@param present Span
---@param run fun(batch: table, views: table[])
local function with_batch(t, values, held, present, run)
  local views = {}
  for i = 1, present.count do
    views[i] = place(t, present.first + i - 1)
  end
  run({
    projections = values,
    detector = t.geometry.detector,
    held = held,
    present = present,
    arc = curve.arc(t.geometry),
  }, views)
end

-- Calls `run` with the Batches and Views of rebin.cu that hold the wanted views.
---@param t Turning
---@param wanted table<integer, any>
---@param held Span
---@param run fun(batch: table, views: table[])
local function each_batch(t, wanted, held, run)
  local boxes, done = boxes_of(t, wanted, held), 0
  local progress <close> = kit.progress("reading views", #boxes)
  for box, part in volume.each_box(t.projections, boxes) do
    local values <close> = part:astype({ dtype = "f32" })
    with_batch(t, values, held, { first = box.from[3], count = box.size[3] }, run)
    done = done + 1
    progress:update(done)
  end
end

---@param window Binning
---@param count integer
---@return Volume
local function blank(window, count)
  return volume.zeros(kit.grid.bare(window.size[1], window.size[2], count), "f32")
end

-- For each view that is needed, the frames that need it.
---@param t Turning
---@param frames {angle: number}[]
---@param across number[]
---@return table<integer, Span>
local function users_of(t, frames, across)
  local last, users = across[1] + across[2] * (t.orbit.detector[1] - 1), {}
  local low, high = math.atan(across[1]), math.atan(last)
  for i, frame in ipairs(frames) do
    local own, middle = span.between(i - 1, i), frame.angle + (low + high) / 2
    sweep.each_view(t.sweep, middle, math.abs(high - low) / 2, function(view)
      users[view] = users[view] and span.union(users[view], own) or own
    end)
  end
  return users
end

-- A slice for each frame. Frames with a side are sorted into parallel planes, so that two of them
-- half a turn apart are mirror images. Others are views as they were taken.
---@param t Turning
---@param window Binning
---@param frames {angle: number, side: integer}[]
---@return Volume
function rebin.at_angles(t, window, frames)
  local is_sorted = frames[1].side ~= 0
  local across, rise = is_sorted and t.across or { 0, 0 }, is_sorted and t.rise or 0
  local out <close>, k = blank(window, #frames), kit.kernels("tomography/rebin").at_angles
  local listed <close> = k:array("frames", frames)
  local intervals <close> = k:array("intervals", t.sweep.intervals)
  local users = users_of(t, frames, across)
  local lift = 2 * math.abs(rise) * (1 + math.tan(t.fan) ^ 2)
  each_batch(t, users, held_rows(t, users, window, lift), function(batch, views)
    local range = span.all(0)
    for view = batch.present.first, batch.present.first + batch.present.count - 1 do
      range = span.union(range, users[view])
    end
    k:launch(launch.elements(window.size[1] * window.size[2] * range.count), out, window, listed,
      range, batch, views, intervals, #t.sweep.intervals, t.sweep.period,
      { across[2], 0, across[1] }, rise)
  end)
  return volume.share(out)
end

-- The mean over a full turn, of at most MOST_AVERAGED views.
---@param t Turning
---@param window Binning
---@return Volume
function rebin.mean(t, window)
  local intervals, chosen, angles = t.sweep.intervals, {}, {}
  for i = 1, #intervals, launch.divide_up(#intervals, MOST_AVERAGED) do
    chosen[#chosen + 1], angles[#angles + 1] = intervals[i].before, intervals[i].start
  end
  local weights = {}
  for i, share in ipairs(coverage_of(angles, 2 * math.pi).shares) do
    weights[chosen[i]] = share / (2 * math.pi)
  end
  local out <close>, k = blank(window, 1), kit.kernels("tomography/rebin").weighted_sum
  each_batch(t, weights, held_rows(t, weights, window, 0), function(batch, views)
    local first = batch.present.first
    local own = table.move(weights, first, first + #views - 1, 1, {})
    k:launch(launch.elements(out.voxels), out, window, own, batch, views)
  end)
  return volume.share(out)
end

return rebin
