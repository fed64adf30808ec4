-- Streams an operation that reads only so far around each voxel: it runs on slabs with that much
-- more to each side, and their middles are kept. Where such a slab is too large, or the border
-- wraps round, the slab's results are put together from bands of rows.
local kit = require("voxkiln.kit")
local memory = require("voxkiln.kit.memory")
local rearrange = require("voxkiln.kit.rearrange")

local halo = {}

local RESULT_BYTES = 4 -- for each voxel; a guess, which a thinner slab mends

---@class HaloWork
---@field label string
---@field inputs Volume[] on one grid
---@field reach integer[] along x, y and z
---@field wraps? boolean
---@field memory number bytes a voxel for results and scratch
---@field run fun(...: Volume): Volume ...

-- `work.run`, whose results must be volumes of its inputs' size.
---@param work HaloWork
---@param first Volume
---@param ... Volume
---@return Volume ...
local function run_checked(work, first, ...)
  local size, results = first.size, table.pack(work.run(first, ...))
  for i = 1, math.max(results.n, 1) do
    if kit.class.of(results[i]) ~= "volume" or results[i].size ~= size then
      kit.fail(
        "declares halo=, so it must return volumes of its input's size, not %s",
        kit.class.of(results[i]) == "volume" and tostring(results[i]) or
        kit.class.describe(results[i])
      )
    end
  end
  return table.unpack(results, 1, results.n)
end

-- The start and the length of a range with its halo. One that wraps may lie outside the volume.
---@param work HaloWork
---@param axis integer
---@param start integer
---@param length integer
---@return integer
---@return integer
local function widen(work, axis, start, length)
  local reach, whole = work.reach[axis], work.inputs[1].size[axis]
  if work.wraps and length + 2 * reach < whole then
    return start - reach, length + 2 * reach
  elseif work.wraps then
    return 0, whole
  end
  local first = math.max(start - reach, 0)
  return first, math.min(start + length + reach, whole) - first
end

-- A range as one or two pieces within the volume: {place in the range, start, length}.
---@param start integer
---@param length integer
---@param whole integer
---@return integer[][]
local function pieces(start, length, whole)
  local head = math.min(length, whole - start % whole)
  return { { 0, start % whole, head }, head < length and { head, 0, length - head } or nil }
end

---@param v Volume
---@param from integer[]
---@param size integer[]
---@return Volume
local function read_band(v, from, size)
  local down, along = pieces(from[2], size[2], v.size.y), pieces(from[3], size[3], v.size.z)
  if #down + #along == 2 and from[2] >= 0 and from[3] >= 0 then
    return kit.volume.read_box(v, from, size)
  end
  local band = kit.volume.empty(kit.grid.box(v.grid, from, size), v.dtype)
  for _, y in ipairs(down) do
    for _, z in ipairs(along) do
      local piece <close> = kit.volume.read_box(v, { 0, y[2], z[2] }, { size[1], y[3], z[3] })
      kit.volume.write_box(band, { 0, y[1], z[1] }, piece)
    end
  end
  return band
end

---@param work HaloWork
---@return number bytes for each voxel of a band
local function band_bytes(work)
  return work.memory + memory.voxel_bytes(work.inputs)
end

---@param work HaloWork
---@param slab Slab
---@param rows integer of each band, without its halo
---@return Volume ...
local function run_in_bands(work, slab, rows)
  local g, results = work.inputs[1].grid, {}
  local size, z, depth = g.size, widen(work, 3, slab.z, slab.depth)
  for y = 0, size.y - 1, rows do
    local kept, bands = math.min(rows, size.y - y), {}
    local top, height = widen(work, 2, y, kept)
    for i, v in ipairs(work.inputs) do
      bands[i] = read_band(v, { 0, top, z }, { size.x, height, depth })
    end
    local made = { run_checked(work, table.unpack(bands)) }
    for i, part in ipairs(made) do
      local place = kit.grid.box(part.grid, { 0, -top, slab.z - z }, { size.x, size.y, slab.depth })
      results[i] = results[i] or kit.volume.empty(place, part.dtype)
      local from = { 0, y - top, slab.z - z }
      rearrange.copy_box(results[i], { 0, y, 0 }, part, from, { size.x, kept, slab.depth })
    end
    memory.close(table.move(made, 1, #made, #bands + 1, bands))
  end
  return table.unpack(results)
end

-- Bands are as high as their slab is deep, which wastes the least on halo. With room to spare,
-- the slab stops growing and the bands become whole planes.
---@param work HaloWork
---@return Job
local function banded(work)
  local size, reach = work.inputs[1].size, work.reach
  local function bytes(rows, depth)
    local height = math.min(rows + 2 * reach[2], size.y)
    local voxels = 1.0 * size.x * height * math.min(depth + 2 * reach[3], size.z)
    local results = 1.0 * RESULT_BYTES * size.x * size.y * depth
    return band_bytes(work) * voxels + results, results
  end
  return {
    label = work.label,
    reads = function()
      return {}
    end,
    inputs = work.inputs,
    halo = reach[3],
    memory = function(depth)
      return bytes(depth, depth)
    end,
    run = function(slab)
      local rows = size.y
      while rows > slab.depth and bytes(rows, slab.depth) > memory.room() / 2 do
        rows = math.max(rows // 2, slab.depth)
      end
      return run_in_bands(work, slab, rows)
    end,
  }
end

---@param work HaloWork
---@return Volume ...
function halo.run(work)
  local first, reach = work.inputs[1], work.reach[3]
  collectgarbage()
  local thin = band_bytes(work)
    * kit.volume.plane_bytes(first, "u8")
    * math.min(3 * reach, first.size.z)
  if reach > 0 and (work.wraps or thin > memory.room()) then
    return kit.map_slabs(banded(work))
  end
  return kit.map_slabs({
    label = work.label,
    inputs = work.inputs,
    halo = reach,
    memory = work.memory,
    run = function(_, ...)
      return run_checked(work, ...)
    end,
  })
end

return halo
