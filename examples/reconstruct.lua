-- From a scanner's counts to a volume.
--
--   voxkiln run examples/reconstruct.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Reconstructs a CT scan from its raw counts.",
  description = [[
    Give COUNTS, FLAT and DARK, each a volume file or a folder of images, and describe the scan with
    the options. Or give as COUNTS a scanner's folder or file, as vox.read_scan takes; then offset=0
    trusts its axis. Without any, it scans a phantom.
  ]],
  inputs = {
    { name = "counts", type = "path", optional = true, help = "the projections" },
    { name = "flat", type = "path", optional = true, help = "images of the bare beam" },
    { name = "dark", type = "path", optional = true, help = "images with the beam off" },
  },
  options = {
    angles = { type = "list|volume", optional = true, help = "in degrees, as .npy or .txt" },
    arc = { type = "finite", optional = true, help = "degrees in all, instead of angles" },
    step = { type = "finite", optional = true, help = "degrees a view, instead of angles" },
    pixel = { type = "finite", above = 0, optional = true, help = "its size, by default 1" },
    unit = { type = "unit", optional = true, help = "of every length" },
    source_to_axis = { type = "finite", optional = true, help = "for a cone beam" },
    source_to_detector = { type = "finite", optional = true, help = "for a cone beam" },
    offset = {
      type = "finite",
      optional = true,
      help = "columns from the axis to the detector's middle; found, unless said",
    },
    method = { choices = { "fbp", "sirt", "cgls" }, default = "fbp" },
    iterations = { type = "integer", above = 0, default = 50, help = "of sirt and cgls" },
    output = {
      type = "path",
      default = "reconstruction.tif",
      help = "its middle slice goes beside it as a PNG",
    },
  },
})

local OF_THE_SCAN = {
  "angles", "arc", "step", "pixel", "unit", "source_to_axis", "source_to_detector", "offset",
}

-- A scan with the faults of a real one: noise, uneven pixels, a dead column and an axis off centre.
---@return Volume counts
---@return Volume flat
---@return number dark
---@return table settings
local function simulate()
  local scan = { pixel = 0.2, unit = "mm", source_to_axis = 60, source_to_detector = 120 }
  local actual = { views = 150, detector = { 112, 8 }, offset = 4.5 }
  for name, value in pairs(scan) do
    actual[name] = value
  end
  local head = vox.phantom({ size = { 96, 96, 48 }, spacing = { 0.1, 0.1, 0.2 }, unit = "mm" })
    * 0.3
  local photons =
    head:project({ geometry = vox.cone(actual) }):add_noise({ photons = 5e4, counts = true })
  local gain = "(x != 70) * (1 + 0.05 * sin(x * x))"
  local counts = vox.map(("100 + n * %s * (1 + 0.02 * (x == 40))"):format(gain), { n = photons })
  local flat = vox.map("100 + 5e4 * " .. gain, {}, { like = vox.grid({ size = { 112, 8, 1 } }) })
  return counts, flat, 100, scan
end

local scan = {}
for _, name in ipairs(OF_THE_SCAN) do
  scan[name] = args[name]
end

local counts, flat, dark, nominal
if args.counts and args.flat and args.dark then
  counts, flat, dark = vox.read(args.counts), vox.read(args.flat), vox.read(args.dark)
elseif args.flat or args.dark then
  error("needs three paths: the counts, the flat and the dark", 0)
elseif args.counts then
  for name, value in pairs(scan) do
    if name ~= "offset" or value ~= 0 then
      error(("%s= does not apply to a scanner's own files"):format(name), 0)
    end
  end
  local is_scan, found = pcall(vox.read_scan, args.counts)
  if not is_scan then
    error(found .. "\nA plain volume needs three paths: the counts, the flat and the dark", 0)
  end
  counts, flat, dark, nominal = found.projections, found.flat, found.dark, found.geometry
elseif next(scan) then
  error(("%s= describes a scan, so give its files too"):format(next(scan)), 0)
else
  counts, flat, dark, scan = simulate()
end
scan.views, scan.detector = counts.size.z, { counts.size.x, counts.size.y }
nominal = nominal
  or (scan.source_to_axis or scan.source_to_detector) and vox.cone(scan)
  or vox.parallel(scan)

local projections = counts:normalize({ flat = flat, dark = dark }):remove_rings()
print(nominal)
local geometry = nominal
if not scan.offset then
  local column
  geometry, column = projections:find_center({ geometry = nominal })
  print(("the axis is at column %.2f"):format(column))
end

local volume
if args.method == "fbp" then
  volume = projections:fbp({ geometry = geometry, filter = "shepp-logan" })
else
  volume = vox[args.method](projections, { geometry = geometry, iterations = args.iterations })
end
print(volume)

local picture = args.output:gsub("%.[^/]*$", "") .. "_slice.png"
volume:write(args.output)
volume:picture({ zoom = math.max(1, 600 // volume.size.x) }):write(picture)
print(("wrote %s and %s"):format(args.output, picture))
