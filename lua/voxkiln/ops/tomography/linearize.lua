local kit = require("voxkiln.kit")
local options = require("lib.options")
local polynomial = require("lib.calibration.polynomial")
local vox = require("voxkiln")

local MOST_TERMS = 16 -- as in linearize.cu

-- Beyond a turning point, a longer path would read as a shorter one.
---@param projections Volume
---@param coefficients number[]
local function check_rising(projections, coefficients)
  local turn = polynomial.rises_until(coefficients)
  if turn < math.huge and projections:max() > turn then
    kit.warn_once("the polynomial falls beyond p = %.3g, and the line integrals go higher; fit it "
      .. "to their whole range, or use fewer terms", turn)
  end
end

vox.operation({
  name = "linearize",
  summary = "Corrects beam hardening by a polynomial of the line integrals: c1 p + c2 p^2 + ...",
  description = [[
    The coefficients come from find_hardening, from a scanner's header or from a step wedge. It
    warns if the polynomial falls within the range of the line integrals.
  ]],
  options = {
    coefficients = {
      type = "list",
      of = "finite",
      help = "{c1, c2, ...}, from the linear term up; {1} changes nothing",
    },
  },
  results = { { type = "volume", help = "an f32 volume" } },
  halo = 0,
  memory = 8,
  example = [[
    local p = vox.volume{size={2, 1, 1}, data={1, 2}}:linearize{coefficients={1, 0.25}}
    assert(p:get(0) == 1.25 and p:get(1) == 3)
  ]],
  ---@param o {coefficients: number[]}
  run = function(projections, o)
    local terms = #o.coefficients
    if terms < 1 or terms > MOST_TERMS then
      kit.fail("takes from 1 to %d coefficients, not %d", MOST_TERMS, terms)
    elseif not options.is_numbers(o.coefficients, terms) then
      kit.fail("coefficients must be finite numbers, not %s", kit.class.describe(o.coefficients))
    elseif polynomial.rises_until(o.coefficients) == 0 then
      kit.fail("the polynomial must rise from p = 0; its first coefficient is that of p")
    end
    check_rising(projections, o.coefficients)
    local out = kit.volume.empty(projections.grid, "f32")
    local k = kit.kernels("tomography/linearize", { T = projections.dtype }).linearize
    k:launch(kit.launch.elements(out.voxels), out, projections, out.voxels,
      { terms = terms, coefficients = o.coefficients })
    return out
  end,
})
