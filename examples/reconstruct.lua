-- From a scanner's counts to a volume, by vox.reconstruct_scan.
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

-- A scan with the faults of a real one: noise, uneven pixels, a dead column and an axis off centre.
---@param path string where its counts go
---@return table options that describe it
local function simulate(path)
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
  vox.map(("100 + n * %s * (1 + 0.02 * (x == 40))"):format(gain), { n = photons }):write(path)
  scan.flat = vox.map("100 + 5e4 * " .. gain, {}, { like = vox.grid({ size = { 112, 8, 1 } }) })
  scan.dark = 100
  return scan
end

local counts, options, stem = args.counts, {}, args.output:gsub("%.[^/]*$", "")
for name in ("angles arc step pixel unit source_to_axis source_to_detector offset"):gmatch("%S+") do
  options[name] = args[name]
end

if args.counts and args.flat and args.dark then
  options.flat, options.dark = vox.read(args.flat), vox.read(args.dark)
elseif args.flat or args.dark then
  error("needs three paths: the counts, the flat and the dark", 0)
elseif args.counts then
  local is_scan, problem = pcall(vox.read_scan, args.counts, { stream = true, part = 0 })
  if not is_scan then
    error(problem .. "\nA plain volume needs three paths: the counts, the flat and the dark", 0)
  elseif options.offset == 0 then
    options.offset, options.calibrate = nil, false
  end
elseif next(options) then
  error(("%s= describes a scan, so give its files too"):format(next(options)), 0)
else
  counts = stem .. "_counts.tif"
  options = simulate(counts)
end
if options.flat and not (options.angles or options.arc or options.step) then
  options.arc = options.source_to_axis and 360 or 180
end
options.method, options.iterations = args.method, args.method ~= "fbp" and args.iterations or nil

local volume = vox.reconstruct_scan(counts, options)
volume:write(args.output)
volume:picture({ zoom = math.max(1, 600 // volume.size.x) }):write(stem .. "_slice.png")
print(("wrote %s and %s_slice.png"):format(args.output, stem))
