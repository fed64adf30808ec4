-- The iteration of fista (Beck and Teboulle 2009). When the objective rises, the momentum is
-- dropped and the subsets are halved. With one subset left, the method is sure to converge.
local iterate = require("lib.iterative.iterate")
local kit = require("voxkiln.kit")
local subsets = require("lib.iterative.subsets")
local vox = require("voxkiln")

---@class DescentOptions
---@field tv number
---@field tv_iterations integer
---@field subsets integer
---@field min number
---@field max number
---@field stream boolean

---@class FistaDescent
---@field o DescentOptions
---@field whole Subset
---@field parts Subset[]
---@field length number of a step
---@field momentum number the t of the paper
---@field objective number
---@field state table of tv_denoise
---@field x Volume
---@field previous Volume
---@field misfit Volume? of x
---@field previous_misfit Volume?
local Descent = kit.memory.owner("x", "previous", "misfit", "previous_misfit", "state")
local State = kit.memory.owner("field")

local AHEAD = "a + by * (a - b)"

-- Close the result. It takes over `x`.
---@param whole Subset
---@param x Volume
---@param o DescentOptions
---@return FistaDescent
function Descent.new(whole, x, o)
  local self = setmetatable({ o = o, whole = whole, x = x }, Descent)
  self.state = setmetatable({}, State)
  self.previous, self.momentum, self.objective = kit.volume.share(x), 1, math.huge
  self:deal(o.subsets)
  return self
end

---@param count integer
function Descent:deal(count)
  local most = 0
  self.parts = subsets.deal(self.whole, count)
  for _, part in ipairs(self.parts) do
    most = math.max(most, part:curvature(self.o.stream))
  end
  if most == 0 then
    kit.fail("no ray of the scan passes through the volume; check like= and the isocenter")
  end
  self.length = 1 / most
end

-- The misfit of the point ahead. With one subset it follows from the last two, as A is linear.
---@param part Subset
---@param by number
---@return Volume
function Descent:misfit_ahead(part, by)
  local before <close> = self.previous_misfit
  self.previous_misfit = nil
  if part == self.whole and self.misfit then
    return vox.map(AHEAD, { a = self.misfit, b = before or self.misfit, by = by })
  end
  local ahead <close> = vox.map(AHEAD, { a = self.x, b = self.previous, by = by })
  return part:misfit(ahead)
end

---@param part Subset
---@param by number
---@return Volume
function Descent:gradient_step(part, by)
  local misfit <close> = self:misfit_ahead(part, by)
  local slope <close> = part:backward(misfit)
  return vox.map(AHEAD .. " - length * slope",
    { a = self.x, b = self.previous, by = by, length = self.length, slope = slope })
end

---@param part Subset
function Descent:step(part)
  local o, momentum = self.o, (1 + math.sqrt(1 + 4 * self.momentum ^ 2)) / 2
  local rough <close> = self:gradient_step(part, (self.momentum - 1) / momentum)
  self.previous:free()
  self.previous, self.momentum = self.x, momentum
  self.x = rough:tv_denoise({
    weight = o.tv * self.length / #self.parts,
    iterations = o.tv_iterations,
    min = o.min,
    max = o.max,
    state = self.state,
  })
end

-- As tv_denoise has it, per voxel of the finest axis.
---@param v Volume
---@return number
local function total_variation(v)
  local spacing, finest = v.spacing, kit.grid.spacings(v.grid)
  local slopes <close> = vox.map([[
    i = (a[1,0,0] - a) * p; j = (a[0,1,0] - a) * q; k = (a[0,0,1] - a) * r;
    sqrt(i * i + j * j + k * k)
  ]], { a = v, p = finest / spacing.x, q = finest / spacing.y, r = finest / spacing.z })
  return v.voxels > 1 and slopes:sum() or 0
end

-- One pass through the views.
---@return number # the norm of the misfit
function Descent:iterate()
  for _, part in ipairs(self.parts) do
    self:step(part)
  end
  self.previous_misfit, self.misfit = self.misfit, self.whole:misfit(self.x)
  local norm, before = iterate.norm(self.misfit), self.objective
  self.objective = norm ^ 2 / 2 + self.o.tv * total_variation(self.x)
  if self.objective > before then
    self.momentum = 1
    if #self.parts > 1 then
      self:deal(#self.parts // 2)
    end
  end
  return norm
end

return Descent
