-- Paige and Saunders's MINRES, for the Stokes equations.
local kit = require("voxkiln.kit")

---@param a Pair which may lack its second part
---@param b Pair
---@return number
local function dot(a, b)
  return kit.dot(a[1], b[1]) + (a[2] and kit.dot(a[2], b[2]) or 0)
end

---@class Minres
---@field system Stokes
---@field source Pair
---@field x Pair the solution so far
---@field residual number in the preconditioner's norm, with a sign
---@field v Pair Lanczos's vector, times `norm`
---@field last_v Pair
---@field z Pair `v`, preconditioned
---@field norm number
---@field last_norm number
---@field w Pair the direction of the last step, times `length`
---@field last_w Pair
---@field length number
---@field last_length number
---@field turn number[] the cosine and sine of the last rotation
---@field last_turn number[]
local Minres = kit.memory.owner("x", "v", "last_v", "z", "w", "last_w")

---@param system Stokes
---@param source Pair which must outlast the result, and may lack its second part
---@return Minres
function Minres.new(system, source)
  local self = setmetatable({ system = system, source = source }, Minres)
  for _, name in ipairs({ "x", "v", "last_v", "z", "w", "last_w" }) do
    self[name] = system:zeros()
  end
  for part, values in ipairs(source) do
    kit.array.copy_bytes(self.v[part], 0, values, 0, 4 * #values)
  end
  self.norm, self.last_norm = self:measure(), 1
  self.residual, self.length, self.last_length = self.norm, 1, 1
  self.turn, self.last_turn = { 1, 0 }, { 1, 0 }
  return self
end

-- Sets `z`, and returns the norm of `v`.
---@return number
function Minres:measure()
  self.system:precondition(self.z, self.v)
  return math.sqrt(math.abs(dot(self.v, self.z)))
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
  for part = 1, 2 do
    system:combine(self.last_w[part], 1 / norm, self.z[part], -above / self.length, self.w[part],
      -far_above / self.last_length, self.last_w[part])
  end
  self.w, self.last_w = self.last_w, self.w

  self.norm, self.last_norm = self:measure(), norm
  local pivot = cos * diagonal - last_cos * sin * norm
  self.length, self.last_length = math.sqrt(pivot ^ 2 + self.norm ^ 2), self.length
  self.turn, self.last_turn = { pivot / self.length, self.norm / self.length }, self.turn
  local stride = self.turn[1] * self.residual / self.length
  for part = 1, 2 do
    system:combine(self.x[part], 1, self.x[part], stride, self.w[part])
  end
  self.residual = -self.turn[2] * self.residual
end

-- The source's product with the solution so far.
---@return number
function Minres:work()
  return dot(self.source, self.x)
end

-- Puts the true residual into `v`, and its norm into `residual`, after which no step may follow.
---@return number work which lacks only that of the solution for `v`
function Minres:finish()
  for part = 1, 2 do
    local v, source = self.v[part], self.source[part]
    self.system:combine(v, source and 1 or 0, source or v, 0, v)
  end
  self.system:apply(self.v, self.x, -1, 1)
  self.residual = self:measure()
  return self:work() + dot(self.v, self.x)
end

return Minres
