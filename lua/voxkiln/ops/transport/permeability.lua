local Stokes = require("lib.stokes")
local kit = require("voxkiln.kit")
local paths = require("lib.paths")
local sample = require("lib.sample")
local solve = require("lib.flow")
local vox = require("voxkiln")

local DARCY = 1e5 / 101325 -- in square micrometres: 1 cP at 1 cm/s takes 1 atm/cm
local LONGEST_VOXEL = 200 -- times its width; at 1,000, rounding breaks the preconditioner

-- What turns the grid's unit squared into `unit`.
---@param m Volume
---@param unit string?
---@return number
local function factor_to(m, unit)
  if not unit then
    return 1
  elseif not m.unit then
    kit.fail("%s needs the size of a voxel, and this grid has no unit; set it with "
      .. 'with{spacing=, unit="um"}', unit)
  end
  local micrometres = kit.grid.convert(m.grid, "um").spacing.x / m.spacing.x
  return micrometres ^ 2 * ({ mD = 1e3 / DARCY, D = 1 / DARCY, m2 = 1e-12 })[unit]
end

vox.operation({
  name = "permeability",
  summary = "The absolute permeability of a mask of pores, from Stokes flow through them.",
  description = [[
    It is the mean velocity over the whole volume, times the viscosity, over the pressure gradient.
    No path gives 0. The velocities are those of a unit gradient and a unit viscosity, along the
    grid's axes, so the mean of the one along the flow is the permeability. A 2D image stands for a
    structure that goes on for ever along z. It needs about 210 bytes for each voxel of the paths.
  ]],
  options = sample.options({
    ends = {
      type = "string",
      choices = { "mirror", "periodic" },
      default = "mirror",
      help = "along the flow the sample is followed by its mirror image, or by itself",
    },
    unit = {
      type = "string",
      choices = { "mD", "D", "m2" },
      optional = true,
      help = "millidarcy, darcy or square metres; by default the grid's unit, squared",
    },
  }),
  results = {
    { name = "permeability", type = "number", help = "the permeability" },
    { name = "ux", type = "volume", help = "the velocity along x, in the same unit" },
    { name = "uy", type = "volume", help = "along y" },
    { name = "uz", type = "volume", help = "along z" },
  },
  cannot = { shear = "refuse" },
  example = [[
    local slit = vox.map("y < 20", {}, {like=vox.grid{size={4, 40, 4}}, dtype="u8"})
    local k = slit:permeability{sides="periodic"}
    assert(math.abs(k / (0.5 * 20^2 / 12) - 1) < 0.02)
  ]],
  run = function(m, o)
    local axis, periodic = sample.axes(m, o)
    local finest, coarsest = kit.grid.spacings(m.grid)
    if coarsest > LONGEST_VOXEL * finest then
      kit.warn("the voxels are %.4g times as long as they are wide, so rounding may leave more "
        .. "than the tolerance; check the spacing", coarsest / finest)
    end
    local scale = finest ^ 2 * factor_to(m, o.unit)
    local mask <close> = sample.mask(m)
    local pores <close> = paths(mask, o.axis, periodic)
    local count = pores:count()
    if count == 0 then
      local still <close> = kit.volume.zeros(m, "f32")
      return 0.0, still:copy(), still:copy(), still:copy()
    elseif count == m.voxels and o.sides == "periodic" then
      kit.fail("every voxel is pore and the sides are periodic, so nothing resists the flow")
    end
    kit.memory.need(182 * count + 12 * m.voxels, "the solver")
    local is_flat = m.size.z == 1 and not periodic:find("z")
    local system <close> = Stokes.new(pores, axis, is_flat and periodic .. "z" or periodic)
    local u <close>, flow = solve(system, o)
    return scale * flow / m.voxels, system:at_centres(u, m, scale)
  end,
})
