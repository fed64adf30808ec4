-- Runs work over a volume in z-slabs that fit the device. Each rank takes an equal stretch of z.
-- While one slab is computed, the next is read and the one before is written.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local ranks = require("voxkiln.stream.ranks")
local scratch = require("voxkiln.stream.scratch")
local store = require("voxkiln.stream.store")
local volume = require("voxkiln.values.volume")

local slabs = {}

-- Where memory is ample there are still this many slabs, so that there is something to overlap,
-- unless that makes them thinner than THIN_BYTES or mostly halo.
local ENOUGH_SLABS, THIN_BYTES, PLANES_A_HALO = 8, 1 << 26, 16

---@class Slab
---@field z integer its first plane
---@field depth integer
---@field skip integer the planes of halo that come before it in the inputs

---@class Box
---@field volume Volume
---@field from integer[]
---@field size integer[]

---@alias Boxes (Box|false)[]

-- `run` gets the slab and what was read for it, which is freed when it returns. If it runs out of
-- memory it is called again with a thinner slab, so it must change nothing before its last
-- allocation.
---@class Job
---@field label string
---@field inputs? (Volume|false)[] of one depth, each read with the halo
---@field halo? integer planes to each side, as far as there are any
---@field reads? fun(z: integer, depth: integer): Boxes in place of inputs
---@field grid? Grid what the slabs divide; by default the first input's
---@field memory number|fun(depth: integer): number, number? bytes a voxel for results and
--- scratch; or all those bytes, and how many of them are results
---@field multiple? integer of which each slab's z is one
---@field is_backward? boolean
---@field run fun(slab: Slab, ...: any): ...

-- The bytes that may still be allocated.
---@return integer
function slabs.room()
  local device = core.device()
  local has_cap = device.free_memory == device.memory
  -- The driver needs some for kernels and for its own tables.
  local usable = has_cap and device.memory or device.free_memory // 10 * 9
  return usable - core.stats().bytes_in_use
end

---@param problem any
---@return boolean
function slabs.is_out_of_memory(problem)
  return tostring(problem):find("out of device memory", 1, true) ~= nil
end

---@param what string
---@param bytes number
function slabs.fail_for_memory(what, bytes)
  local in_use, memory = core.stats().bytes_in_use, core.device().free_memory
  errors.fail(
    "%s needs about %s of device memory, but %s of %s is free; raise --memory, or crop the volume",
    what,
    core.format_size(bytes),
    core.format_size(math.max(memory - in_use, 0)),
    core.format_size(memory)
  )
end

-- After a slab has run out of memory, its estimate is only a lower bound.
---@param estimate number
function slabs.fail_for_thinnest(estimate)
  local free = math.max(slabs.room(), 0)
  errors.fail(
    "even its thinnest slab needs %s of device memory, and %s is free; raise --memory, or crop "
      .. "the volume",
    estimate > free and "at least " .. core.format_size(estimate)
      or "more than " .. core.format_size(free),
    core.format_size(free)
  )
end

---@param job Job
---@return Grid
local function grid_of(job)
  return job.grid or assert(assert(job.inputs)[1]).grid
end

---@param job Job
---@param z integer
---@param depth integer
---@return Boxes
---@return integer skip
local function boxes_of(job, z, depth)
  if job.reads then
    return job.reads(z, depth), 0
  end
  local boxes, halo = {}, job.halo or 0
  local first, stop = math.max(z - halo, 0), math.min(z + depth + halo, grid_of(job).size.z)
  for i, v in ipairs(job.inputs or {}) do
    boxes[i] = v
      and { volume = v, from = { 0, 0, first }, size = { v.size.x, v.size.y, stop - first } }
  end
  return boxes, z - first
end

-- To overlap, the next slab's inputs and the last one's results are held too.
---@param job Job
---@param z integer
---@param depth integer
---@param overlaps boolean
---@return number
local function bytes_needed(job, z, depth, overlaps)
  local read, size = 0.0, grid_of(job).size
  for _, box in ipairs((boxes_of(job, z, depth))) do
    if box then
      local s = box.size
      read = read + 1.0 * s[1] * s[2] * s[3] * dtype.info[box.volume.dtype].size
    end
  end
  local memory = job.memory
  local work, results
  if type(memory) == "function" then
    work, results = memory(depth)
  else
    local voxels = 1.0 * size.x * size.y * math.min(depth + 2 * (job.halo or 0), size.z)
    work, results = memory * voxels, math.min(memory, 4) * voxels
  end
  return read + work + (overlaps and read + (results or 0) or 0)
end

-- What a rank has still to do.
---@class Stretching
---@field job Job
---@field first integer
---@field stop integer
---@field room number
---@field deepest integer

---@class Planned: Slab
---@field overlaps boolean
---@field boxes Boxes
---@field requests (Request|false)[]?

-- The next slab between `first` and `stop`: as deep as fits, but all about equal.
---@param left Stretching
---@return Planned
local function plan(left)
  local job, unit = left.job, left.job.multiple or 1
  local units = (left.stop - left.first + unit - 1) // unit
  local function place(count)
    local z = job.is_backward and left.first + (units - count) * unit or left.first
    return z, math.min(count * unit, left.stop - z)
  end
  local function most(overlaps)
    local low, high = 0, math.min(units, (left.deepest + unit - 1) // unit)
    while low < high do
      local middle = (low + high + 1) // 2
      local z, depth = place(middle)
      if bytes_needed(job, z, depth, overlaps) <= left.room then
        low = middle
      else
        high = middle - 1
      end
    end
    return low
  end
  local count = most(true)
  local overlaps = count > 0 and (count == units or count * unit >= 2 * (job.halo or 0))
  count = overlaps and count or math.max(most(false), 1) -- the estimate may be too careful
  local parts = (units + count - 1) // count
  local z, depth = place((units + parts - 1) // parts)
  local boxes, skip = boxes_of(job, z, depth)
  return { z = z, depth = depth, skip = skip, overlaps = overlaps, boxes = boxes }
end

---@param values any[]
local function close_all(values)
  for _, value in ipairs(values) do
    local _ <close> = value
  end
end

local Closing = { __close = close_all }

---@param slab Planned
local function request(slab)
  slab.requests = setmetatable({}, Closing)
  for i, box in ipairs(slab.boxes) do
    slab.requests[i] = box and store.request(box.volume, box.from, box.size)
  end
end

---@param left Stretching
---@param slab Planned
---@return Stretching
local function after(left, slab)
  local rest = { job = left.job, room = left.room, deepest = left.deepest }
  rest.first = left.job.is_backward and left.first or slab.z + slab.depth
  rest.stop = left.job.is_backward and slab.z or left.stop
  return rest
end

---@param left Stretching
---@param slab Planned
---@param ahead Planned[] gets the next slab, if that has been asked for
---@return table results
local function run_slab(left, slab, ahead)
  if not slab.overlaps then
    scratch.settle()
  end
  if not slab.requests then
    request(slab)
  end
  local inputs <close> = setmetatable({}, Closing)
  for i, pending in ipairs(slab.requests) do
    inputs[i] = pending and pending.take()
  end
  local rest = after(left, slab)
  if slab.overlaps and rest.first < rest.stop then
    ahead[1] = plan(rest)
    request(ahead[1])
  end
  local results = table.pack(left.job.run(slab, table.unpack(inputs)))
  for i = 1, results.n do
    for _, input in ipairs(inputs) do -- one that is handed back must outlast this
      results[i] = input and rawequal(results[i], input) and volume.share(input) or results[i]
    end
  end
  return results
end

---@param job Job
---@param first integer
---@param stop integer
---@return integer
local function deepest(job, first, stop)
  local thin = THIN_BYTES // store.plane_bytes(grid_of(job), "f32")
  local share = (stop - first + ENOUGH_SLABS - 1) // ENOUGH_SLABS
  return math.max(share, thin, PLANES_A_HALO * (job.halo or 0), 1)
end

-- Calls `keep` with each slab of this rank's stretch and the results of its run.
---@param job Job
---@param rank integer
---@param count integer
---@param keep fun(slab: Slab, results: table)
local function run_stretch(job, rank, count, keep)
  local planes, unit = grid_of(job).size.z, job.multiple or 1
  local units = (planes + unit - 1) // unit
  local first = units * rank // count * unit
  local stop = math.min(units * (rank + 1) // count * unit, planes)
  local left = { job = job, first = first, stop = stop, room = slabs.room() }
  left.deepest = deepest(job, first, stop)
  local _ <close> = scratch.pass
  local progress <close> = core.progress(job.label, stop - first)
  local ahead = {}
  while left.first < left.stop do
    ranks.stop_if_another_failed(count)
    local slab = table.remove(ahead) or plan(left)
    local ok, outcome = pcall(run_slab, left, slab, ahead)
    if ok then
      keep(slab, outcome)
      left = after(left, slab)
      core.progress_update(progress, stop - first - (left.stop - left.first))
    else
      close_all({ slab.requests or false, ahead[1] and table.remove(ahead).requests or false })
      if not slabs.is_out_of_memory(outcome) then
        error(outcome, 0)
      end
      scratch.settle()
      collectgarbage()
      local needed = bytes_needed(job, slab.z, slab.depth, slab.overlaps)
      if slab.depth <= unit and not slab.overlaps then
        slabs.fail_for_thinnest(needed)
      end
      left.room = math.min(left.room, needed) * 0.6
    end
  end
end

-- The list of what `job.run` returns for each slab, in the order of the run. Every rank gets it.
---@param job Job
---@return any[]
function slabs.gather(job)
  scratch.collect()
  local parts = ranks.gather(job.label, function(rank, count)
    local own = {}
    run_stretch(job, job.is_backward and count - 1 - rank or rank, count, function(_, results)
      own[#own + 1] = results[1]
    end)
    return own
  end)
  local all = {}
  for _, part in ipairs(parts) do
    table.move(part, 1, #part, #all + 1, all)
  end
  return all
end

-- The whole volume's grid, which is the job's unless the run has moved its result.
---@param job Job
---@param result Volume
---@param z integer of the result's first plane
---@return Grid
local function whole_grid(job, result, z)
  local g = grid_of(job)
  if job.grid or grid.same(result.grid, grid.box(g, { 0, 0, z }, result.size)) then
    return g
  end
  return grid.box(result.grid, { 0, 0, -z }, g.size)
end

-- The streamed volumes whose slabs `job.run` returns, with or without their halo.
---@param job Job
---@return Volume ...
function slabs.make(job)
  scratch.collect()
  local parts = ranks.gather(job.label, function(rank, count)
    local own = {}
    run_stretch(job, rank, count, function(slab, results)
      local _ <close> = setmetatable(results, Closing)
      for i, result in ipairs(results) do
        local skip = result.size.z > slab.depth and slab.skip or 0
        own[i] = own[i] or store.blank(whole_grid(job, result, slab.z - skip), result.dtype)
        if result.dtype ~= own[i].dtype then
          errors.fail("gave %s for one slab and %s for another", own[i].dtype, result.dtype)
        end
        store.put(own[i], slab.z, result, skip, slab.depth)
      end
    end)
    return own
  end)
  local wholes = {}
  for _, part in ipairs(parts) do
    for i, v in ipairs(part) do
      wholes[i] = wholes[i] or store.blank(v.grid, v.dtype)
      store.merge(wholes[i], v)
    end
  end
  return table.unpack(wholes)
end

-- A copy of `v` in scratch files.
---@param v Volume
---@return Volume
function slabs.spill(v)
  local function copy(_, slab)
    return slab
  end
  return (slabs.make({ label = "copying", inputs = { v }, grid = v.grid, memory = 0, run = copy }))
end

return slabs
