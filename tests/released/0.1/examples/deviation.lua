-- A scanned part against its CAD model.
--
--   voxkiln run examples/deviation.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Colours the surface of a scanned part by its distance from the CAD model.",
  description = [[
    Red is too much material, and blue too little. SCAN and MODEL must be aligned and in one unit;
    without them, it makes its own.
  ]],
  inputs = {
    { name = "scan", type = "volume", optional = true, help = "the part as made" },
    { name = "model", type = "mesh", optional = true, help = "the part as designed" },
    { name = "output", type = "path", default = "deviation.ply", help = "the coloured surface" },
    {
      name = "level",
      type = "finite",
      optional = true,
      help = "the scan's value at the surface; by default ISO 50",
    },
  },
})

-- A ring, and a scan of a copy that has a dent of 0.4 mm on one side and a bulge on the other.
---@return Volume scan
---@return Mesh model
local function made_up_part()
  local g = vox.grid({ size = { 72, 72, 32 }, spacing = 0.25, unit = "mm" })
  local ring = vox.map(
    "2.5 - 0.25 * hypot(hypot(x - 35.5, y - 35.5) - 22, z - 15.5)",
    {},
    { like = g }
  )
  local flaw = "0.4 * (exp(-pow((x - 67.5) / 8, 2)) - exp(-pow((x - 3.5) / 8, 2)))"
  local scan = vox.map(("100 + 80 * tanh(3 * (ring + %s))"):format(flaw), { ring = ring })
  return scan, ring:isosurface({ level = 0 })
end

-- Midway between the medians of the material and of the air, which metrologists call ISO 50.
---@param scan Volume
---@return number
local function surface_level(scan)
  local split = scan:otsu()
  local material, air = scan:threshold({ above = split }), scan:threshold({ at_most = split })
  return (scan:percentile({ q = 50, mask = material }) + scan:percentile({ q = 50, mask = air }))
    / 2
end

local scan, model = args.scan, args.model
if not (scan or model) then
  scan, model = made_up_part()
elseif not (scan and model) then
  error("give both SCAN and MODEL, or neither", 0)
end
local output, level = args.output, args.level or surface_level(scan)

local surface = scan:isosurface({ level = level, normals = true })
if surface.face_count == 0 then
  error(("the scan has no surface at the level %g"):format(level), 0)
end
local measured = surface:sample({ volume = model:voxelize({ like = scan, mode = "distance" }) })

local deviations =
  vox.volume({ size = { measured.vertex_count, 1, 1 }, data = measured.values:totable() })
local low, high = deviations:min(), deviations:max()
local worst = math.max(-low, high)
measured:color({ range = { -worst, worst } }):write(output)
local line = "deviation from %+.3g to %+.3g %s, mean %+.3g, at the level %.6g; see %s"
print(line:format(low, high, scan.unit or "units", deviations:mean(), level, output))
