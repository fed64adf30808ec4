local kit = require("voxkiln.kit")
local sorting = require("lib.rings.sorting")
local stripes = require("lib.rings.stripes")
local vox = require("voxkiln")

local RADII = { 1, stripes.MOST_RADIUS }

---@class RingOptions
---@field method "offsets"|"sorting"
---@field radius integer?
---@field large_radius integer?
---@field snr number?
---@field report boolean

---@param projections Volume
---@param o RingOptions
---@return Volume
---@return table? found
local function remove(projections, o)
  if o.method == "sorting" then
    return sorting.remove(projections,
      { radius = o.radius or 10, large_radius = o.large_radius or 30, snr = o.snr or 3 })
  elseif o.large_radius or o.snr then
    kit.fail('%s applies only to method="sorting"', o.snr and "snr" or "large_radius")
  end
  return stripes.remove(projections, { radius = o.radius or 5, report = o.report })
end

vox.operation({
  name = "remove_rings",
  summary = "Removes the sinogram stripes that cause ring artefacts, and mends bad pixels.",
  description = [[
    It takes line integrals. The method `offsets` subtracts each detector pixel's median offset from
    its neighbours in the row. It interpolates over pixels that are stuck, that flicker or that fail
    in part of the scan, and over values that are not finite. It leaves the walls of round parts
    about the axis alone, but a pin on the axis that is thinner than `radius` looks like a stripe.

    The method `sorting` is that of Vo, Atwood and Drakopoulos, for dead, large and small stripes.
    It also removes wide stripes and those that vary with the signal, but it weakens round parts
    about the axis.

    With `report=true`, a second result counts detector pixels: `interpolated` those that were
    given up, and `replaced` those in the large stripes that `sorting` found.
  ]],
  options = {
    method = { choices = { "offsets", "sorting" }, default = "offsets", help = "see above" },
    radius = {
      type = "integer",
      optional = true,
      range = RADII,
      help = "the widest stripe to remove, in columns; by default 5, or 10 for sorting",
    },
    large_radius = {
      type = "integer",
      optional = true,
      range = RADII,
      help = "for sorting, the same for stripes that stand out; by default 30",
    },
    snr = {
      type = "finite",
      optional = true,
      above = 0,
      help = "for sorting, how far those must stand out from the noise; by default 3",
    },
    report = { type = "boolean", default = false, help = "also return what was mended" },
  },
  results = {
    { type = "volume", help = "an f32 volume" },
    {
      name = "found",
      type = "table",
      optional = true,
      fields = { interpolated = "integer", replaced = "integer" },
      help = "with report=true, the counts of pixels",
    },
  },
  stream = true,
  example = [[
    local striped = vox.map("z + 0.5 * (x == 9)", {}, {like=vox.grid{size={20, 1, 8}}})
    assert(striped:remove_rings():get(9, 0, 3) == 3)
    local _, found = vox.map("x == 4 ? 0 : p", {p=striped}):remove_rings{report=true}
    assert(found.interpolated == 1)
    assert(striped:remove_rings{method="sorting"}:get(9, 0, 3) == 3)
  ]],
  ---@param o RingOptions
  run = function(projections, o)
    local out, found = remove(projections, o)
    if o.report then
      return out, found
    end
    return out
  end,
})
