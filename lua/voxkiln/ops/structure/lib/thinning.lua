-- Thins a packed mask to curves: see templates/structure/thin.cu.
local bits = require("lib.bits")
local kit = require("voxkiln.kit")
local array, launch = kit.array, kit.launch

local thinning = {}

-- How much deeper each round may go, in the finest voxels. A whole voxel leaves more false spurs.
local STEP = 0.5
local ROUNDING = 1e-3 -- in the same, so that a spacing which a file has rounded changes nothing
local PARITIES = { { 0, 0 }, { 1, 1 }, { 1, 0 }, { 0, 1 } } -- of y and z

---@class Thinner
---@field mask Array
---@field size Vector
---@field marks Array
---@field found Array the template's Round
---@field held? Array
---@field stubs Array|false
---@field __close function
local Thinner = kit.memory.owner("marks", "stubs", "found", "held")

-- It works on `mask` in place. Close it when done.
---@param mask Array
---@param size Vector
---@param keeps_stubs? boolean
---@return Thinner
local function thinner(mask, size, keeps_stubs)
  local self = { mask = mask, size = size, marks = array.empty("u64", #mask) }
  self.stubs, self.found = not keeps_stubs and array.zeros("u64", #mask), array.zeros("u32", 2)
  return setmetatable(self, Thinner)
end

-- Takes one layer from one side.
---@param side integer[] its axis from 0, and its sign
function Thinner:pass(side)
  local kernels, size = kit.kernels("structure/thin"), self.size
  local rows = math.max(launch.THREADS // (2 * launch.divide_up(size.x, 64)), 1)
  local of_one_parity = launch.divide_up(size.y, 2) * launch.divide_up(size.z, 2)
  local blocks = { grid = launch.divide_up(of_one_parity, rows) }
  kernels.mark:launch(bits.shape(size), self.marks, self.stubs, self.mask, self.held or false, size,
    side, self.found)
  for _, parity in ipairs(PARITIES) do
    kernels.peel:launch(blocks, self.mask, self.stubs, self.marks, size, side, parity, rows)
  end
end

-- Takes a layer from every side. Opposite sides take turns to go first, so neither is favoured.
---@param number integer
---@return boolean has_changed
---@return number? nearest the least distance that is still held
function Thinner:round(number)
  local first = number % 2 == 1 and 1 or -1
  for axis = 1, self.size.z > 1 and 3 or 2 do
    self:pass({ axis - 1, first })
    self:pass({ axis - 1, -first })
  end
  local has_changed, inverted = string.unpack("<I4I4", array.read(self.found))
  array.fill(self.found, 0)
  if inverted == 0 then
    return has_changed ~= 0
  end
  return has_changed ~= 0, (string.unpack("<f", string.pack("<I4", ~inverted & 0xffffffff)))
end

-- The distance from the surface, in the finest voxels. Shear is left out: it moves no middle.
---@param m Volume
---@return Volume
local function depth_of(m)
  local finest = kit.grid.spacings(m.grid)
  local g = kit.grid.new({ size = m.size, spacing = kit.vector.scale(m.spacing, 1 / finest) })
  local square <close> = kit.volume.share(m, g)
  return square:distance()
end

-- Thins what is nearly thin already, in place.
---@param mask Array
---@param size Vector
function thinning.finish(mask, size)
  local work <close>, number = thinner(mask, size), 0
  repeat
    number = number + 1
  until not work:round(number)
end

-- Whether no voxel can go but the ends of curves. If one can, `mask` is spoilt.
---@param mask Array
---@param size Vector
---@return boolean
function thinning.is_thin(mask, size)
  local work <close> = thinner(mask, size, true)
  return not work:round(1)
end

-- The bits of a mask's skeleton.
---@param m Volume
---@return Array
function thinning.of(m)
  local depth <close> = depth_of(m)
  local mask, release = bits.pack(m), kit.kernels("structure/thin").release
  local work <close>, number, level = thinner(mask, m.size), 0, 1.0
  work.held = array.copy(mask)
  repeat
    release:launch(bits.shape(m.size), work.held, depth, m.size, level + ROUNDING, work.found)
    number = number + 1
    local has_changed, nearest = work:round(number)
    -- Levels that would release nothing are skipped. Without background, the distance is infinite.
    level = math.max(level + STEP, math.ceil(((nearest or 0) - ROUNDING) / STEP) * STEP)
  until not (has_changed or nearest)
  return mask
end

return thinning
