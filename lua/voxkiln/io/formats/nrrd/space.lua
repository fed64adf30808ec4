-- What a NRRD's axes are, and where they lie in the world.
local fields = require("voxkiln.io.formats.nrrd.fields")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local vector = require("voxkiln.base.vector")

local space = {}

local SPATIAL_KINDS = { domain = true, space = true, none = true, ["???"] = true }
local XYZ = { "x", "y", "z" }

-- Axes that are not in space are channels or time. So is a fourth axis of no stated kind.
---@param f NrrdFields
---@param sizes integer[]
---@return RawAxis[] axes
---@return integer[] spatial which of the file's axes x, y and z are
function space.axes(f, sizes)
  local kinds, steps = fields.words(f, "kinds"), fields.words(f, "space directions")
  local axes, spatial, taken = {}, {}, {}
  for i, length in ipairs(sizes) do
    local kind = (kinds[i] or "domain"):lower()
    local is_spatial = steps[i] and steps[i]:lower() ~= "none"
      or (not steps[i] and SPATIAL_KINDS[kind])
    if is_spatial and kind ~= "time" and #spatial < 3 then
      spatial[#spatial + 1] = i
      axes[#axes + 1] = { name = XYZ[#spatial], length = length }
    elseif length > 1 then
      local name = (is_spatial or kind == "time" or taken.channel) and "time" or "channel"
      if taken[name] then
        formats.fail(f.path, "it has more axes than x, y, z, channel and time")
      end
      axes[#axes + 1], taken[name] = { name = name, length = length }, true
    end
  end
  return axes, spatial
end

-- The signs that turn the file's x and y into LPS.
---@param f NrrdFields
---@return integer[]
local function signs(f)
  local name = (fields.get(f, "space") or ""):lower()
  local is_right = name:find("^right") or name:find("^ras")
  local is_anterior = name:find("anterior") or name:find("^[rl]as")
  return { is_right and -1 or 1, is_anterior and -1 or 1, 1 }
end

-- A vector of the file's space, which may have two to four dimensions, in ours.
---@param f NrrdFields
---@param name string
---@param text string?
---@param factors number[]
---@return Vector
local function world_vector(f, name, text, factors)
  text = (text or ""):gsub("[(,)]", " ")
  local v = lengths.parse(text, 3) or lengths.parse(text, 2) or lengths.parse(text, 4)
  if not v then
    fields.refuse(f, name, "written as (x,y,z), once for each axis or as the origin")
  end
  local sign = signs(f)
  return vector.build(function(k)
    return (assert(v)[k] or 0) * sign[k] * factors[k] + 0
  end)
end

---@param h Header
---@param f NrrdFields
---@param spatial integer[]
---@param factors number[]
local function take_directions(h, f, spatial, factors)
  local words, steps = fields.words(f, "space directions"), {}
  h.spacing = {}
  for axis, i in ipairs(spatial) do
    steps[axis] = world_vector(f, "space directions", words[i], factors)
    local length = vector.length(steps[axis])
    local is_oblique = length ~= math.abs(steps[axis][1] + steps[axis][2] + steps[axis][3])
    h.spacing[axis] = is_oblique and lengths.tidy(length, 15) or length
  end
  if steps[2] then
    h.direction = { steps[1], steps[2], steps[3] or vector.cross(steps[1], steps[2]) }
  end
  h.spacing[2] = h.spacing[2] or 1
end

-- Of each axis in space. A header should have one of the two fields, and may have the wrong one.
---@param f NrrdFields
---@param spatial integer[]
---@return string? unit
---@return number[] factors
local function find_unit(f, spatial)
  local of_space, of_axes, units = fields.words(f, "space units"), fields.words(f, "units"), {}
  for axis, i in ipairs(spatial) do
    units[axis] = of_axes[i] ~= "" and of_axes[i] or nil
  end
  local has_directions = fields.get(f, "space directions")
  return lengths.common_unit(f.path,
    of_space[1] and (has_directions or not units[1]) and of_space or units)
end

-- The older way: a step along each axis, which may be negative or unknown, or the axis's ends.
---@param h Header
---@param f NrrdFields
---@param spatial integer[]
---@param dimension integer
---@param factors number[]
local function take_spacings(h, f, spatial, dimension, factors)
  local function given(name, i)
    local number = (fields.numbers(f, name, dimension) or {})[i]
    return number == number and number or nil
  end
  h.spacing, h.origin, h.direction =
    { 1, 1 }, { 0, 0, 0 }, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
  local centers = fields.words(f, fields.get(f, "centers") and "centers" or "centerings")
  for axis, i in ipairs(spatial) do
    local min, max, is_node = given("axis mins", i), given("axis maxs", i), centers[i] == "node"
    local steps = h.size[axis] - (is_node and 1 or 0)
    local step = given("spacings", i) or
      min and max and max ~= min and steps > 0 and (max - min) / steps
    if step then
      h.spacing[axis] = math.abs(step * factors[axis])
      h.direction[axis][axis] = step < 0 and -1 or 1
    end
    h.origin[axis] = min and (min + (is_node and 0 or (step or 1) / 2)) * factors[axis] or 0
  end
end

---@param h Header
---@param f NrrdFields
---@param spatial integer[]
---@param dimension integer
function space.place(h, f, spatial, dimension)
  local steps = fields.numbers(f, "spacings", dimension)
  local unit, factors = find_unit(f, spatial)
  if #spatial == 0 then
    formats.fail(f.path, "none of its axes is in space")
  elseif fields.get(f, "space directions") then
    take_directions(h, f, spatial, factors)
    h.unit = unit
    for axis, i in ipairs(steps and spatial or {}) do
      if math.abs(math.abs(assert(steps)[i] * factors[axis]) / h.spacing[axis] - 1) > 1e-4 then
        formats.warn(f.path, "has spacings that differ from its space directions, which are used")
      end
    end
  elseif steps or fields.get(f, "axis mins") then
    take_spacings(h, f, spatial, dimension, factors)
    h.unit = unit
  end
  local origin = fields.get(f, "space origin")
  if origin and not origin:lower():find("nan") then
    h.origin = world_vector(f, "space origin", origin, factors)
  end
end

-- The lines of a header that place a grid.
---@param g Grid
---@return string
function space.describe(g)
  local steps = {}
  for axis, direction in ipairs(g.direction) do
    steps[axis] = "(" .. lengths.join(vector.scale(direction, g.spacing[axis]), ",") .. ")"
  end
  return "space: left-posterior-superior\n"
    .. ("space directions: %s\n"):format(table.concat(steps, " "))
    .. ("space origin: (%s)\n"):format(lengths.join(g.origin, ","))
    .. (g.unit and ('space units: "%s" "%s" "%s"\n'):format(g.unit, g.unit, g.unit) or "")
end

return space
