-- The two ways to ambient occlusion: see templates/light/occlusion.cu.
local bricks = require("lib.bricks")
local kit = require("voxkiln.kit")
local medium = require("lib.medium")
local vox = require("voxkiln")
local array, launch, volume = kit.array, kit.launch, kit.volume

local occlusion = {}

local MARGIN, LINES = 2, 64 -- lines beyond each side, and to a block
local RAYS_A_LAUNCH = 4 -- so that no launch outlasts Ctrl-C or a display's watchdog
local BRICK_BYTES = 0.1 -- for each voxel

-- Bytes a voxel beside the volume: a copy of it, the light, and a sweep's depths with their margin.
---@param v Volume
---@param o {method: string}
---@return number
function occlusion.memory(v, o)
  local size, extra = v.size, 2 * MARGIN
  local depths = 4.0 * (size.x + extra) * (size.y + extra) * (size.z + extra) / v.voxels
  return kit.dtype.info[v.dtype].size + 4 + (o.method == "sweep" and depths or BRICK_BYTES)
end

---@class Lighting
---@field transfer Transfer
---@field cosine boolean
---@field steps Vector[] for each direction, the march's step in voxels
---@field exponent number that step's length over the transfer function's `per`
---@field samples number how many steps a ray takes at most

---@param seen Medium
---@param lighting Lighting
---@return table<string, Kernel>
local function kernels_for(seen, lighting)
  seen.params.COSINE = lighting.cosine and 1 or 0
  return kit.kernels("light/occlusion", seen.params)
end

---@param light Volume
---@param seen Medium
---@param lighting Lighting
---@return Volume light
local function finish(light, seen, lighting)
  local steps <close> = array.from_vectors(lighting.steps)
  local k, all = kernels_for(seen, lighting).finish, launch.elements(light.voxels)
  k:launch(all, light, steps, #lighting.steps, seen:arguments(k))
  return light
end

---@param v Volume
---@param lighting Lighting
---@return Volume
function occlusion.march(v, lighting)
  local seen <close> = medium.open(v, lighting.transfer)
  local march, rays = kernels_for(seen, lighting).march, #lighting.steps
  local light, all = volume.zeros(v.grid, "f32"), launch.elements(v.voxels)
  local found <close> = bricks.survey(v, lighting.transfer)
  local steps <close> = array.from_vectors(lighting.steps)
  local exponent, samples = lighting.exponent, lighting.samples
  kit.in_batches("ambient occlusion", rays, RAYS_A_LAUNCH, function(first, count)
    march:launch(all, light, found.shown, steps, first, first + count, exponent, samples,
      seen:arguments(march))
  end)
  return finish(light, seen, lighting)
end

---@class LineSet
---@field step number[] with its largest component positive
---@field axis integer of that component
---@field uses integer[] how often it, and its opposite, are among the rays

-- Opposite and repeated directions share a set. Those along x are returned apart.
---@param steps Vector[]
---@return LineSet[] along_x
---@return LineSet[] others
local function line_sets(steps)
  local along_x, others, known = {}, {}, {}
  for _, step in ipairs(steps) do
    local axis = math.abs(step[2]) > math.abs(step[3]) and 2 or 3
    axis = math.abs(step[1]) > math.abs(step[axis]) and 1 or axis
    local sign = step[axis] > 0 and 1 or -1
    local forward = { sign * step[1] + 0.0, sign * step[2] + 0.0, sign * step[3] + 0.0 }
    local key = ("fff"):pack(table.unpack(forward))
    if not known[key] then
      known[key] = { step = forward, axis = axis, uses = { 0, 0 } }
      table.insert(axis == 1 and along_x or others, known[key])
    end
    local uses, side = known[key].uses, sign == 1 and 1 or 2
    uses[side] = uses[side] + 1
  end
  return along_x, others
end

-- Adds the light along lines that follow y or z.
---@param light Volume
---@param seen Medium
---@param sets LineSet[]
---@param lighting Lighting
---@param advance fun()
local function sweep_sets(light, seen, sets, lighting, advance)
  local kernels, size, all = kernels_for(seen, lighting), light.size, launch.elements(light.voxels)
  local absorb, gather = kernels.absorb, kernels.gather
  for _, set in ipairs(sets) do
    local step, k, across = set.step, set.axis, 5 - set.axis
    local lines = {
      slope_u = step[1] / step[k],
      slope_v = step[across] / step[k],
      slices_a_step = step[k],
      is_along_y = k == 2,
    }
    local count = math.floor((size.x + 2 * MARGIN) * (size[across] + 2 * MARGIN))
    local depths <close> = array.empty("f32", count * math.floor(size[k] + 1))
    local each_line = { over = count, block = LINES }
    absorb:launch(each_line, depths, lines, lighting.exponent, seen:arguments(absorb))
    gather:launch(all, light, depths, lines, set.uses, lighting.samples, seen:arguments(gather))
    advance()
  end
end

-- With x and y swapped, lines along x follow y.
---@param v Volume
---@param sets LineSet[]
---@param lighting Lighting
---@param advance fun()
---@return Volume
local function sweep_along_x(v, sets, lighting, advance)
  local SWAP = { 2, 1, 3 }
  for _, set in ipairs(sets) do
    set.step, set.axis = { set.step[2], set.step[1], set.step[3] }, 2
  end
  local turned = kit.grid.new({ size = kit.vector.reorder(v.size, SWAP) })
  local swapped <close> = volume.permute(v, turned, SWAP)
  local seen <close> = medium.open(swapped, lighting.transfer)
  swapped:free()
  local light <close> = volume.zeros(swapped.grid, "f32")
  sweep_sets(light, seen, sets, lighting, advance)
  return volume.permute(light, v.grid, SWAP)
end

---@param v Volume
---@param lighting Lighting
---@return Volume
function occlusion.sweep(v, lighting)
  local along_x, others = line_sets(lighting.steps)
  local progress <close>, done = kit.progress("ambient occlusion", #along_x + #others), 0
  local function advance()
    done = done + 1
    if done % 16 == 0 then -- the bar should show work done, not work queued
      vox.sync()
    end
    progress:update(done)
  end
  local light = #along_x > 0 and sweep_along_x(v, along_x, lighting, advance)
    or volume.zeros(v.grid, "f32")
  local seen <close> = medium.open(v, lighting.transfer)
  sweep_sets(light, seen, others, lighting, advance)
  return finish(light, seen, lighting)
end

return occlusion
