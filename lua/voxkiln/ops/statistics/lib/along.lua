-- sum, mean, min and max, of everything or along an axis.
local Totals = require("lib.totals")
local kit = require("voxkiln.kit")

local along = {}

---@alias Statistic "sum"|"mean"|"min"|"max"

local OPERATIONS = { sum = "SUM", mean = "SUM", min = "MIN", max = "MAX" }

along.options = {
  mask = kit.options.mask,
  axis = { type = "axis", optional = true, help = "gives an image, of each line along this" },
}

along.results = {
  { type = "number|volume", chosen_by = "axis", help = "a number, or with axis an image" },
}

---@param size Vector
---@param axis string
---@return Lengths
function along.lengths(size, axis)
  local inner = axis == "x" and 1 or axis == "y" and size.x or size.x * size.y
  local outer = axis == "z" and 1 or axis == "y" and size.z or size.y * size.z
  return { outer = outer, length = size[axis], inner = inner }
end

---@param totals Totals
---@param name Statistic
---@param dtype string of the voxels
---@param count integer
---@return Array
local function finish(totals, name, dtype, count)
  local info = kit.dtype.info[dtype]
  local widens = name == "sum" and not info.is_float and info.size < 8
  local out =
    kit.array.empty(name == "mean" and kit.dtype.real(dtype) or widens and "i64" or dtype, count)
  totals.kernels.finish:launch(kit.launch.elements(count), name ~= "mean" and out,
    name == "mean" and out, totals.array, count, totals.parts)
  return out
end

-- Along x or y, each slab gives some rows of the image.
---@param v Volume
---@param mask Volume?
---@param name Statistic
---@param axis string
---@return Array
local function within_slabs(v, mask, name, axis)
  local whole = along.lengths(v.size, axis)
  local job = { label = name, inputs = { v, mask } }
  job.memory = 2 + (Totals.bytes(v.dtype) + 8) / whole.length -- parts add under a byte
  function job.run(_, part, part_mask)
    local own = along.lengths(part.size, axis)
    local totals <close> = Totals.new(v, OPERATIONS[name], whole, own.outer * own.inner)
    totals:add(part, part_mask, own)
    return finish(totals, name, v.dtype, own.outer * own.inner)
  end
  return kit.array.concat(kit.gather_slabs(job))
end

-- Along z, each slab adds to the same totals.
---@param v Volume
---@param mask Volume?
---@param name Statistic
---@return Array
local function across_slabs(v, mask, name)
  local whole, is_streamed = along.lengths(v.size, "z"), v.streamed or mask and mask.streamed
  if is_streamed then
    whole.length = 1 -- so that there is one part, which takes the least memory
  end
  local totals <close> = Totals.new(v, OPERATIONS[name], whole, whole.inner)
  local function add(_, part, part_mask)
    totals:add(part, part_mask, along.lengths(part.size, "z"))
  end
  kit.gather_slabs({ label = name, inputs = { v, mask }, memory = 1, run = add })
  if is_streamed then
    totals:join_ranks()
  end
  return finish(totals, name, v.dtype, whole.inner)
end

-- The `run` of an operation.
---@param name Statistic
---@return fun(v: Volume, o: {mask: Volume?, axis: string?}): number|Volume
function along.run(name)
  return function(v, o)
    if not o.axis then
      local summary = kit.summarize(v, o.mask)
      return name == "mean" and summary.sum / summary.valid or summary[name]
    elseif kit.class.of(v) == "array" then
      kit.fail("an array has no axes; make a volume of it with vox.volume{size=, data=}")
    end
    local pixels = (o.axis == "z" and across_slabs or within_slabs)(v, o.mask, name, o.axis)
    local unit = v.unit or o.mask and o.mask.unit
    return kit.volume.wrap(pixels, kit.grid.new({ unit = unit }, kit.grid.slice(v.grid, o.axis, 0)))
  end
end

return along
