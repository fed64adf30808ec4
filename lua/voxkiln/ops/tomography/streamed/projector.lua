-- Projection and backprojection of volumes that stay on disk. A slab of the result stays on the
-- device while the parts of the input that bear on it pass by, and is written once.
local filter = require("lib.fbp.filter")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local plan = require("lib.plan")
local projector = require("lib.projector")
local span = require("lib.span")
local volume = kit.volume

local streamed = {}

-- Samples in a batch of views: enough to keep 16 threads reading, and few enough that a slab does
-- not wait long for its first.
local BATCH_SAMPLES = 1 << 25
local PART_VOXELS = 1 << 27 -- more, since blocks that straddle two parts run for both
local VIEW_BYTES = 128 -- for the structs of each

-- For each sample: the box in use, the one being read, and a copy in f32.
---@param v Volume
---@return integer
local function passing_bytes(v)
  return 2 * kit.dtype.info[v.dtype].size + 4
end

-- For the boxes that pass by a slab. Some is left over, because a thinner slab would not mend an
-- estimate that is too low: the boxes would grow to fill its place.
---@return integer
local function room_for_boxes()
  return kit.memory.room() // 10 * 9
end

-- Some rows of consecutive views.
---@class ViewBatch
---@field views Span
---@field rows Span those to backproject
---@field held Span those to read, which differ if they are filtered first
---@field from? integer[] the same as a box of the projections
---@field size? integer[]

---@class Backprojecting
---@field label string
---@field projections Volume
---@field geometry Geometry of what is backprojected
---@field on Grid
---@field sources? fun(view: integer, wanted: Span): Span, Span as filter.sources
---@field scratch? fun(rows: integer): integer bytes that `add` takes for so many rows in all
---@field add fun(out: Volume, values: Volume, batch: ViewBatch, part: ScanPart)
---@field finish? fun(out: Volume, first: integer) changes a slab that has all its sums

---@param work Backprojecting
---@param views integer
---@param rows integer
---@return number
local function batch_bytes(work, views, rows)
  local row = 1.0 * work.projections.size.x * passing_bytes(work.projections)
  return views * (rows * row + VIEW_BYTES) + (work.scratch and work.scratch(views * rows) or 0)
end

-- Calls `visit` for each view that sees `planes`, with the rows to backproject and those to read.
---@param work Backprojecting
---@param planes Span
---@param visit fun(view: integer, rows: Span, held: Span)
local function for_each_view(work, planes, visit)
  local shadow = plan.shadow(work.geometry, work.on, planes)
  for view = 0, work.geometry.views - 1 do
    local rows = shadow(view)
    local held = rows
    if work.sources and rows.count > 0 then
      rows, held = work.sources(view, rows)
    end
    if held.count > 0 then
      visit(view, rows, held)
    end
  end
end

---@param a ViewBatch
---@param b ViewBatch
---@return ViewBatch
local function joined(a, b)
  local union = span.union
  return {
    views = union(a.views, b.views),
    rows = union(a.rows, b.rows),
    held = union(a.held, b.held),
  }
end

-- Batches grow a view at a time, for as long as they fit.
---@param work Backprojecting
---@param planes Span
---@return ViewBatch[]
local function plan_batches(work, planes)
  local batches, room, columns = {}, room_for_boxes(), work.projections.size.x
  local function fits(batch)
    local views, rows = batch.views.count, math.max(batch.rows.count, batch.held.count)
    return views * rows * columns <= BATCH_SAMPLES and batch_bytes(work, views, rows) <= room
  end
  for_each_view(work, planes, function(view, rows, held)
    local own = { views = span.between(view, view + 1), rows = rows, held = held }
    local grown = #batches > 0 and joined(batches[#batches], own)
    if grown and fits(grown) then
      batches[#batches] = grown
    else
      batches[#batches + 1] = own
    end
  end)
  for _, batch in ipairs(batches) do
    batch.from = { 0, batch.held.first, batch.views.first }
    batch.size = { columns, batch.held.count, batch.views.count }
  end
  return batches
end

---@param work Backprojecting
---@return Volume
local function backproject(work)
  local on, plane = work.on, volume.plane_bytes(work.on, "f32")
  geometry.remember(work.geometry, "cameras", plan.cameras, on) -- a refusal comes from every rank
  local height = math.max(work.projections.size.y, work.geometry.detector[2])
  local function memory(depth)
    local results = 1.0 * depth * plane
    local rows = math.min(2 * depth + 4, height) -- a guess, which a thinner slab mends
    return results + math.max(results / 4, batch_bytes(work, 1, rows)), results
  end
  local is_roomy = projector.DEPTH * plane + batch_bytes(work, 1, height)
    <= kit.stream.common_room()
  local job = { label = work.label, grid = on, stream = true, memory = memory }
  job.multiple = is_roomy and projector.DEPTH or 1
  function job.run(slab)
    local planes = span.between(slab.z, slab.z + slab.depth)
    local out <close> = volume.zeros(slab.grid, "f32")
    for batch, read in volume.each_box(work.projections, plan_batches(work, planes)) do
      local values <close> = read:astype({ dtype = "f32" })
      work.add(out, values, batch, { on = on, planes = planes, rows = batch.rows })
    end
    if work.finish then
      work.finish(out, slab.z)
    end
    return volume.share(out)
  end
  return (kit.map_slabs(job))
end

---@param projections Volume
---@param g Geometry
---@param on Grid
---@return Volume
function streamed.backproject(projections, g, on)
  return backproject({
    label = "backproject",
    projections = projections,
    geometry = g,
    on = on,
    add = function(out, values, batch, part)
      projector.sum_views(out, values, g, batch.views, part, true)
    end,
  })
end

---@param projections Volume
---@param g Geometry
---@param on Grid
---@param rays integer
---@return Volume
function streamed.transpose(projections, g, on, rays)
  return backproject({
    label = "backproject",
    projections = projections,
    geometry = g,
    on = on,
    scratch = function(rows)
      return 6 * projections.size.x * rows + plan.FANS * VIEW_BYTES -- weighted, with fillers
    end,
    add = function(out, values, batch, part)
      projector.add_transpose(out, values, geometry.part(g, batch.views), rays, part)
    end,
  })
end

-- Rows that neighbouring slabs share are filtered for each. That is far quicker than to write them
-- and read them back.
---@param projections Volume
---@param filtering Filtering
---@param on Grid
---@param o FilterOptions
---@param finish fun(out: Volume, first: integer)
---@return Volume
function streamed.fbp(projections, filtering, on, o, finish)
  local scale = 1 / plan.voxel_volume(on)
  return backproject({
    label = "fbp",
    projections = projections,
    geometry = filtering.geometry,
    on = on,
    finish = finish,
    sources = function(view, wanted)
      return filter.sources(filtering, view, wanted)
    end,
    scratch = function(rows)
      return filter.bytes(filtering, rows, o)
    end,
    add = function(out, values, batch, part)
      local filtered <close> = filter.apply(values, filtering, o, scale, batch)
      projector.sum_views(out, filtered, filtering.geometry, batch.views, part, true)
    end,
  })
end

-- The parts of `v`, of `depth` planes each, that `views` see.
---@param v Volume
---@param g Geometry
---@param views Span
---@param depth integer
---@return ScanPart[]
local function parts_seen(v, g, views, depth)
  local parts, size = {}, v.size
  for z = 0, size.z - 1, depth do
    local planes, rows = span.between(z, math.min(z + depth, size.z)), span.all(0)
    local shadow = plan.shadow(g, v.grid, planes)
    for view = views.first, views.first + views.count - 1 do
      rows = span.union(rows, shadow(view))
    end
    local part = { on = v.grid, planes = planes, from = { 0, 0, z } }
    part.rows, part.size =
      span.aligned(rows, plan.ROWS, g.detector[2]), { size.x, size.y, planes.count }
    parts[#parts + 1] = rows.count > 0 and part or nil
  end
  return parts
end

-- A slab of the result is a run of views, so the volume is read once for each.
---@param v Volume
---@param g Geometry
---@param o {supersample: integer}
---@return Volume
function streamed.project(v, g, o)
  local rays = o.supersample
  geometry.remember(g, "cameras", plan.cameras, v.grid) -- a refusal comes from every rank
  local detector, area = geometry.detector_grid(g, v.unit), v.size.x * v.size.y
  -- The copy that has x and y exchanged is a second one only after a change of type.
  local plane = area * (passing_bytes(v) + (v.dtype == "f32" and 0 or 4))
  local function fans(views)
    return (views + plan.FANS) * VIEW_BYTES
  end
  local job = { label = "project", grid = detector, stream = true }
  function job.memory(depth)
    local results = 1.0 * depth * volume.plane_bytes(detector, "f32")
    return results + math.max(results, plane) + fans(depth), results
  end
  function job.run(slab)
    local views = span.between(slab.z, slab.z + slab.depth)
    local marches = plan.marches(geometry.part(g, views), v.grid)
    local out <close> = volume.zeros(slab.grid, "f32")
    local depth = math.min((room_for_boxes() - fans(slab.depth)) // plane, PART_VOXELS // area)
    for part, read in volume.each_box(v, parts_seen(v, g, views, math.max(depth, 1))) do
      local voxels <close> = read:astype({ dtype = "f32" })
      for _, march in ipairs(marches) do
        projector.add_projection(out, voxels, march, rays, part)
      end
    end
    return volume.share(out)
  end
  return (kit.map_slabs(job))
end

return streamed
