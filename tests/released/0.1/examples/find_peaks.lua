-- h-maxima, from a file to a mask and a picture.
--
--   voxkiln run examples/find_peaks.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Finds the peaks of a scan: the bright spots that stand h above their surroundings.",
  description = [[
    Without PATH, it makes a scan of its own. The results go to the current folder: NAME_peaks.tif
    is a mask of the peaks, and NAME_peaks.png shows the slice that has the most.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
    {
      name = "h",
      type = "finite",
      above = 0,
      optional = true,
      help = "by default 8% of the range of the values",
    },
  },
})

-- 512 beads, of which every other is dimmer, on a background that climbs higher than the dim beads
-- stand: no threshold could find them all. The ripples are too low to count.
---@return Volume
local function beads()
  local bead = "pow(sin(x * pi / 12) * sin(y * pi / 12) * sin(z * pi / 12), 4)"
  local brightness = "((floor(x / 12) + floor(y / 12)) % 2 ? 110 : 55)"
  local background = "20 + x + 3 * sin(1.7 * x + 2.3 * y) * sin(2.9 * z + y)"
  local grid = vox.grid({ size = { 96, 96, 96 }, spacing = 0.5, unit = "um" })
  return vox.map(("%s * %s + %s"):format(bead, brightness, background), {}, { like = grid })
end

---@param peaks Volume
---@return integer
local function busiest_slice(peaks)
  local best, most = 0, 0
  for z = 0, peaks.size.z - 1 do
    local count = peaks:slice({ z = z }):count()
    if count > most then
      best, most = z, count
    end
  end
  return best
end

local path = args.path
local scan = path and vox.read(path) or beads()
local name = (path or "beads"):match("([^/]*)/*$"):match("^[^.*?]+") or "scan"

local range = scan:max() - scan:min()
local h = args.h
  or math.type(range) == "integer" and math.max((range * 8 + 50) // 100, 1)
  or range * 0.08

local peaks = scan:h_maxima({ h = h })
print(scan)
print(("%d voxels are peaks of height %g or more"):format(peaks:count(), h))

local z, zoom = busiest_slice(peaks), math.max(1, 800 // math.max(scan.size.x, scan.size.y))
peaks:write(name .. "_peaks.tif")
scan:picture({ z = z, overlay = peaks, opacity = 1, zoom = zoom }):write(name .. "_peaks.png")
print(("wrote %s_peaks.tif, and slice %d as %s_peaks.png"):format(name, z, name))
