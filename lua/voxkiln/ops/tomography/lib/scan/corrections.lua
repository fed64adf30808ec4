-- The steps that correct a job's line integrals or its geometry. Each says what it did.
local Job = require("lib.scan.job")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local window = require("lib.scan.window")

local corrections = {}

local RING_VIEWS = 24 -- with fewer, the object's own edges look like stripes
local RING_RADIUS, COLUMNS_A_RADIUS = 5, 40 -- on a narrow detector, all of an object is that thin
local ROLL_ROWS = 8 -- that calibrate needs

---@param job ScanJob
function corrections.rings(job)
  local wanted, views = job.o.rings, job.images.size.z
  job.found.rings = false
  if wanted == false then
    job:say("rings", "off")
  elseif wanted == nil and views < RING_VIEWS then
    job:say("rings", "skipped: %d views are too few to tell stripes from the object", views)
  else
    local method = type(wanted) == "string" and wanted or "offsets"
    local usual = math.min(math.max(job.images.size.x // COLUMNS_A_RADIUS, 1), RING_RADIUS)
    local radius = job.o.ring_radius or method == "offsets" and usual or nil
    local clean, report =
      job.images:remove_rings({ method = method, radius = radius, report = true })
    job:advance(clean)
    job.found.rings = method
    job:say("rings", "removed stripes by %s, and gave up %d bad detector pixels",
      method, report.interpolated)
  end
end

-- The geometry with the offset and the tilt that the user gave. One number keeps the others.
---@param g Geometry
---@param o table
---@return Geometry
function corrections.posed(g, o)
  local pose = { offset = g.offset or { 0, 0 }, tilt = g.tilt or { 0, 0, 0 } }
  for name, list in pairs(pose) do
    list[1] = type(o[name]) == "number" and o[name] or list[1]
    pose[name] = type(o[name]) == "table" and o[name] or list
  end
  return (o.offset or o.tilt) and g:with(pose) or g
end

-- Where a geometry has the axis, on the row that is level with the source.
---@param g Geometry
---@return number
local function axis_column(g)
  local cross, dot, add, sum = kit.vector.cross, kit.vector.dot, kit.vector.add, 0
  for _, n in ipairs(g.vectors) do
    local source, centre = { n[1], n[2], n[3] }, { n[4], n[5], n[6] }
    local normal = cross(source, { n[10], n[11], n[12] })
    sum = sum + dot(add({ 0, 0, 0 }, centre, -1), normal) / dot({ n[7], n[8], n[9] }, normal)
  end
  return (g.detector[1] - 1) / 2 + sum / g.views
end

---@param job ScanJob
---@return boolean wanted
---@return string? reason for leaving it
local function seeks_roll(job)
  if job.o.tilt or job.o.roll == false then
    return false, job.o.tilt and "as given" or "as the scan has it"
  elseif job.o.preview and not job.o.roll then
    return false, "as a preview seeks it only with roll=true"
  elseif job.rows.count < ROLL_ROWS and not job.o.roll then
    return false, "as there are too few rows to find it"
  end
  return true, nil
end

-- Corrects the job's geometry, and says where its column and its roll came from.
---@param job ScanJob
---@return string
---@return string
local function search(job)
  local g, roll, reason = job.geometry, seeks_roll(job)
  local part = window.of_rows(g, job.rows)
  local better, found = Job.if_allowed(vox.calibrate, job.images, { geometry = part, roll = roll })
  if not better then
    kit.warn("the axis cannot be sought, since %s; offset= sets it", found)
  end
  if not better or found.offset_error == math.huge then
    return "as the scan has it, since it cannot be found", "as the scan has it"
  end
  local offset = g.offset or { 0, 0 }
  offset[1] = offset[1] + found.offset[1]
  job.geometry = rawequal(part, g) and better or g:with({ offset = offset })
  return ("found within %.1g; the scan had it at %.2f"):format(found.offset_error, axis_column(g)),
    reason or found.tilt_error == math.huge and "as the scan has it, since it cannot be found"
    or ("found within %.1g"):format(found.tilt_error)
end

---@param job ScanJob
function corrections.axis(job)
  local o, found = job.o, job.found
  local of_column = o.offset and "as given" or "as the scan has it"
  local of_roll = o.tilt and "as given" or "as the scan has it"
  if o.calibrate and not o.offset then
    of_column, of_roll = search(job)
  end
  local g = job.geometry
  found.geometry, found.column = g, axis_column(g)
  found.offset, found.tilt = g.offset or { 0, 0 }, g.tilt or { 0, 0, 0 }
  job:say("axis", "at column %.2f (offset=%.2f), %s", found.column, found.offset[1], of_column)
  job:say("roll", "tilt=%.3f degrees, %s", found.tilt[1], of_roll)
end

---@param job ScanJob
function corrections.phase(job)
  local o = job.o
  if o.delta_beta then
    job:advance(job.images:retrieve_phase({
      geometry = window.of_rows(job.geometry, job.rows),
      delta_beta = o.delta_beta,
      energy = o.energy,
      distance = o.distance,
    }))
    job:say("phase", "retrieved by Paganin's method, with delta_beta=%g", o.delta_beta)
  end
end

---@param job ScanJob
---@return number[] coefficients
---@return string source
local function choose_hardening(job)
  local wanted = job.o.hardening
  if wanted == "find" then
    local g = window.of_rows(job.geometry, job.rows)
    return (job.images:find_hardening({ geometry = g })), "found from the scan"
  elseif type(wanted) == "table" then
    return wanted, "as given"
  end
  return wanted == false and { 1 } or job.scan.hardening, "from the scan's header"
end

---@param job ScanJob
function corrections.hardening(job)
  local coefficients, source = choose_hardening(job)
  job.found.hardening = coefficients
  if #coefficients == 1 and coefficients[1] == 1 then
    job:say("hardening", job.o.hardening == false and "off"
      or job.o.hardening == "find" and "none found"
      or "not corrected; hardening=find does so for an object of one material")
    return
  end
  job:advance(job.images:linearize({ coefficients = coefficients }))
  local words = {}
  for i, coefficient in ipairs(coefficients) do
    words[i] = ("%.5g"):format(coefficient)
  end
  job:say("hardening", "corrected by the coefficients %s, %s", table.concat(words, ","), source)
end

return corrections
