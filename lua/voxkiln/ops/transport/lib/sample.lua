-- What the operations share that drive something through a sample, along an axis.
local kit = require("voxkiln.kit")

local sample = {}

---@class SampleOptions: Solving
---@field axis string
---@field sides string
---@field ends? string
---@field tolerance number

---@param others? table
---@return table
function sample.options(others)
  others = others or {}
  others.axis = { type = "axis", default = "z", help = "the direction of the flow" }
  others.sides = {
    type = "string",
    choices = { "wall", "periodic" },
    default = "wall",
    help = "the faces along the flow are sealed, or joined to the opposite ones",
  }
  others.tolerance = {
    type = "finite",
    range = { 1e-7, 0.1 },
    default = 1e-3,
    help = "the relative error to stop at",
  }
  others.iterations = {
    type = "integer",
    range = { 1, 1000000 },
    default = 2000,
    help = "the most, after which it warns",
  }
  return others
end

-- A scan has hardly a voxel of 0, so it would pass for an empty channel.
---@param m Volume
---@return Volume
function sample.mask(m)
  if kit.volume.looks_like(m) == "grey" then
    kit.warn("the volume looks like grey values, and every voxel that is not 0 counts as open; "
      .. "threshold it first")
  end
  return kit.volume.as_mask(m) --[[@as Volume]]
end

---@param v Volume
---@param o SampleOptions
---@return integer axis
---@return string periodic the axes that are
function sample.axes(v, o)
  kit.grid.check_faces(v.grid, o.axis)
  local periodic = ("xyz"):gsub(".", function(name)
    return (name == o.axis and o.ends or name ~= o.axis and o.sides) == "periodic" and name or ""
  end)
  return kit.vector.axes[o.axis], periodic
end

---@param v Volume
---@return Vector spacing as multiples of the finest
function sample.spacing(v)
  return kit.vector.scale(v.spacing, 1 / kit.grid.spacings(v.grid))
end

-- The conductance between two voxels of a unit conductor, for each unit of volume.
---@param v Volume
---@return number[]
function sample.weights(v)
  local spacing = sample.spacing(v)
  return { spacing[1] ^ -2, spacing[2] ^ -2, spacing[3] ^ -2 }
end

return sample
