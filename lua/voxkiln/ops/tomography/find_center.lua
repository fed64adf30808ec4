local axis = require("lib.calibration.axis")
local coverage_of = require("lib.coverage")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local orbit = require("lib.orbit")
local rebin = require("lib.calibration.rebin")
local sinogram_of = require("lib.calibration.sinogram")
local span = require("lib.span")
local vox = require("voxkiln")

local EDGE = 0.04 -- of the detector at each side, where too little overlaps to judge
local COARSE = { step = 0.5, pairs = 1 << 12 } -- over the whole detector
local FINE = { step = 0.02, pairs = 1 << 16, reach = 2 } -- about the best of those
local ROLL = 0.05 -- columns for each row, by which an unknown roll may move the axis
local POOR = 0.5 -- a mismatch; unrelated rays score 1
local CHANCE = 6 -- standard deviations of the correlation of noise

-- A function that gives the best column of the upright detector in a range, and its mismatch.
---@param even Volume a sinogram
---@param arc number
---@param slope number
---@return fun(first: number, last: number, search: table): number, number
local function searcher(even, arc, slope)
  local shape = { even.size.x, even.size.y }
  local mismatch = kit.kernels("tomography/center").mismatch
  return function(first, last, search)
    local count = math.floor((last - first) / search.step) + 1
    local scores <close> = kit.array.empty("f64", count)
    local blocks, samples =
      { grid = count, block = kit.launch.THREADS }, math.min(search.pairs, 8 * even.voxels)
    mismatch:launch(blocks, scores, even, shape, arc, slope, first, search.step, samples)
    local best, least = 1, math.huge
    for i, score in ipairs(kit.array.to_list(scores)) do
      if score < least then
        best, least = i, score
      end
    end
    return first + (best - 1) * search.step, least
  end
end

-- By Fisher's transform of the correlation, which is 1 less the mismatch.
---@param mismatch number
---@param reach number columns to each side that were compared
---@param covered Coverage
---@return boolean
local function may_be_chance(mismatch, reach, covered)
  local angles = math.max((covered.arc - math.pi) / covered.step, 1)
  return math.log(2 / mismatch - 1) / 2 * math.sqrt(math.max(reach, 1) * angles) < CHANCE
end

-- The column at which opposite rays agree in one sinogram, if there is one.
---@param t Turning
---@param given {row: number?, rows: integer}
---@return Geometry?
---@return boolean? may_be_chance
local function from_sinogram(t, given)
  local g, o = t.geometry, t.orbit
  local covered, view = coverage_of(o.angles, 2 * math.pi), o.views[1]
  local is_plain = o.lean == 0 and o.rise == 0 and not (o.is_turned or g.curved)
  local is_covered = not covered.hole and covered.arc >= math.pi - 2 * covered.step
  if not (is_plain and is_covered) or t.is_leaning and not given.row then
    return nil
  end
  local columns, rows = o.detector[1], math.min(given.rows, o.detector[2])
  local even <close> = sinogram_of(t.projections, o, covered, rows, given.row)
  local best = searcher(even, covered.arc, t.across[2])
  local rough = best(EDGE * (columns - 1), (1 - EDGE) * (columns - 1), COARSE)
  local column, mismatch = best(rough - FINE.reach, rough + FINE.reach, FINE)
  -- A tilted detector's own columns are not quite the upright one's.
  local dot = kit.vector.dot
  local per_column = dot(view.u, view.u) / dot(view.u, geometry.scan(g).views[1].u)
  local shift = (orbit.zero_of(view.across) - column) * per_column
  return mismatch <= POOR and geometry.shifted(g, shift) or nil,
    may_be_chance(mismatch, math.min(column, columns - 1 - column), covered)
end

---@param t Turning
---@param given {row: number?, rows: integer}
---@return Geometry?
local function from_images(t, given)
  local height = t.orbit.detector[2]
  local rows = span.all(height)
  if given.row then
    rows.count = math.min(given.rows, height)
    rows.first = math.floor(given.row - rows.count / 2 + 1)
  end
  local found = axis.find(t.projections, t.geometry, rows, false)
  return found and found.geometry
end

-- With only the ends of an arc to compare, a few rows can agree by chance, as where they graze the
-- object. The whole detector then has the last word.
---@param t Turning
---@param given {row: number?, rows: integer}
---@param found Geometry?
---@param is_doubtful boolean?
---@return Geometry?
local function confirmed(t, given, found, is_doubtful)
  if not found or not is_doubtful and (t.sweep.is_full or given.row) then
    return found
  end
  local other, rows = from_images(t, given), t.orbit.detector[2]
  if not other and is_doubtful then
    kit.warn("opposite rays agree no better than they might by chance, so check the column")
  end
  local is_far = other and math.abs(axis.crossing(other) - axis.crossing(found)) > 2 + ROLL * rows
  return is_far and other or found
end

vox.operation({
  name = "find_center",
  summary = "Finds the centre of rotation on the detector, and corrects the geometry's offset.",
  description = [[
    It takes line integrals of any scan that fbp takes, and finds the column at which rays along the
    same line agree best. The axis may be anywhere but in the outer 4% of the detector. The
    geometry's own offset along the rows is replaced, not relied on. calibrate also finds the roll.
  ]],
  options = {
    geometry = options.geometry,
    row = {
      type = "finite",
      optional = true,
      help = "the middle of the rows to compare; by default the one level with the source",
    },
    rows = { type = "integer", default = 8, above = 0, help = "how many to average" },
  },
  results = {
    { name = "geometry", type = "geometry", help = "the corrected geometry" },
    {
      name = "column",
      type = "number",
      help = "the axis's column, where pixel centres are whole numbers",
    },
  },
  stream = true,
  example = [[
    local scan = {views=60, arc=360, detector={48, 1}}
    local nominal = vox.parallel(scan)
    scan.offset = 3
    local p = vox.phantom{size={32, 32, 1}}:project{geometry=vox.parallel(scan)}
    local corrected, column = p:find_center{geometry=nominal}
    assert(math.abs(column - 20.5) < 0.2 and math.abs(corrected.offset[1] - 3) < 0.2)
  ]],
  ---@param given {geometry: Geometry, row: number?, rows: integer}
  run = function(projections, given)
    local g = given.geometry
    geometry.check_fit(g, projections)
    local t = rebin.turning(projections, g)
    axis.check_arc(t)
    rebin.check_row(t, given.row)
    local corrected = confirmed(t, given, from_sinogram(t, given)) or from_images(t, given)
    if not corrected then
      kit.fail(
        "opposite rays agree at no column; check the angles, or choose rows that show the object "
        .. "with row=")
    end
    return corrected, axis.crossing(corrected --[[@as Geometry]])
  end,
})
