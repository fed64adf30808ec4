-- Launches a plan of vox.map, on the whole volume or slab by slab.
local kit = require("voxkiln.kit")
local volume = kit.volume

local PACK = 4 -- as in stencil.cu

-- A thread's planes, and a block's threads along x. Deep bricks read the least, but with many
-- neighbours they need more registers than there are.
local DEPTH, LANES, MANY_READS = 4, 32, 32

---@param plan MapPlan
---@param slab Slab
---@param outputs Volume[]
---@param arguments any[] the volumes and the numbers
local function pointwise(plan, slab, outputs, arguments)
  local map = kit.kernels("core/map", volume.sized(slab.grid, plan.params)).map
  map:launch(kit.launch.elements(slab.grid.voxels), outputs[1], slab.z, table.unpack(arguments))
end

---@param plan MapPlan
---@param slab Slab
---@param outputs Volume[]
---@param arguments any[]
local function stencil(plan, slab, outputs, arguments)
  local first = arguments[1]
  local params = volume.sized(kit.class.of(first) == "volume" and first or slab.grid, plan.params)
  params.DEPTH, params.LANES = plan.reads > MANY_READS and 1 or DEPTH, LANES
  local tile = { PACK * LANES, kit.launch.THREADS // LANES, params.DEPTH }
  table.move(outputs, 1, #outputs, #arguments + 1, arguments)
  kit.kernels("core/stencil", params).stencil:launch(kit.launch.tiles(slab.grid.size, tile),
    slab.skip, slab.depth, slab.z, table.unpack(arguments))
end

-- A slab at an end of the volume lacks the planes that wrap round, so it is read again with them.
---@param slab Slab
---@param halo integer
---@param inputs MapInputs
---@return Volume[]? parts
local function wrapped(slab, halo, inputs)
  local planes = inputs.grid.size.z
  local is_whole = slab.z <= halo and slab.z + slab.depth + halo >= planes
  if is_whole or slab.z >= halo and slab.z + slab.depth + halo <= planes then
    return nil
  end
  local parts = kit.memory.holding({})
  for i, v in ipairs(inputs.volumes) do
    parts[i] = kit.border.read_planes(v, slab.z - halo, slab.depth + 2 * halo, "wrap")
  end
  return parts
end

---@param plan MapPlan
---@param inputs MapInputs
---@param o MapOptions
---@return Volume ...
return function(plan, inputs, o)
  local job = { label = "map", inputs = inputs.volumes, grid = inputs.grid, stream = o.stream }
  job.halo, job.memory = plan.reach[3], 0
  for _, dtype in ipairs(o.dtypes) do
    job.memory = job.memory + kit.dtype.info[dtype].size
  end
  function job.run(slab, ...)
    local parts <close> = o.border == "wrap" and wrapped(slab, job.halo, inputs) or nil
    local outputs, arguments = {}, parts and { table.unpack(parts) } or { ... }
    for i, dtype in ipairs(o.dtypes) do
      outputs[i] = volume.empty(slab.grid, dtype)
    end
    if parts then
      slab = { z = slab.z, depth = slab.depth, grid = slab.grid, skip = job.halo }
    end
    table.move(inputs.numbers, 1, #inputs.numbers, #arguments + 1, arguments)
    local launch = plan.is_stencil and stencil or pointwise
    launch(plan, slab, outputs, arguments)
    return table.unpack(outputs)
  end
  return kit.map_slabs(job)
end
