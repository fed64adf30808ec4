-- The equations of templates/transport/stokes.cu, for a unit force and a unit viscosity.
local kit = require("voxkiln.kit")
local sample = require("lib.sample")
local launch = kit.launch

local MOBILITY_STEPS = 3 -- it only shapes the preconditioner

--- A value for each open face, and one for each pore.
---@alias Pair Array[]

---@class Stokes
---@field channel table
---@field faces Nodes
---@field cells Nodes
---@field drag Array
---@field apertures Array
---@field force Array
---@field viscous Multigrid
---@field darcy Multigrid
---@field darcy_arrays Array[]
---@field kernels table
local Stokes = kit.memory.owner("faces", "cells", "drag", "apertures", "force", "viscous",
  "darcy", "darcy_arrays")

---@param pores Volume
---@param axis integer
---@param periodic string
function Stokes:number_nodes(pores, axis, periodic)
  local size = kit.vector.copy(pores.size)
  size[axis] = size[axis] + (periodic:find(("xyz"):sub(axis, axis)) and 0 or 1)
  local cells <close> = kit.volume.empty(kit.grid.bare(size.x, size.y, size.z), "u8")
  local faces <close> = kit.volume.empty(kit.grid.bare(size.x, size.y, 3 * size.z), "u8")
  self.channel = {
    pores = pores,
    size = pores.size,
    spacing = sample.spacing(pores),
    wraps = 0,
    apertures = false,
  }
  self.channel.axis = axis - 1
  for name in periodic:gmatch(".") do
    self.channel.wraps = self.channel.wraps | 1 << kit.vector.axes[name] - 1
  end
  self.kernels.find_open:launch(launch.elements(cells.voxels), cells, faces, size, self.channel)
  self.cells = kit.nodes(cells, { periodic = periodic })
  self.faces = kit.nodes(faces, { periodic = periodic, layers = 3 })
end

-- Over distances longer than a pore is wide, pressure drives the flow as in Darcy's law.
---@param force Array a unit force on every face
---@param weights number[]
function Stokes:prepare_darcy(force, weights)
  local count = self.cells.count
  local leaks, factors = kit.array.empty("f32", count), kit.array.empty("f32", 3 * count)
  self.darcy_arrays = kit.memory.holding({ leaks, factors })
  do
    local mobility <close> = self.viscous:descend(force)
    for _ = 1, MOBILITY_STEPS do
      mobility:step()
    end
    self.kernels.find_darcy:launch(launch.threads(count), leaks, factors, self.cells.fields,
      self.faces.fields, self.channel, mobility.x, self.drag)
  end
  self.darcy = kit.multigrid(self.cells, { leaks = leaks, by_axis = weights, factors = factors })
end

---@param pores Volume of u8, which must outlast the result
---@param axis integer
---@param periodic string
---@return Stokes
function Stokes.new(pores, axis, periodic)
  local self = setmetatable({ kernels = kit.kernels("transport/stokes") }, Stokes)
  self:number_nodes(pores, axis, periodic)
  local count, weights = self.faces.count, sample.weights(pores)
  local everywhere <close> = kit.array.empty("f32", count)
  self.drag, self.force = kit.array.empty("f32", count), kit.array.empty("f32", count)
  self.apertures = kit.array.empty("f32", count)
  self.channel.apertures = self.apertures
  self.kernels.find_drag:launch(launch.threads(count), self.drag, self.force, everywhere,
    self.faces.fields, self.channel)
  self.viscous = kit.multigrid(self.faces, { leaks = self.drag, by_axis = weights })
  self:prepare_darcy(everywhere, weights)
  return self
end

---@return Pair
function Stokes:zeros()
  local faces, cells = self.faces.count, self.cells.count
  return kit.memory.holding({ kit.array.zeros("f32", faces), kit.array.zeros("f32", cells) })
end

-- out = a x + b y + c z
---@param out Array
---@param a number
---@param x Array
---@param b number
---@param y Array
---@param c? number
---@param z? Array
function Stokes:combine(out, a, x, b, y, c, z)
  self.kernels.combine:launch(launch.elements(#out), out, #out, a, x, b, y, c or 0, z or false)
end

-- out = scale K x + keep out, where K is the system's symmetric matrix.
---@param out Pair
---@param x Pair
---@param scale number
---@param keep number
function Stokes:apply(out, x, scale, keep)
  local k, faces, cells = self.kernels, self.faces.fields, self.cells.fields
  k.push:launch(launch.threads(faces.count), out[1], faces, cells, self.channel, self.drag, x[1],
    x[2], scale, keep)
  k.gather:launch(launch.threads(cells.count), out[2], faces, cells, self.channel, x[1], scale,
    keep)
end

-- Within a pore, the pressure that undoes an inflow is that inflow times the viscosity. Darcy's
-- law has a part of that already.
---@param out Pair
---@param residual Pair
function Stokes:precondition(out, residual)
  self.viscous:cycle(out[1], residual[1])
  self.darcy:cycle(out[2], residual[2])
  self:combine(out[2], 1, out[2], 0.5, residual[2])
end

---@param u Array
---@param like Volume
---@param scale number
---@return Volume ux
---@return Volume uy
---@return Volume uz
function Stokes:at_centres(u, like, scale)
  local ux, uy = kit.volume.empty(like, "f32"), kit.volume.empty(like, "f32")
  local uz = kit.volume.empty(like, "f32")
  self.kernels.centre:launch(launch.elements(like.voxels), ux, uy, uz, self.faces.fields,
    self.channel, u, scale)
  return ux, uy, uz
end

return Stokes
