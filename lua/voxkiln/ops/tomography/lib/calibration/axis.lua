-- Finds where the axis of rotation falls on the detector, and the geometry that puts it there.
local coverage_of = require("lib.coverage")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local mirrors = require("lib.calibration.mirrors")
local newton = require("lib.calibration.newton")
local orbit = require("lib.orbit")
local plan = require("lib.plan")
local planes = require("lib.calibration.planes")
local rebin = require("lib.calibration.rebin")
local span = require("lib.span")
local symmetry = require("lib.calibration.symmetry")
local vector = kit.vector
local add, dot = vector.add, vector.dot

local axis = {}

axis.LEAST_ROWS = 8 -- for a roll

local ROUNDS, NEAR = 4, 1 -- a round that moves the axis by fewer pixels is the last

---@class Axis
---@field geometry Geometry
---@field column_error number in pixels
---@field roll_error number? in degrees, if the roll was found

-- The point of a view's plane at a pixel.
---@param view ScanView
---@param detector integer[]
---@param column number
---@param row number
---@return Vector
local function point_at(view, detector, column, row)
  local in_row = add(view.centre, view.v, row - (detector[2] - 1) / 2)
  return add(in_row, view.u, column - (detector[1] - 1) / 2)
end

-- The first view's pixel on the same ray as an upright one. For a curved detector, it is a pixel of
-- the plane that touches it.
---@param g Geometry
---@param column number
---@param row number
---@return number[]
local function real_pixel(g, column, row)
  local o, camera = rebin.orbit(g), plan.camera(g, geometry.scan(g).views[1])
  local point = point_at(o.views[1], o.detector, column, row)
  local function seen(i)
    return dot(camera[i], point) + camera[i][4]
  end
  return { seen(1) / seen(3), seen(2) / seen(3) }
end

-- `g` with its detector moved across the axis and rolled.
---@param g Geometry
---@param is_turned boolean
---@param pixels number
---@param degrees number
---@return Geometry
local function moved(g, is_turned, pixels, degrees)
  local offset, tilt, across = g.offset or { 0, 0 }, g.tilt or { 0, 0, 0 }, is_turned and 2 or 1
  offset[across], tilt[1] = offset[across] + pixels, tilt[1] + degrees
  return g:with({ offset = offset, tilt = tilt })
end

-- A function of a move that gives how far two pixels on `line` then lie from the plane through the
-- source and the axis.
---@param g Geometry
---@param line AxisLine
---@return fun(pixels: number, degrees: number): number[]
local function misses_of(g, line)
  local o, single = rebin.orbit(g), geometry.part(g, span.all(1))
  local view = o.views[1]
  local in_plane = point_at(view, o.detector, orbit.zero_of(view.across), 0)
  local above = symmetry.at_row(line, line.row + 1, vector.length(view.v) / vector.length(view.u))
  local ends = {
    real_pixel(g, line.column, line.row), real_pixel(g, above.column, above.row),
  }
  return function(pixels, degrees)
    local real, misses = geometry.scan(moved(single, o.is_turned, pixels, degrees)).views[1], {}
    for i, pixel in ipairs(ends) do
      local point = point_at(real, g.detector, pixel[1], pixel[2])
      misses[i] = dot(add(point, in_plane, -1), view.u)
    end
    return misses
  end
end

-- The geometry whose axis falls on a line of the upright detector of `g`. Newton's method serves
-- whichever way the detector is turned, flipped or slanted.
---@param g Geometry
---@param line AxisLine
---@param may_roll boolean
---@return Geometry
local function through(g, line, may_roll)
  local misses, pixels, degrees, h = misses_of(g, line), 0, 0, 1e-3
  for _ = 1, 5 do
    local now, shifted, rolled =
      misses(pixels, degrees), misses(pixels + h, degrees), misses(pixels, degrees + h)
    local step = may_roll and kit.linear.solve({
      { shifted[1] - now[1], rolled[1] - now[1] },
      { shifted[2] - now[2], rolled[2] - now[2] },
    }, now) or { now[1] / (shifted[1] - now[1]), 0 }
    pixels, degrees = pixels - h * step[1], degrees - h * step[2]
  end
  return moved(g, rebin.orbit(g).is_turned, pixels, degrees)
end

-- Where the geometry itself has the axis.
---@param t Turning
---@return AxisLine
local function expected(t)
  return { column = orbit.zero_of(t.orbit.views[1].across), row = t.level, roll = 0 }
end

-- The axis to a pixel or so, wherever the geometry has it.
---@param t Turning
---@param rows Span
---@param may_roll boolean
---@return Geometry?
local function roughly(t, rows, may_roll)
  local m <close> = mirrors.rough(t, rows)
  local line = m and symmetry.search(m, may_roll)
  if not (m and line) then
    return nil
  end
  local fit = symmetry.refine(m, line, may_roll)
  return through(t.geometry, fit and fit.line or line, may_roll)
end

-- What a scan has that is exactly symmetric, or consistent, about the true axis. Close the list.
---@param t Turning
---@param rows Span
---@param may_roll boolean
---@return (Mirrors|SharedPlanes)[]
local function evidence_of(t, rows, may_roll)
  local evidence = kit.memory.holding({})
  local function include(item)
    evidence[#evidence + 1] = item
  end
  local is_cone, is_whole = t.geometry.beam == "cone", rows.count == t.orbit.detector[2]
  if t.is_leaning or is_cone and rows.count > 1 then
    include(mirrors.mean(t, rows))
  end
  if not t.is_leaning then
    include(is_cone and is_whole and mirrors.band(t) or mirrors.opposite(t, rows))
  end
  if not (t.is_leaning or t.sweep.is_full) and is_whole and rows.count >= axis.LEAST_ROWS
    and (is_cone or may_roll) then
    include(planes.new(t))
  end
  return evidence
end

---@param evidence (Mirrors|SharedPlanes)[]
---@param line AxisLine
---@param may_roll boolean
---@return AxisFit?
local function surest(evidence, line, may_roll)
  local fits = {}
  for _, item in ipairs(evidence) do
    if item.refine then
      fits[#fits + 1] = item.refine(line, may_roll)
    else
      fits[#fits + 1] = symmetry.refine(item --[[@as Mirrors]], line, may_roll)
    end
  end
  return newton.surest(fits, may_roll and "roll_error" or "column_error", 1)
end

-- An object that hardly changes along the axis shows no roll where a cone's rays have opposites.
-- But then its opposite views mirror each other in all rows.
---@param t Turning
---@param rows Span
---@return AxisFit?
local function roll_of_prism(t, rows)
  local m <close> = mirrors.opposite(t, rows)
  local fit = m and symmetry.refine(m, expected(t), true)
  return m and fit and symmetry.is_even(m, symmetry.at_row(fit.line, t.level, m.aspect)) and fit
    or nil
end

-- The roll from what shows it best, and then the column likewise.
---@param t Turning
---@param rows Span
---@param may_roll boolean
---@return AxisFit?
local function exactly(t, rows, may_roll)
  local evidence <close> = evidence_of(t, rows, may_roll)
  if not may_roll then
    return surest(evidence, expected(t), false)
  end
  local rolls = { surest(evidence, expected(t), true) }
  if t.geometry.beam == "cone" and not (t.sweep.is_full or t.is_leaning) then
    rolls[#rolls + 1] = roll_of_prism(t, rows)
  end
  local rolled = newton.surest(rolls, "roll_error", 1)
  local fit = rolled and #evidence > 1 and surest(evidence, rolled.line, false) or rolled
  return rolled and fit and fit.column_error and {
    line = fit.line, column_error = fit.column_error, roll_error = rolled.roll_error,
  }
end

-- The column that the axis crosses in the detector's middle row, or the row in its middle column if
-- the detector is turned.
---@param g Geometry
---@return number
function axis.crossing(g)
  local o, real = rebin.orbit(g), geometry.scan(g).views[1]
  local view, across = o.views[1], o.is_turned and 2 or 1
  local middle = (g.detector[across] - 1) / 2
  if g.curved then
    return middle - g.offset[1]
  end
  local in_plane = point_at(view, o.detector, orbit.zero_of(view.across), 0)
  local step = o.is_turned and real.v or real.u
  return middle + dot(add(in_plane, real.centre, -1), view.u) / dot(step, view.u)
end

-- Refuses a scan in which no ray has an opposite.
---@param t Turning
function axis.check_arc(t)
  local o, is_cone = t.orbit, t.geometry.beam == "cone"
  local covered = coverage_of(o.angles, is_cone and t.sweep.period or math.pi)
  if not covered.is_full and covered.arc < math.pi - math.max(2 * covered.step, math.rad(1)) then
    kit.fail("the views cover %.1f degrees, which is less than 180", math.deg(covered.arc))
  elseif o.lean ~= 0 and t.is_leaning and not t.sweep.is_full then
    kit.fail("the views do not go all round the axis, as laminography needs")
  end
end

-- Nil if the scan cannot tell the column, or the roll where that is asked for.
---@param projections Volume
---@param nominal Geometry
---@param rows Span of the upright detector
---@param may_roll boolean
---@return Axis?
function axis.find(projections, nominal, rows, may_roll)
  local g = roughly(rebin.turning(projections, nominal), rows, may_roll)
  for _ = 1, g and ROUNDS or 0 do
    local t = rebin.turning(projections, g --[[@as Geometry]])
    local fit = exactly(t, rows, may_roll)
    if not fit then
      return nil
    end
    g = through(t.geometry, fit.line, may_roll)
    local turned = math.abs(fit.line.roll) * math.max(table.unpack(t.orbit.detector)) / 2
    if math.abs(fit.line.column - expected(t).column) + turned < NEAR then
      local roll_error = fit.roll_error and math.deg(fit.roll_error)
      return { geometry = g, column_error = fit.column_error, roll_error = roll_error }
    end
  end
end

return axis
