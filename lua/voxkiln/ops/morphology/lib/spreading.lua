-- Runs a template that is built on templates/morphology/reconstruction.cuh.
local kit = require("voxkiln.kit")
local dtype, launch, volume = kit.dtype, kit.launch, kit.volume

local spreading = {}

-- A reconstruction. `begin` launches the first pass, and `finish` makes the result of the levels.
-- Both get the kernels' volumes last, and the mask after those.
---@class Task
---@field template string
---@field params table<string, any> but for the sizes; T is what the volumes are converted to
---@field volumes Volume[]
---@field mask? Volume
---@field notes? Array u64: what `begin` finds out about the whole volume
---@field begin fun(work: Spreading, ...: any)
---@field finish fun(work: Spreading, ...: any): Volume

-- A task's work on the whole volume, or on a slab.
---@class Spreading
---@field task Task
---@field kernels table<string, Kernel>
---@field inputs (Volume|false)[]
---@field levels Volume
---@field z integer of its first plane
---@field first_pass Shape
---@field tiles integer
local Spreading = kit.memory.owner("inputs", "levels")

-- The type of a task's levels.
---@param task Task
---@return string
function spreading.level_type(task)
  return "u" .. 8 * dtype.info[task.params.T].size
end

-- Takes over `levels`; without them they are still to be set. Close the result when done.
---@param task Task
---@param volumes Volume[] the task's, or slabs of them
---@param mask Volume?
---@param z integer
---@param levels? Volume
---@return Spreading
function spreading.open(task, volumes, mask, z, levels)
  local first, params, inputs = volumes[1], {}, {}
  for name, value in pairs(task.params) do
    params[name] = value
  end
  for i, v in ipairs(volumes) do
    inputs[i] = v.dtype == params.T and volume.share(v) or v:astype({ dtype = params.T })
  end
  inputs[#volumes + 1] = volume.as_mask(mask)
  local size, tile = first.size, { 16, 16, dtype.info[params.T].size == 8 and 6 or 16 }
  local shifted = { size.x + tile[1] // 2, size.y + tile[2] // 2, size.z + tile[3] // 2 }
  return setmetatable({
    task = task,
    kernels = kit.kernels(task.template, volume.sized(first, params)),
    inputs = kit.memory.holding(inputs),
    levels = levels or volume.empty(first.grid, spreading.level_type(task)),
    z = z,
    first_pass = launch.tiles(shifted, tile),
    tiles = launch.count_tiles(size, tile),
  }, Spreading)
end

function Spreading:begin()
  self.task.begin(self, table.unpack(self.inputs))
end

function Spreading:converge()
  kit.converge(self.kernels.spread, self.tiles, self.levels, table.unpack(self.inputs))
end

---@return Volume
function Spreading:finish()
  return self.task.finish(self, table.unpack(self.inputs))
end

-- Turns the levels into values in their place, by the kernel to_values.
---@param ... any its arguments after the levels
---@return Volume
function Spreading:to_values(...)
  local levels = self.levels
  self.kernels.to_values:launch(launch.elements(levels.voxels), levels, ...)
  return volume.wrap(kit.array.share(levels, self.task.params.T), levels.grid)
end

---@param task Task
---@return Volume
function spreading.run(task)
  local is_streamed = task.mask and task.mask.streamed
  for _, v in ipairs(task.volumes) do
    is_streamed = is_streamed or v.streamed
  end
  if is_streamed then
    return require("streamed.sweeps")(task)
  end
  local work <close> = spreading.open(task, task.volumes, task.mask, 0)
  work:begin()
  work:converge()
  return work:finish()
end

return spreading
