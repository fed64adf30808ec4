-- The grid that voxelize and silhouette draw on.
local kit = require("voxkiln.kit")
local grid, vector = kit.grid, kit.vector

local fit = {}

local SLACK = 1e-3 -- voxels by which rounding may have lengthened a side

-- Adds the options that choose the grid.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function fit.options(others)
  others.resolution = {
    type = "integer",
    optional = true,
    range = { 1, grid.LONGEST_SIDE },
    help = "voxels along the mesh's longest side",
  }
  others.spacing = { type = "numbers", optional = true, above = 0, help = "the size of a voxel" }
  others.like = { type = "grid", optional = true, help = "the grid to use" }
  others.margin = {
    type = "integer",
    default = 0,
    range = { 0, grid.LONGEST_SIDE },
    help = "voxels to add all round",
  }
  return others
end

-- The fewest voxels that hold the bounds, centred on them.
---@param measures Measures
---@param spacing number[]
---@param hidden? integer
---@return GridFields
local function around(measures, spacing, hidden)
  local low, high = measures.low, measures.high
  local size = vector.build(function(axis)
    local voxels = axis == hidden and 1 or (high[axis] - low[axis]) / spacing[axis]
    return math.max(math.ceil(voxels - SLACK), 1)
  end)
  local origin = vector.build(function(axis)
    return (low[axis] + high[axis] - (size[axis] - 1) * spacing[axis]) / 2
  end)
  return { size = size, spacing = spacing, origin = origin }
end

---@param m Mesh
---@param measures Measures
---@param o table
---@param hidden? integer an axis that is looked along, and so neither fitted nor widened
---@return Grid
function fit.grid(m, measures, o, hidden)
  if (o.resolution and 1 or 0) + (o.spacing and 1 or 0) + (o.like and 1 or 0) ~= 1 then
    kit.fail("needs exactly one of resolution=, spacing= and like=")
  end
  local longest = 0
  for axis = 1, 3 do
    longest = math.max(longest, axis == hidden and 0 or measures.high[axis] - measures.low[axis])
  end
  if m.face_count == 0 and not o.like then
    kit.fail("the mesh has no faces, and so no extent to fit a grid to; use like=")
  elseif m.face_count > 0 and longest == 0 then
    kit.fail("the mesh has no extent: all of its faces lie at %s", measures.low)
  end
  local step = o.resolution and longest / o.resolution
  local fields = not o.like and around(measures, o.spacing or { step, step, step }, hidden) or {}
  fields.unit = m.unit
  local g = grid.new(fields, o.like)
  if o.margin == 0 then
    return g
  end
  local start = vector.build(function(axis)
    return axis == hidden and 0 or -o.margin
  end)
  local size = vector.add(g.size, start, -2)
  return grid.new({ size = size, origin = grid.to_world(g, start) }, g)
end

return fit
