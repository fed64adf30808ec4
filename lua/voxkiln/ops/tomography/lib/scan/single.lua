-- Takes one scan, or one part of one, through all the steps.
local Job = require("lib.scan.job")
local corrections = require("lib.scan.corrections")
local counts = require("lib.scan.counts")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local solve = require("lib.scan.solve")
local span = require("lib.span")
local window = require("lib.scan.window")

local BYTES = { direct = { sample = 16, voxel = 8 }, iterative = { sample = 32, voxel = 32 } }
local METRES = { m = 1, mm = 1e-3, um = 1e-6, nm = 1e-9, angstrom = 1e-10 }
local KEV_METRES = 1.23984e-9 -- a photon's energy times its wavelength
local PHASE_LENGTHS = 10 -- over which Paganin's filter has died away

-- The grid of the whole result.
---@param g Geometry
---@param o table
---@return Grid
local function whole_grid(g, o)
  return o.like or geometry.field_of_view(window.binned(g, window.steps(g, o.bin)))
end

---@param on Grid
---@param o table
---@return integer
local function preview_slice(on, o)
  local z = o.preview == true and on.size.z // 2 or o.preview
  if z < 0 or z >= on.size.z then
    kit.fail("preview must be a slice from 0 to %d, not %d", on.size.z - 1, z)
  end
  return z
end

-- The rows on each side that phase retrieval mixes in. A cone beam's are fewer than this.
---@param g Geometry
---@param o table
---@return number
local function phase_reach(g, o)
  local metres = METRES[g.unit]
  if not (o.delta_beta and o.energy and o.distance and metres) then
    return o.delta_beta and math.huge or 0
  end
  local alpha = KEV_METRES / o.energy * o.distance * metres * o.delta_beta / (4 * math.pi)
  local pixel = geometry.field_of_view(g).spacing.z * metres
  return PHASE_LENGTHS * math.sqrt(alpha) / pixel
end

---@param g Geometry
---@param o table
---@return Span
local function rows_to_read(g, o)
  if not o.preview or o.roll then
    return span.all(g.detector[2])
  end
  local on = whole_grid(g, o)
  return window.rows_for(g, on, preview_slice(on, o), phase_reach(g, o), window.steps(g, o.bin)[2])
end

-- Ranks share only what is streamed. The parts of a scan are all kept, and then joined.
---@param job ScanJob
---@param method string
local function plan_memory(job, method)
  local g, o = job.geometry, job.o
  local on, bytes = whole_grid(g, o), solve.is_direct(method) and BYTES.direct or BYTES.iterative
  local voxels = 1.0 * on.size.x * on.size.y *
    math.min(o.preview and job.rows.count or on.size.z, on.size.z)
  local need = 1.0 * bytes.sample * g.detector[1] * job.rows.count * g.views
    + bytes.voxel * voxels * (o.part and 1 or job.scan.parts)
  collectgarbage()
  local room, ranks = kit.stream.common_room(), select(2, kit.ranks.place())
  job.is_streamed = o.stream or o.stream == nil and (need > room or ranks > 1)
  job.found.stream = job.is_streamed
  job:say("memory", "%s: it needs about %s, and %s is free",
    job.is_streamed and "streamed" or "in memory", kit.format_size(need), kit.format_size(room))
end

---@param job ScanJob
local function choose_method(job)
  local method, reason = solve.method(job.geometry, job.o)
  solve.check(method, job.o)
  job.found.method = method
  if reason then
    kit.warn("fbp cannot take this scan, since %s; sirt is used, and edges along which no ray "
      .. "runs will be blurred", reason)
  end
end

-- Bins the job's images, and returns their geometry.
---@param job ScanJob
---@return Geometry
local function bin(job)
  local g, step = window.of_rows(job.geometry, job.rows), window.steps(job.geometry, job.o.bin)
  if step[1] * step[2] > 1 then
    job:advance(window.bin_images(job.images, step))
    job:say("bin", "averaged %d columns and %d rows", step[1], step[2])
  end
  return window.binned(g, step)
end

-- An iterative method must also account for the slices that its rows see beside the wanted one.
---@param job ScanJob
---@param g Geometry
---@param on Grid
---@return Volume
local function preview(job, g, on)
  local z, size = preview_slice(on, job.o), on.size
  local reach = solve.is_direct(job.found.method) and 0 or g.detector[2]
  local first, last = math.max(z - reach, 0), math.min(z + reach, size.z - 1)
  local slab = kit.grid.box(on, { 0, 0, first }, { size.x, size.y, last - first + 1 })
  local volume <close> = solve.run(job, geometry.about_zero(g), slab)
  job:say("preview", "slice %d of %d, from rows %d to %d",
    z, size.z, job.rows.first, job.rows.first + job.rows.count - 1)
  return kit.volume.read_box(volume, { 0, 0, z - first }, { size.x, size.y, 1 })
end

---@param scan table from read_scan, streamed
---@param o table
---@return Volume
---@return table found
return function(scan, o)
  local job <close> = Job.new(scan, o)
  job.geometry = corrections.posed(scan.geometry, o)
  local method = solve.method(job.geometry, o)
  solve.check(method, o)
  job.rows = rows_to_read(job.geometry, o)
  plan_memory(job, method)
  counts.to_lines(job)
  corrections.rings(job)
  corrections.axis(job)
  corrections.phase(job)
  corrections.hardening(job)
  choose_method(job)
  local g, on = bin(job), whole_grid(job.geometry, o)
  return o.preview and preview(job, g, on) or solve.run(job, geometry.about_zero(g), on), job.found
end
