-- The Euclidean distance transform: see templates/segmentation/distance.cu.
local kit = require("voxkiln.kit")
local packed = require("lib.packed")
local array, launch, volume = kit.array, kit.launch, kit.volume

local distance = {}

local ACROSS, ALONG = 32, 64 -- the lines and voxels of a block that searches
local MOST_STEPS = 48 -- that a search has a cost for
local ENVELOPE_LINES = 64
local LARGEST_F32 = 3.4e38
local MOST_WORDS = 64 -- in a row that is searched word by word; a longer one takes an envelope
local RUN = 8
local TILE_VOXELS = 11264 -- with their marks, they fit in the 48 KiB that every GPU gives a block
local VOID_SAMPLES, VOID_SIDE = 8, 32 -- the second in shortest sides

---@class Transform
---@field kernels table<string, Kernel>
---@field size Vector
---@field weights Vector
---@field scale number as in the template's Lines
---@field last_axis integer the one whose pass applies it

-- The inside or the outside of a streamed mask.
---@class Side
---@field weights Vector of the whole volume
---@field scale number
---@field searches boolean or else it takes the ways that cannot give up

-- The shortest side of a voxel, and the square of each side in that unit. Nothing is measured along
-- an axis of one voxel.
---@param v Volume
---@return number unit
---@return Vector weights
function distance.metric(v)
  local size, spacing, unit = v.size, v.spacing, kit.grid.spacings(v.grid)
  return unit,
    kit.vector.build(function(axis)
      return size[axis] > 1 and (spacing[axis] / unit) ^ 2 or 1
    end)
end

-- The template's Lines along an axis, and the launches that search them and that envelop them.
---@param t Transform
---@param axis integer
---@return table lines
---@return Shape search
---@return Shape envelope
local function lines_along(t, axis)
  local size = t.size
  local inner, length = ({ 1, size.x, size.x * size.y })[axis], size[axis]
  local count = size.x * size.y * size.z // length
  local blocks = launch.divide_up(inner, ACROSS)
    * launch.divide_up(length, ALONG)
    * (count // inner)
  local lines = {
    inner = inner,
    count = count,
    weight = t.weights[axis],
    length = length,
    scale = axis == t.last_axis and t.scale or 0,
  }
  return lines, { grid = blocks, block = launch.THREADS }, { over = count, block = ENVELOPE_LINES }
end

-- The template's Costs.
---@param weight number
---@return table
local function costs(weight)
  local squares = {}
  for steps = -MOST_STEPS, MOST_STEPS do
    squares[#squares + 1] = math.min(weight * steps * steps, LARGEST_F32)
  end
  return { squares = squares }
end

---@param size Vector
---@param weights Vector
---@param scale number
---@return Transform
local function prepare(size, weights, scale)
  local kernels = kit.kernels("segmentation/distance")
  return { kernels = kernels, size = size, weights = weights, scale = scale, last_axis = 3 }
end

---@param t Transform
---@param squares Volume
---@param sites Array
---@param words Shape
local function search_x_and_y(t, squares, sites, words)
  local steps <close> = array.empty("u8", squares.voxels)
  t.kernels.steps_along_x:launch(words, steps, sites, t.size)
  local lines, shape = lines_along(t, 2)
  t.kernels.search_steps:launch(shape, squares, steps, lines, costs(t.weights.y), t.weights.x)
end

-- Returns whether every distance was within reach.
---@param t Transform
---@param out Volume
---@param squares Volume
---@return boolean
local function search_z(t, out, squares)
  local gave_up <close> = array.zeros("u32", 1)
  local lines, shape = lines_along(t, 3)
  t.kernels.search_squares:launch(shape, out, squares, lines, costs(t.weights.z), gave_up)
  return array.get(gave_up, 0) == 0
end

-- Whether some distance looks too long for a search.
---@param t Transform
---@param sites Array
---@return boolean
local function has_void(t, sites)
  local boxes, steps = { math.max(t.size.x // 64, 1) }, {}
  for axis = 2, 3 do
    steps[axis - 1] = math.max(math.ceil(VOID_SIDE / VOID_SAMPLES / math.sqrt(t.weights[axis])), 1)
    boxes[axis] = math.max(t.size[axis] // (VOID_SAMPLES * steps[axis - 1]), 1)
  end
  local found <close> = array.zeros("u32", 1)
  local shape = launch.threads(boxes[1] * boxes[2] * boxes[3])
  t.kernels.find_void:launch(shape, found, sites, t.size, boxes, steps)
  return array.get(found, 0) ~= 0
end

-- Whether f32 holds the square of every number of steps along an axis.
---@param t Transform
---@param axis integer
---@return boolean
local function is_exact(t, axis)
  return t.weights[axis] % 1 == 0 and t.weights[axis] * t.size[axis] ^ 2 <= 2 ^ 24
end

-- From squares, or along y from the sites.
---@param t Transform
---@param out Volume
---@param from {squares: Volume?, sites: Array?}
---@param axis integer
local function bisect(t, out, from, axis)
  local lines = lines_along(t, axis)
  local runs, shift = launch.divide_up(lines.length, RUN), 0
  while RUN * (runs + 1) << (shift + 1) <= TILE_VOXELS and 1 << shift < lines.inner do
    shift = shift + 1
  end
  local real = is_exact(t, axis) and (from.squares or is_exact(t, 1)) and "f32" or "f64"
  local single <close> = array.empty("f32", 2 * RUN * runs + 1)
  local twice <close> = real == "f64" and array.empty("f64", #single)
  local tables = { single = single, twice = twice }
  t.kernels.tabulate_costs:launch(launch.elements(#single), tables, RUN * runs, lines.weight)
  local shape = {
    grid = launch.divide_up(lines.inner, 1 << shift) * (lines.count // lines.inner),
    block = launch.THREADS,
    shared = (4 * RUN * runs + 2 * (runs + 1)) << shift,
  }
  if from.sites then
    t.kernels["bisect_sites_" .. real]:launch(shape, out, from.sites, lines, shift, tables,
      t.weights.x)
  else
    t.kernels["bisect_squares_" .. real]:launch(shape, out, from.squares, lines, shift, tables)
  end
end

-- Along one axis, at any distance. `out` may be `squares`.
---@param t Transform
---@param out Volume
---@param squares Volume
---@param axis integer
local function far_along(t, out, squares, axis)
  local lines, _, shape = lines_along(t, axis)
  if axis > 1 and lines.length <= TILE_VOXELS then
    bisect(t, out, { squares = squares }, axis)
  else
    local stacks <close> = array.empty("u64", out.voxels)
    t.kernels.envelope:launch(shape, out, squares, stacks, lines)
  end
end

-- Frees the sites. `out` may be `squares`, which is only room to work in.
---@param t Transform
---@param out Volume
---@param squares Volume
---@param sites Array
---@param words Shape
local function far_x_and_y(t, out, squares, sites, words)
  local is_long = t.size.x > 64 * MOST_WORDS
  if not is_long and t.size.y <= TILE_VOXELS then
    bisect(t, out, { sites = sites }, 2)
    sites:free()
    return
  end
  local reach = is_long and 0 or MOST_WORDS
  t.kernels.squares_along_x:launch(words, squares, sites, t.size, reach, t.weights.x)
  sites:free()
  if is_long then
    far_along(t, squares, squares, 1)
  end
  far_along(t, out, squares, 2)
end

-- The ways round differently, but with whole weights none rounds what a search can reach.
---@param weights Vector
---@return boolean
function distance.may_skip_search(weights)
  return weights.x % 1 + weights.y % 1 + weights.z % 1 == 0
end

-- The squared distances within each plane of a slab.
---@param m Volume
---@param side Side
---@return Volume
function distance.within_planes(m, side)
  local t, squares = prepare(m.size, side.weights, side.scale), volume.empty(m.grid, "f32")
  local sites <close>, words = packed.bits(m, side.scale >= 0)
  if side.searches then
    search_x_and_y(t, squares, sites, words)
  else
    far_x_and_y(t, squares, squares, sites, words)
  end
  return squares
end

-- Finishes those in a band that has every plane. Returns false if a search gave up.
---@param out Volume
---@param squares Volume
---@param side Side
---@return boolean
function distance.across_planes(out, squares, side)
  local t = prepare(out.size, side.weights, side.scale)
  if side.searches then
    return search_z(t, out, squares)
  end
  far_along(t, out, squares, 3)
  return true
end

-- The distances times `scale`, in shortest sides. With a scale of 0 they stay squared. A negative
-- one fills in only the voxels of `out` that are not set, by the distance to those that are.
---@param m Volume
---@param scale number
---@param out? Volume
---@return Volume out
function distance.transform(m, scale, out)
  local sites <close>, words = packed.bits(m, scale >= 0)
  local t = prepare(m.size, select(2, distance.metric(m)), scale)
  local own <close> = volume.empty(m.grid, "f32")
  if not (distance.may_skip_search(t.weights) and has_void(t, sites)) then
    search_x_and_y(t, own, sites, words)
    -- So large an allocation may run the collector, which costs nothing while the device is busy.
    out = out or volume.empty(m.grid, "f32")
    if search_z(t, out, own) then
      return out
    elseif scale >= 0 then
      out:free()
    end
  end
  -- The inside writes every voxel, so one volume will do. The older leaves the free memory in one
  -- piece.
  local result = scale < 0 and assert(out) or own
  if m.size.z == 1 then
    t.last_axis = 2
    far_x_and_y(t, result, own, sites, words)
  else
    far_x_and_y(t, own, own, sites, words)
    far_along(t, result, own, 3)
  end
  return scale < 0 and result or volume.share(own)
end

---@param m Volume
---@param o {signed: boolean}
---@return Volume
function distance.of(m, o)
  local unit = distance.metric(m)
  local out = distance.transform(m, unit)
  return o.signed and distance.transform(m, -unit, out) or out
end

return distance
