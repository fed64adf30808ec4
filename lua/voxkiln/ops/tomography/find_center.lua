local coverage_of = require("lib.coverage")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local orbit = require("lib.orbit")
local sinogram_of = require("lib.sinogram")
local vox = require("voxkiln")

local EDGE = 0.04 -- of the detector at each side, where too little overlaps to judge
local COARSE = { step = 0.5, pairs = 1 << 12 } -- over the whole detector
local FINE = { step = 0.02, pairs = 1 << 16, reach = 2 } -- about the best of those
local POOR = 0.5 -- a mismatch; unrelated rays score 1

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

vox.operation({
  name = "find_center",
  summary = "Finds the centre of rotation on the detector, and corrects the geometry's offset.",
  description = [[
    It takes line integrals of a circular scan over 180 degrees or more, parallel or cone, and finds
    the column at which rays along the same line agree best. The axis may be anywhere but in the
    outer 4% of the detector. The geometry's own offset along the rows is replaced, not relied on.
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
    local o = orbit.of(g)
    local covered, view = coverage_of(o.angles, 2 * math.pi), o.views[1]
    local columns, rows = o.detector[1], math.min(given.rows, o.detector[2])
    if o.is_turned then
      kit.fail("the axis runs along the detector's rows, so it has no column")
    elseif covered.arc < math.pi - 2 * covered.step then
      kit.fail("needs 180 degrees of views, but they cover %.1f", math.deg(covered.arc))
    elseif given.row and (given.row < 0 or given.row > o.detector[2] - 1) then
      kit.fail("row must be from 0 to %d, not %g", o.detector[2] - 1, given.row)
    end

    local even <close> = sinogram_of(projections, o, covered, rows, given.row)
    local best = searcher(even, covered.arc, g.beam == "cone" and view.across[2] or 0)
    local rough = best(EDGE * (columns - 1), (1 - EDGE) * (columns - 1), COARSE)
    local column, mismatch = best(rough - FINE.reach, rough + FINE.reach, FINE)
    if mismatch > POOR then
      kit.fail(
        "opposite rays agree at no column; check the angles, or choose rows that show the object "
        .. "with row=")
    end
    -- A tilted detector's own columns are not quite the upright one's.
    local dot = kit.vector.dot
    local per_column = dot(view.u, view.u) / dot(view.u, geometry.scan(g).views[1].u)
    local middle = (columns - 1) / 2
    return geometry.shifted(g, (orbit.zero_of(view.across) - column) * per_column),
      middle + (column - middle) * per_column
  end,
})
