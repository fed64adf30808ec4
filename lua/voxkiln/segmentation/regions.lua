-- Labelled regions, and tables on the device that have a row for each: see
-- templates/segmentation/regions.cuh.
local array = require("voxkiln.array")
local class = require("voxkiln.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.dtype")
local errors = require("voxkiln.errors")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local scan = require("voxkiln.scan")
local statistics = require("voxkiln.statistics")
local volume = require("voxkiln.volume")
local worklist = require("voxkiln.worklist")

local regions = {}

regions.HIGHEST_LABEL = (1 << 32) - 1
local STACK = { 32, 30, 8 } -- the voxels of a warp
local FIRST_GUESS = 1 << 22 -- labels; higher ones cost a second pass

-- `v` as u32. Close it when done.
---@param v Volume
---@param what string its name in a message
---@return Volume
function regions.as_labels(v, what)
  local info = dtype.info[v.dtype]
  if info.is_float then
    errors.fail(
      '%s must be integers, not %s; use label, or astype{dtype="u32"} if they are labels already',
      what,
      v.dtype
    )
  elseif info.is_signed or info.size == 8 then
    local range = statistics.summarize(v)
    if range.min < 0 or range.max > regions.HIGHEST_LABEL then
      local found = core.format_number(range.min < 0 and range.min or range.max)
      errors.fail("%s must be from 0 to %d, but one is %s", what, regions.HIGHEST_LABEL, found)
    end
  end
  return v:astype({ dtype = "u32" })
end

---@class Regions
---@field labels Volume
---@field present Array
---@field before Array
---@field count integer
local Regions = {}
Regions.__index = Regions

function Regions:__close()
  self.labels:free()
  self.present:free()
  self.before:free()
end

---@return table<string, Kernel>
local function kernels()
  return kernel.builtin("segmentation/regions", {})
end

---@param labels Volume
---@param highest integer
---@return Array present
local function mark_present(labels, highest)
  local present, shape = array.zeros("u32", highest // 32 + 1), launch.elements(labels.voxels)
  local beyond <close> = array.zeros("u32", 1)
  kernels().mark_present:launch(shape, present, #present, beyond, labels, labels.voxels)
  highest = math.floor(core.array_get(beyond, 0))
  if highest == 0 then
    return present
  end
  present:free()
  return mark_present(labels, highest)
end

-- Takes over `labels`, which are u32. Close the result when done.
---@param labels Volume
---@return Regions
function regions.of(labels)
  local present = mark_present(labels, math.min(labels.voxels, FIRST_GUESS))
  local before = array.empty("u32", #present)
  kernels().count_present:launch(launch.elements(#present), before, present, #present)
  local self = { labels = labels, present = present, before = before }
  self.count = scan.exclusive(before)
  return setmetatable(self, Regions)
end

-- A zeroed table with a row of `words` u64 for each region.
---@param words integer
---@return Array
function Regions:table(words)
  return array.zeros("u64", words * math.max(self.count, 1))
end

-- Launches a kernel that calls sum_regions.
---@param k Kernel
---@param sums Array
---@param ... any
function Regions:sum(k, sums, ...)
  local size = self.labels.size
  local shape = { grid = worklist.count_tiles(size, STACK), block = STACK[1] }
  k:launch(shape, sums, self.labels, size, self.present, self.before, ...)
end

-- A table of each region's voxels.
---@return Array
function Regions:sizes()
  local counts = self:table(1)
  self:sum(kernels().count_voxels, counts)
  return counts
end

-- A table with 1 for each region that touches a face across one of `axes`. A 2D image has no faces
-- across z.
---@param axes string such as "xy"
---@return Array
function Regions:touching(axes)
  local touches, labels = self:table(1), self.labels
  local size = labels.size
  for axis, name in ipairs({ "x", "y", "z" }) do
    if axes:find(name) and (axis < 3 or size.z > 1) then
      local shape = launch.elements(2 * labels.voxels // size[axis])
      kernels().mark_faces:launch(shape, touches, labels, size, self.present, self.before, axis - 1)
    end
  end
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
  kernels().keep:launch(
    launch.elements(out.voxels),
    o.as_labels and out or false,
    not o.as_labels and out,
    labels,
    out.voxels,
    self.present,
    self.before,
    values,
    o.least or 0,
    o.most or math.maxinteger,
    o.background or 0
  )
  return out
end

-- Gives each voxel values[its label], or 0.
---@param labels Volume u32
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
  local out, k = volume.empty(labels.grid, name), kernel.builtin("segmentation/paint", { T = name })
  k.paint:launch(launch.elements(out.voxels), out, labels, out.voxels, sorted, colours, #keys)
  return out
end

---@param label any
---@return integer
function regions.check_label(label)
  local whole = math.type(label) and math.tointeger(label)
  if not whole or whole < 0 or whole > regions.HIGHEST_LABEL then
    local given = class.describe(label)
    errors.fail("a label must be a whole number from 0 to %d, not %s", regions.HIGHEST_LABEL, given)
  end
  return whole --[[@as integer]]
end

return regions
