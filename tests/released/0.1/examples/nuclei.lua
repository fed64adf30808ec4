-- A batch of microscope stacks, into one table.
--
--   voxkiln run examples/nuclei.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Counts touching nuclei in a folder of stacks, and measures a second channel in each.",
  description = [[
    Channel 0 shows the nuclei. Channel 1 is measured, or channel 0 if it is the only one. Every
    size follows from DIAMETER, so the voxels may have any shape. nuclei.csv, in the current folder,
    gets a row for each nucleus. Without PATH, it makes three stacks of its own.
  ]],
  inputs = {
    {
      name = "path",
      type = "path",
      optional = true,
      help = "a folder of TIFF stacks, a pattern or one stack",
    },
    {
      name = "diameter",
      type = "finite",
      above = 0,
      default = 10,
      help = "of a typical nucleus, in the files' unit",
    },
  },
})

-- Pairs of touching nuclei, 10 um across. The second of each pair has twice the signal.
---@param pairs_along_y integer
---@return Volume stain
---@return Volume signal
local function make_stack(pairs_along_y)
  local size = { 64, 32 * pairs_along_y, 12 }
  local like = { like = vox.grid({ size = size, spacing = { 0.5, 0.5, 1.5 }, unit = "um" }) }
  local away = "hypot(hypot(abs(x - 31.5) - 9, y % 32 - 15.5), 3 * (z - 5.5))"
  local ripple = "20 * sin(1.7 * x + 2.3 * y) * sin(2.9 * z + y)"
  return vox.map(("(%s < 10 ? 200 : 30) + %s"):format(away, ripple), {}, like),
    vox.map("x < 32 ? 40 : 80", {}, like)
end

---@param path string
---@return Volume stain
---@return Volume signal
local function read_stack(path)
  local stain = vox.read(path, { channel = 0 })
  local has_second, second = pcall(vox.read, path, { channel = 1 })
  if not has_second and not second:find("it has one channel") then
    error(second, 0)
  end
  return stain, has_second and second or stain
end

---@param stain Volume
---@param diameter number
---@return Volume labels
local function find_nuclei(stain, diameter)
  local step, blur = stain.spacing, diameter / 20
  local smooth <close> = stain:gaussian({ sigma = { blur / step.x, blur / step.y, blur / step.z } })
  local bright <close> = smooth:threshold({ above = smooth:otsu() })
  local solid <close> = bright:fill_holes({ axis = "z" })
  local labels <close> = solid:split({ h = diameter / 12 })
  local typical_voxels = math.pi / 6 * diameter ^ 3 / (step.x * step.y * step.z)
  local smallest = stain.size.z > 1 and typical_voxels / 20
    or (diameter / 4) ^ 2 / (step.x * step.y)
  return labels:remove_small({ min_voxels = math.ceil(smallest) })
end

---@param pattern string
---@return string[]
local function list_stacks(pattern)
  local stacks = {}
  for _, file in ipairs(vox.files(pattern)) do
    stacks[#stacks + 1] = (file == pattern or file:lower():find("%.tiff?$")) and file or nil
  end
  return #stacks > 0 and stacks or error(("there is no TIFF stack at %s"):format(pattern), 0)
end

local pattern, diameter = args.path, args.diameter
local tables = {}
for i, file in ipairs(pattern and list_stacks(pattern) or { "made 1", "made 2", "made 3" }) do
  local stain, signal = (pattern and read_stack or make_stack)(pattern and file or i)
  local nuclei <close> = find_nuclei(stain, diameter)
  tables[i] = nuclei:measure({ intensity = signal }):with({ file = file })
  print(("%s: %d nuclei"):format(file, #tables[i]))
end

local all = vox.concat(tables)
all:write("nuclei.csv")
print(("wrote %d nuclei to nuclei.csv"):format(#all))
