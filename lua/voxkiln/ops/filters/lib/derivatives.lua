-- Gradients, Hessians and structure tensors at the scale of a Gaussian: the launches of
-- templates/filters/derivatives_z.cu and derivatives_xy.cu.
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local array, launch, vector = kit.array, kit.launch, kit.vector
local divide_up = launch.divide_up

local derivatives = {}

local RUN, QUAD = 8, 4 -- as in the templates
local TILE, STACK = { 128, 16 }, 4
local SCRATCH_BYTES = 3.5 -- for each voxel of the volume
local NARROWEST = 0.15 -- a sigma at which the filters have become central differences

-- What each kind needs along z, the number of those results, and its own components.
local KINDS = {
  GRADIENT = { along_z = "SLOPES", sources = 2, components = 3 },
  EIGENVALUES = { along_z = "CURVATURES", sources = 3, components = 6 },
  NORM = { along_z = "CURVATURES", sources = 3, components = 6 },
  VESSELNESS = { along_z = "CURVATURES", sources = 3, components = 6 },
  ORIENTATION = { along_z = "PRODUCTS", sources = 6, components = 6 },
}

-- `wrap` and `constant` would make a ridge of every face.
---@type Parameter
derivatives.border = {
  choices = { "nearest", "reflect", "mirror" },
  default = "nearest",
  help = "what lies beyond the volume, as in SciPy",
}

derivatives.MOST_SIGMA = 1000

-- So many sigmas, rounded up to an even number of voxels.
---@param sigma number[]
---@param truncate number
---@return Vector
function derivatives.reach(sigma, truncate)
  return vector.build(function(axis)
    return 2 * math.max(math.ceil(sigma[axis] * truncate / 2 - 1e-6), 1)
  end)
end

-- The weights of the orders 0, 1 and 2, from -reach on. They are scaled by the moments of the bell
-- as it is sampled and cut off, which makes them exact for a parabola however narrow the bell is.
---@param sigma number
---@param reach integer
---@return number[][]
local function weights_of(sigma, reach)
  local bell, sum, second, fourth = {}, 0, 0, 0
  for x = -reach, reach do
    bell[x] = math.exp(-0.5 * (x / math.max(sigma, NARROWEST)) ^ 2)
    sum, second, fourth = sum + bell[x], second + bell[x] * x ^ 2, fourth + bell[x] * x ^ 4
  end
  local weights, variance = { {}, {}, {} }, second / sum
  for x = -reach, reach do
    table.insert(weights[1], bell[x] / sum)
    table.insert(weights[2], bell[x] * x / second)
    table.insert(weights[3], bell[x] * 2 * (x ^ 2 - variance) / (fourth - second * variance))
  end
  return weights
end

-- Appends an axis's weights to `list` as derivatives.cuh reads them, and returns the first.
---@param list number[]
---@param sigma number
---@param reach integer
---@return number
local function append_weights(list, sigma, reach)
  local weights, start = weights_of(sigma, reach), #list
  for order, of_order in ipairs(weights) do
    local before = 0
    for tap = 0, 2 * reach - 1 do
      before = before + of_order[tap + 1]
      local place = start + (tap // QUAD * 3 + order - 1) * QUAD + tap % QUAD + 1
      list[place] = order == 1 and of_order[tap + 2] or -before
    end
  end
  return weights[1][1]
end

---@class Scale
---@field reach Vector
---@field axes {weights: Array, first: number, quads: integer}[] the kernels' Gaussians

local Scale = {
  __close = function(scale)
    for _, axis in ipairs(scale.axes) do
      axis.weights:free()
    end
  end,
}

-- A Gaussian on the device, to be closed. A 2D image is filtered in its plane only.
---@param v Volume
---@param sigma number[]
---@param truncate number
---@param name string of the option
---@return Scale
function derivatives.scale(v, sigma, truncate, name)
  local scale = setmetatable({ reach = derivatives.reach(sigma, truncate), axes = {} }, Scale)
  scale.reach[3] = v.size.z > 1 and scale.reach[3] or 0
  for axis, reach in ipairs(scale.reach) do
    if reach > 0 and sigma[axis] > math.max(16, table.unpack(v.size)) then
      kit.fail("%s is %g voxels along %s, which is more than the volume's longest side", name,
        sigma[axis], ("xyz"):sub(axis, axis))
    end
    local list = {}
    local first = append_weights(list, sigma[axis], reach)
    table.move({ 0, 0, 0, 0 }, 1, QUAD, #list + 1, list) -- the filter along y looks one quad on
    local weights = array.from_list(kit.dtype.real(v.dtype), list)
    scale.axes[axis] = { weights = weights, first = first, quads = 2 * reach // QUAD }
  end
  return scale
end

-- The kernel's Finish for a grid. Derivatives are per `length`, in an orthonormal frame whose first
-- two axes lie in the plane of a slice. That is right on a sheared grid too.
---@param grid Grid
---@param length number
---@return table
function derivatives.frame(grid, length)
  local edges = kit.grid.edges(grid)
  local x, z = vector.unit(edges[1], "x"), vector.unit(vector.cross(edges[1], edges[2]), "z")
  local axes, to_voxels = { x, vector.cross(z, x), z }, kit.affine.to_voxels(grid)
  local finish = { to_frame = {}, to_world = {}, is_flat = grid.size.z == 1 }
  for i, axis in ipairs(axes) do
    local is_left_out = i == 3 and finish.is_flat
    finish.to_frame[i] = vector.scale(kit.affine.turn(to_voxels, axis), is_left_out and 0 or length)
    finish.to_world[i] = { axes[1][i], axes[2][i], axes[3][i] }
  end
  finish.keeps_out, finish.sign, finish.plate, finish.blob, finish.contrast = false, 1, 0, 0, 0
  return finish
end

-- The finest and the coarsest spacing, of the axes that are filtered.
---@param v Volume
---@return number
---@return number
function derivatives.spacings(v)
  local spacings = { table.unpack(v.spacing, 1, v.size.z > 1 and 3 or 2) }
  return math.min(table.unpack(spacings)), math.max(table.unpack(spacings))
end

-- The sigmas of a Gaussian that is round in the world, from that along the finest axis.
---@param v Volume
---@param sigma number
---@return Vector
function derivatives.round(v, sigma)
  local finest = derivatives.spacings(v)
  return vector.build(function(axis)
    return axis == 3 and v.size.z == 1 and 0 or sigma * (finest / v.spacing[axis])
  end)
end

-- The components of a field that is known in one region of a volume.
---@class Field: RowRegion
---@field parts (Volume|Array)[]
---@field dtype string
---@field pitch integer elements from row to row

-- Volumes of one size as a field, whose first plane is the plane `z`.
---@param parts Volume[]
---@param z? integer
---@return Field
function derivatives.field(parts, z)
  local size = parts[1].size
  return {
    parts = parts,
    dtype = parts[1].dtype,
    from = { 0, 0, z or 0 },
    size = size,
    pitch = size.x,
  }
end

---@class Derivation
---@field makes "GRADIENT"|"EIGENVALUES"|"NORM"|"VESSELNESS"|"ORIENTATION"
---@field source Field
---@field target Field
---@field scale Scale
---@field finish table
---@field border string
---@field volume Volume whose size limits the scratch memory

-- The size of what the filters along x and y read, for whole quads and runs.
---@param size integer[]
---@param reach integer[]
---@return integer[]
local function padded(size, reach)
  local x, y = divide_up(size[1], QUAD) * QUAD, divide_up(size[2], RUN) * RUN
  return { x + 2 * reach[1], y + 2 * reach[2], size[3] }
end

---@param job Derivation
---@param region RowRegion
---@return Array
local function along_z(job, region)
  local kind, field, reach = KINDS[job.makes], job.source, job.scale.reach
  local box, source = padded(region.size, reach), { from = {} }
  source.parts, source.size, source.pitch = field.parts, field.size, field.pitch
  source.border = kit.border.arguments({ border = job.border }, field.dtype)
  for axis = 1, 3 do
    source.from[axis] = region.from[axis] - reach[axis] - field.from[axis]
  end
  local k = kit.kernels("filters/derivatives_z", { T = field.dtype, MAKES = kind.along_z })
  local planes <close> = array.empty("i64", box[3] + RUN + 2 * reach[3])
  local out = array.empty(job.target.dtype, kind.sources * box[1] * box[2] * box[3])
  local stack = box[3] > 2 * RUN and STACK or 1
  local layers = divide_up(box[3], RUN * stack)
  local blocks = divide_up(box[1] * box[2], launch.THREADS // stack) * layers
  k.find_planes:launch(launch.elements(#planes), planes, source, #planes)
  k.along_z:launch({ grid = blocks }, out, source, planes, box, job.scale.axes[3], stack)
  return out
end

-- A block's tile, the elements that it holds, and whether shared memory is too small for them.
---@param job Derivation
---@param size integer[]
---@return integer[] tile
---@return integer elements
---@return boolean spills
local function choose_tile(job, size)
  local room = (kit.device().shared_memory // 2 - 1024) // kit.dtype.info[job.target.dtype].size
  local whole_rows, tile, elements = { divide_up(size[1], QUAD) * QUAD, RUN }, TILE, 0
  for _, candidate in ipairs({ TILE, { TILE[1], RUN }, whole_rows }) do
    tile = candidate
    elements = KINDS[job.makes].components * (tile[1] + 2 * job.scale.reach[1]) * tile[2]
    if elements <= room then
      break
    end
  end
  return tile, elements, elements > room
end

---@param job Derivation
---@param region RowRegion
---@param planes Array
local function in_planes(job, region, planes)
  local field, size, axes = job.target, region.size, job.scale.axes
  local tile, elements, spills = choose_tile(job, size)
  local shape = launch.tiles(size, { tile[1], tile[2], 1 })
  local spill <close> = spills and array.empty(field.dtype, shape.grid * elements)
  shape.shared = spills and 0 or elements * kit.dtype.info[field.dtype].size
  local at = vector.add(region.from, field.from, -1)
  local target = { parts = field.parts, row_stride = field.pitch }
  target.plane_stride = field.pitch * field.size[2]
  target.start = at[3] * target.plane_stride + at[2] * field.pitch + at[1]
  local box = {
    size = size,
    padded = { table.unpack(padded(size, job.scale.reach), 1, 2) },
    tile = tile,
  }
  local params = { REAL = field.dtype, MAKES = job.makes, SPILLS = spills and 1 or 0 }
  local k = kit.kernels("filters/derivatives_xy", params).in_planes
  k:launch(shape, target, planes, spill, box, axes[1], axes[2], job.finish)
end

-- Fills a region of the job's target.
---@param job Derivation
---@param region RowRegion
function derivatives.run(job, region)
  local kind, reach = KINDS[job.makes], job.scale.reach
  local spilled = select(3, choose_tile(job, region.size)) and kind.components or 0
  local bytes = (kind.sources + spilled) * kit.dtype.info[job.target.dtype].size
  local budget = math.min(regions.budget(job.volume, SCRATCH_BYTES), 1 << 30)
  local function fits(size)
    return bytes * regions.voxels(padded(size, reach)) <= budget
  end
  for _, part in ipairs(regions.divide(region, { 1, 8 * math.max(reach[2], 2), RUN }, fits)) do
    for _, piece in ipairs(regions.divide(part, { 1, math.max(reach[2], RUN), 1 }, fits)) do
      local planes <close> = along_z(job, piece)
      in_planes(job, piece, planes)
    end
  end
end

-- So many volumes, of the type that arithmetic on `dtype` gives.
---@param grid Grid
---@param dtype string
---@param count integer
---@return Volume[]
function derivatives.results(grid, dtype, count)
  local results = {}
  for i = 1, count do
    results[i] = kit.volume.empty(grid, kit.dtype.real(dtype))
  end
  return results
end

-- A declaration's `memory`, for so many results and so many more bytes.
---@param count integer
---@param more integer
---@return fun(v: Volume): number
function derivatives.holding(count, more)
  return function(v)
    return count * kit.dtype.info[kit.dtype.real(v.dtype)].size + more
  end
end

return derivatives
