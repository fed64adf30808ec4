local distance = require("lib.distance")
local invasion = require("lib.invasion")
local kit = require("voxkiln.kit")
local thickness = require("lib.thickness")
local vox = require("voxkiln")

---@class DrainageOptions
---@field axis string
---@field inlet "low"|"high"|"all"
---@field connectivity integer
---@field surface_tension? number
---@field contact_angle? number

-- Young and Laplace's pressure in pascals, at a diameter of 1 in the grid's unit.
---@param m Volume
---@param o DrainageOptions
---@return number?
local function unit_pressure(m, o)
  if (o.surface_tension == nil) ~= (o.contact_angle == nil) then
    kit.fail("a pressure needs both surface_tension= and contact_angle=")
  elseif not o.surface_tension then
    return nil
  elseif not m.unit then
    kit.fail('a pressure needs the size of the voxels; give it, as in with{spacing=5, unit="um"}')
  end
  local metres = kit.grid.convert(m.grid, "m").spacing.x / m.spacing.x
  local curvatures = m.size.z > 1 and 2 or 1
  return 2 * curvatures * o.surface_tension * math.abs(math.cos(math.rad(o.contact_angle))) / metres
end

-- A row for each diameter, from the largest down.
---@param m Volume
---@param voxels table<number, integer>
---@param pressure number?
---@return DataTable
local function curve_of(m, voxels, pressure)
  local rising, pores, filled = kit.sorted_keys(voxels), m:count(), 0
  local columns = { diameter = {}, unit = {}, voxels = {}, saturation = {} }
  columns.pressure = pressure and {}
  for row = 1, #rising do
    local diameter = rising[#rising + 1 - row]
    filled = filled + voxels[diameter]
    columns.diameter[row], columns.unit[row] = diameter + 0.0, m.unit or ""
    columns.voxels[row], columns.saturation[row] = voxels[diameter], filled / pores
    if pressure then
      columns.pressure[row] = pressure / diameter
    end
  end
  local names = { "diameter", "unit", "voxels", "saturation", pressure and "pressure" or nil }
  return kit.table.new(names, columns, #rising)
end

---@param m Volume
---@param inlet Inlet
---@param connectivity integer
---@return Volume
local function reach(m, inlet, connectivity)
  local squares <close> = m.streamed and require("streamed.distance")(m, { squared = true })
    or distance.transform(m, 0)
  return invasion.reach(squares, inlet, connectivity)
end

vox.operation({
  name = "drainage",
  summary = "The diameter of the largest ball that reaches each voxel of a mask from one face.",
  description = [[
    It models a fluid that does not wet, such as mercury, at every pressure at once. A wide pore
    behind a narrow neck has the neck's diameter, and one that cannot be reached has 0. The balls
    are those of `local_thickness`. The displaced fluid is never trapped.

    The curve has a row for each diameter, from the largest down, with the share of the mask that is
    filled by then. With `surface_tension` and `contact_angle` it has the capillary pressure in
    pascals too, for which the grid needs a unit.
  ]],
  options = {
    axis = { type = "axis", default = "z", help = "along which the fluid enters" },
    inlet = {
      choices = { "low", "high", "all" },
      default = "low",
      help = "the face across that axis, or all faces of the volume",
    },
    connectivity = { type = "connectivity", default = 1, help = "of a ball's steps" },
    surface_tension = { type = "finite", above = 0, optional = true, help = "in N/m" },
    contact_angle = { type = "finite", range = { 0, 180 }, optional = true, help = "in degrees" },
  },
  results = {
    { name = "diameters", type = "volume", help = "a volume of f32" },
    { name = "curve", type = "data table", help = "the table of the curve" },
    {
      name = "breakthrough",
      type = "number",
      optional = true,
      help = "the largest diameter that gets to the opposite face, or 0; none for all faces",
    },
  },
  stream = true,
  cannot = { shear = "refuse" },
  example = [[
    local bottle = vox.map("abs(y - 8) < (x < 10 ? 2 : 6)", {}, {like=vox.grid{size={30, 17}}})
    local diameters, curve = bottle:drainage{axis="x"}
    assert(diameters:get(20, 8, 0) == 4 and curve[#curve].saturation == 1)
  ]],
  ---@param o DrainageOptions
  run = function(m, o)
    local inlet = { axis = kit.vector.axes[o.axis], side = o.inlet }
    if o.inlet ~= "all" then
      kit.grid.check_faces(m.grid, o.axis)
    end
    local pressure, breakthrough = unit_pressure(m, o), nil
    local reached = reach(m, inlet, o.connectivity)
    if o.inlet ~= "all" then
      breakthrough = thickness.diameter(m, invasion.at_outlet(reached, inlet))
    end
    local diameters = m.streamed and require("streamed.thickness")(reached, "drainage")
      or thickness.from_squares(reached)
    return diameters, curve_of(m, invasion.tally(diameters), pressure), breakthrough
  end,
})
