-- The Euclidean distance transform: see templates/segmentation/distance.cu.
local array = require("voxkiln.array")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local packed = require("voxkiln.segmentation.packed")
local vector = require("voxkiln.vector")
local volume = require("voxkiln.volume")

local distance = {}

local ACROSS, ALONG = 32, 64 -- the lines and voxels of a block that searches
local MOST_STEPS = 48 -- that a search has a cost for
local ENVELOPE_LINES = 64
local MOST_WORDS = 64 -- in a row that is searched word by word; a longer one takes an envelope

---@class Transform
---@field kernels table<string, Kernel>
---@field size Vector
---@field weights Vector
---@field scale number as in the template's Lines
---@field sites Array
---@field words Shape

-- The shortest side of a voxel, and the square of each side in that unit. Nothing is measured along
-- an axis of one voxel.
---@param v Volume
---@return number unit
---@return Vector weights
function distance.metric(v)
  local size, spacing, unit = v.size, v.spacing, math.huge
  for axis = 1, 3 do
    unit = (size[axis] > 1 or v.voxels == 1) and math.min(unit, spacing[axis]) or unit
  end
  return unit,
    vector.build(function(axis)
      return size[axis] > 1 and (spacing[axis] / unit) ^ 2 or 1
    end)
end

-- The template's Lines along an axis, and the launches that search them and that envelop them.
---@param t Transform
---@param axis integer
---@return string lines
---@return Shape search
---@return Shape envelope
local function lines_along(t, axis)
  local size = t.size
  local inner, length = ({ 1, size.x, size.x * size.y })[axis], size[axis]
  local count = size.x * size.y * size.z // length
  local blocks = launch.divide_up(inner, ACROSS)
    * launch.divide_up(length, ALONG)
    * (count // inner)
  local scale = axis == 3 and t.scale or 0
  return string.pack("<i8i8di4f", inner, count, t.weights[axis], length, scale),
    { grid = blocks, block = launch.THREADS },
    { over = count, block = ENVELOPE_LINES }
end

-- The template's Costs.
---@param weight number
---@return string
local function costs(weight)
  local squares = {}
  for steps = -MOST_STEPS, MOST_STEPS do
    squares[#squares + 1] = string.pack("<f", weight * steps * steps)
  end
  return table.concat(squares)
end

-- Returns whether every distance was within reach.
---@param t Transform
---@param out Volume
---@return boolean
local function search(t, out)
  local steps <close> = array.empty("u8", out.voxels)
  local squares <close> = array.empty("f32", out.voxels)
  local gave_up <close> = array.zeros("u32", 1)
  t.kernels.steps_along_x:launch(t.words, steps, t.sites, t.size)
  local lines, shape = lines_along(t, 2)
  t.kernels.search_steps:launch(shape, squares, steps, lines, costs(t.weights.y), t.weights.x)
  lines, shape = lines_along(t, 3)
  t.kernels.search_squares:launch(shape, out, squares, lines, costs(t.weights.z), gave_up)
  return core.array_get(gave_up, 0) == 0
end

---@param t Transform
---@param out Volume
local function envelop(t, out)
  local own <close> = t.scale < 0 and array.empty("f32", out.voxels)
  local squares, is_long = own or out, t.size.x > 64 * MOST_WORDS
  local reach = is_long and 0 or MOST_WORDS
  t.kernels.squares_along_x:launch(t.words, squares, t.sites, t.size, reach, t.weights.x)
  t.sites:free()
  local stacks <close> = array.empty("u64", out.voxels)
  for axis = is_long and 1 or 2, 3 do
    local lines, _, shape = lines_along(t, axis)
    t.kernels.envelope:launch(shape, axis == 3 and out or squares, squares, stacks, lines)
  end
end

-- Fills `out` with the distances times `scale`, in shortest sides. With a scale of 0 they stay
-- squared. With a negative one only the voxels that are not set are filled, by the distance to
-- those that are.
---@param out Volume
---@param m Volume
---@param scale number
function distance.transform(out, m, scale)
  local sites <close>, words = packed.bits(m, scale >= 0)
  local t = {
    kernels = kernel.builtin("segmentation/distance", {}),
    size = m.size,
    weights = select(2, distance.metric(m)),
    scale = scale,
    sites = sites,
    words = words,
  }
  if not search(t, out) then
    envelop(t, out)
  end
end

---@param m Volume
---@param o {signed: boolean}
---@return Volume
function distance.of(m, o)
  local out, unit = volume.empty(m.grid, "f32"), distance.metric(m)
  distance.transform(out, m, unit)
  if o.signed then
    distance.transform(out, m, -unit)
  end
  return out
end

return distance
