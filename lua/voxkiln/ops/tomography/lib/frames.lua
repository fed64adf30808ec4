-- Ways through a stack of detector frames that are the same whether it is in memory or streamed.
local kit = require("voxkiln.kit")

local frames = {}

-- The result of `run`, which treats each view by itself. It gets some, and the number of the first.
---@param label string
---@param stack Volume
---@param run fun(views: Volume, first: integer): Volume
---@return Volume
function frames.by_views(label, stack, run)
  local job = { label = label, inputs = { stack }, memory = stack.dtype == "f32" and 4 or 8 }
  function job.run(slab, views)
    return run(views, slab.z)
  end
  return (kit.map_slabs(job))
end

-- An f32 stack on the grid `to`, with frames of another size. `fill` gets some of them to write,
-- and the same views of `stack` in f32.
---@param label string
---@param stack Volume
---@param to Grid
---@param fill fun(out: Volume, views: Volume)
---@return Volume
function frames.resized(label, stack, to, fill)
  local job = { label = label, inputs = { stack }, grid = to }
  function job.memory(depth)
    local results = 1.0 * depth * kit.volume.plane_bytes(to, "f32")
    return results + depth * kit.volume.plane_bytes(stack, "f32"), results
  end
  function job.run(slab, views)
    local values <close> = views:astype({ dtype = "f32" })
    local out = kit.volume.empty(slab.grid, "f32")
    fill(out, values)
    return out
  end
  return (kit.map_slabs(job))
end

-- An f32 image in memory, with a row for each plane of the job's grid. `job.run` gives its rows.
---@param job Job
---@return Volume
function frames.gather(job)
  local size, make = assert(job.grid).size, job.run
  function job.run(...)
    local rows <close> = make(...)
    return kit.array.read(rows)
  end
  local bytes = table.concat(kit.gather_slabs(job))
  return kit.volume.wrap(kit.array.from_bytes(bytes, "f32"), kit.grid.bare(size.x, size.z, 1))
end

-- One f32 frame from `run`, which treats each row by itself. It gets some rows of every view.
---@param label string
---@param stack Volume
---@param memory number the bytes that `run` takes for each pixel
---@param run fun(rows: Volume): Volume
---@return Volume
function frames.by_rows(label, stack, memory, run)
  if not stack.streamed then
    return run(stack)
  end
  local size = stack.size
  return frames.gather({
    label = label,
    grid = kit.grid.bare(size.x, size.z, size.y),
    reads = function(row, count)
      return { { volume = stack, from = { 0, row, 0 }, size = { size.x, count, size.z } } }
    end,
    memory = function(count)
      return memory * size.x * count
    end,
    run = function(_, rows)
      return run(rows)
    end,
  })
end

return frames
