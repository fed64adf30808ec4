-- The pore space of a rock or a foam.
--
--   voxkiln run examples/pores.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Finds a scan's porosity, its pore bodies, and the distribution of pore sizes.",
  description = [[
    Without PATH, it makes a foam of its own. The results go to the current folder: NAME_pores.csv
    has a row for each pore body, NAME_sizes.csv the share of the pore volume at each diameter, and
    NAME_pores.png shows the bodies in the middle slice.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
    {
      name = "level",
      type = "finite",
      optional = true,
      help = "values up to it are pores; by default Otsu's",
    },
  },
})

local BINS = 10

-- 125 bubbles in a lattice. Those of radius 9 touch their neighbours along x.
---@return Volume
local function foam()
  local away = "hypot(hypot(x % 16 - 7.5, y % 20 - 9.5), z % 20 - 9.5)"
  local radius = "(floor(z / 20) % 2 ? 5 : 9)"
  local ripple = "15 * sin(1.7 * x + 2.3 * y) * sin(2.9 * z + y)"
  local grid = vox.grid({ size = { 80, 100, 100 }, spacing = 2, unit = "um" })
  local expression = ("(%s < %s ? 50 : 180) + %s"):format(away, radius, ripple)
  return vox.map(expression, {}, { like = grid, dtype = "u8" })
end

-- The share of the pore volume in which the largest ball that fits has each diameter.
---@param pores Volume
---@return DataTable
local function size_distribution(pores)
  local thickness <close> = pores:local_thickness()
  local counts, edges =
    thickness:histogram({ bins = BINS, range = { 0, thickness:max() }, mask = pores })
  local rows, total = {}, pores:count()
  for i, count in ipairs(counts) do
    rows[i] = { diameter_from = edges[i], diameter_to = edges[i + 1], share = count / total }
  end
  return vox.table(rows):with({ unit = pores.unit or "" })
end

local path = args.path
local scan = path and vox.read(path) or foam()
local name = (path or "foam"):match("([^/]*)/*$"):match("^[^.*?]+") or "scan"
local level = args.level or scan:otsu()

local pores = scan:threshold({ at_most = level })
local porosity = pores:mean()
print(scan)
print(("porosity %.6f, with pores up to %g"):format(porosity, level))
if porosity == 0 or porosity == 1 then
  error("that leaves only one phase; give another LEVEL", 0)
end

local connected, count = pores:label({ connectivity = 1 })
local largest = connected:measure():sort({ by = "voxels", descending = true })[1]
print(("%d connected pores; the largest has %d voxels"):format(count, largest.voxels))

local bodies, body_count = pores:split({ h = math.max(table.unpack(scan.spacing)) })
print(("%d pore bodies, once they are parted at their throats"):format(body_count))
local sizes = size_distribution(pores)
print(sizes)

bodies:measure():write(name .. "_pores.csv")
sizes:write(name .. "_sizes.csv")
local zoom = math.max(1, 800 // math.max(scan.size.x, scan.size.y))
scan:picture({ overlay = bodies, zoom = zoom }):write(name .. "_pores.png")
print(("wrote %s_pores.csv, %s_sizes.csv and %s_pores.png"):format(name, name, name))
