-- Running sums or extremes along an axis, on the device. See templates/core/reduce.cu.
local kit = require("voxkiln.kit")
local launch = kit.launch

local ENOUGH_THREADS, MOST_PARTS = 1 << 18, 4096
local LEAST_STRETCH = 64 -- voxels for a thread, below which another part does not pay
local WARP = 32

-- The voxels as [outer][length][inner], where the length is what is reduced.
---@class Lengths
---@field outer integer
---@field length integer
---@field inner integer

---@class Totals
---@field kernels table<string, Kernel>
---@field array Array
---@field parts integer
---@field by_rows boolean
local Totals = kit.memory.owner("array")

---@param dtype string
---@return integer # of a Total, at most
function Totals.bytes(dtype)
  return (dtype == "i64" or dtype == "u64") and 24 or 16
end

-- How the work is split follows from the whole volume, so that slabs add in the same order.
---@param v Volume
---@param op "SUM"|"MIN"|"MAX"
---@param whole Lengths
---@param count integer of the results
---@return Totals
function Totals.new(v, op, whole, count)
  local by_rows = whole.inner == 1 and whole.length >= WARP
  local lanes = by_rows and WARP or 1
  local wanted = ENOUGH_THREADS // (whole.outer * whole.inner * lanes)
  local parts = math.max(math.min(wanted, whole.length // (LEAST_STRETCH * lanes), MOST_PARTS), 1)
  local kernels = kit.kernels("core/reduce", { T = v.dtype, OP = op })
  local array = kit.array.empty("u8", parts * count * (op == "SUM" and Totals.bytes(v.dtype) or 16))
  kernels.clear:launch(launch.elements(parts * count), array, parts * count)
  local totals = { kernels = kernels, array = array, parts = parts, by_rows = by_rows }
  return setmetatable(totals, Totals)
end

---@param v Volume in memory
---@param mask? Volume
---@param own Lengths of `v`
function Totals:add(v, mask, own)
  local inside <close> = kit.volume.as_mask(mask)
  local count = self.parts * own.outer * own.inner
  if self.by_rows then
    self.kernels.add_rows:launch(launch.threads(WARP * count), self.array, v, inside, own.outer,
      own.length, self.parts)
  else
    self.kernels.add_columns:launch(launch.threads(count), self.array, v, inside, own.outer,
      own.length, own.inner, self.parts)
  end
end

-- Takes in the other ranks' totals, as further parts.
function Totals:join_ranks()
  local arrays = kit.ranks.gather("a reduction", self.array)
  if #arrays > 1 then
    self.array, self.parts = kit.array.concat(arrays), self.parts * #arrays
  end
end

return Totals
