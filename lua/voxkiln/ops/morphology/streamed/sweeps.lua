-- A reconstruction of streamed volumes. One rank sweeps up and down the slabs, and converges each
-- together with the nearest plane of both its neighbours. If such a plane rises, that neighbour can
-- gain and is visited again. Levels only rise, so the order does not change where they end.
local kit = require("voxkiln.kit")
local spreading = require("lib.spreading")
local array, dtype, volume = kit.array, kit.dtype, kit.volume

local EXTRA_PLANES = 4 -- the neighbours' two, and a copy of each

---@class Sweeps
---@field task Task
---@field levels Volume
---@field depth integer of each slab
---@field is_awake boolean[] for each slab
---@field begun integer how many slabs have levels

-- The task's volumes, and then its mask or false.
---@param task Task
---@return (Volume|false)[]
local function inputs_of(task)
  local inputs = { table.unpack(task.volumes) } ---@type (Volume|false)[]
  inputs[#inputs + 1] = task.mask or false
  return inputs
end

-- Bytes a voxel for the inputs that are converted, and 1 for tiles or for a mask of peaks.
---@param task Task
---@return integer
local function scratch_bytes(task)
  local bytes = task.mask and task.mask.dtype ~= "u8" and 2 or 1
  for _, v in ipairs(task.volumes) do
    bytes = bytes + (v.dtype ~= task.params.T and dtype.info[task.params.T].size or 0)
  end
  return bytes
end

---@param task Task
---@return integer
local function voxel_bytes(task)
  return kit.memory.voxel_bytes(inputs_of(task))
    + dtype.info[task.params.T].size
    + scratch_bytes(task)
end

-- `parts` are slabs of inputs_of(task).
---@param task Task
---@param parts (Volume|false)[]
---@param z integer
---@param levels? Volume
---@return Spreading
local function open(task, parts, z, levels)
  local count = #task.volumes
  local volumes, mask = { table.unpack(parts, 1, count) }, parts[count + 1] or nil
  return spreading.open(task, volumes, mask, z, levels)
end

-- The inputs are read while the last slab's levels are still being written.
---@param sweeps Sweeps
---@param z integer
---@param depth integer
---@param has_levels boolean
---@return Spreading
local function load(sweeps, z, depth, has_levels)
  local parts <close> = kit.memory.holding({})
  for i, v in ipairs(inputs_of(sweeps.task)) do
    parts[i] = v and volume.read_planes(v, z, depth)
  end
  kit.stream.settle()
  return open(sweeps.task, parts, z,
    has_levels and volume.read_planes(sweeps.levels, z, depth) or nil)
end

---@param levels Volume
---@param z integer
---@param before Volume|false
---@return boolean
local function has_risen(levels, z, before)
  local now <close> = before and volume.read_planes(levels, z, 1)
  return now and not now:equals(before)
end

-- On a slab's first visit, only the slab below it has levels.
---@param sweeps Sweeps
---@param work Spreading
---@param has_below boolean
local function begin(sweeps, work, has_below)
  work:begin()
  if has_below then
    local below <close> = volume.read_planes(sweeps.levels, work.z, 1)
    array.copy_bytes(work.levels, 0, below, 0, volume.plane_bytes(below))
  end
end

---@param sweeps Sweeps
---@param i integer
local function visit(sweeps, i)
  local planes, z, is_new = sweeps.levels.size.z, (i - 1) * sweeps.depth, i > sweeps.begun
  local first, stop = math.max(z - 1, 0), math.min(z + sweeps.depth + 1, planes)
  local work <close> = load(sweeps, first, stop - first, not is_new)
  if is_new then
    begin(sweeps, work, i > 1)
    sweeps.begun = i
  end
  local levels, is_awake, last = work.levels, sweeps.is_awake, stop - first - 1
  local below <close> = is_awake[i - 1] == false and volume.read_planes(levels, 0, 1)
  local above <close> = is_awake[i + 1] == false and volume.read_planes(levels, last, 1)
  work:converge()
  is_awake[i] = false
  for other, before in pairs({ [i - 1] = below, [i + 1] = above }) do
    if before then
      is_awake[other] = has_risen(levels, other < i and 0 or last, before)
      before:free()
    end
  end
  local own = { first = z - first, count = math.min(sweeps.depth, planes - z) }
  volume.write_box(sweeps.levels, { 0, 0, z }, levels, own)
end

-- Returns whether any slab was awake.
---@param sweeps Sweeps
---@param is_upward boolean
---@return boolean
local function sweep(sweeps, is_upward)
  local count, has_visited = #sweeps.is_awake, false
  local progress <close> = kit.progress("reconstruction", count)
  for step = 1, count do
    local i = is_upward and step or count + 1 - step
    if sweeps.is_awake[i] then
      visit(sweeps, i)
      has_visited = true
    end
    progress:update(step)
  end
  collectgarbage() -- which removes the files of the levels that were replaced
  return has_visited
end

---@param task Task
---@return Volume levels
---@return string? notes
local function converge(task)
  local first = task.volumes[1]
  local levels = kit.stream.blank(first.grid, spreading.level_type(task))
  local depth = kit.stream.depth(first, voxel_bytes(task), EXTRA_PLANES)
  local sweeps = { task = task, levels = levels, depth = depth, is_awake = {}, begun = 0 }
  for i = 1, kit.launch.divide_up(first.size.z, depth) do
    sweeps.is_awake[i] = true
  end
  local is_upward = true
  while sweep(sweeps, is_upward) do
    is_upward = not is_upward
  end
  return levels, task.notes and array.read(task.notes)
end

---@param task Task
---@return Volume levels
---@return string? notes
local function converge_or_refuse(task)
  local ok, levels, notes = pcall(converge, task)
  if ok then
    return levels, notes
  elseif kit.cause(levels) == "out_of_memory" then
    collectgarbage()
    local thinnest = (1 + EXTRA_PLANES) * volume.plane_bytes(task.volumes[1], "u8")
    kit.memory.fail_for_thinnest(thinnest * voxel_bytes(task))
  end
  error(levels, 0)
end

---@param task Task
---@return Volume
return function(task)
  local levels <close>, notes = kit.stream.alone("reconstruction", converge_or_refuse, task)
  if notes then
    array.write(task.notes, 0, notes)
  end
  local inputs = { levels, table.unpack(inputs_of(task)) }
  local job = { label = "reconstruction", inputs = inputs, memory = scratch_bytes(task) }
  function job.run(slab, own_levels, ...)
    local work <close> = open(task, { ... }, slab.z, own_levels)
    return work:finish()
  end
  return (kit.map_slabs(job))
end
