local kit = require("voxkiln.kit")
local transfer = require("lib.transfer")
local vox = require("voxkiln")

-- The two for CT are in Hounsfield units. The ramp runs from 0 to 1, and is stretched over `range`.
local PRESETS = {
  bone = {
    { 130, 0, { 0.80, 0.52, 0.36 } },
    { 300, 0.45, { 0.93, 0.82, 0.66 } },
    { 900, 0.95, { 1, 0.98, 0.92 } },
  },
  soft_tissue = {
    { -450, 0, { 0.86, 0.58, 0.44 } },
    { -120, 0.55, { 0.93, 0.70, 0.56 } },
    { -30, 0.55, { 0.94, 0.80, 0.55 } },
    { 40, 0.7, { 0.72, 0.24, 0.22 } },
    { 130, 0.7, { 0.82, 0.36, 0.30 } },
    { 300, 0.9, { 0.98, 0.94, 0.85 } },
  },
  ramp = { { 0, 0, { 0.35, 0.35, 0.35 } }, { 1, 0.25, { 1, 1, 1 } } },
  labels = { { 0.5, 0 }, { 0.5, 1 } },
}

---@param o table
---@return any[]
local function points_of(o)
  if (o.points and 1 or 0) + (o.opacities and 1 or 0) + (o.preset and 1 or 0) ~= 1 then
    kit.fail("needs exactly one of points=, opacities= and preset=")
  elseif o.range and not (o.opacities or o.preset == "ramp") then
    kit.fail('range goes with opacities= or preset="ramp"')
  elseif o.offset and o.preset ~= "bone" and o.preset ~= "soft_tissue" then
    kit.fail("offset goes with the presets for CT")
  elseif o.points then
    return o.points
  end
  local last = o.opacities and #o.opacities - 1
  local low, high = table.unpack(o.range or { 0, last or o.preset == "ramp" and 255 or 1 })
  local points = {}
  for i, item in ipairs(o.opacities or PRESETS[o.preset]) do
    local point = last and { (i - 1) / math.max(last, 1), item } or item
    points[i] = { low + point[1] * (high - low) + (o.offset or 0), point[2], point[3] }
  end
  return points
end

vox.operation({
  name = "transfer",
  summary = "Makes a transfer function: opacity and colour for each value.",
  description = [[
    It is linear between its points and holds its ends. Two points with one value make a step. NaN
    is transparent. `tf.points` gives the points back, to change and use again.

    The presets bone and soft_tissue are for CT in Hounsfield units, ramp is grey, and with labels
    every voxel that is not 0 is opaque, in its label's colour.
  ]],
  inputs = {},
  options = {
    points = {
      type = "list",
      optional = true,
      help = "{value, opacity, {r, g, b}} by rising value; the colour may be left out",
    },
    opacities = { type = "list", optional = true, help = "evenly spaced over `range`" },
    preset = { choices = kit.sorted_keys(PRESETS), optional = true, help = "a ready one" },
    range = {
      type = "interval",
      optional = true,
      help = "of opacities, by default their indices from 0; or of the ramp, by default 0 to 255",
    },
    offset = {
      type = "finite",
      optional = true,
      help = "what a CT scan stores for 0 HU, often 1024",
    },
    per = {
      type = "finite",
      optional = true,
      above = 0,
      help = "the length over which an opacity holds; by default the smallest spacing",
    },
  },
  results = { { type = "transfer", help = "a transfer function" } },
  example = [[
    local tf = vox.transfer{points={{100, 0}, {200, 0.5, {1, 0.8, 0.6}}}}
    assert(vox.volume{size={1, 1, 1}, fill=150}:opacity{transfer=tf}:get(0) == 0.25)
  ]],
  ---@param o table
  run = function(o)
    return transfer.new(points_of(o), o.per, o.preset == "labels")
  end,
})
