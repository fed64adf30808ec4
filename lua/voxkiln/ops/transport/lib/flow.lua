-- Solves the Stokes equations in rounds. MINRES only updates its residual, which rounding makes
-- better than it is where wide pores meet narrow throats. So each round ends on the true residual,
-- and if that is too large, the next one solves for it.
local Minres = require("lib.minres")
local kit = require("voxkiln.kit")

-- The flow's error goes with the residual, squared. In rocks it is about ten times that.
local CAUTION = 30

---@class Rounds
---@field system Stokes
---@field flow number of those that have ended
---@field u? Array likewise
---@field source? Pair what they leave
---@field minres? Minres
local Rounds = kit.memory.owner("u", "source", "minres")

---@param flow number
---@param residual number
---@return number
local function error_of(flow, residual)
  return CAUTION * residual ^ 2 / math.max(math.abs(flow), 1e-30)
end

---@param minres Minres
---@return number error
function Rounds:finish(minres)
  local _ <close> = minres
  self.flow = self.flow + minres:finish()
  if self.u then
    self.system:combine(self.u, 1, self.u, 1, minres.x[1])
  else
    self.u = kit.array.share(minres.x[1], "f32")
  end
  local _ <close> = self.source
  self.source, self.minres, minres.v = minres.v, nil, nil
  return error_of(math.max(self.flow, 0), minres.residual)
end

---@param tolerance number
---@param is_last boolean
---@return number error
function Rounds:step(tolerance, is_last)
  local minres = self.minres or Minres.new(self.system, self.source or { self.system.force })
  self.minres = minres
  minres:step()
  local left = error_of(self.flow + minres:work(), minres.residual)
  return (left <= tolerance or is_last) and self:finish(minres) or left
end

---@param system Stokes
---@param o SampleOptions
---@return Array velocity
---@return number flow its sum along the axis
return function(system, o)
  local rounds <close> = setmetatable({ system = system, flow = 0 }, Rounds)
  kit.solve("permeability", o, function(done)
    return nil, rounds:step(o.tolerance, done + 1 == o.iterations)
  end)
  -- The flow has twice as many digits as the velocity, which is scaled to agree with it.
  local u = assert(rounds.u)
  system:combine(u, rounds.flow / kit.dot(system.force, u), u, 0, u)
  return kit.array.share(u, "f32"), rounds.flow
end
