-- Passes over volumes in slabs along z. Volumes in memory are one slab, so one job serves for both.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local memory = require("voxkiln.kit.memory")
local parameters = require("voxkiln.declare.parameters")
local settings = require("voxkiln.base.settings")
local volume = require("voxkiln.values.volume")

local passes = {}

---@class Slab
---@field z integer its first plane
---@field depth integer
---@field skip integer the planes of halo that come before it in the inputs
---@field grid Grid of its own planes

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
---@field run fun(slab: Slab, ...: any): ...
---@field inputs? (Volume|false)[] of one depth, each read with the halo
---@field halo? integer|integer[] planes to each side, or {before, after}, as far as there are any
---@field reads? fun(z: integer, depth: integer): Boxes in place of inputs; it always streams
---@field grid? Grid what the slabs divide; by default the first input's
---@field stream? boolean even if no input is streamed
---@field memory? number|fun(depth: integer): number, number? bytes a voxel for results and
--- scratch; or all those bytes, and how many of them are results
---@field multiple? integer of which each slab's z is one
---@field depth? integer of every slab, for passes that must have the same seams
---@field may_move? boolean without `grid`, results take their place in the world from `run`
---@field arguments? table<string, any> values that every rank must have alike

local FIELDS = {
  "label",
  "run",
  "inputs",
  "halo",
  "reads",
  "grid",
  "stream",
  "memory",
  "multiple",
  "depth",
  "arguments",
}

-- What runs the jobs that stream. Streaming puts itself here.
---@type {map: (fun(job: Job): Volume, ...), gather: (fun(job: Job): any[])}
passes.streaming = nil
---@type fun(work: (fun(): ...), trials: HaloTrial[]): table
passes.check_halo = nil

-- A copy with its defaults filled in.
---@param given Job
---@return Job
local function complete(given)
  local job = parameters.copy_fields(given, FIELDS, "a pass")
  job.inputs, job.memory, job.may_move = job.inputs or {}, job.memory or memory.USUAL, not job.grid
  job.multiple, job.stream = job.depth or job.multiple or 1, job.stream or job.reads ~= nil
  for _, v in ipairs(job.inputs) do
    job.grid, job.stream = job.grid or v and v.grid, job.stream or v and v.streamed
    if v and v.size.z ~= job.grid.size.z then
      errors.fail("a pass over %d planes cannot take %s", job.grid.size.z, v)
    end
  end
  return job.grid and job.label and job.run and job
    or errors.fail("a pass needs label=, run=, and inputs= or grid=")
end

-- What `job.run` returns, packed. An input that it hands back is shared, to outlast the slab.
---@param job Job
---@param slab Slab
---@param inputs (Volume|false)[]
---@return table
function passes.run(job, slab, inputs)
  local results = table.pack(job.run(slab, table.unpack(inputs)))
  for i = 1, results.n do
    for _, input in ipairs(inputs) do
      results[i] = input and rawequal(results[i], input) and volume.share(input) or results[i]
    end
  end
  return results
end

---@param job Job
---@return table
local function run_whole(job)
  return passes.run(job, { z = 0, depth = job.grid.size.z, skip = 0, grid = job.grid }, job.inputs)
end

-- The job's `run`, which also tries the halo on parts of each slab.
---@param job Job
---@return function
local function checking_halo(job)
  local run, halo = job.run, job.halo
  return function(slab, ...)
    local inputs = { ... }
    local trial = {
      axis = 3,
      halo = type(halo) == "table" and halo or { halo, halo },
      first = slab.skip,
      count = slab.depth,
      multiple = job.multiple,
      inputs = inputs,
    }
    function trial.run(first, count, skip, ...)
      local z, size = first - slab.skip, slab.grid.size
      local box = grid.box(slab.grid, { 0, 0, z }, { size.x, size.y, count })
      local part = { z = slab.z + z, depth = count, skip = skip, grid = box }
      return table.unpack(passes.run({ label = job.label, run = run }, part, { ... }))
    end

    return table.unpack(passes.check_halo(function()
      return run(slab, table.unpack(inputs))
    end, { trial }))
  end
end

-- The volumes whose slabs `job.run` returns, with or without their halo.
---@param job Job
---@return Volume ...
function passes.map(job)
  job = complete(job)
  if settings.checks and job.halo and job.halo ~= 0 and not (job.reads or job.depth) then
    job.run = checking_halo(job)
  end
  if job.stream then
    return passes.streaming.map(job)
  end
  return table.unpack(run_whole(job))
end

-- An array is one slab, or none if it is empty.
---@param job Job
---@param a any
---@return any[]
local function gather_array(job, a)
  if job.inputs[2] then
    errors.fail("an array cannot be combined with a volume, such as a mask")
  end
  ---@type any
  local slab = { z = 0, depth = 1, skip = 0 } -- it has no grid
  return #a > 0 and { (job.run(slab, a)) } or {}
end

-- The list of what `job.run` returns for each slab, in the order of z. Every rank gets it.
---@param job Job
---@return any[]
function passes.gather(job)
  local first = job.inputs and job.inputs[1]
  if class.of(first) == "array" then
    return gather_array(job, first)
  end
  job = complete(job)
  return job.stream and passes.streaming.gather(job) or { run_whole(job)[1] }
end

return passes
