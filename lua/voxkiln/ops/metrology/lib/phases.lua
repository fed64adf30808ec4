-- Tells the voxels of a part from its pores, from loose specks and from the air.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local SMOOTHING = 0.6 -- voxels
local CLEAR = 4 -- standard deviations of the air, between it and the material
local EVEN = 0.01 -- of the range of values: the median of a padding is so near to the least
local LEAST_AIR = 25 -- percent of a view; less may be the blurred skin of a long part
local FAINTEST = 0.25 -- of the air's height above the padding, that the material must add

---@class PartVoxels
---@field scan Volume which it does not own
---@field smooth Volume
---@field level number
---@field air number
---@field material number
---@field part Volume a mask, with its pores clear
---@field envelope Volume the same with them filled
---@field specks integer the bodies that were left out
---@field largest_speck number of those, as a share of the largest body
local Solid = kit.memory.owner("smooth", "part", "envelope")

---@class Phases
---@field air number
---@field material number
---@field contrast number between them, in standard deviations of the air

-- The medians of the voxels above a split, and of those from there down to `floor`.
---@param smooth Volume
---@param split number
---@param floor number?
---@return Phases
local function phases_at(smooth, split, floor)
  local bright <close> = smooth:threshold({ above = split })
  local dark <close> = smooth:threshold({ above = floor, at_most = split })
  local air = smooth:percentile({ q = 50, mask = dark })
  local material = smooth:percentile({ q = 50, mask = bright })
  local noise = smooth:std({ mask = dark })
  return { air = air, material = material, contrast = (material - air) / noise }
end

---@param mask Volume
---@param z integer
---@return boolean
local function fills_slice(mask, z)
  local slice <close> = kit.volume.read_planes(mask, z, 1)
  return 2 * slice:count() > slice.voxels
end

-- Scanners pad their round view with a value far below the air's, which Otsu may take for the air.
-- What lies above it then runs through all the slices, and has two phases of its own.
---@param smooth Volume
---@param split number
---@param padding number
---@return Phases?
local function phases_in_view(smooth, split, padding)
  local view <close> = smooth:threshold({ above = split })
  if not (fills_slice(view, 0) and fills_slice(view, view.size.z - 1)) then
    return nil
  end
  local second = smooth:otsu({ mask = view })
  if second >= smooth:max() or second < smooth:percentile({ q = LEAST_AIR, mask = view }) then
    return nil
  end
  local found = phases_at(smooth, second, split)
  local is_clear = found.contrast >= CLEAR
    and found.material - found.air > FAINTEST * (found.air - padding)
  return is_clear and found or nil
end

-- Unless it is given, the level is midway between the two phases: ISO 50.
---@param level number?
function Solid:find_levels(level)
  local smooth, found = self.smooth, kit.summarize(self.smooth)
  if found.valid == 0 or found.min == found.max then
    kit.fail("the scan shows no part: all its voxels are %s", found.min)
  elseif level and not (found.min <= level and level < found.max) then
    kit.fail("the level %g is outside the scan's values, %g to %g", level, found.min, found.max)
  end
  local split = level or smooth:otsu()
  local phases = phases_at(smooth, split)
  if not level and phases.air - found.min <= EVEN * (found.max - found.min) then
    phases = phases_in_view(smooth, split, found.min) or phases
  end
  if not level and phases.contrast < CLEAR then
    kit.fail("the scan shows no part: its bright voxels are only %.1f standard deviations above "
      .. "the dark ones, as in a scan of air; if there is one, denoise the scan or give level=",
      phases.contrast)
  end
  self.air, self.material = phases.air, phases.material
  self.level = level or (self.air + self.material) / 2
end

-- Keeps the bodies with at least that share of the largest one's voxels.
---@param share number
function Solid:find_bodies(share)
  local bright <close> = self.smooth:threshold({ above = self.level })
  local labels <close>, count = bright:label({ connectivity = 1 })
  local sizes, largest, kept = { 1 }, 0, {}
  if count > 1 then
    sizes = labels:histogram({ bins = count, range = { 0.5, count + 0.5 } })
  end
  for _, size in ipairs(sizes) do
    largest = math.max(largest, size)
  end
  self.largest_speck = 0
  for label, size in ipairs(sizes) do
    if size >= share * largest then
      kept[#kept + 1] = label
    else
      self.largest_speck = math.max(self.largest_speck, size / largest)
    end
  end
  local bodies <close> = #kept < count and labels:select({ labels = kept }) or nil
  self.part = bodies and bodies:threshold({ above = 0 }) or kit.volume.share(bright)
  self.envelope, self.specks = self.part:fill_holes({ connectivity = 3 }), count - #kept
end

-- Close the result.
---@param scan Volume
---@param o {level: number?, specks: number}
---@return PartVoxels
function Solid.new(scan, o)
  local self = setmetatable({ scan = scan, smooth = scan:gaussian({ sigma = SMOOTHING }) }, Solid)
  self:find_levels(o.level)
  self:find_bodies(o.specks)
  return self
end

-- A mask of the closed pores.
---@return Volume
function Solid:voids()
  return (vox.map("a && !b", { a = self.envelope, b = self.part }, { dtype = "u8" }))
end

return Solid
