-- Chooses how to reconstruct a job's line integrals, and does so.
local Job = require("lib.scan.job")
local filter = require("lib.fbp.filter")
local kit = require("voxkiln.kit")
local survey = require("lib.scan.survey")
local vox = require("voxkiln")

local solve = {}

local CUT = 0.1 -- of the highest line integrals, at an edge that cuts the object
local OFF_CENTRE = 0.1 -- of the columns, beyond which the shorter side is meant to cut it
local SPARSE = 8 -- columns a view, above which streaks show
local ITERATIONS = 50
local OF_FBP = { "filter", "cutoff", "extend", "mask" }

-- The method, and why it is not fbp if it was chosen for the user.
---@param g Geometry
---@param o table
---@return string
---@return string?
function solve.method(g, o)
  if o.method then
    return o.method, nil
  end
  local plan, reason = Job.if_allowed(filter.plan, g)
  return plan and "fbp" or "sirt", reason
end

---@param method string
---@return boolean
function solve.is_direct(method)
  return method == "fbp" or method == "fourier"
end

-- Refuses the options that the method would ignore.
---@param method string
---@param o table
function solve.check(method, o)
  local ignored = solve.is_direct(method) and { "iterations" } or { table.unpack(OF_FBP) }
  ignored[#ignored + 1] = method ~= "fista" and "strength" or nil
  for _, name in ipairs(ignored) do
    if o[name] then
      kit.fail("%s= does not apply to the method %s; method= chooses another", name, method)
    end
  end
end

-- How high the line integrals are where the detector ends, as a share of their highest.
---@param job ScanJob
---@return number
local function edge_share(job)
  local seen, columns = survey.of(job.images), job.geometry.detector[1]
  local side = (job.found.column - (columns - 1) / 2) / columns
  local edge = side > OFF_CENTRE and seen.first
    or side < -OFF_CENTRE and seen.last
    or math.max(seen.first, seen.last)
  return seen.top > 0 and edge / seen.top or 0
end

---@param job ScanJob
---@return boolean
local function choose_extend(job)
  if job.o.extend ~= nil then
    job:say("extend", job.o.extend and "on" or "off")
    return job.o.extend
  end
  local share = edge_share(job)
  job:say("extend", share <= CUT and "not needed: the object is within the view"
    or "on: the rows end at %.0f%% of their highest value, so the object is wider than the view",
    100 * share)
  return share > CUT
end

---@param job ScanJob
---@param g Geometry
---@param on Grid
---@return Volume
local function direct(job, g, on)
  local o, is_fourier = job.o, job.found.method == "fourier"
  job.found.extend = choose_extend(job)
  local volume = job.images:fbp({
    geometry = g,
    like = on,
    method = is_fourier and "fourier" or nil,
    filter = o.filter or "shepp-logan",
    cutoff = o.cutoff,
    extend = job.found.extend,
    mask = o.mask ~= false,
  })
  local is_sparse = g.detector[1] > SPARSE * g.views
  job:say("method", "%s with the %s filter%s%s", job.found.method, o.filter or "shepp-logan",
    o.mask ~= false and ", and 0 outside the view" or "",
    is_sparse and "; with so few views, method=fista leaves fewer streaks" or "")
  return volume
end

---@param job ScanJob
---@param g Geometry
---@param on Grid
---@return Volume
local function iterative(job, g, on)
  local o, method = job.o, job.found.method
  local volume, residuals = vox[method](job.images, {
    geometry = g,
    like = on,
    iterations = o.iterations or method ~= "fista" and ITERATIONS or nil,
    strength = o.strength,
    min = method == "sirt" and not o.method and 0 or nil,
  })
  job:say("method", "%s, for %d iterations, which leave a residual of %.3g",
    method, #residuals, residuals[#residuals] or 1)
  return volume
end

---@param job ScanJob
---@param g Geometry that of the job's images
---@param on Grid
---@return Volume
function solve.run(job, g, on)
  return (solve.is_direct(job.found.method) and direct or iterative)(job, g, on)
end

return solve
