-- From a scanner's counts to line integrals.
local kit = require("voxkiln.kit")
local survey = require("lib.scan.survey")

local counts = {}

local OPEN = 0.8 -- of the brightest values, above which an edge is in the open beam
local DENSEST = 50 -- line integral, and that is generous
local ZINGER = 0.3 -- of the open beam, above the median around it
local MOST_ZINGERS = 1e-3 -- of all values; more are noise or detail
local ALIKE = 4 -- pixels that the edge of the view may move between views that are compared

-- The job's rows of a stack, where the job keeps its images. A number stays one.
---@param job ScanJob
---@param stack Volume|number
---@param name string
---@return any
local function rows_of(job, stack, name)
  if type(stack) == "number" then
    return stack
  end
  local detector, size = job.geometry.detector, stack.size
  if size.x ~= detector[1] or size.y ~= detector[2] then
    kit.fail("%s is %s, but the projections have %d columns and %d rows",
      name, kit.vector.join(size, " x "), detector[1], detector[2])
  end
  local box = { from = { 0, job.rows.first, 0 }, size = { size.x, job.rows.count, size.z } }
  if not job.is_streamed then
    return kit.volume.read_box(stack, box.from, box.size)
  end
  return job.rows.count == size.y and kit.volume.share(stack) or stack:crop(box)
end

---@param stack Volume|number
---@return number
local function mean_of(stack)
  return type(stack) == "number" and stack or stack:mean()
end

---@param stack Volume|number
---@return string
local function in_words(stack)
  return type(stack) == "number" and ("%g"):format(stack)
    or ("%d image%s"):format(stack.size.z, stack.size.z == 1 and "" or "s")
end

-- An object lowers counts, but raises line integrals.
---@param seen Survey
---@param dtype string
---@return boolean
local function looks_like_lines(seen, dtype)
  return kit.dtype.info[dtype].is_float
    and seen.top < DENSEST
    and math.max(seen.first, seen.last) <= seen.mean
    and math.min(seen.first, seen.last) < OPEN * seen.top
end

---@param job ScanJob
---@param seen Survey
---@return number
local function estimate_flat(job, seen)
  local edge = math.max(seen.first, seen.last)
  if seen.top ~= seen.top or seen.top <= 0 then
    kit.fail("the scan has no flat and no counts above 0; for line integrals, give normalize=false")
  elseif edge >= OPEN * seen.top then
    job:say("flat", "the scan has none, so the open beam at the detector's edge is used: %g", edge)
    return edge
  end
  job:say("flat", "the scan has none, so its brightest counts are used: %g", seen.top)
  kit.warn("the scan has no flat and no open beam at its edges, so the attenuation is only "
    .. "relative; flat= gives one")
  return seen.top
end

-- The scan's flat, or a stand-in. Nil if its images are line integrals already.
---@param job ScanJob
---@return Volume|number|nil
local function choose_flat(job)
  local flat, o = job.scan.flat, job.o
  if o.normalize == false then
    job:say("normalize", "off: the images are taken for line integrals")
    return nil
  elseif o.flat or type(flat) ~= "number" or flat ~= 1 then
    return flat
  end
  local seen = survey.of(job.scan.projections)
  if o.normalize == nil and looks_like_lines(seen, job.scan.projections.dtype) then
    job:say("normalize", "skipped: with no flat and low edges, the images look like line integrals")
    return nil
  end
  job.found.flat = estimate_flat(job, seen)
  return job.found.flat
end

-- A zinger is in one view only. Where the next view is much the same, comparing with that spares
-- all the detail within an image.
---@param job ScanJob
---@return integer[]
local function zinger_box(job)
  local angles, widest = job.scan.angles, 0
  for i = 2, #angles do
    widest = math.max(widest, math.abs(angles[i] - angles[i - 1]))
  end
  local moves = math.rad(widest) * job.geometry.detector[1] / 2
  return #angles > 2 and moves <= ALIKE and { 0, 0, 1 } or { 1, 1, 0 }
end

-- Removes zingers from the job's images, and then alike from the flat and the dark, so that a hot
-- pixel goes from all three.
---@param job ScanJob
---@param fields {flat: any, dark: any}
---@param threshold number
---@param side string
local function remove_zingers(job, fields, threshold, side)
  local how = { threshold = threshold, side = side, radius = zinger_box(job), report = true }
  local clean, report = job.images:remove_outliers(how)
  if job.o.outliers == nil and report.replaced > MOST_ZINGERS * clean.voxels then
    clean:free()
    job:say("outliers", "left: %d values stand out by %.4g, too many for zingers",
      report.replaced, threshold)
    return
  end
  job:advance(clean)
  job.found.outliers = threshold
  job:say("outliers", "replaced %d values that stood out by %.4g", report.replaced, threshold)
  for _, name in ipairs({ "flat", "dark" }) do
    if kit.class.of(fields[name]) == "volume" then
      local raw <close> = fields[name]
      fields[name] = raw:remove_outliers(how)
    end
  end
end

-- The threshold for zingers, or nil to leave them.
---@param job ScanJob
---@param open number? the counts of the open beam, unless the images are line integrals
---@return number?
local function zinger_threshold(job, open)
  local wanted = job.o.outliers
  if type(wanted) == "number" then
    return wanted
  elseif wanted == false or not (open or wanted) then
    return nil
  end
  return (open or 1) > 0 and ZINGER * (open or 1) or nil
end

-- Reads the job's rows, and leaves it their line integrals.
---@param job ScanJob
function counts.to_lines(job)
  local flat, dark = choose_flat(job), job.scan.dark
  local fields = flat and { flat = rows_of(job, flat, "flat"), dark = rows_of(job, dark, "dark") }
  job.images = rows_of(job, job.scan.projections, "the scan")
  job.found.normalize, job.found.outliers = flat ~= nil, false
  local open = flat and mean_of(flat) - mean_of(dark)
  if open == 0 then
    kit.warn("the flat is no brighter than the dark, so the volume will be empty")
  end
  local threshold = zinger_threshold(job, open)
  if threshold then
    remove_zingers(job, fields or {}, threshold, flat and "above" or "below")
  else
    job:say("outliers", "off")
  end
  if flat then
    job:advance(job.images:normalize(fields))
    job:say("normalize", "by a flat of %s and a dark of %s", in_words(flat), in_words(dark))
  end
end

return counts
