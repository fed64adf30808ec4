local Totals = require("lib.totals")
local along = require("lib.along")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local vector = kit.vector

-- Along y, the rows are summed first, and then merged like the parts of one sum.
---@param size Vector
---@param axis string
---@return Lengths
local function lengths(size, axis)
  if axis == "x" then
    return { outer = 1, length = size.y * size.z, inner = size.x }
  end
  return axis == "y" and along.lengths(size, "x")
    or { outer = size.z, length = size.x * size.y, inner = 1 }
end

-- The sum and the count of each plane, in turn.
---@param v Volume
---@param mask Volume?
---@param axis string
---@return number[]
local function tally(v, mask, axis)
  local whole, all = lengths(v.size, axis), {}
  local job = { label = "profile", inputs = { v, mask } }
  job.memory = 2 + (Totals.bytes(v.dtype) + 16) / whole.length
  function job.run(slab, part, part_mask)
    local own, planes = lengths(part.size, axis), part.size[axis]
    local count = own.outer * own.inner
    local totals <close> = Totals.new(v, "SUM", axis == "x" and own or whole, count)
    local found <close> = kit.array.empty("f64", 2 * planes)
    totals:add(part, part_mask, own)
    totals.kernels.tally:launch(kit.launch.elements(planes), found, totals.array, planes,
      totals.parts * count // planes)
    return { skip = axis == "z" and 2 * slab.z or 0, numbers = kit.array.to_list(found) }
  end
  for _, part in ipairs(kit.gather_slabs(job)) do
    for i, number in ipairs(part.numbers) do
      all[part.skip + i] = (all[part.skip + i] or 0) + number
    end
  end
  return all
end

-- The first plane's place along the planes' normal, and the distance to the next.
---@param g Grid
---@param axis integer
---@return number
---@return number
local function positions(g, axis)
  local axes = g.direction
  local normal = vector.unit(vector.cross(axes[axis % 3 + 1], axes[(axis + 1) % 3 + 1]), "an axis")
  local slope = vector.dot(normal, axes[axis])
  return vector.dot(g.origin, normal) * (slope < 0 and -1 or 1), g.spacing[axis] * math.abs(slope)
end

vox.operation({
  name = "profile",
  summary = "The mean of each plane along an axis, such as porosity against depth.",
  description = [[
    The columns are the plane's `index`, its `position`, its `mean`, the `voxels` that counted, and
    the `unit` if there is one. A position is measured from the world's origin, at right angles to
    the planes, and rises with the index. NaN is left out. With no voxel left, the mean is NaN.
  ]],
  options = {
    axis = { type = "axis", default = "z", help = "along which the planes follow each other" },
    mask = kit.options.mask,
  },
  results = { "data table" },
  stream = true,
  example = [[
    local v = vox.volume{size={2, 1, 2}, spacing=5, data={0, 2, 6, 4}}
    local last = v:profile{axis="z"}[2]
    assert(last.position == 5 and last.mean == 5)
  ]],
  ---@param o {axis: string, mask: Volume?}
  run = function(v, o)
    local numbers, first, step = tally(v, o.mask, o.axis), positions(v.grid, vector.axes[o.axis])
    local columns = { index = {}, position = {}, mean = {}, voxels = {} }
    for i = 1, v.size[o.axis] do
      columns.index[i], columns.position[i] = i - 1, first + (i - 1) * step
      columns.mean[i] = numbers[2 * i - 1] / numbers[2 * i]
      columns.voxels[i] = math.floor(numbers[2 * i])
    end
    local t = kit.table.new({ "index", "position", "mean", "voxels" }, columns, v.size[o.axis])
    return t:with({ unit = v.unit or o.mask and o.mask.unit })
  end,
})
