-- The morphometry of trabecular bone, under BoneJ's names.
--
--   voxkiln run examples/bone.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Finds BV/TV, Tb.Th, Tb.Sp, Conn.D and DA of a scan of trabecular bone.",
  description = [[
    The whole volume is the sample, so crop the cortex and the air away first. Without PATH, it
    makes a lattice of its own. The results go to the current folder: NAME_bone.csv has the numbers
    in one row, and NAME_thickness.png shows the thickness in the middle slice.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
  },
  options = {
    level = { type = "finite", optional = true, help = "bone lies above it; by default Otsu's" },
    sigma = { type = "finite", range = { 0 }, default = 0, help = "smooths first, in voxels" },
    spacing = { type = "numbers", above = 0, optional = true, help = "in place of the file's" },
    unit = { type = "unit", optional = true, help = "of `spacing`, or to convert the file's to" },
  },
})

-- Rods of 0.16 mm along each axis, in 4 x 4 x 3 cells of 0.4 x 0.4 x 0.6 mm.
---@return Volume
local function lattice()
  return vox.map([[
    a = x % 20 - 9.5; b = y % 20 - 9.5; c = z % 30 - 14.5;
    away = min(hypot(a, b), min(hypot(b, c), hypot(c, a)));
    40 + 160 / (1 + exp(2 * (away - 4)))
  ]], {}, { like = vox.grid({ size = { 80, 80, 90 }, spacing = 0.02, unit = "mm" }), dtype = "u8" })
end

local results, names = {}, {}

---@param name string
---@param value number
---@param power? integer of the unit of length
local function record(name, value, power)
  local unit = power and results.unit ~= "" and results.unit .. (power == 1 and "" or "^" .. power)
  results[name], names[#names + 1] = value, name
  print(("%-16s %.6g%s"):format(name, value, unit and " " .. unit or ""))
end

---@param name string
---@param phase Volume
---@return Volume
local function record_thickness(name, phase)
  local thickness = phase:local_thickness()
  record(name .. " Mean", thickness:mean({ mask = phase }), 1)
  record(name .. " Std Dev", thickness:std({ mask = phase }), 1)
  record(name .. " Max", thickness:max(), 1)
  return thickness
end

-- Connectivity counts the loops only of one piece with no cavity, as BoneJ's Purify leaves.
---@param bone Volume
---@return Volume
local function purified(bone)
  local pieces <close> = bone:label({ connectivity = 3 })
  local largest = pieces:measure():sort({ by = "voxels", descending = true })[1]
  local piece <close> = vox.map("p == n", { p = pieces, n = largest.label }, { dtype = "u8" })
  if largest.voxels < 0.9 * bone:count() then
    print(("only %.0f%% of the bone is in one piece, and Conn.D counts only that"):format(
      100 * largest.voxels / bone:count()))
  end
  return piece:fill_holes()
end

local path = args.path
local voxel = { spacing = args.spacing, unit = args.unit }
local scan = path and vox.read(path, voxel) or lattice():with(voxel)
-- Only the extension goes, since sample_0.5um and sample_0.7um must not share their results.
local file = (path or "lattice"):match("([^/]*)/*$"):gsub("%.gz$", ""):gsub("%.%a%w*$", "")
local name = file:gsub("%.ome$", ""):match("^[^.*?][^*?]*") or "scan"
print(scan)
if scan:threshold({ at_most = math.huge }):count() < scan.voxels then
  error("the scan has NaN, which would count as neither bone nor marrow; crop it to the sample", 0)
end
if scan.size.z == 1 then
  error("these measures need a volume, not a single slice", 0)
elseif not scan.unit then
  print("the scan has no unit of length; give spacing= and unit=")
end

local smooth = args.sigma > 0 and scan:gaussian({ sigma = args.sigma }) or scan
local level = args.level or smooth:otsu()
local bone, marrow = smooth:threshold({ above = level }), smooth:threshold({ at_most = level })
if bone:count() == 0 or marrow:count() == 0 then
  error(("the level %g leaves only one phase; give another"):format(level), 0)
end

local total = scan.voxels * scan.spacing.x * scan.spacing.y * scan.spacing.z
results.unit = scan.unit or ""
record("level", level)
record("BV", bone:mean() * total, 3)
record("TV", total, 3)
record("BV/TV", bone:mean())
local thickness = record_thickness("Tb.Th", bone)
record_thickness("Tb.Sp", marrow):free()

local pure = purified(bone)
local corrected = pure:euler_number({ edge_correction = true })
record("Euler char.", pure:euler_number())
record("Corrected Euler", corrected)
record("Connectivity", 1 - corrected)
record("Conn.D", (1 - corrected) / total, -3)

local degree, axes = bone:anisotropy()
record("DA", degree)
print(axes)

vox.table({ results }, { columns = names }):write(name .. "_bone.csv")
local zoom = math.max(1, 600 // math.max(scan.size.x, scan.size.y))
thickness:picture({ colormap = "fire", color_bar = scan.unit or true, zoom = zoom })
  :write(name .. "_thickness.png")
print(("wrote %s_bone.csv and %s_thickness.png"):format(name, name))
