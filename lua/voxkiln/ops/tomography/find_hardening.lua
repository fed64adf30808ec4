local geometry = require("lib.geometry")
local hardening = require("lib.calibration.hardening")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local rebin = require("lib.calibration.rebin")
local slab_of = require("lib.calibration.slab")
local vox = require("voxkiln")

local REASONS = {
  leaning = "laminography does not give a material an even value",
  air = "the rows that it tried show no object; its row= chooses another",
  wide = "the object is wider than the detector, and that also brightens its rim",
  thin = "the object is too thin or too porous to show cupping",
  mixed = "the object is not of one material; its row= chooses another slice",
}

-- The rows to try, as shares of the way from the source's level to the detector's ends.
local TRIED = { 0, 0.35, -0.35, 0.7, -0.7 }

---@param t Turning
---@param row number?
---@return number[]
local function rows_to_try(t, row)
  local last, rows = t.orbit.detector[2] - 1, {}
  rebin.check_row(t, row)
  if row or last < 32 or t.orbit.rise ~= 0 then
    return { row or t.level }
  end
  for i, share in ipairs(TRIED) do
    rows[i] = t.level + share * (share > 0 and last - t.level or t.level)
  end
  return rows
end

-- The first slab that can tell, or else why the first with an object in it cannot.
---@param t Turning
---@param row number?
---@return Hardening
local function find(t, row)
  local failure = { reason = t.orbit.lean ~= 0 and "leaning" or "air" }
  for _, own in ipairs(t.orbit.lean == 0 and rows_to_try(t, row) or {}) do
    local slab <close> = slab_of(t, own)
    local found = hardening.fit(slab)
    if found.coefficients then
      return found
    end
    failure = failure.reason == "air" and found or failure
  end
  return failure
end

vox.operation({
  name = "find_hardening",
  summary = "Finds the polynomial that corrects beam hardening, from the scan itself.",
  description = [[
    It reconstructs a thin, binned slab from p, p^2 and higher powers, and mixes them so that the
    material is even and the air is 0. It needs an object of one material, and a geometry that fbp
    takes, with the axis already found. The polynomial rises, and its first coefficient is 1. A scan
    with no cupping gives {1}, and so, with a warning, does one that cannot tell.
  ]],
  options = {
    geometry = options.geometry,
    row = {
      type = "finite",
      optional = true,
      help = "the detector row of the slab; by default first the one level with the source",
    },
  },
  results = {
    { name = "coefficients", type = "list", of = "number", help = "a list for linearize" },
    {
      name = "cupping",
      type = "number",
      help = "the share by which the material was uneven before; NaN if it cannot tell",
    },
  },
  stream = true,
  example = [[
    local g = vox.parallel{views=60, detector={64, 1}}
    local views = vox.grid{size={64, 1, 60}}
    local chords = vox.map("2 * sqrt(max(576 - pow(x - 31.5, 2), 0))", {}, {like=views})
    local p = vox.map("-log(0.5 * exp(-0.08 * l) + 0.5 * exp(-0.02 * l))", {l=chords})
    local straight = p:linearize{coefficients=p:find_hardening{geometry=g}}
    local ratio = straight:get(31, 0, 0) / straight:get(12, 0, 0)
    assert(math.abs(ratio - chords:get(31, 0, 0) / chords:get(12, 0, 0)) < 0.02)
  ]],
  ---@param o {geometry: Geometry, row: number?}
  run = function(projections, o)
    geometry.check_fit(o.geometry, projections)
    local found = find(rebin.turning(projections, o.geometry), o.row)
    if not found.coefficients then
      kit.warn("cannot tell the beam's hardening, so it gives {1}, which changes nothing: %s",
        REASONS[found.reason])
    end
    return found.coefficients or { 1 }, found.cupping or (0 / 0)
  end,
})
