-- A curved detector is served by a flat one that touches it, and by resampling between the two.
local frames = require("lib.frames")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local vector = kit.vector

local curve = {}

---@class Arc as in templates/tomography/arc.cuh
---@field step number
---@field touch number[]
---@field flat_touch number[]

---@class Flat
---@field geometry Geometry
---@field arc Arc

-- The radians from column to column, and the column and row whose ray would meet the axis level
-- with the source, if the detector had no tilt.
---@param g Geometry
---@return number step
---@return number column
---@return number row
local function arc_of(g)
  local view, offset = assert(geometry.scan(g).nominal)[1], assert(g.offset)
  return vector.length(view.u) / vector.length(geometry.heading("cone", view)),
    (g.detector[1] - 1) / 2 - offset[1], (g.detector[2] - 1) / 2 - offset[2]
end

-- The flat detector faces the axis, and where it touches, its pixels are the curved one's. If it
-- `covers`, it has every ray of that; otherwise it has only rays that that has.
---@param g Geometry
---@param covers boolean
---@return Flat
local function find_flat(g, covers)
  local offset, columns, rows = assert(g.offset), table.unpack(g.detector)
  local step, column, row = arc_of(g)
  local left, right = -column * step, (columns - 1 - column) * step
  local outward = covers and math.ceil or math.floor
  local before = outward(-math.tan(left) / step - column)
  local after = outward(math.tan(right) / step - (columns - 1 - column))
  local stretch = covers and 1 / math.cos(math.max(-left, right)) - 1 or 0
  local below = math.ceil(stretch * math.max(row, 0))
  local above = math.ceil(stretch * math.max(rows - 1 - row, 0))
  local detector = { before + columns + after, below + rows + above }
  local moved = { offset[1] + (after - before) / 2, offset[2] + (above - below) / 2 }
  local flat = geometry.changed(g, { is_curved = false, detector = detector })
  return {
    geometry = flat:with({ offset = moved }),
    arc = { step = step, touch = { column, row }, flat_touch = { column + before, row + below } },
  }
end

---@param g Geometry
---@param covers boolean
---@return Flat
local function flat_of(g, covers)
  return geometry.remember(g, covers and "covering flat" or "inner flat", function()
    return find_flat(g, covers)
  end)
end

---@param stack Volume
---@param name string a kernel of curve.cu
---@param to Grid
---@param arc Arc
---@return Volume
local function resample(stack, name, to, arc)
  return frames.resized("resampling the detector", stack, to, function(out, values)
    local k = kit.kernels("tomography/curve")[name]
    k:launch(kit.launch.elements(out.voxels), out, out.size, values, { stack.size.x, stack.size.y },
      arc)
  end)
end

-- The scan that `project` makes, which takes only flat detectors.
---@param g Geometry
---@param project fun(flat: Geometry): Volume
---@return Volume
function curve.project(g, project)
  if not g.curved then
    return project(g)
  end
  local flat = flat_of(g, true)
  local shadows <close> = project(flat.geometry)
  return resample(shadows, "bend", geometry.detector_grid(g, shadows.unit), flat.arc)
end

-- The same scan on a flat detector. `purpose` is "transpose", "backproject" or "filter". Close the
-- projections.
---@param projections Volume
---@param g Geometry
---@param purpose string
---@return Volume projections
---@return Geometry
function curve.flatten(projections, g, purpose)
  if not g.curved then
    return kit.volume.share(projections), g
  end
  local flat = flat_of(g, purpose ~= "filter")
  local to = geometry.detector_grid(flat.geometry)
  return resample(projections, "flatten_to_" .. purpose, to, flat.arc), flat.geometry
end

-- The geometry that `flatten` gives for filtering.
---@param g Geometry
---@return Geometry
function curve.to_filter(g)
  return g.curved and flat_of(g, false).geometry or g
end

-- From the pixels of that geometry to those of `g`.
---@param g Geometry
---@return Arc
function curve.arc(g)
  return g.curved and flat_of(g, false).arc or { step = 0, touch = { 0, 0 }, flat_touch = { 0, 0 } }
end

return curve
