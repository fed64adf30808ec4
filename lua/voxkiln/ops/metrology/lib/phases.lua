-- Tells the voxels of a part from its pores, from loose specks and from the air.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local SMOOTHING = 0.6 -- voxels
local CLEAR = 4 -- standard deviations of the air, between it and the material

---@class PartVoxels
---@field scan Volume which it does not own
---@field smooth Volume
---@field level number
---@field air number
---@field material number
---@field part Volume a mask, with its pores clear
---@field envelope Volume the same with them filled
---@field specks integer the bodies that were left out
local Solid = kit.memory.owner("smooth", "part", "envelope")

-- The medians of the two phases, and unless it is given the level midway between them: ISO 50.
---@param level number?
function Solid:find_levels(level)
  local smooth, found = self.smooth, kit.summarize(self.smooth)
  if found.valid == 0 or found.min == found.max then
    kit.fail("the scan shows no part: all its voxels are %s", found.min)
  elseif level and not (found.min <= level and level < found.max) then
    kit.fail("the level %g is outside the scan's values, %g to %g", level, found.min, found.max)
  end
  local split = level or smooth:otsu()
  local bright <close>, dark = smooth:threshold({ above = split }),
    smooth:threshold({
      at_most = split,
    })
  local _ <close> = dark
  self.air, self.material = smooth:percentile({ q = 50, mask = dark }),
    smooth:percentile({ q = 50, mask = bright })
  self.level = level or (self.air + self.material) / 2
  local contrast = (self.material - self.air) / smooth:std({ mask = dark })
  if not level and contrast < CLEAR then
    kit.fail("the scan shows no part: its bright voxels are only %.1f standard deviations above "
      .. "the dark ones, as in a scan of air; if there is one, denoise the scan or give level=",
      contrast)
  end
end

-- Keeps the bodies with at least that share of the largest one's voxels.
---@param share number
function Solid:find_bodies(share)
  local bright <close> = self.smooth:threshold({ above = self.level })
  local labels <close>, count = bright:label({ connectivity = 1 })
  local sizes = count > 1 and labels:histogram({ bins = count, range = { 0.5, count + 0.5 } }) or
    {
      1,
    }
  local largest, kept = 0, {}
  for _, size in ipairs(sizes) do
    largest = math.max(largest, size)
  end
  for label, size in ipairs(sizes) do
    kept[#kept + 1] = size >= share * largest and label or nil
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
