-- A layer's voxels: a volume in memory, or the levels of one on disk, of which it reads only what
-- is asked for.
local kit = require("voxkiln.kit")
local volume = require("voxkiln.values.volume")
local vector = kit.vector

local voxels = {}

local MOST_READ = 1 << 25 -- voxels, at once
local FEWEST_PLANES = 16 -- in a read, unless they are thinned out

-- Between the parts of long work. It serves other requests, and ends this one if it is stale.
---@alias Pause fun()

---@class ViewRegion
---@field level? integer
---@field from integer[]
---@field last integer[]
---@field step integer[]
---@field held? Volume

-- What is replaced here is left to the collector, as a paused request may be using it.
---@class Voxels
---@field open fun(level: integer, time: integer): Volume
---@field levels integer
---@field times integer
---@field time integer
---@field unit? string that the levels are converted to
---@field scale? number by which that multiplies their lengths
---@field kept table<any, any> whatever has been made of this time point
local Voxels = {}
Voxels.__index = Voxels

---@param open fun(level: integer, time: integer): Volume
---@param levels? integer
---@param times? integer
---@return Voxels
function voxels.new(open, levels, times)
  local fields = { open = open, levels = levels or 1, times = times or 1, time = 0, kept = {} }
  return setmetatable(fields, Voxels)
end

---@param v Volume
---@return Voxels
function voxels.of(v)
  return voxels.new(function()
    return v
  end)
end

---@param time integer beyond the last, that one stays
function Voxels:go_to(time)
  time = math.min(time, self.times - 1)
  if time ~= self.time then
    self.time, self.kept = time, {}
  end
end

-- What `make` returned the first time that it was asked for, at this time point.
---@generic T
---@param key any
---@param make fun(): T
---@return T
function Voxels:keep(key, make)
  local kept = self.kept
  kept[key] = kept[key] or make()
  return kept[key]
end

---@param level integer from 0, the finest
---@return Volume
function Voxels:level(level)
  return self:keep(level, function()
    local v = self.open(level, self.time)
    local g = self.unit and v.unit and kit.grid.convert(v.grid, self.unit) or v.grid
    self.scale = g.spacing.x / v.spacing.x
    return kit.volume.share(v, g)
  end)
end

---@param v Volume
---@param most integer
---@return integer # no more voxels than that, and than memory easily holds
local function affordable(v, most)
  return math.max(math.min(most, kit.memory.room() // (8 * kit.dtype.info[v.dtype].size)), 1)
end

---@param region ViewRegion
---@return Vector
local function counts_of(region)
  return vector.build(function(axis)
    return (region.last[axis] - region.from[axis]) // region.step[axis] + 1
  end)
end

-- Thins a region out along its finest axes, until it has at most so many voxels.
---@param region ViewRegion
---@param spacing Vector
---@param most integer
local function thin_out(region, spacing, most)
  local counts, step = counts_of(region), region.step
  while 1.0 * counts.x * counts.y * counts.z > most do
    local finest
    for axis = 1, 3 do
      local is_finer = not finest or step[axis] * spacing[axis] < step[finest] * spacing[finest]
      finest = counts[axis] > 1 and is_finer and axis or finest
    end
    step[finest] = step[finest] + 1 + step[finest] // 8
    counts = counts_of(region)
  end
end

-- The boxes to read for a region. Planes that are skipped are not read, unless a chunk has them.
---@param v Volume
---@param region ViewRegion
---@return table[]
local function boxes_of(v, region)
  local counts, step, boxes = counts_of(region), region.step, {}
  local together = assert(volume.store(v)).chunk_depth or 1
  local planes = step[3] > together and 1 or math.max(together, FEWEST_PLANES) // step[3]
  planes = math.min(planes, counts[3])
  local per_row = counts[1] * step[1] * step[2] * ((planes - 1) * step[3] + 1)
  local rows = math.max(affordable(v, MOST_READ) // per_row, 1)
  for z = 0, counts[3] - 1, planes do
    for y = 0, counts[2] - 1, rows do
      local box = { at = { 0, y, z }, from = {}, size = {} }
      box.counts = { counts[1], math.min(rows, counts[2] - y), math.min(planes, counts[3] - z) }
      for axis = 1, 3 do
        box.from[axis] = region.from[axis] + box.at[axis] * step[axis]
        box.size[axis] = (box.counts[axis] - 1) * step[axis] + 1
      end
      boxes[#boxes + 1] = box
    end
  end
  return boxes
end

-- A region of a streamed volume, in memory and in its place in the world.
---@param v Volume
---@param region ViewRegion
---@param pause Pause
---@return Volume
local function gather(v, region, pause)
  local spacing = vector.build(function(axis)
    return v.spacing[axis] * region.step[axis]
  end)
  local place = { size = counts_of(region), spacing = spacing }
  place.origin = kit.grid.to_world(v.grid, region.from)
  local result <close> = kit.volume.empty(kit.grid.new(place, v.grid), v.dtype)
  for box, part in kit.volume.each_box(v, boxes_of(v, region)) do
    local shape = kit.grid.bare(table.unpack(box.counts))
    local thinned <close> = kit.volume.window(part, shape, { 0, 0, 0 }, region.step, 0)
    kit.volume.write_box(result, box.at, thinned)
    pause()
  end
  return kit.volume.share(result)
end

---@param v Volume
---@return ViewRegion
local function all_of(v)
  return { from = { 0, 0, 0 }, last = vector.add(v.size, { 1, 1, 1 }, -1), step = { 1, 1, 1 } }
end

-- The whole volume in memory. If it is streamed, that is a copy of at most so many voxels.
---@param most integer
---@param pause Pause
---@return Volume
function Voxels:overview(most, pause)
  local v = self:level(0)
  if not v.streamed then
    return v
  end
  return self:keep("overview", function()
    most = affordable(v, most)
    for level = 1, self.levels - 1 do
      v = v.voxels > most and self:level(level) or v
    end
    local region = all_of(v)
    thin_out(region, v.spacing, most)
    return gather(v, region, pause)
  end)
end

-- What a histogram is made of: all of a volume in memory, or else the coarsest level of a pyramid,
-- or else the middle slice. Close it.
---@return Volume
function Voxels:sample()
  local v = self:level(self.levels - 1)
  if not self:level(0).streamed then
    return kit.volume.share(self:level(0))
  end
  local region, most = all_of(v), affordable(v, MOST_READ)
  if self.levels == 1 or v.voxels > most then
    region.from[3], region.last[3] = v.size.z // 2, v.size.z // 2
  end
  thin_out(region, v.spacing, most)
  return gather(v, region, function() end)
end

-- The coarsest level whose voxels are not much larger than the pixels.
---@param plane Plane
---@return integer
function Voxels:level_for(plane)
  local finest = plane:within(self:level(0).grid)
  for level = 1, self.levels - 1 do
    local own = plane:within(self:level(level).grid)
    for _, side in ipairs({ "right", "down" }) do
      if vector.length(own[side]) < math.min(0.75, 0.99 * vector.length(finest[side])) then
        return level - 1
      end
    end
  end
  return self.levels - 1
end

-- The voxels under a plane's pixels, with about one for each. Nil if there are none.
---@param v Volume
---@param plane Plane
---@param margin number voxels around those, for interpolation
---@return ViewRegion?
local function region_under(v, plane, margin)
  local own, region = plane:within(v.grid), { from = {}, last = {}, step = {} }
  for axis, length in ipairs(v.size) do
    local right, down = own.right[axis], own.down[axis]
    local across, along = right * (plane.width - 1), down * (plane.height - 1)
    local low = own.corner[axis] + math.min(across, 0) + math.min(along, 0)
    local high = low + math.abs(across) + math.abs(along)
    if not (high >= -0.5 and low < length - 0.5) then
      return nil
    end
    local spare = high - low > 1e-6 and margin or 0
    region.from[axis] = math.floor(math.max(low + 0.5 - spare, 0))
    region.last[axis] = math.floor(math.min(high + 0.5 + spare, length - 1))
    region.step[axis] = math.floor(math.min(math.max(math.abs(right), math.abs(down), 1), length))
  end
  thin_out(region, v.spacing, affordable(v, MOST_READ))
  return region
end

---@param held ViewRegion?
---@param wanted ViewRegion
---@return boolean
local function covers(held, wanted)
  for axis = 1, 3 do
    if not (held and held.level == wanted.level and held.step[axis] == wanted.step[axis]
        and held.from[axis] <= wanted.from[axis] and held.last[axis] >= wanted.last[axis]) then
      return false
    end
  end
  return true
end

-- A volume in memory that has what a plane shows, if that is anything. The last one for each of
-- the three directions is kept, so a new window or threshold reads nothing.
---@param plane Plane
---@param pause Pause
---@return Volume?
function Voxels:under(plane, pause)
  if not self:level(0).streamed then
    return self:level(0)
  end
  local level, kept, key = self:level_for(plane), self.kept, "across " .. plane.across
  local wanted = region_under(self:level(level), plane, 1)
  if wanted then
    wanted.level = level
    if not covers(kept[key], wanted) then
      wanted.held = gather(self:level(level), wanted, pause)
      kept[key] = wanted
    end
  end
  return wanted and kept[key].held
end

return voxels
