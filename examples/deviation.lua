-- Colours the surface of a scanned part by its distance from the CAD model: red where there is too
-- much material, blue where there is too little.
--
--   voxkiln run examples/deviation.lua [SCAN MODEL [OUTPUT [LEVEL]]]
--
-- SCAN is a volume and MODEL a mesh, already aligned and in one unit; without them, the script
-- makes its own. OUTPUT is deviation.ply unless given. LEVEL is the scan's value at the surface.
local vox = require("voxkiln")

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

local scan_path, model_path, output, level = ...
if scan_path and not model_path then
  error("usage: deviation.lua [SCAN MODEL [OUTPUT [LEVEL]]]", 0)
end
local scan, model
if scan_path then
  scan, model = vox.read(scan_path), vox.read(model_path)
else
  scan, model = made_up_part()
end
output, level = output or "deviation.ply", tonumber(level) or level or surface_level(scan)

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
