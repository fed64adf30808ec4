-- A throat's conduit is two halves, each of which widens evenly from the throat to a pore's centre.
-- They are cones, and in a 2D image wedges as deep as its slice. Flow keeps to the middle of a
-- cross-section, so it goes by the inscribed diameters. Diffusion uses all of the throat's area.
local conduits = {}

---@class Half
---@field length number
---@field pore number its inscribed diameter
---@field throat number likewise
---@field equivalent number the throat's diameter by its area

---@class ConduitShape
---@field dimensions integer
---@field diameter fun(area: number): number
---@field flow_resistance fun(half: Half): number times the viscosity, pressure over flow rate
---@field diffusion_resistance fun(half: Half): number

---@type ConduitShape
local CONES = {
  dimensions = 3,
  diameter = function(area)
    return 2 * math.sqrt(area / math.pi)
  end,
  flow_resistance = function(half)
    local a, b = half.throat, half.pore
    return 128 * half.length * (a * a + a * b + b * b) / (3 * math.pi * (a * b) ^ 3)
  end,
  diffusion_resistance = function(half)
    return 4 * half.length / (math.pi * half.equivalent * math.max(half.equivalent, half.pore))
  end,
}

---@param depth number
---@return ConduitShape
local function wedges(depth)
  return {
    dimensions = 2,
    diameter = function(area)
      return area / depth
    end,
    flow_resistance = function(half)
      local a, b = half.throat, half.pore
      return 6 * half.length * (a + b) / (depth * (a * b) ^ 2)
    end,
    diffusion_resistance = function(half)
      local a, b = half.equivalent, half.pore
      local mean_width = b > a * (1 + 1e-9) and (b - a) / math.log(b / a) or a
      return half.length / (depth * mean_width)
    end,
  }
end

---@param g Grid
---@return ConduitShape
function conduits.shape(g)
  return g.size.z > 1 and CONES or wedges(g.spacing.z)
end

return conduits
