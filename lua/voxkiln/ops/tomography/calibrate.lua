local axis = require("lib.calibration.axis")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local rebin = require("lib.calibration.rebin")
local span = require("lib.span")
local vox = require("voxkiln")

local GOOD = { column = 0.1, roll = 0.05 } -- standard errors, in pixels and degrees
local USELESS = { column = 1, roll = 0.5 }

-- A roll that is uncertain is still worth having if it is surely not the geometry's.
---@param found Axis
---@param g Geometry
---@return boolean
local function has_roll(found, g)
  local change = math.abs(found.geometry.tilt[1] - (g.tilt and g.tilt[1] or 0))
  return found.roll_error <= math.min(math.max(GOOD.roll, change / 4), USELESS.roll)
end

---@param projections Volume
---@param g Geometry
---@param rows Span
---@return Axis?
local function with_roll(projections, g, rows)
  local found = rows.count >= axis.LEAST_ROWS and axis.find(projections, g, rows, true) or nil
  return found and has_roll(found, g) and found or nil
end

---@param found Axis
---@param rows integer
local function warn_of_roll(found, rows)
  if not found.roll_error then
    local cause = rows < axis.LEAST_ROWS and
      ("it needs %d rows, not %d"):format(axis.LEAST_ROWS, rows)
      or "the object shows too little of it"
    kit.warn("cannot tell the detector's roll, as %s, so the tilt is left as it was; roll=false "
      .. "skips this search", cause)
  elseif found.roll_error > GOOD.roll then
    kit.warn("the roll is uncertain by %.2g degrees", found.roll_error)
  end
end

vox.operation({
  name = "calibrate",
  summary = "Finds the detector's offset and roll from the scan itself, and corrects the geometry.",
  description = [[
    It takes line integrals of any scan that fbp takes, and finds the line on the detector about
    which opposite rays mirror each other: the image of the axis of rotation. The roll may be up to
    10 degrees from the geometry's. What the scan cannot tell is left as it was, with a warning.
    The offset along the axis and the other two tilts are kept.
  ]],
  options = {
    geometry = options.geometry,
    roll = { type = "boolean", default = true, help = "false finds only the offset" },
  },
  results = {
    { name = "geometry", type = "geometry", help = "the corrected geometry" },
    {
      name = "found",
      type = "table",
      fields = { offset = "list", tilt = "list", offset_error = "number", tilt_error = "number" },
      help = "its offset and tilt, as vox.cone takes them, and the standard errors offset_error "
        .. "and tilt_error, which are infinite for what was left as it was",
    },
  },
  stream = true,
  example = [[
    local nominal = vox.parallel{views=24, arc=360, detector={48, 40}}
    local p = vox.phantom{size={32, 32, 32}}:project{geometry=nominal:with{offset=3, tilt=2}}
    local corrected, found = p:calibrate{geometry=nominal}
    assert(math.abs(found.offset[1] - 3) < 0.1 and math.abs(corrected.tilt[1] - 2) < 0.1)
  ]],
  ---@param o {geometry: Geometry, roll: boolean}
  run = function(projections, o)
    local g = o.geometry
    geometry.check_fit(g, projections)
    axis.check_arc(rebin.turning(projections, g))
    local rows = span.all(rebin.orbit(g).detector[2])
    local found = o.roll and with_roll(projections, g, rows) or
      axis.find(projections, g, rows, false)
    if not found or found.column_error > USELESS.column then
      kit.warn("opposite rays agree at no column, so the geometry is left as it was; check the "
        .. "angles, and that these are line integrals of an object")
      found = { geometry = g, column_error = math.huge }
    else
      if found.column_error > GOOD.column then
        kit.warn("the offset is uncertain by %.2g pixels", found.column_error)
      end
      if o.roll then
        warn_of_roll(found, rows.count)
      end
    end
    return found.geometry, {
      offset = found.geometry.offset or { 0, 0 },
      tilt = found.geometry.tilt or { 0, 0, 0 },
      offset_error = found.column_error,
      tilt_error = found.roll_error or math.huge,
    }
  end,
})
