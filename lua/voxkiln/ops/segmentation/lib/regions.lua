-- Labelled regions, and tables on the device that have a row for each: see
-- templates/segmentation/regions.cuh.
local kit = require("voxkiln.kit")
local array, dtype, launch, volume = kit.array, kit.dtype, kit.launch, kit.volume

local regions = {}

regions.HIGHEST_LABEL = (1 << 32) - 1
local STACK = { 32, 30, 8 } -- the voxels of a warp
local FIRST_GUESS = 1 << 22 -- labels; higher ones cost a second pass

---@param v Volume
---@param what string its name in a message
function regions.check_labels(v, what)
  local info = dtype.info[v.dtype]
  if info.is_float then
    kit.fail(
      '%s must be integers, not %s; use label, or astype{dtype="u32"} if they are labels already',
      what, v.dtype)
  elseif info.is_signed or info.size == 8 then
    local range = kit.summarize(v)
    if range.min < 0 or range.max > regions.HIGHEST_LABEL then
      local found = kit.format_number(range.min < 0 and range.min or range.max)
      kit.fail("%s must be from 0 to %d, but one is %s", what, regions.HIGHEST_LABEL, found)
    end
  end
end

-- `v` as u32. Close it when done.
---@param v Volume
---@param what string its name in a message
---@return Volume
function regions.as_labels(v, what)
  regions.check_labels(v, what)
  return v:astype({ dtype = "u32" })
end

---@class Regions
---@field labels Volume
---@field present Array
---@field before Array
---@field count integer
---@field z integer where the labels begin, if they are a slab
---@field depth integer the planes that count; a slab may have one more
---@field planes integer of the whole volume
---@field __close function
local Regions = kit.memory.owner("labels", "present", "before")
regions.Regions = Regions

---@return table<string, Kernel>
function regions.kernels()
  return kit.kernels("segmentation/regions")
end

-- Sets the bit of each label. Returns the highest that has none, or 0.
---@param present Array
---@param labels Volume
---@return integer
function regions.mark_present(present, labels)
  local beyond <close> = array.zeros("u32", 1)
  local k, count = regions.kernels().mark_present, labels.voxels
  k:launch(launch.elements(count), present, #present, beyond, labels, count)
  return math.floor(array.get(beyond, 0))
end

---@param labels Volume
---@param highest integer
---@return Array present
local function find_present(labels, highest)
  local present = array.zeros("u32", highest // 32 + 1)
  highest = regions.mark_present(present, labels)
  if highest == 0 then
    return present
  end
  present:free()
  return find_present(labels, highest)
end

-- Takes over both.
---@param labels Volume
---@param present Array
---@return Regions
function regions.listed(labels, present)
  local before, planes = array.empty("u32", #present), labels.size.z
  regions.kernels().count_present:launch(launch.elements(#present), before, present, #present)
  local self = { labels = labels, present = present, before = before }
  self.count, self.z, self.depth, self.planes = kit.prefix_sum(before), 0, planes, planes
  return setmetatable(self, Regions)
end

-- Takes over `labels`, which are u32. Close the result when done.
---@param labels Volume
---@return Regions
function regions.of(labels)
  return regions.listed(labels, find_present(labels, math.min(labels.voxels, FIRST_GUESS)))
end

-- The regions of a user's labels, which are read in slabs if they or `other` are streamed. Close
-- the result when done.
---@param v Volume
---@param other? Volume
---@return Regions
function regions.find(v, other)
  if v.streamed or (other and other.streamed) then
    return require("streamed.regions").of(v)
  end
  return regions.of(regions.as_labels(v, "labels"))
end

-- The same rows, for the labels of a slab. It owns nothing.
---@param labels Volume
---@param slab Slab
---@param planes integer
---@return Regions
function Regions:in_slab(labels, slab, planes)
  local part = { labels = labels, present = self.present, before = self.before, count = self.count }
  part.z, part.depth, part.planes = slab.z, slab.depth, planes
  return setmetatable(part, Regions)
end

-- In memory, they are all one batch.
---@param _ integer
---@param visit fun(batch: Regions)
function Regions:in_batches(_, visit)
  visit(self)
end

-- A zeroed table with a row of `words` u64 for each region.
---@param words integer
---@return Array
function Regions:table(words)
  return array.zeros("u64", words * math.max(self.count, 1))
end

-- Launches the kernel sum_WHAT, which calls sum_regions. For ranks there must be a merge_WHAT too.
---@param kernels table<string, Kernel>
---@param what string
---@param sums Array
---@param ... any its last arguments
function Regions:sum(kernels, what, sums, ...)
  local k, size, depth = kernels["sum_" .. what], self.labels.size, self.depth
  local shape = { grid = launch.count_tiles({ size.x, size.y, depth }, STACK), block = STACK[1] }
  k:launch(shape, sums, self.labels, size, { self.z, depth }, self.present, self.before, ...)
end

-- A table of each region's voxels.
---@return Array
function Regions:sizes()
  local counts = self:table(1)
  self:sum(regions.kernels(), "counts", counts)
  return counts
end

-- Where the volume's faces across `axis` are among the labels: twice the same if a slab has one,
-- and nil if it has none. A 2D image has no faces across z.
---@param axis integer
---@return integer[]?
function Regions:faces(axis)
  local last = self.labels.size[axis] - 1
  local has_first, has_last = self.z == 0, self.z + last == self.planes - 1
  if axis < 3 then
    return { 0, last }
  elseif self.planes > 1 and (has_first or has_last) then
    return { has_first and 0 or last, has_last and last or 0 }
  end
end

-- A table that is not 0 for each region that touches a face across one of `axes`.
---@param axes string
---@param touches? Array to add to
---@return Array
function Regions:touching(axes, touches)
  touches = touches or self:table(1)
  local k, labels = regions.kernels().mark_faces, self.labels
  for axis, name in ipairs({ "x", "y", "z" }) do
    local faces = axes:find(name) and self:faces(axis)
    if faces then
      local shape = launch.elements(2 * labels.voxels // labels.size[axis])
      k:launch(shape, touches, labels, labels.size, self.present, self.before, axis - 1, faces)
    end
  end
  return touches
end

-- The same for each region that has a voxel where `mask` is 0.
---@param mask Volume
---@param touches? Array
---@return Array
function Regions:outside(mask, touches)
  touches = touches or self:table(1)
  local inside <close>, count = volume.as_mask(mask), mask.voxels
  local k, shape = regions.kernels().mark_outside, launch.elements(count)
  k:launch(shape, touches, self.labels, count, self.present, self.before, inside)
  return touches
end

---@class Keeping
---@field least? integer
---@field most? integer
---@field as_labels? boolean otherwise the result is a mask
---@field background? integer what the mask has where the label is 0

-- The regions whose row of `values` lies in a range.
---@param values Array
---@param o Keeping
---@return Volume
function Regions:keep(values, o)
  local labels = self.labels
  local out = volume.empty(labels.grid, o.as_labels and "u32" or "u8")
  regions.kernels().keep:launch(launch.elements(out.voxels), o.as_labels and out or false,
    not o.as_labels and out, labels, out.voxels, self.present, self.before, values, o.least or 0,
    o.most or math.maxinteger, o.background or 0)
  return out
end

-- Gives each voxel values[its label], or 0.
---@param labels Volume that have been checked
---@param values table<integer, number>
---@param name string the result's type
---@return Volume
function regions.paint(labels, values, name)
  local keys, list = {}, {}
  for label in pairs(values) do
    keys[#keys + 1] = regions.check_label(label)
  end
  table.sort(keys)
  for i, label in ipairs(keys) do
    list[i] = values[label]
  end
  local sorted <close> = array.from_list("u32", keys)
  local colours <close> = array.from_list(name, list)
  local k = kit.kernels("segmentation/paint", { T = name }).paint
  local job = { label = "paint", inputs = { labels }, memory = 4 + dtype.info[name].size }
  function job.run(_, part)
    local own <close> = part:astype({ dtype = "u32" })
    local out = volume.empty(part.grid, name)
    k:launch(launch.elements(out.voxels), out, own, out.voxels, sorted, colours, #keys)
    return out
  end
  return (kit.map_slabs(job))
end

---@param label any
---@return integer
function regions.check_label(label)
  local whole = math.type(label) and math.tointeger(label)
  if not whole or whole < 0 or whole > regions.HIGHEST_LABEL then
    local given = kit.class.describe(label)
    kit.fail("a label must be a whole number from 0 to %d, not %s", regions.HIGHEST_LABEL, given)
  end
  return whole --[[@as integer]]
end

return regions
