-- Reconstructs a helical scan, in memory or streamed. A slab of the result takes a few phases at a
-- time, of every lap that sees it: those views are rebinned, filtered and backprojected together.
local filter = require("lib.fbp.filter")
local helix = require("lib.fbp.helix")
local kit = require("voxkiln.kit")
local path = require("lib.path")
local span = require("lib.span")
local upload = require("lib.upload")
local array, launch, volume = kit.array, kit.launch, kit.volume

local laps = {}

local SIDE, DEPTH, ROWS = 16, 8, 8 -- as the templates have them
local LEAST_SAMPLES = 1 << 22 -- in a batch of phases, if there is room
local VIEW_BYTES = 128 -- for the structs of each

---@class Helical
---@field projections Volume
---@field plan HelixPlan
---@field on Grid
---@field frame Affine from a voxel to its place about the axis
---@field o FilterOptions

-- The parallel views that can see `planes`.
---@param work Helical
---@param planes Span
---@return Span
local function views_of(work, planes)
  local h, size, frame = work.plan.fields, work.on.size, work.frame
  local low, high = { 0, 0, planes.first },
    {
      size.x - 1,
      size.y - 1,
      planes.first + planes.count - 1,
    }
  local x, y = kit.affine.farthest(frame[1], low, high), kit.affine.farthest(frame[2], low, high)
  local radius = math.min(math.sqrt(x * x + y * y), h.radius)
  local middle = kit.vector.dot(frame[3], kit.vector.scale(kit.vector.add(low, high), 0.5))
  local thick = kit.affine.farthest({ frame[3][1], frame[3][2], frame[3][3], -middle }, low, high)
  local reach = thick + (h.half_height + math.abs(h.middle_up)) * (h.radius + radius)
  local level = ((middle + frame[3][4]) / h.rise - h.first_angle) / h.step
  local apart = (reach / math.abs(h.rise) + math.asin(radius / h.radius)) / h.step + 1
  return span.sampled(level - apart, level + apart, h.views)
end

---@param views Span
---@param phases integer
---@return Span
local function laps_of(views, phases)
  return span.between(views.first // phases, launch.divide_up(views.first + views.count, phases))
end

-- How many of `angles`, which rise, are below `angle`.
---@param angles number[]
---@param angle number
---@return integer
local function count_below(angles, angle)
  local low, high = 0, #angles
  while low < high do
    local middle = (low + high + 1) // 2
    low, high = angles[middle] < angle and middle or low,
      angles[middle] < angle and high or middle - 1
  end
  return low
end

-- For each lap, its parallel views among `phases` and `held`, and the box of the real views that
-- they come from.
---@param work Helical
---@param held Span
---@param phases Span
---@return {views: Span, real: Span, place: integer, from: integer[], size: integer[]}[]
local function boxes_of(work, held, phases)
  local h, angles, size = work.plan.fields, work.plan.orbit.angles, work.projections.size
  local boxes, all = {}, laps_of(held, h.phases)
  local function real_view(view, fan)
    return count_below(angles, h.first_angle + view * h.step + fan)
  end
  for lap = 0, all.count - 1 do
    local start = (all.first + lap) * h.phases + phases.first
    local first = math.max(start, held.first)
    local stop = math.min(start + phases.count, held.first + held.count)
    if first < stop then
      local real = span.between(math.max(real_view(first, work.plan.fan[1]) - 2, 0),
        math.min(real_view(stop - 1, work.plan.fan[2]) + 2, size.z))
      table.insert(boxes, {
        views = span.between(first, stop),
        real = real,
        place = lap * phases.count + first - start,
        from = { 0, 0, real.first },
        size = { size.x, size.y, real.count },
      })
    end
  end
  return boxes
end

---@param work Helical
---@param read Volume
---@param real Span the views that `read` has
---@param views Span
---@return Volume
local function filtered_views(work, read, real, views)
  local planned, values <close> = work.plan, read:astype({ dtype = "f32" })
  local columns, rows = table.unpack(planned.filtering.detector)
  local k = kit.kernels("tomography/parallelize").parallelize
  local structs <close> = upload(k, "views", planned.views, real)
  local rebinned <close> = volume.empty(kit.grid.bare(columns, rows, views.count), "f32")
  k:launch(launch.threads(columns * launch.divide_up(rows, ROWS) * views.count), rebinned,
    rebinned.size, views.first, values, { read.size.x, read.size.y }, structs, real.count,
    planned.rebinning)
  local all = { views = span.all(views.count), rows = span.all(rows), held = span.all(rows) }
  return filter.apply(rebinned, planned.filtering, work.o, 1, all)
end

---@param work Helical
---@return table<string, Kernel>
---@return integer depth
local function kernels_for(work)
  local frame = work.frame
  local is_along = math.abs(frame[1][3]) + math.abs(frame[2][3]) <= 1e-7 * math.abs(frame[3][3])
  local depth = is_along and DEPTH or 1
  return kit.kernels("tomography/helix", { DEPTH = depth }), depth
end

---@param work Helical
---@param out Volume
---@param first integer its first plane
---@param held Span
---@param phases Span
local function add_phases(work, out, first, held, phases)
  local h, frame = work.plan.fields, work.frame
  local all, area = laps_of(held, h.phases), h.detector[1] * h.detector[2]
  local pixels <close> = array.empty("f32", all.count * phases.count * area)
  for box, read in volume.each_box(work.projections, boxes_of(work, held, phases)) do
    local filtered <close> = filtered_views(work, read, box.real, box.views)
    array.copy_bytes(pixels, 4 * area * box.place, filtered, 0, 4 * filtered.voxels)
  end
  local kernels, depth = kernels_for(work)
  kernels.add_views:launch(launch.tiles(out.size, { SIDE, SIDE, depth }), out, out.size, first,
    { u = frame[1], v = frame[2], w = frame[3] }, h,
    { pixels = pixels, laps = all, phases = phases, held = held }, work.plan.turns)
end

-- The real views that one parallel view comes from.
---@param work Helical
---@return integer
local function fan_views(work)
  return math.ceil((work.plan.fan[2] - work.plan.fan[1]) / work.plan.fields.step) + 5
end

-- What add_phases takes for so many phases of so many laps.
---@param work Helical
---@param lap_count integer
---@param phases integer
---@return number
local function batch_bytes(work, lap_count, phases)
  local h, p = work.plan.fields, work.projections
  local passing = p.size.x * p.size.y * (2 * kit.dtype.info[p.dtype].size + 4) + VIEW_BYTES
  return 1.0 * (phases + fan_views(work)) * passing + 8 * h.phases
    + 4.0 * (lap_count + 1) * phases * h.detector[1] * h.detector[2]
    + filter.bytes(work.plan.filtering, phases * h.detector[2], work.o)
end

-- The most phases, up to `wanted`, that fit in `room` bytes; at least 1.
---@param work Helical
---@param lap_count integer
---@param wanted integer
---@param room number
---@return integer
local function phases_in(work, lap_count, wanted, room)
  local phases = math.min(wanted, work.plan.fields.phases)
  while phases > 1 and batch_bytes(work, lap_count, phases) > room do
    phases = phases * 3 // 4
  end
  return phases
end

---@param work Helical
---@param slab Slab
---@return Volume
local function reconstruct_slab(work, slab)
  local h, held = work.plan.fields, views_of(work, span.between(slab.z, slab.z + slab.depth))
  local out <close> = volume.zeros(slab.grid, "f32")
  if held.count == 0 then
    return volume.share(out)
  end
  local count, room = laps_of(held, h.phases).count, kit.memory.room() * 0.8
  if not work.projections.streamed then
    room = math.min(room, 8 * math.max(work.projections.voxels, LEAST_SAMPLES))
  end
  kit.in_batches("fbp", h.phases, phases_in(work, count, h.phases, room), function(first, phases)
    add_phases(work, out, slab.z, held, span.between(first, first + phases))
  end)
  kernels_for(work).clear_unseen:launch(launch.elements(out.voxels), out, out.voxels)
  return volume.share(out)
end

---@param work Helical
local function check_grid(work)
  local size, radius = work.on.size, work.plan.fields.radius
  local low, high = { 0, 0, 0 }, { size.x - 1, size.y - 1, size.z - 1 }
  local reach = math.min(kit.affine.farthest(work.frame[1], low, high),
    kit.affine.farthest(work.frame[2], low, high))
  if reach > radius then
    kit.fail("the source is inside the volume: it is %.5g from the axis, and the volume reaches "
      .. "%.5g; are the distances and the spacing in the same unit?", radius, reach)
  end
end

---@param projections Volume
---@param g Geometry
---@param on Grid
---@param o FilterOptions
---@param finish fun(out: Volume, first: integer)
---@return Volume
function laps.fbp(projections, g, on, o, finish)
  local planned = helix.plan(g)
  kit.grid.check_units(g.unit, on.unit)
  local work = { projections = projections, plan = planned, on = on, o = o }
  work.frame = path.frame(planned.orbit, g, on)
  check_grid(work)
  local function lap_count(depth)
    local planes = span.between((on.size.z - depth) // 2, (on.size.z + depth) // 2)
    return laps_of(views_of(work, planes), planned.fields.phases).count + 1
  end
  -- Each batch reads a fan's views more than its own, so slabs leave room for as many phases.
  local phases = o.stream
    and phases_in(work, lap_count(1), fan_views(work), kit.stream.common_room() / 2) or 1
  local job = { label = "fbp", grid = on, stream = o.stream }
  function job.memory(depth)
    local results = 1.0 * depth * volume.plane_bytes(on, "f32")
    return results + batch_bytes(work, lap_count(depth), phases), results
  end
  function job.run(slab)
    local out <close> = reconstruct_slab(work, slab)
    finish(out, slab.z)
    return volume.share(out)
  end
  return (kit.map_slabs(job))
end

return laps
