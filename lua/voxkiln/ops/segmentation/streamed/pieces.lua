-- The connected components of a streamed mask. Each slab is labelled alone, seams.lua joins the
-- pieces, and a second pass labels each slab again, which is quicker than storing the first labels.
local components = require("lib.components")
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local seams = require("streamed.seams")

local pieces = {}

-- Bytes a voxel, where every other one starts a run, and what each row adds to that.
local WORK_BYTES, RESULT_BYTES, ROW_BYTES = 10, 4, 12
local EXTRA_PLANES = 2 -- the seam, and the labelling of its sections
local SLABS_A_RANK = 8 -- at least, for an even share and something to overlap

---@alias Weigh fun(found: Regions, other: Volume?): Array

-- How both passes cut the volume.
---@class Cutting
---@field inputs Volume[] the mask first
---@field depth integer
---@field work number bytes a voxel

---@param inputs Volume[]
---@return Cutting
local function cut(inputs)
  local size = inputs[1].size
  local work = WORK_BYTES + ROW_BYTES / size.x
  local bytes = 2 * kit.memory.voxel_bytes(inputs) + work + RESULT_BYTES -- so that passes overlap
  local share = kit.launch.divide_up(size.z, SLABS_A_RANK * select(2, kit.ranks.place()))
  local depth = math.min(kit.stream.depth(inputs[1], bytes, EXTRA_PLANES), share)
  return { inputs = inputs, depth = depth, work = work }
end

---@param cutting Cutting
---@param inputs Volume[]
---@param run fun(slab: Slab, ...: Volume): any
---@return Job
local function job(cutting, inputs, run)
  return {
    label = "labelling",
    inputs = inputs,
    stream = true,
    halo = { 0, 1 },
    depth = cutting.depth,
    memory = cutting.work,
    run = run,
  }
end

---@param cutting Cutting
---@param o ComponentOptions
---@param weigh? Weigh
---@return Pieces[]
local function find(cutting, o, weigh)
  local planes = cutting.inputs[1].size.z
  return kit.gather_slabs(job(cutting, cutting.inputs, function(slab, mask, other)
    local labels <close>, count = components.label(mask, o)
    local has_next = slab.z + slab.depth < planes
    local own = {
      count = count,
      first = slab.z > 0 and seams.sections(labels, 0, o.connectivity) or "",
      last = has_next and seams.sections(labels, slab.depth, o.connectivity) or "",
    }
    if weigh then
      local found <close> = regions.of(labels)
      local weights <close> = weigh(found:in_slab(labels, slab, planes), other)
      own.values = kit.array.read(weights, 0, 8 * count)
    end
    return own
  end))
end

-- The volume whose slabs `finish` makes from their labels and the values of their pieces.
---@param cutting Cutting
---@param o ComponentOptions
---@param all Pieces[]
---@param finish fun(labels: Volume, values: Array): Volume
---@return Volume
local function write(cutting, o, all, finish)
  return (
    kit.map_slabs(job(cutting, { cutting.inputs[1] }, function(slab, mask)
      local labels = components.label(mask, o)
      local values <close> = kit.array.from_bytes(all[slab.z // cutting.depth + 1].values, "u64")
      return finish(labels, values)
    end))
  )
end

---@param m Volume
---@param o ComponentOptions
---@return Volume labels
---@return integer count
function pieces.label(m, o)
  local cutting = cut({ m })
  local all = find(cutting, o)
  local count = seams.join(all)
  if count > regions.HIGHEST_LABEL then
    kit.fail("the mask has %d objects, beyond the limit of 2^32 - 1; crop it", count)
  end
  local function renumber(labels, numbers)
    seams.kernels().renumber:launch(kit.launch.elements(labels.voxels), labels, numbers,
      labels.voxels)
    return labels
  end
  return write(cutting, o, all, renumber), count
end

-- A mask of the components whose weight, summed over the slabs, lies in a range. `weigh` gets the
-- slab of `other` too.
---@param m Volume
---@param o ComponentOptions
---@param weigh Weigh
---@param keeping Keeping
---@param other? Volume
---@return Volume
function pieces.sift(m, o, weigh, keeping, other)
  local cutting = cut({ m, other })
  local all = find(cutting, o, weigh)
  seams.join(all)
  return write(cutting, o, all, function(labels, totals)
    local found <close> = regions.of(labels)
    return found:keep(totals, keeping)
  end)
end

return pieces
