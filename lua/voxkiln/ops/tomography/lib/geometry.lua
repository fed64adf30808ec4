-- A scan's geometry: for each view, where the rays come from and where the detector is.
local kit = require("voxkiln.kit")
local pose = require("lib.pose")
local grid, vector = kit.grid, kit.vector

local geometry = {}

geometry.MOST_VIEWS = 1000000
geometry.FRAME = "scan" -- of the field of view, and of the grids that are made from it

---@class ScanView
---@field source Vector for a parallel beam, the direction of the rays
---@field centre Vector of the detector
---@field u Vector from one column to the next
---@field v Vector from one row to the next

-- It never changes.
---@class Scan
---@field beam "cone"|"parallel"
---@field detector integer[]
---@field views ScanView[]
---@field unit string?
---@field isocenter Vector?
---@field angles number[]? these three only where it was made from a circle or a helix
---@field is_helical boolean?
---@field lean number? radians of laminography
---@field is_curved boolean? rows are arcs about the source; u is their tangent at the centre
---@field nominal ScanView[]? the views with no offset or tilt, where those are known
---@field offset number[]?
---@field tilt number[]?

---@class Geometry
---@field _scan Scan
---@field _known table<string, any> what has been worked out from it
---@field beam "cone"|"parallel"
---@field views integer
---@field detector integer[]
---@field pixel number[]
---@field vectors number[][]
---@field angles number[]?
---@field offset number[]?
---@field tilt number[]?
---@field curved boolean
---@field unit string?
---@field isocenter Vector?
---@field with fun(self: Geometry, o: {offset: any, tilt: any}): Geometry

local Geometry = kit.class.define({
  class = "geometry",
  advice = "make another with g:with{offset=, tilt=}, vox.cone, vox.parallel or vox.geometry",
  encode = function(self)
    return self._scan
  end,
  decode = function(scan)
    return geometry.new(scan)
  end,
})

-- Each reading gives a copy, which the script may change.
for _, name in ipairs({ "beam", "detector", "angles", "offset", "tilt", "unit", "isocenter" }) do
  Geometry.fields[name] = function(self)
    local value = self._scan[name]
    if type(value) ~= "table" then
      return value
    end
    return setmetatable(table.move(value, 1, #value, 1, {}), getmetatable(value))
  end
end

---@param self Geometry
function Geometry.fields.views(self)
  return #self._scan.views
end

---@param self Geometry
function Geometry.fields.curved(self)
  return self._scan.is_curved == true
end

---@param self Geometry
function Geometry.fields.pixel(self)
  return { vector.length(self._scan.views[1].u), vector.length(self._scan.views[1].v) }
end

---@param self Geometry
function Geometry.fields.vectors(self)
  local rows = {}
  for i, view in ipairs(self._scan.views) do
    rows[i] = {}
    for _, part in ipairs({ view.source, view.centre, view.u, view.v }) do
      table.move(part, 1, 3, #rows[i] + 1, rows[i])
    end
  end
  return rows
end

-- The same scan with another offset or tilt. Vectors that were given as such count as having none.
---@param self Geometry
---@param o table
---@return Geometry
function Geometry.methods.with(self, o)
  if kit.class.of(self) ~= "geometry" or kit.class.of(o) ~= "table" then
    kit.fail("a geometry's with takes options by name, as in g:with{offset=, tilt=}")
  end
  for name in pairs(o) do
    if name ~= "offset" and name ~= "tilt" then
      kit.fail("a geometry's with has no option %s; %s", tostring(name),
        kit.hint(name, { "offset", "tilt" }))
    end
  end
  return geometry.new(pose.apply(self._scan, pose.read(o, self._scan)))
end

function Geometry.__tostring(self)
  return ("geometry of a %s beam, %d views of %d x %d pixels of %s%s%s"):format(self._scan.beam,
    self.views, self._scan.detector[1], self._scan.detector[2], vector.join(self.pixel, " x "),
    self._scan.unit and " " .. self._scan.unit or "", self.curved and " on an arc" or "")
end

-- The direction of the ray to the middle of the detector.
---@param beam string
---@param view ScanView
---@return Vector
function geometry.heading(beam, view)
  return beam == "cone" and vector.add(view.centre, view.source, -1) or view.source
end

---@param beam string
---@param view ScanView
---@param number integer
local function check_view(beam, view, number)
  local heading = geometry.heading(beam, view)
  local lengths = { vector.length(view.u), vector.length(view.v), vector.length(heading) }
  local names = {
    "the column step u (numbers 7 to 9)",
    "the row step v (numbers 10 to 12)",
    beam == "cone" and "the line from the source to the detector's centre"
    or "the ray direction (numbers 1 to 3)",
  }
  for i, length in ipairs(lengths) do
    if length == 0 then
      kit.fail("in view %d, %s has zero length", number, names[i])
    end
  end
  local normal = vector.cross(view.u, view.v)
  if vector.length(normal) < 1e-6 * lengths[1] * lengths[2] then
    kit.fail("in view %d, the steps u and v are parallel, so they span no detector", number)
  elseif math.abs(vector.dot(normal, heading)) < 1e-6 * vector.length(normal) * lengths[3] then
    kit.fail("in view %d, the rays run in the plane of the detector", number)
  end
end

---@param scan Scan
---@return Geometry
function geometry.new(scan)
  for number, view in ipairs(scan.views) do
    check_view(scan.beam, view, number)
  end
  return setmetatable({ _scan = scan, _known = {} }, Geometry)
end

-- What the fields give copies of.
---@param g Geometry
---@return Scan
function geometry.scan(g)
  return g._scan
end

---@param g Geometry
---@param changes table
---@return Geometry
function geometry.changed(g, changes)
  for key, value in pairs(g._scan) do
    if changes[key] == nil then
      changes[key] = value
    end
  end
  return setmetatable({ _scan = changes, _known = {} }, Geometry)
end

-- The same scan with its detector moved along its rows.
---@param g Geometry
---@param columns number
---@return Geometry
function geometry.shifted(g, columns)
  local offset = g.offset or { 0, 0 }
  return g:with({ offset = { offset[1] + columns, offset[2] } })
end

---@param g Geometry
---@return Geometry
function geometry.about_zero(g)
  return geometry.changed(g, { isocenter = vector.new(0, 0, 0) })
end

-- Some of the scan's views.
---@param g Geometry
---@param views Span
---@return Geometry
function geometry.part(g, views)
  local function cut(list)
    return list and table.move(list, views.first + 1, views.first + views.count, 1, {})
  end
  local scan = g._scan
  return geometry.changed(g,
    { views = cut(scan.views), nominal = cut(scan.nominal), angles = cut(scan.angles) })
end

-- make(g), which is worked out once. With a grid, it is make(g, grid), and only the answer for the
-- latest grid is kept.
---@generic T
---@param g Geometry
---@param name string
---@param make fun(g: Geometry, on: Grid): T
---@param on? Grid
---@return T
function geometry.remember(g, name, make, on)
  local known = g._known[name]
  if not (known and rawequal(known.on, on)) then
    known = { value = make(g, on --[[@as Grid]]), on = on }
    g._known[name] = known
  end
  return known.value
end

-- The grid of the projections.
---@param g Geometry
---@param unit? string where the geometry has none
---@return Grid
function geometry.detector_grid(g, unit)
  return grid.new({
    size = { g._scan.detector[1], g._scan.detector[2], g.views },
    spacing = { g.pixel[1], g.pixel[2], 1 },
    unit = g._scan.unit or unit,
  })
end

---@param g Geometry
---@param projections Volume
function geometry.check_fit(g, projections)
  local size, columns, rows = projections.size, g._scan.detector[1], g._scan.detector[2]
  if size == vector.new(columns, rows, g.views) then
    return
  end
  local advice = ""
  for _, axes in ipairs({ "xzy", "yxz", "zyx", "yzx", "zxy" }) do
    local reordered = vector.build(function(axis)
      return size[axes:sub(axis, axis)]
    end)
    if advice == "" and reordered == vector.new(columns, rows, g.views) then
      advice = ('; permute{axes="%s"} would put them in that order'):format(axes)
    end
  end
  kit.fail("the projections are %s, but the geometry has %d columns, %d rows and %d views%s",
    vector.join(size, " x "), columns, rows, g.views, advice)
end

-- A view's detector as it appears at the isocenter.
---@param g Geometry
---@param view ScanView
---@return ScanView
local function at_isocenter(g, view)
  local heading, normal = geometry.heading(g._scan.beam, view), vector.cross(view.u, view.v)
  local from = g._scan.beam == "cone" and view.source or view.centre
  local steps = -vector.dot(from, normal) / vector.dot(heading, normal)
  local scale = g._scan.beam == "cone" and steps or 1
  if scale <= 1e-9 then
    kit.fail("the isocenter is not in front of the source, so give the grid with like=")
  end
  return {
    source = view.source,
    centre = vector.add(from, heading, steps),
    u = vector.scale(view.u, scale),
    v = vector.scale(view.v, scale),
  }
end

-- A grid about the isocenter that holds what the detector sees there, at its resolution.
---@param g Geometry
---@return Grid
local function field_of_view(g)
  local radius, height, across, up = 0, 0, math.huge, math.huge
  for _, real in ipairs(g._scan.views) do
    local view = at_isocenter(g, real)
    for corner = 0, 3 do
      local point = vector.add(view.centre, view.u, ((corner & 1) - 0.5) * g._scan.detector[1])
      point = vector.add(point, view.v, ((corner >> 1) - 0.5) * g._scan.detector[2])
      radius = math.max(radius, math.sqrt(point.x ^ 2 + point.y ^ 2))
      height = math.max(height, math.abs(point.z))
    end
    local du, dv = vector.length(view.u), vector.length(view.v)
    local is_turned = math.abs(view.u.z) / du > math.abs(view.v.z) / dv
    across, up = math.min(across, is_turned and dv or du), math.min(up, is_turned and du or dv)
  end
  local spacing, reach = { across, across, up }, { radius, radius, height }
  local size = vector.build(function(axis)
    return math.max(math.ceil(2 * reach[axis] / spacing[axis] - 0.01), 1)
  end)
  local origin = vector.build(function(axis)
    return (g._scan.isocenter and g._scan.isocenter[axis] or 0)
      - (size[axis] - 1) / 2 * spacing[axis]
  end)
  return grid.new({
    size = size, spacing = spacing, origin = origin, unit = g._scan.unit, frame = geometry.FRAME,
  })
end

---@param g Geometry
---@return Grid
function geometry.field_of_view(g)
  return geometry.remember(g, "field of view", field_of_view)
end

return geometry
