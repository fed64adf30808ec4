local fabric = require("lib.fabric")
local intercepts = require("lib.intercepts")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

-- A step of twice the length crosses twice as often if the structure is coarse, and no more often
-- if it is noise.
local LEAST_GROWTH = 1.3

---@param found Intercept[]
---@param step number
local function check(found, step)
  local once, twice = 0, 0
  for _, line in ipairs(found) do
    once, twice = once + line.once, twice + line.twice
  end
  if once == 0 then
    kit.fail("there is no boundary to cross: all voxels are set, or none is")
  elseif twice < LEAST_GROWTH * once then
    kit.warn("much of the structure is finer than the lines' step of %.3g, so %s", step,
      "the degree is too low; remove noise first, or scan with smaller voxels")
  end
end

vox.operation({
  name = "anisotropy",
  summary = "The degree of anisotropy of a mask, by mean intercept length, and its fabric's axes.",
  description = [[
    The mean intercept length of a direction is the length of its lines over the boundaries that
    they cross. An ellipsoid is fitted to those lengths, or an ellipse for a 2D image. The degree is
    BoneJ's, 1 - (shortest radius / longest)^2: 0 if all directions are alike, and 1 for parallel
    rods or plates.

    The lines pass through the voxels' centres, in steps of 2 voxels, or of 1.5 along the
    coarsest axis if that is more. Nothing is random, and all devices give the same result.
  ]],
  options = { mask = kit.options.mask },
  results = {
    { name = "degree", type = "number", help = "the degree, from 0 to 1" },
    {
      name = "axes",
      type = "data table",
      help = "a row for each axis, the longest first: its `intercept`, dx, dy and dz in the world",
    },
  },
  stream = true,
  example = [[
    local grid = vox.grid{size={48, 48, 16}}
    local rods = vox.map("hypot(x % 16 - 8, y % 16 - 8) < 5", {}, {like=grid})
    local degree, axes = rods:anisotropy{}
    assert(degree > 0.99 and axes[1].dz > 0.99)
  ]],
  ---@param o {mask: Volume?}
  run = function(m, o)
    local found, step = intercepts.of(m, o.mask)
    check(found, step)
    local rows = fabric(found, m.grid)
    local axes = vox.table(rows, { columns = { "intercept", "dx", "dy", "dz" } })
    return 1 - (rows[#rows].intercept / rows[1].intercept) ^ 2,
      axes:with({ unit = m.unit or o.mask and o.mask.unit or "" })
  end,
})
