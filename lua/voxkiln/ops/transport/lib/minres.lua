-- Paige and Saunders's MINRES, for the Stokes equations. It keeps only the solution's velocity.
local kit = require("voxkiln.kit")

---@param a Pair
---@param b Pair
---@return number
local function dot(a, b)
  return kit.dot(a[1], b[1]) + kit.dot(a[2], b[2])
end

---@class Minres
---@field system Stokes
---@field u Array the velocity so far
---@field residual number in the preconditioner's norm, with a sign
---@field v Pair Lanczos's vector, times `norm`
---@field last_v Pair
---@field z Pair `v`, preconditioned
---@field norm number
---@field last_norm number
---@field w Array the direction of the last step, times `length`
---@field last_w Array
---@field length number
---@field last_length number
---@field turn number[] the cosine and sine of the last rotation
---@field last_turn number[]
local Minres = kit.memory.owner("u", "v", "last_v", "z", "w", "last_w")

---@param system Stokes
---@return Minres
function Minres.new(system)
  local self = setmetatable({ system = system, turn = { 1, 0 }, last_turn = { 1, 0 } }, Minres)
  for _, name in ipairs({ "u", "w", "last_w" }) do
    self[name] = kit.array.zeros("f32", #system.force)
  end
  self.v, self.last_v, self.z = system:zeros(), system:zeros(), system:zeros()
  kit.array.copy_bytes(self.v[1], 0, system.force, 0, 4 * #system.force)
  system:precondition(self.z, self.v)
  self.norm, self.last_norm = math.sqrt(dot(self.v, self.z)), 1
  self.residual, self.length, self.last_length = self.norm, 1, 1
  return self
end

-- Makes Lanczos's next vector, and returns the diagonal entry of his matrix.
---@return number
function Minres:extend()
  local system, v, norm = self.system, self.last_v, self.norm
  system:apply(v, self.z, 1 / norm, -norm / self.last_norm)
  local diagonal = dot(v, self.z) / norm
  for part = 1, 2 do
    system:combine(v[part], 1, v[part], -diagonal / norm, self.v[part])
  end
  self.v, self.last_v = v, self.v
  return diagonal
end

function Minres:step()
  local system, norm, diagonal = self.system, self.norm, self:extend()
  local cos, sin = table.unpack(self.turn)
  local last_cos, last_sin = table.unpack(self.last_turn)
  local above, far_above = sin * diagonal + last_cos * cos * norm, last_sin * norm
  system:combine(self.last_w, 1 / norm, self.z[1], -above / self.length, self.w,
    -far_above / self.last_length, self.last_w)
  self.w, self.last_w = self.last_w, self.w

  system:precondition(self.z, self.v)
  self.norm, self.last_norm = math.sqrt(math.max(dot(self.v, self.z), 0)), norm
  local pivot = cos * diagonal - last_cos * sin * norm
  self.length, self.last_length = math.sqrt(pivot ^ 2 + self.norm ^ 2), self.length
  self.turn, self.last_turn = { pivot / self.length, self.norm / self.length }, self.turn
  system:combine(self.u, 1, self.u, self.turn[1] * self.residual / self.length, self.w)
  self.residual = -self.turn[2] * self.residual
end

return Minres
