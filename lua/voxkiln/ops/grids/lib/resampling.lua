-- Samples a volume on another grid: at once, or tile by tile into slabs on disk.
local kit = require("voxkiln.kit")
local spline = require("lib.spline")
local dtype, grid, vector, volume = kit.dtype, kit.grid, kit.vector, kit.volume

local resampling = {}

local SLACK = 1e-3 -- voxels; more than the template's, and than any rounding
local SHORT_ROWS = 1.5 -- how much more they cost, since each is a read of its own
local LEAST_PIECE = 512 -- voxels; with less room, a thinner slab is better than yet more reads
local LEAST_SIDE = 12 -- voxels between the margins of a spline's piece, for the same reason

---@alias Interpolation "linear"|"nearest"|"cubic"

---@class Block
---@field from integer[]
---@field size integer[]

-- A block of the source, and the block of the result that is made from it.
---@class SourceBlock: Block
---@field made Block

---@class Sampler
---@field source Volume
---@field rows number[][] the template's Mapping
---@field method Interpolation
---@field dtype string of the result
---@field outside number
---@field margin integer the voxels that it reads beyond those about a point

-- Steps are found from the origin 0, where they lose no digits.
---@param to Grid
---@param from Grid
---@return number[][]
local function mapping(to, from)
  local zero = { origin = { 0, 0, 0 } }
  local to_steps, from_steps, columns, rows = grid.new(zero, to), grid.new(zero, from), {}, {}
  for axis, step in ipairs({ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }) do
    columns[axis] = grid.to_voxel(from_steps, grid.to_world(to_steps, step))
  end
  local start = grid.to_voxel(from, to.origin)
  for axis = 1, 3 do
    rows[axis] = { columns[1][axis], columns[2][axis], columns[3][axis], start[axis] }
  end
  return rows
end

---@param v Volume
---@param g Grid
---@param method Interpolation
---@param outside number
---@return Sampler
local function sampler(v, g, method, outside)
  local name = method == "nearest" and v.dtype or dtype.real(v.dtype)
  return {
    source = v,
    rows = mapping(g, v.grid),
    method = method,
    dtype = name,
    outside = outside,
    margin = method == "cubic" and spline.reach(name) or 0,
  }
end

-- `out` has the result's planes from `z`, and `voxels` the source's block `held`.
---@param s Sampler
---@param out Volume
---@param z integer
---@param voxels Volume
---@param held SourceBlock
local function sample(s, out, z, voxels, held)
  local made = held.made
  local work = {
    map = { rows = s.rows },
    made = made,
    stored = { from = { 0, 0, z }, size = out.size },
    held = { from = held.from, size = held.size },
    whole = s.source.size,
  }
  if s.method == "cubic" then
    return spline.sample(out, voxels, work, s.outside)
  end
  local shape = kit.launch.elements(made.size[1] * made.size[2] * made.size[3])
  local k = kit.kernels("core/resample", { T = voxels.dtype })[s.method]
  k:launch(shape, out, voxels, work, s.outside)
end

-- It has at least one voxel, even if `made` lies outside the source.
---@param s Sampler
---@param made Block
---@return SourceBlock
local function source_block(s, made)
  local held = { from = {}, size = {}, made = made }
  for axis, row in ipairs(s.rows) do
    local low = vector.dot(row, made.from) + row[4]
    local high, last = low, s.source.size[axis] - 1
    for k = 1, 3 do
      local reach = row[k] * (made.size[k] - 1)
      low, high = low + math.min(reach, 0), high + math.max(reach, 0)
    end
    low = math.floor(math.min(math.max(low - SLACK, 0), last)) - s.margin
    high = math.ceil(math.min(math.max(high + SLACK, 0), last)) + s.margin
    held.from[axis] = math.max(low, 0)
    held.size[axis] = math.min(high, last) - held.from[axis] + 1
  end
  return held
end

---@param block Block
---@return number
local function voxels_in(block)
  return 1.0 * block.size[1] * block.size[2] * block.size[3]
end

---@param v Volume
---@param g Grid
---@param method Interpolation
---@param outside number
---@return Volume
function resampling.whole(v, g, method, outside)
  local s, zero = sampler(v, g, method, outside), { 0, 0, 0 }
  local out, made = volume.empty(g, s.dtype), { from = zero, size = g.size }
  local needed = method == "cubic" and source_block(s, made)
  if needed and 2 * voxels_in(needed) < v.voxels then -- which spares the rest the prefilter
    local part <close> = volume.read_box(v, needed.from, needed.size)
    sample(s, out, 0, part, needed)
  else
    sample(s, out, 0, v, { from = zero, size = v.size, made = made })
  end
  return out
end

-- The halves of a block, cut across the axis that leaves the least of the source to read. Margins
-- swamp that measure, and would have it cut where nothing is gained, so then the longest is cut.
---@param s Sampler
---@param held SourceBlock
---@return SourceBlock[]
local function halves(s, held)
  local made, best, least = held.made, {}, math.huge
  for axis = 3, 1, -1 do
    local half = made.size[axis] // 2
    local first = { from = made.from, size = vector.copy(made.size) }
    local second = { from = vector.copy(made.from), size = vector.copy(made.size) }
    first.size[axis], second.size[axis] = half, made.size[axis] - half
    second.from[axis] = made.from[axis] + half
    local a, b = source_block(s, first), source_block(s, second)
    local cost = (voxels_in(a) + voxels_in(b)) * (a.size[1] < held.size[1] and SHORT_ROWS or 1)
    if s.margin > 0 then
      cost = -made.size[axis] * vector.length({ s.rows[1][axis], s.rows[2][axis], s.rows[3][axis] })
    end
    if half > 0 and cost < least then
      best, least = { a, b }, cost
    end
  end
  return best
end

-- Adds `held` to the list, in pieces of at most `most` voxels. A slab of an oblique grid needs
-- that, since the block about it is much of the source.
---@param s Sampler
---@param held SourceBlock
---@param most number
---@param list SourceBlock[]
---@return SourceBlock[] list
local function add_pieces(s, held, most, list)
  if voxels_in(held) <= most or voxels_in(held.made) == 1 then
    list[#list + 1] = held
    return list
  end
  for _, half in ipairs(halves(s, held)) do
    add_pieces(s, half, most, list)
  end
  return list
end

-- The voxels of the source that there is room for at a time. A spline needs two more copies.
---@param s Sampler
---@return number
local function piece_voxels(s)
  local bytes, least = 3 * dtype.info[s.source.dtype].size, LEAST_PIECE
  if s.method == "cubic" then
    bytes, least = bytes + 2 * dtype.info[s.dtype].size, 1
    for _, length in ipairs(s.source.size) do
      least = least * math.min(length, 2 * s.margin + LEAST_SIDE)
    end
  end
  return math.max(kit.memory.room() / bytes, least)
end

---@param v Volume
---@param g Grid
---@param method Interpolation
---@param outside number
---@return Volume
function resampling.streamed(v, g, method, outside)
  local s, size = sampler(v, g, method, outside), g.size
  local function run(slab)
    local out <close> = volume.empty(slab.grid, s.dtype)
    local all = source_block(s, { from = { 0, 0, slab.z }, size = out.size })
    for held, voxels in volume.each_box(v, add_pieces(s, all, piece_voxels(s), {})) do
      sample(s, out, slab.z, voxels, held)
    end
    return volume.share(out)
  end
  local function memory(depth)
    local results = 1.0 * size.x * size.y * depth * dtype.info[s.dtype].size
    return 3 * results, results
  end
  return kit.map_slabs({ label = "resample", grid = g, stream = true, memory = memory, run = run })
end

return resampling
