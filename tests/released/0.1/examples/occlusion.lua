-- Ambient occlusion of a CT volume, and what it does for a picture.
--
--   voxkiln run examples/occlusion.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Computes the ambient occlusion of a volume, and renders it with and without.",
  description = [[
    Without PATH, it makes a foam of its own. The results go to the current folder:
    NAME_occlusion.nrrd, and one view as NAME_plain.png and NAME_occluded.png.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
    {
      name = "level",
      type = "finite",
      optional = true,
      help = "values above it are the object; by default Otsu's",
    },
  },
})

-- A ball of gyroid, with a soft edge as a scan would have.
---@return Volume
local function foam()
  local gyroid = "sin(x / 4) * cos(y / 4) + sin(y / 4) * cos(z / 4) + sin(z / 4) * cos(x / 4)"
  local ball = "45 - hypot(hypot(x - 47.5, y - 47.5), z - 47.5)"
  local depth = ("min(3 * (%s - 0.45), %s)"):format(gyroid, ball)
  local grid = vox.grid({ size = { 96, 96, 96 }, spacing = 0.1, unit = "mm" })
  return vox.map(("1000 / (1 + exp(-1.5 * %s))"):format(depth), {}, { like = grid })
end

local path = args.path
local scan = path and vox.read(path) or foam()
local name = (path or "foam"):match("([^/]*)/*$"):match("^[^.*?]+") or "scan"
local level = args.level or scan:otsu()

-- Nearly opaque halfway from the level to the object's mean.
local object = scan:threshold({ above = level })
assert(object:count() > 0, "nothing in the scan is above the level")
local solid = (level + scan:mean({ mask = object })) / 2
local transfer = vox.transfer({ points = { { level, 0 }, { solid, 0.9 } } })

local started = vox.clock()
local occlusion = scan:ambient_occlusion({ transfer = transfer, rays = 128 })
print(scan)
print(("occlusion above %g, in %.2f s"):format(level, vox.clock() - started))

occlusion:write(name .. "_occlusion.nrrd")
scan:render({ transfer = transfer }):write(name .. "_plain.png")
scan:render({ transfer = transfer, occlusion = occlusion }):write(name .. "_occluded.png")
print(("wrote %s_occlusion.nrrd, %s_plain.png and %s_occluded.png"):format(name, name, name))
