-- The regions of labels that are read in slabs. Tables stay on the device for the whole volume.
-- Each rank adds its slabs to its own, and then merges those of the others into it.
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local array, launch, volume = kit.array, kit.launch, kit.volume

local streamed = {}

local LABEL_BYTES = 4 -- a voxel, for a slab's copy as u32
local MESSAGE_ROWS = 1 << 18 -- that ranks exchange at a time
local FEWEST_ROWS = 32 -- in a batch: those of one word of `present`

---@class StreamedRegions: Regions
---@field is_batch? boolean some of its volume's labels are not among them
local Streamed = setmetatable({ __close = regions.Regions.__close }, { __index = regions.Regions })
Streamed.__index = Streamed

-- Merges the tables of the other ranks into `sums`.
---@param merge Kernel
---@param sums Array
---@param rows integer
---@param row_bytes integer
local function merge_ranks(merge, sums, rows, row_bytes)
  local own, count = kit.ranks.place()
  for first = 0, count > 1 and rows - 1 or -1, MESSAGE_ROWS do
    local length = math.min(MESSAGE_ROWS, rows - first)
    local messages = kit.ranks.gather("the merging of regions",
      array.read(sums, first * row_bytes, length * row_bytes))
    table.remove(messages, own + 1)
    for _, bytes in ipairs(messages) do
      local other <close> = array.from_bytes(bytes, sums.dtype)
      merge:launch(launch.elements(length), sums, other, first, length)
    end
  end
end

---@param present Array
---@param words integer
---@return Array
local function lengthen(present, words)
  local longer = array.zeros("u32", words)
  array.copy_bytes(longer, 0, present, 0, 4 * #present)
  present:free()
  return longer
end

---@param v Volume
---@return Array
local function find_present(v)
  local present = array.zeros("u32", 1)
  kit.gather_slabs({
    label = "finding labels",
    inputs = { v },
    memory = LABEL_BYTES,
    ---@param slab Volume
    run = function(_, slab)
      local labels <close> = slab:astype({ dtype = "u32" })
      local beyond = regions.mark_present(present, labels)
      if beyond > 0 then
        present = lengthen(present, beyond // 32 + 1)
        regions.mark_present(present, labels)
      end
    end,
  })
  local lengths = kit.ranks.gather("finding labels", #present)
  present = lengthen(present, math.max(table.unpack(lengths)))
  merge_ranks(regions.kernels().merge_present, present, #present, 4)
  return present
end

-- `v` may have any integer type. Close the result when done.
---@param v Volume
---@return StreamedRegions
function streamed.of(v)
  regions.check_labels(v, "labels")
  return setmetatable(regions.listed(volume.share(v), find_present(v)), Streamed) --[[@as any]]
end

-- The word of `present` after the last that a batch from word `first` can take.
---@param first integer
---@param most integer rows
---@return integer
function Streamed:end_of_batch(first, most)
  local function rows_before(word)
    return word < #self.before and array.get(self.before, word) or self.count
  end
  local low, high, limit = first + 1, #self.before, rows_before(first) + most
  while low < high do
    local middle = (low + high + 1) // 2
    if rows_before(middle) <= limit then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

-- Calls `visit` with the regions in order, as many at a time as there is room for.
---@param row_bytes integer that `visit` needs for each
---@param visit fun(batch: Regions)
function Streamed:in_batches(row_bytes, visit)
  local most = math.max((kit.stream.common_room() - 8 * #self.present) // row_bytes, FEWEST_ROWS)
  if self.count <= most then
    return visit(self)
  end
  local first = 0
  while first < #self.present do
    local stop = self:end_of_batch(first, most)
    local present = array.zeros("u32", #self.present)
    array.copy_bytes(present, 4 * first, self.present, 4 * first, 4 * (stop - first))
    local batch <close> = setmetatable(regions.listed(volume.share(self.labels), present), Streamed)
    batch.is_batch = true
    visit(batch)
    first = stop
  end
end

-- A slab's labels as u32, with no others than these regions'.
---@param slab Volume
---@return Volume
function Streamed:own_labels(slab)
  local labels = slab:astype({ dtype = "u32" })
  if self.is_batch then
    local count = labels.voxels
    regions.kernels().clear_absent:launch(launch.elements(count), labels, count, self.present)
  end
  return labels
end

-- Calls `add` with the regions in each slab of this rank, and with its part of `other`.
---@param other Volume?
---@param add fun(part: Regions, other: Volume?)
function Streamed:each_slab(other, add)
  kit.gather_slabs({
    label = "measuring",
    inputs = { self.labels, other },
    halo = { 0, 1 },
    stream = true,
    memory = LABEL_BYTES,
    ---@param part Volume
    run = function(slab, part, other_part)
      local labels <close> = self:own_labels(part)
      add(self:in_slab(labels, slab, self.planes), other_part or nil)
    end,
  })
end

---@param kernels table<string, Kernel>
---@param what string
---@param sums Array
---@param ... any nothing, or one value; a volume is read in slabs too
function Streamed:sum(kernels, what, sums, ...)
  local extra = { ... }
  self:each_slab(kit.class.of(extra[1]) == "volume" and extra[1] or nil, function(part, other)
    part:sum(kernels, what, sums, table.unpack(other and { other } or extra))
  end)
  merge_ranks(kernels["merge_" .. what], sums, self.count, 8 * #sums // math.max(self.count, 1))
end

-- The table that `mark` makes of each slab and its part of `other`.
---@param other Volume?
---@param mark fun(part: Regions, other: any, touches: Array)
---@return Array
function Streamed:marks(other, mark)
  local touches = self:table(1)
  self:each_slab(other, function(part, other_part)
    mark(part, other_part, touches)
  end)
  merge_ranks(regions.kernels().merge_counts, touches, self.count, 8)
  return touches
end

function Streamed:touching(axes)
  return self:marks(nil, function(part, _, touches)
    part:touching(axes, touches)
  end)
end

function Streamed:outside(mask)
  return self:marks(mask, regions.Regions.outside)
end

---@param values Array
---@param o Keeping
---@return Volume
function Streamed:keep(values, o)
  local job = {
    label = "selecting", inputs = { self.labels }, stream = true, memory = 2 * LABEL_BYTES,
  }
  function job.run(slab, part)
    local labels <close> = self:own_labels(part)
    return self:in_slab(labels, slab, self.planes):keep(values, o)
  end
  return (kit.map_slabs(job))
end

return streamed
