-- Runs work over a volume in z-slabs that fit the device. Each rank takes an equal stretch of z.
-- While one slab is computed, the next is read and the one before is written.
local boxes = require("voxkiln.kit.boxes")
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local memory = require("voxkiln.kit.memory")
local passes = require("voxkiln.kit.passes")
local ranks = require("voxkiln.stream.ranks")
local scratch = require("voxkiln.stream.scratch")
local store = require("voxkiln.stream.store")

local slabs = {}

-- Where memory is ample there are still this many slabs, so that there is something to overlap,
-- unless that makes them thinner than THIN_BYTES or mostly halo.
local ENOUGH_SLABS, THIN_BYTES, PLANES_A_HALO = 8, 1 << 26, 16

-- The planes of halo before a slab, and after it.
---@param job Job
---@return integer
---@return integer
local function halo_of(job)
  local halo = job.halo or 0
  if type(halo) == "table" then
    return halo[1], halo[2]
  end
  return halo, halo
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
  local list, before, after = {}, halo_of(job)
  local first, stop = math.max(z - before, 0), math.min(z + depth + after, job.grid.size.z)
  for i, v in ipairs(job.inputs) do
    list[i] = v
      and { volume = v, from = { 0, 0, first }, size = { v.size.x, v.size.y, stop - first } }
  end
  return list, z - first
end

-- To overlap, the next slab's inputs and the last one's results are held too.
---@param job Job
---@param z integer
---@param depth integer
---@param overlaps boolean
---@return number
local function bytes_needed(job, z, depth, overlaps)
  local read, size = 0.0, job.grid.size
  for _, box in ipairs((boxes_of(job, z, depth))) do
    if box then
      local s = box.size
      read = read + 1.0 * s[1] * s[2] * s[3] * kit.dtype.info[box.volume.dtype].size
    end
  end
  local bytes, before, after = assert(job.memory), halo_of(job)
  local work, results
  if type(bytes) == "function" then
    work, results = bytes(depth)
  else
    local voxels = 1.0 * size.x * size.y * math.min(depth + before + after, size.z)
    work, results = bytes * voxels, math.min(bytes, 4) * voxels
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
  local job, unit = left.job, left.job.multiple
  local units = (left.stop - left.first + unit - 1) // unit
  local function place(count)
    return left.first, math.min(count * unit, left.stop - left.first)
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
  local count, before, after = most(true), halo_of(job)
  local overlaps = count > 0 and (count == units or count * unit >= before + after)
  count = overlaps and count or math.max(most(false), 1) -- the estimate may be too careful
  local parts = (units + count - 1) // count
  local z, depth = place((units + parts - 1) // parts)
  local slab = { z = z, depth = depth, grid = grid.planes(job.grid, z, depth), overlaps = overlaps }
  slab.boxes, slab.skip = boxes_of(job, z, depth)
  return slab
end

---@param slab Planned
local function request(slab)
  slab.requests = memory.holding({})
  for i, box in ipairs(slab.boxes) do
    slab.requests[i] = box and boxes.request(box.volume, box.from, box.size)
  end
end

---@param left Stretching
---@param slab Planned
---@return Stretching
local function after(left, slab)
  local rest = { job = left.job, room = left.room, deepest = left.deepest }
  rest.first, rest.stop = slab.z + slab.depth, left.stop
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
  local inputs <close> = memory.holding({})
  for i, pending in ipairs(slab.requests) do
    inputs[i] = pending and pending.take()
  end
  local rest = after(left, slab)
  if slab.overlaps and rest.first < rest.stop then
    ahead[1] = plan(rest)
    request(ahead[1])
  end
  return passes.run(left.job, slab, inputs)
end

---@param job Job
---@param first integer
---@param stop integer
---@return integer
local function deepest(job, first, stop)
  local thin = THIN_BYTES // kit.volume.plane_bytes(job.grid, "f32")
  local share = (stop - first + ENOUGH_SLABS - 1) // ENOUGH_SLABS
  return job.depth or math.max(share, thin, PLANES_A_HALO * math.max(halo_of(job)), 1)
end

---@alias Keeper fun(own: table, slab: Slab, results: table)

-- Returns what `keep` has made of each slab of this rank's stretch and the results of its run.
---@param job Job
---@param rank integer
---@param count integer
---@param keep Keeper
---@return table own
local function run_stretch(job, rank, count, keep)
  local planes, unit = job.grid.size.z, job.multiple
  local units = (planes + unit - 1) // unit
  local first = units * rank // count * unit
  local stop = math.min(units * (rank + 1) // count * unit, planes)
  local left = { job = job, first = first, stop = stop, room = memory.room() }
  left.deepest = deepest(job, first, stop)
  local _ <close> = scratch.pass()
  local progress <close> = kit.progress(job.label, stop - first)
  local ahead, own = {}, {}
  while left.first < left.stop do
    ranks.stop_if_another_failed(count)
    local slab = table.remove(ahead) or plan(left)
    local ok, outcome = pcall(run_slab, left, slab, ahead)
    if ok then
      keep(own, slab, outcome)
      left = after(left, slab)
      progress:update(stop - first - (left.stop - left.first))
    else
      memory.close({ slab.requests or false, ahead[1] and table.remove(ahead).requests or false })
      if kit.cause(outcome) ~= "out_of_memory" then
        error(outcome, 0)
      end
      scratch.settle()
      collectgarbage()
      local needed = bytes_needed(job, slab.z, slab.depth, slab.overlaps)
      if slab.depth <= unit and not slab.overlaps then
        memory.fail_for_thinnest(needed)
      end
      left.room = math.min(left.room, needed) * 0.6
    end
  end
  return own
end

-- The list of each rank's `own`.
---@param job Job
---@param keep Keeper
---@return table[]
local function run_on_ranks(job, keep)
  local _ <close> = job.arguments and ranks.expect_alike(job.arguments)
  scratch.collect()
  return ranks.gather(job.label, function(rank, count)
    return run_stretch(job, rank, count, keep)
  end)
end

-- The list of what `job.run` returns for each slab, in the order of the run. Every rank gets it.
---@param job Job
---@return any[]
function slabs.gather(job)
  local parts = run_on_ranks(job, function(own, _, results)
    own[#own + 1] = results[1]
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
  local g = assert(job.grid)
  if not job.may_move or grid.same(result.grid, grid.box(g, { 0, 0, z }, result.size)) then
    return g
  end
  return grid.box(result.grid, { 0, 0, -z }, g.size)
end

-- The streamed volumes whose slabs `job.run` returns, with or without their halo.
---@param job Job
---@return Volume ...
function slabs.map(job)
  local parts = run_on_ranks(job, function(own, slab, results)
    local _ <close> = memory.holding(results)
    for i, result in ipairs(results) do
      local skip = result.size.z > slab.depth and slab.skip or 0
      own[i] = own[i] or store.blank(whole_grid(job, result, slab.z - skip), result.dtype)
      if result.dtype ~= own[i].dtype then
        kit.fail("gave %s for one slab and %s for another", own[i].dtype, result.dtype)
      end
      store.of(own[i]):put(slab.z, result, { first = skip, count = slab.depth })
    end
  end)
  local wholes = {}
  for _, part in ipairs(parts) do
    for i, v in ipairs(part) do
      wholes[i] = wholes[i] or store.blank(v.grid, v.dtype)
      for z, run in pairs(store.of(v).runs) do
        store.of(wholes[i]).runs[z] = run
      end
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
  return (passes.map({ label = "copying", inputs = { v }, memory = 0, stream = true, run = copy }))
end

-- The list of run(i) for i from 1 to `total`, which the ranks share out.
---@generic T
---@param label string
---@param total integer
---@param run fun(i: integer): T
---@return T[]
function slabs.share_out(label, total, run)
  scratch.collect()
  local parts = ranks.gather(label, function(rank, count)
    local own, _ <close> = {}, scratch.pass()
    local progress <close> = kit.progress(label, total)
    for i = rank + 1, total, count do
      ranks.stop_if_another_failed(count)
      own[i] = run(i)
      progress:update(i)
    end
    return own
  end)
  local all = {}
  for i = 1, total do
    all[i] = parts[(i - 1) % #parts + 1][i]
  end
  return all
end

-- The least room that any rank has, so that all make the same plan.
---@return integer
function slabs.common_room()
  collectgarbage()
  return math.min(table.unpack(ranks.gather("the planning of slabs", memory.room)))
end

-- The depth that fits on every rank, with `extra` planes more and at `bytes` a voxel. At least 1.
---@param v Volume
---@param bytes number
---@param extra integer
---@return integer
function slabs.depth(v, bytes, extra)
  local planes = math.floor(slabs.common_room() / (bytes * kit.volume.plane_bytes(v, "u8")))
  return math.max(math.min(planes - extra, v.size.z), 1)
end

return slabs
