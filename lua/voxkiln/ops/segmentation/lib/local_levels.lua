-- Levels from the box around each voxel: see templates/segmentation/local_threshold.cu.
local kit = require("voxkiln.kit")
local levels = require("lib.levels")
local array, dtype, launch = kit.array, kit.dtype, kit.launch

local LARGEST_BOX = 1 << 30 -- its sums still hold 16-bit values exactly
local SCRATCH_BYTES = 8 -- a voxel, which sets how many planes are summed at a time
local BUSY_THREADS, SHORTEST_PIECE = 1 << 16, 32 -- with fewer lines, they are cut into pieces
local ROWS = 8 -- in a block along x
local SAMPLES = 1 << 14 -- pairs of neighbours, which show whether the fixed point is too coarse

---@class LocalOptions
---@field radius Vector
---@field method "mean"|"sauvola"
---@field offset number
---@field k? number
---@field range? number[]
---@field dark? boolean
---@field border? string
---@field mask? Volume
---@field levels boolean

-- What every slab shares.
---@class LocalPlan
---@field kernels table<string, Kernel>
---@field words integer the u64 of a Sums
---@field radius Vector
---@field border integer
---@field fixed {centre: number, scale: number}
---@field is_exact boolean the fixed point holds every value
---@field rule table the template's Rule
---@field dtype string of the result

---@param v Volume
---@param o LocalOptions
---@return Vector radius
---@return integer voxels
local function box_of(v, o)
  local radius = kit.vector.build(function(axis)
    return v.size[axis] > 1 and o.radius[axis] or 0
  end)
  local voxels = (2 * radius.x + 1) * (2 * radius.y + 1) * (2 * radius.z + 1)
  if voxels > LARGEST_BOX then
    kit.fail("a box may have 2^30 voxels, but radius %s gives %d", radius, voxels)
  elseif voxels == 1 and v.voxels > 1 then
    kit.fail("radius %s leaves each voxel alone in its box; it must exceed the objects'", o.radius)
  end
  return radius, voxels
end

---@param o LocalOptions
local function check_method(o)
  for _, name in ipairs({ "k", "range", "dark" }) do
    if o.method ~= "sauvola" and o[name] ~= nil then
      kit.fail('%s is for method="sauvola", but the method is %s', name, o.method)
    end
  end
  if o.range and o.range[1] == o.range[2] then
    kit.fail("range must go from black to white, but both are %s", o.range[1])
  end
end

-- The finest fixed point whose sums over a box cannot overflow. Its step is a power of two.
---@param low number
---@param high number
---@param voxels integer
---@param is_squared boolean
---@return {centre: number, scale: number}
local function fixed_point(low, high, voxels, is_squared)
  local box_bits = math.ceil(math.log(voxels, 2))
  local bits = math.min(is_squared and (62 - box_bits) // 2 or 52 - box_bits, 30)
  local half = high / 2 - low / 2
  local power = half > 0 and math.min(bits - math.ceil(math.log(half, 2)), 1000) or 0
  return { centre = low / 2 + high / 2, scale = 2.0 ^ power }
end

---@param v Volume
---@param o LocalOptions
---@return LocalPlan
local function plan_for(v, o)
  check_method(o)
  local is_sauvola, radius, voxels = o.method == "sauvola", box_of(v, o)
  local low, high, valid = levels.range(v, o.mask)
  if math.abs(low) == math.huge then
    kit.fail("every voxel is infinite")
  end
  local fixed, has_gaps = fixed_point(low, high, voxels, is_sauvola), valid < v.voxels
  local function scaled(value)
    return (value - fixed.centre) * fixed.scale
  end
  local black, white = table.unpack(o.range or { low, high })
  local border = o.border or is_sauvola and "mirror" or "reflect" -- as in scikit-image
  local params = { T = v.dtype, SQUARES = is_sauvola, GAPS = has_gaps }
  return {
    kernels = kit.kernels("segmentation/local_threshold", params),
    words = 1 + (is_sauvola and 1 or 0) + (has_gaps and 1 or 0),
    radius = radius,
    border = kit.border.arguments({ border = border }, v.dtype),
    fixed = fixed,
    is_exact = not dtype.info[v.dtype].is_float and fixed.scale >= 2,
    rule = {
      voxels = voxels,
      offset = o.offset * fixed.scale,
      k = o.k or 0.2,
      toward = scaled(o.dark == false and white or black),
      per_spread = white > black and 2 / (scaled(white) - scaled(black)) or 0,
    },
    dtype = o.levels and dtype.real(v.dtype) or "u8",
  }
end

-- The template's Slide and its launch, for `count` places from `first` on along y or z.
---@param plan LocalPlan
---@param size integer[]
---@param axis integer
---@param first integer
---@param count integer
---@return Shape
---@return table
local function slide(plan, size, axis, first, count)
  local inner, outer = size[1] * (axis == 3 and size[2] or 1), axis == 3 and 1 or size[3]
  local radius = plan.radius[axis]
  local piece = launch.divide_up(count, launch.divide_up(BUSY_THREADS, inner * outer))
  piece = math.max(piece, SHORTEST_PIECE, 2 * radius)
  local window = { length = size[axis], radius = radius, border = plan.border }
  return launch.tiles({ inner, count, outer }, { launch.THREADS, piece, 1 }),
    { window = window, inner = inner, first = first, count = count, piece = piece }
end

-- Fills the planes of `out`, which begin `skip` planes into the source.
---@param out Volume
---@param source table the template's Source
---@param skip integer
---@param plan LocalPlan
local function apply(out, source, skip, plan)
  local size, depth, kernels = source.values.size, out.size.z, plan.kernels
  local step = launch.divide_up(depth * SCRATCH_BYTES, 16 * plan.words)
  local columns <close> = array.empty("u64", plan.words * size.x * size.y * step)
  local sheets <close> = array.empty("u64", #columns)
  local row = { length = size.x, radius = plan.radius.x, border = plan.border }
  local is_mask = plan.dtype == "u8"
  kit.in_batches("local_threshold", depth, step, function(z, planes)
    local shape, along = slide(plan, size, 3, skip + z, planes)
    kernels.along_z:launch(shape, columns, source, along)
    shape, along = slide(plan, { size.x, size.y, planes }, 2, 0, size.y)
    kernels.along_y:launch(shape, sheets, columns, along)
    local rows, plane = size.y * planes, size.x * size.y
    local results = { mask = is_mask and out, levels = not is_mask and out, first = z * plane }
    kernels.along_x:launch({ grid = launch.divide_up(rows, ROWS) }, results, sheets, source,
      (skip + z) * plane, rows, row, plan.rule)
  end)
end

-- Warns if a few extreme values leave the fixed point too few steps for the rest.
---@param source table
---@param plan LocalPlan
local function check_resolution(source, plan)
  local counts <close>, voxels = array.zeros("u32", 2), source.values.voxels
  local samples = math.min(SAMPLES, voxels)
  plan.kernels.count_merged:launch(launch.elements(samples), counts, source, voxels, samples)
  local differing, merged = table.unpack(array.to_list(counts))
  if 2 * merged > differing then
    kit.warn_once("the range of values is so wide that differences below %.2g are lost, and most "
      .. "neighbours differ by hardly more; leave extreme values out with mask=",
      1 / plan.fixed.scale)
  end
end

---@param v Volume
---@param o LocalOptions
---@return Volume
return function(v, o)
  local plan = plan_for(v, o)
  local job = { label = "local_threshold", inputs = { v, o.mask or false }, halo = plan.radius.z }
  function job.memory(depth)
    local plane, results = v.size.x * v.size.y, dtype.info[plan.dtype].size * depth
    local masked = o.mask and depth + 2 * plan.radius.z or 0
    return plane * (results + masked + SCRATCH_BYTES * depth + 16 * plan.words), plane * results
  end

  function job.run(slab, part, mask)
    local inside <close> = kit.volume.as_mask(mask or nil)
    local source = { values = part, mask = inside, fixed = plan.fixed }
    local out = kit.volume.empty(slab.grid, plan.dtype)
    apply(out, source, slab.skip, plan)
    if not plan.is_exact then
      check_resolution(source, plan)
    end
    return out
  end

  return (kit.map_slabs(job))
end
