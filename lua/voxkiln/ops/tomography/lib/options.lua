-- Options that several tomography operations declare alike, and the reading of them.
local kit = require("voxkiln.kit")

local options = {}

options.geometry = { type = "geometry", help = "from vox.cone, vox.parallel or vox.geometry" }

options.like = {
  type = "grid",
  optional = true,
  help = "the result's grid; by default the field of view, at the detector's resolution",
}

options.stream = kit.options.stream

options.supersample = {
  type = "integer",
  default = 1,
  range = { 1, 16 },
  help = "rays along each side of a pixel",
}

-- Adds what every geometry takes.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function options.scan(others)
  others.detector = { type = "size", above = 0, help = "its columns and rows" }
  others.unit = { type = "unit", optional = true, help = "of every length" }
  others.isocenter = {
    type = "vector",
    optional = true,
    help = "the world point that the scan is about; by default the centre of the volume",
  }
  return others
end

-- What the iterative methods return.
options.estimate = {
  { name = "volume", type = "volume", help = "an f32 volume" },
  {
    name = "value",
    type = "list",
    of = "number",
    help = "a list of |p - A x| / |p| after each iteration",
  },
}

-- Adds what the iterative methods take.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function options.iterative(others)
  others.geometry, others.like, others.supersample =
    options.geometry, options.like, options.supersample
  others.stream = options.stream
  others.initial = {
    type = "volume",
    optional = true,
    help = "the first estimate, by default 0; it also gives the grid",
  }
  others.tolerance = {
    type = "number",
    default = 0,
    range = { 0, 1 },
    help = "stop once the relative residual is this small",
  }
  return kit.options.solver(others)
end

-- Whether `value` is a list of `count` finite numbers.
---@param value any
---@param count integer
---@return boolean
function options.is_numbers(value, count)
  if type(value) ~= "table" or #value ~= count then
    return false
  end
  for i = 1, count do
    local is_finite = type(value[i]) == "number" and math.abs(value[i]) < math.huge
    if not is_finite then
      return false
    end
  end
  return true
end

-- An option that is a list of numbers, or one number that stands for `spread`.
---@param o table
---@param name string
---@param spread number[]
---@return number[]
function options.numbers(o, name, spread)
  if type(o[name]) == "number" and options.is_numbers(spread, #spread) then
    return spread
  elseif not options.is_numbers(o[name], #spread) then
    kit.fail("%s must be one number or %d, not %s", name, #spread, kit.class.describe(o[name]))
  end
  return table.move(o[name], 1, #spread, 1, {})
end

---@param size Vector
---@return integer[]
function options.detector(size)
  if size.z ~= 1 or math.max(size.x, size.y) > 1 << 20 then
    kit.fail("detector must be {columns, rows}, each at most 2^20, not %s",
      kit.class.describe(size))
  end
  return { size.x, size.y }
end

return options
