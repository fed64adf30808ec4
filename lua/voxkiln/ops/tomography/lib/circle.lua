-- The circular and helical scans of vox.cone and vox.parallel, as vectors.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local pose = require("lib.pose")
local class, vector = kit.class, kit.vector

local circle = {}

-- Adds the options that both beams take.
---@param arc number its default
---@param others table<string, Parameter>
---@return table<string, Parameter>
function circle.options(arc, others)
  others.views = {
    type = "integer", optional = true, range = { 1, geometry.MOST_VIEWS }, help = "how many",
  }
  others.angles = {
    type = "list|volume|array", optional = true, help = "of each view, in degrees and any order",
  }
  others.arc = {
    type = "finite",
    optional = true,
    help = ("view k is at k * arc / views degrees; by default %d"):format(arc),
  }
  others.step = { type = "finite", optional = true, help = "degrees from one view to the next" }
  others.degrees = {
    type = "boolean",
    default = false,
    help = "accepts angles so small that they look like radians",
  }
  others.pixel = { type = "finite|list", default = 1, help = "its width and height, or one number" }
  others.offset = {
    type = "finite|list",
    default = 0,
    help = "moves the detector by so many columns, or by {columns, rows}",
  }
  others.tilt = {
    type = "finite|list",
    default = 0,
    help = "degrees that the detector turns in its plane, or {in its plane, about u, about v}",
  }
  others.laminography = {
    type = "finite",
    default = 0,
    range = { -89, 89 },
    help = "degrees by which the beam rises toward the detector, from square to the axis",
  }
  return options.scan(others)
end

---@param o table
---@return number[]
local function listed_angles(o)
  local is_volume = class.of(o.angles) == "volume"
  local count = is_volume and o.angles.voxels or #o.angles
  if o.arc or o.step then
    kit.fail("takes angles, or views with an arc or a step, but not both")
  elseif count < 1 or count > geometry.MOST_VIEWS then
    kit.fail("takes from 1 to %d angles, not %d", geometry.MOST_VIEWS, count)
  elseif o.views and o.views ~= count then
    kit.fail("views is %d, but there are %d angles", o.views, count)
  end
  local is_on_device = is_volume or class.of(o.angles) == "array"
  local angles = is_on_device and o.angles:totable() or table.move(o.angles, 1, count, 1, {})
  for i = 1, count do
    if not options.is_numbers({ angles[i] }, 1) then
      local hint = options.is_numbers(angles[i], 2) and "; a decimal has a point, not a comma" or ""
      kit.fail("angle %d must be a finite number, not %s%s", i, class.describe(angles[i]), hint)
    end
  end
  return angles
end

---@param o table
---@param arc number
---@return number[]
local function even_angles(o, arc)
  if not o.views then
    kit.fail("needs views= or angles=")
  elseif o.arc and o.step then
    kit.fail("takes arc or step, not both")
  end
  local angles = {}
  for k = 0, o.views - 1 do
    angles[k + 1] = o.step and k * o.step or k * (o.arc or arc) / o.views
  end
  return angles
end

---@param angles number[]
---@return number lowest
---@return number highest
local function bounds(angles)
  local low, high = math.huge, -math.huge
  for _, angle in ipairs(angles) do
    low, high = math.min(low, angle), math.max(high, angle)
  end
  return low, high
end

-- Many views within 2 pi, or a few that span a simple fraction of pi.
---@param angles number[]
local function check_degrees(angles)
  local low, high = bounds(angles)
  local span = high - low
  local sixtieths = span / (math.pi / 60)
  local is_fraction = math.abs(sixtieths - math.floor(sixtieths + 0.5)) < 0.002
  if span > 0.1 and span < 2.02 * math.pi and (#angles >= 7 or is_fraction) then
    kit.fail(
      "the angles run from %.4g to %.4g, which looks like radians; give degrees (math.deg "
      .. "converts), or add degrees=true if they are", low, high)
  end
end

local X, Y, Z = vector.new(1, 0, 0), vector.new(0, 1, 0), vector.new(0, 0, 1)

-- `o` has the options, and for a cone beam both distances.
---@param beam "cone"|"parallel"
---@param o table
---@param arc number its default
---@return Geometry
function circle.new(beam, o, arc)
  local angles = o.angles and listed_angles(o) or even_angles(o, arc)
  if not o.degrees then
    check_degrees(angles)
  end
  local pixel = options.numbers(o, "pixel", { o.pixel, o.pixel })
  if math.min(pixel[1], pixel[2]) <= 0 then
    kit.fail("pixel must be above 0, not %s", class.describe(o.pixel))
  end
  local low, high = bounds(angles)
  local views = {}
  for i, angle in ipairs(angles) do
    local u, level = pose.turn(X, Y, angle)
    local ahead, v = pose.turn(level, Z, o.laminography)
    local rise = vector.scale(Z, (o.pitch or 0) * (angle - (low + high) / 2) / 360)
    views[i] = {
      source = vector.add(rise, ahead, -(o.source_to_axis or 1)),
      centre = vector.add(rise, ahead, o.axis_to_detector or 0),
      u = vector.scale(u, pixel[1]),
      v = vector.scale(v, pixel[2]),
    }
  end
  return geometry.new(pose.apply({
    beam = beam,
    detector = options.detector(o.detector),
    views = views,
    unit = o.unit,
    isocenter = o.isocenter,
    angles = angles,
    is_helical = (o.pitch or 0) ~= 0,
    is_curved = o.curved,
    lean = math.rad(o.laminography),
  }, pose.read(o)))
end

return circle
