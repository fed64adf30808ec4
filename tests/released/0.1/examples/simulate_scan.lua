-- Forward projection, with the noise and the offsets of a real detector.
--
--   voxkiln run examples/simulate_scan.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Simulates a cone-beam CT scan of a volume, and writes what the scanner would.",
  description = [[
    Without OBJECT, it scans a phantom. The results go to the current folder: scan_counts.tif,
    scan_flat.tif, scan_dark.tif, and the first view as scan_view.png. It ends by printing the
    command that reconstructs them.
  ]],
  inputs = {
    { name = "object", type = "volume", optional = true, help = "its attenuation, on any scale" },
    {
      name = "views",
      type = "integer",
      above = 0,
      optional = true,
      help = "by default 1.5 for each column of the detector",
    },
    {
      name = "photons",
      type = "finite",
      above = 0,
      default = 30000,
      help = "for each pixel, with nothing in the beam",
    },
  },
})

local DARK, THICKEST = 100, 2.5 -- counts with the beam off; the greatest line integral

local object = args.object
  or vox.phantom({ size = { 64, 64, 48 }, spacing = 0.5, unit = "mm", supersample = 2 })
local photons = args.photons

-- A magnification of 2, on a detector that just holds the object's shadow.
local size, spacing = object.size, object.spacing
local width = math.sqrt((size.x * spacing.x) ^ 2 + (size.y * spacing.y) ^ 2)
local height = size.z * spacing.z
local distance, pixel = 3 * math.max(width, height), 2 * math.min(spacing.x, spacing.y)
local nearest = 2 * distance / (distance - width / 2) -- the magnification at the object's front
local columns, rows = math.ceil(2.05 * width / pixel), math.ceil(nearest * height / pixel)
local geometry = vox.cone({
  views = args.views or 3 * columns // 2,
  detector = { columns, rows },
  pixel = pixel,
  unit = object.unit,
  source_to_axis = distance,
  source_to_detector = 2 * distance,
})
print(geometry)

local integrals = (object - object:min()):project({ geometry = geometry })
if integrals:max() == 0 then
  error("the volume has one value everywhere, so there is nothing to see", 0)
end
local scale = THICKEST / integrals:max()
print(("a value of 1 above the least attenuates by %.4g for each unit of length"):format(scale))

---@param line_integrals Volume
---@param seed integer
---@return Volume
local function detect(line_integrals, seed)
  local counts = line_integrals:add_noise({ photons = photons, seed = seed, counts = true }) + DARK
  return photons < 60000 and counts:astype({ dtype = "u16" }) or counts
end

local counts = detect(integrals * scale, 1)
counts:write("scan_counts.tif")
detect(vox.volume({ size = { columns, rows, 20 } }), 2):write("scan_flat.tif")
vox.volume({ size = { columns, rows, 1 }, dtype = "u16", fill = DARK }):write("scan_dark.tif")
counts:picture({ z = 0, zoom = math.max(1, 600 // columns) }):write("scan_view.png")

local files = "scan_counts.tif scan_flat.tif scan_dark.tif"
local detector = ("pixel=%.7g%s"):format(pixel, object.unit and " unit=" .. object.unit or "")
local distances = ("source_to_axis=%.7g source_to_detector=%.7g"):format(distance, 2 * distance)
print("to reconstruct it:")
print(("voxkiln run examples/reconstruct.lua %s %s %s"):format(files, detector, distances))
