-- The options of reconstruct_scan.
local filter = require("lib.fbp.filter")
local kit = require("voxkiln.kit")

local options = {}

---@param kind string
---@param help string
---@param others? table
---@return Parameter
local function optional(kind, help, others)
  local parameter = others or {}
  parameter.type, parameter.optional, parameter.help = kind, true, help
  return parameter
end

-- Those that go to read_scan.
options.reading = kit.options.of("read_scan")
options.reading.stream = nil
options.reading.part.help = "only this part, from 0, of a scan in several"
options.reading.flat.help = "counts with no object; by default the scan's, or estimated"

options.all = {
  outliers = optional("boolean|finite", "removes zingers; a number is their least height", {
    above = 0,
  }),
  normalize = optional("boolean", "false if the images are line integrals already"),
  rings = optional("boolean|choice", "removes ring artefacts, by that method of remove_rings", {
    choices = { "offsets", "sorting" },
  }),
  ring_radius = optional("integer", "the widest stripe to remove, in columns", { above = 0 }),
  calibrate = { type = "boolean", default = true, help = "false trusts the scan's own axis" },
  roll = optional("boolean", "false finds the axis's column, but not the detector's roll"),
  offset = optional("finite|list", "of the detector, as in vox.cone; nothing is then sought"),
  tilt = optional("finite|list", "of the detector, as in vox.cone; the roll is then not sought"),
  delta_beta = optional("finite", "retrieves the phase, for a material of this ratio", {
    above = 0,
  }),
  energy = optional("finite", "for the phase, in keV", { above = 0 }),
  distance = optional("finite", "for the phase, from the object to the detector", { above = 0 }),
  hardening = optional("boolean|choice|list", "coefficients, or find; by default the header's", {
    choices = { "find" },
  }),
  bin = { type = "integer", default = 1, range = { 1, 16 }, help = "pixels a side, a power of 2" },
  method = optional("choice", "by default fbp, or sirt for a scan that fbp refuses", {
    choices = { "fbp", "fourier", "sirt", "cgls", "fista" },
  }),
  filter = optional("choice", "of fbp; by default shepp-logan", { choices = filter.NAMES }),
  cutoff = optional("finite", "of that filter, as in fbp", { above = 0, range = { 0, 1 } }),
  extend = optional("boolean", "as in fbp; by default, if the object is wider than the view"),
  mask = optional("boolean", "false keeps what fbp gives outside the view"),
  iterations = optional("integer", "by default 50, or until fista has converged", { above = 0 }),
  strength = optional("finite", "of fista's total variation", { range = { 0 } }),
  like = optional("grid", "the result's grid, about the axis at 0; by default the field of view"),
  order = optional("choice", "in which the parts of a scan go along the object", {
    choices = { "down", "up" },
  }),
  preview = optional("boolean|integer", "reconstructs only the middle slice, or this one"),
  stream = optional("boolean", "by default, if the scan does not fit in memory"),
  quiet = { type = "boolean", default = false, help = "prints nothing but warnings" },
}
for name, parameter in pairs(options.reading) do
  options.all[name] = parameter
end

return options
