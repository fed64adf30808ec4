-- What the operations share that find or apply grey levels.
local kit = require("voxkiln.kit")

local levels = {}

local FLOAT_BINS, INTEGER_BINS = 256, 1 << 16
local EXACT = 1 << 51 -- a double holds the edges between integers up to here

---@type Parameter
levels.bins = { type = "integer", range = { 2, 1 << 20 }, optional = true, help = "how many" }

-- The value of the type that parts its values as `level` does. For floats it is the nearest, as in
-- NumPy, so that a voxel set to 0.1 is not above 0.1.
---@param level number?
---@param name string
---@return number? bound nil if there is no level, or it lies beyond an integer type's range
function levels.in_type(level, name)
  local info = kit.dtype.info[name]
  if level and info.is_float then
    return (string.unpack(info.pack, string.pack(info.pack, level)))
  end
  return level and kit.dtype.spans(name, level) and math.floor(level) or nil
end

-- The lowest and the highest value, which are finite unless equal, and how many voxels count.
---@param v Volume
---@param mask Volume?
---@return number low
---@return number high
---@return integer valid
function levels.range(v, mask)
  local summary = kit.summarize(v, mask)
  local low, high = summary.min, summary.max
  if summary.valid == 0 then
    kit.fail("there is nothing to part: the mask is empty, or every voxel in it is NaN")
  elseif low ~= high and (low == -math.huge or high == math.huge) then
    kit.fail("the volume has infinite values; leave them out with mask=")
  end
  return low, high, summary.valid
end

-- The counts from `low` to `high`, in scikit-image's bins. The function gives the level that stands
-- for a bin, or for a place between two: a float bin's centre, or an integer bin's last value.
---@param v Volume
---@param low number
---@param high number
---@param o {mask: Volume?, bins: integer?}
---@return integer[] counts
---@return fun(bin: number): number level_of
function levels.histogram(v, low, high, o)
  if kit.dtype.info[v.dtype].is_float or low < -EXACT or high > EXACT then
    local counts, edges =
      v:histogram({ bins = o.bins or FLOAT_BINS, range = { low, high }, mask = o.mask })
    return counts, function(bin)
      local from, to = edges[math.floor(bin)], edges[math.floor(bin) + 1]
      return from / 2 + to / 2 + bin % 1 * (to - from)
    end
  end
  local values = high + 1.0 - low
  local width = math.ceil(values / (o.bins or INTEGER_BINS))
  local bins = math.ceil(values / width)
  local range = { low - 0.5, low - 0.5 + 1.0 * bins * width }
  return v:histogram({ bins = bins, range = range, mask = o.mask }), function(bin)
    return low + math.floor(bin) * width - 1
  end
end

return levels
